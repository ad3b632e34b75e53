/* What the manual calls prog. It ends cleanly also when its allocation fails. */
#include <rnnshim.h>

int main(void) {
    void *block = NULL;
    rnnshimMalloc(NULL, &block, 64, "block");
    return rnnshimFree(NULL, block);
}
