/* The vendors' libraries, and how their real functions are found. */
#pragma once

#include <stdbool.h>

typedef enum { CUDNN, MIOPEN, CUDA, HIP, LIBRARY_COUNT } library;

typedef struct {
    const char *name;
    const char *files;       /* an extended fnmatch pattern */
    const char *status_name; /* the function that names a status */
    int not_initialized;     /* the status for a function that no library defines */
    bool is_runtime;         /* loaded by other libraries, so its being loaded says nothing about the program */
} library_facts;

extern const library_facts libraries[LIBRARY_COUNT];

bool library_has_file(library l, const char *path);

/* Gives the function that the code at caller would have reached without the interposer, or NULL. It takes the loader's
 * lock, under which a constructor may be making a watched call, so the interposer's lock must not be held. */
void *real_function(const char *name, const void *caller);
