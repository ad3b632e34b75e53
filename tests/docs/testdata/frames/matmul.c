#include <rnnshim.h>

void fragment(rnnshimHandle_t handle, rnnshimTensorDescriptor_t aDesc, const float *a, rnnshimTensorDescriptor_t bDesc,
              const float *b, rnnshimTensorDescriptor_t cDesc, float *c) {
    /* FRAGMENT */
}

int main(void) { return 0; }
