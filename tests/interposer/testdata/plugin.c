/* A plug-in that is linked to cuDNN. */
#include <cudnn.h>

static cudnnTensorDescriptor_t tensor, kept;

int leak(void) {
    int status = cudnnCreateTensorDescriptor(&tensor); /* plugin: created */
    return status != 0;
}

/* Built with optimisation, this leaves the host's return address. */
int leak_by_tail_call(void) { return cudnnCreateTensorDescriptor(&tensor); }

__attribute__((constructor)) static void load(void) { cudnnCreateTensorDescriptor(&kept); }
__attribute__((destructor)) static void unload(void) { cudnnDestroyTensorDescriptor(kept); }
