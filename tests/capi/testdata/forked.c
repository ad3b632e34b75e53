/* Forks a child, which calls the library if there is an argument. */
#include "harness.h"

#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    (void)argv;
    int status;
    OK(rnnshimDestroy(NULL));
    if (fork() == 0) {
        if (argc > 1) GIVES(NOT_SUPPORTED, rnnshimDestroy(NULL));
        _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    return 0;
}
