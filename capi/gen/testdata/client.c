#include <stdio.h>

#include "toy.h"

int main(void) {
    double sum = 0;
    puts("started");
    toyStatus_t status = toyScale((toyHandle_t)toyRefused, 0.5f, (int[]){2, 3}, &sum);
    printf("%s %g\n", toyStatusName(status), sum);
    return 0;
}
