/* A client is a list of cases, of which it runs the one that its argument names. Comments of the form "case: stack"
 * mark the lines that the report must name. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                   \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "line %d: not so: %s\n", __LINE__, #condition); \
            exit(1);                                                        \
        }                                                                   \
    } while (0)

#define OK(call) EXPECT((call) == 0)
#define CASE(name) {#name, name}

#define MAIN(...)                                                         \
    int main(int argc, char **argv) {                                     \
        static const struct {                                             \
            const char *name;                                             \
            void (*run)(void);                                            \
        } cases[] = {__VA_ARGS__};                                        \
        for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) { \
            if (strcmp(argv[1], cases[i].name) == 0) return cases[i].run(), 0;  \
        }                                                                 \
        return 2;                                                         \
    }
