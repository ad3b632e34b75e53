/* Prints what a cuDNN computes, or why it refuses, in the cases that the arguments name. With none it lists them. */
#include "attention.h"
#include "dropout.h"
#include "rnn.h"

#define ANSWER(kind)                                                     \
    for (size_t i = 0; i < COUNT(kind##_cases); i++) {                   \
        current = kind##_cases[i].name;                                  \
        if (!name) puts(current);                                        \
        else if (strcmp(name, current) == 0) answer_##kind(&kind##_cases[i]); \
    }

static void answer(const char *name) {
    ANSWER(rnn)
    ANSWER(attention)
    ANSWER(dropout)
    free_blocks();
}

int main(int argc, char **argv) {
    if (argc == 1) return answer(NULL), 0;
    setvbuf(stdout, NULL, _IOLBF, 0); /* some cases end NVIDIA's process */
    OK(cudnnCreate(&handle));
    for (int i = 1; i < argc; i++) answer(argv[i]);
    OK(cudnnDestroy(handle));
    return 0;
}
