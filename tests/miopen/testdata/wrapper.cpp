// What C++ clients need of the header: struct tags, hipStream_t, and the typed hipMalloc.
#define MIOPEN_BETA_API
#include <miopen/miopen.h>

#include <memory>
#include <type_traits>

static_assert(std::is_same_v<miopenAcceleratorQueue_t, hipStream_t>);

template <class T, miopenStatus_t (*destroy)(T *)> struct Deleter {
    void operator()(T *descriptor) { destroy(descriptor); }
};

int main() {
    miopenRNNDescriptor *rnn;
    miopenDropoutDescriptor *dropout;
    float *block;
    if (miopenCreateRNNDescriptor(&rnn) || miopenCreateDropoutDescriptor(&dropout) || hipMalloc(&block, 16)) return 1;
    std::unique_ptr<miopenRNNDescriptor, Deleter<miopenRNNDescriptor, miopenDestroyRNNDescriptor>> owned_rnn(rnn);
    std::unique_ptr<miopenDropoutDescriptor, Deleter<miopenDropoutDescriptor, miopenDestroyDropoutDescriptor>> owned_dropout(dropout);
    return hipFree(block);
}
