// C++ clients wrap descriptors by their struct tags.
#include <cudnn.h>

#include <memory>

template <typename Tag>
static bool wraps(cudnnStatus_t (*create)(Tag **), cudnnStatus_t (*destroy)(Tag *)) {
    Tag *made = nullptr;
    cudnnStatus_t status = create(&made);
    return std::unique_ptr<Tag, decltype(destroy)>(made, destroy) && status == CUDNN_STATUS_SUCCESS;
}

int main() {
    return !(wraps<cudnnContext>(cudnnCreate, cudnnDestroy) &&
             wraps<cudnnTensorStruct>(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor) &&
             wraps<cudnnFilterStruct>(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor) &&
             wraps<cudnnDropoutStruct>(cudnnCreateDropoutDescriptor, cudnnDestroyDropoutDescriptor) &&
             wraps<cudnnRNNStruct>(cudnnCreateRNNDescriptor, cudnnDestroyRNNDescriptor) &&
             wraps<cudnnRNNDataStruct>(cudnnCreateRNNDataDescriptor, cudnnDestroyRNNDataDescriptor));
}
