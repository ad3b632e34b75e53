// The forms that only C++ has. It also compiles against NVIDIA's headers.
#include <vector>

#include "either.h"

#ifdef CUDA
#include <cuda_bf16.h>
#include <cuda_fp16.h>
typedef __nv_bfloat16 bfloat16;
#define allocate_pinned cudaMallocHost
#else
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
typedef hip_bfloat16 bfloat16;
#define allocate_pinned hipHostMalloc
#endif

int main() {
    std::vector<half> values = {1.5f, 2, 0.25};
    const size_t bytes = values.size() * sizeof(half);
    half *block, *pinned;
    GPU(Event_t) event;
    EXPECT(bytes == 6);
    OK(Malloc(&block, bytes));
    EXPECT(allocate_pinned(&pinned, bytes) == GPU(Success));
    OK(EventCreate(&event));
    OK(MemcpyAsync(block, values.data(), bytes, GPU(MemcpyHostToDevice)));
    OK(EventRecord(event));
#ifdef CUDA
    OK(Memcpy(pinned, block, bytes, cudaMemcpyDeviceToHost));
#else
    OK(MemcpyDtoH(pinned, block, bytes));
#endif

    half sum = pinned[0] * pinned[1];
    sum += pinned[2];
    EXPECT(float(sum) == 3.25f && float(bfloat16(257.0f)) == 256 && dim3(5).z == 1);
    OK(EventDestroy(event));
    OK(FreeHost(pinned));
    OK(Free(block));
}
