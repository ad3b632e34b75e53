#include <stdio.h>

int hipGetDeviceCount(int *count);

int main(void) {
    int count = 0, status = hipGetDeviceCount(&count);
    printf("status %d, %d devices\n", status, count);
    return 0;
}
