// A program with a kernel of its own, for nvcc.
#include <cstdio>

__device__ int counter;

__global__ void increment() { counter++; }

int main() {
    printf("before: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    increment<<<1, 1>>>();
    printf("after: %s\n", cudaGetErrorName(cudaGetLastError()));
}
