/* Lets one client be built for either runtime, and picks a case by the program's argument. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef CUDA
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#define PREFIX "cuda"
typedef struct cudaDeviceProp device_properties;
typedef struct cudaPointerAttributes pointer_attributes;
#define PROCESSOR_COUNT cudaDevAttrMultiProcessorCount
#else
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#define PREFIX "hip"
typedef hipDeviceProp_t device_properties;
typedef hipPointerAttribute_t pointer_attributes;
#define PROCESSOR_COUNT hipDeviceAttributeMultiprocessorCount
#endif

#define EXPECT(condition)                                                                      \
    do {                                                                                       \
        if (!(condition)) {                                                                    \
            fprintf(stderr, "%s:%d: this does not hold: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                                           \
        }                                                                                      \
    } while (0)
#define OK(call) EXPECT(GPU(call) == GPU(Success))
#define FAILS(error, call) EXPECT(GPU(call) == GPU(Error##error))

typedef struct {
    const char *name;
    void (*run)(void);
} test_case;

#define CASE(name) {#name, name}

#define MAIN(...)                                                   \
    int main(int argc, char **argv) {                               \
        const test_case cases[] = {__VA_ARGS__};                    \
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) { \
            if (argc == 2 && strcmp(argv[1], cases[i].name) == 0) { \
                cases[i].run();                                     \
                return 0;                                           \
            }                                                       \
        }                                                           \
        return 2;                                                   \
    }
