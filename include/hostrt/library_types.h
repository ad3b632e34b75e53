/* rnnshim's stand-in: the types that CUDA's libraries share. */
#ifndef RNNSHIM_LIBRARY_TYPES_H
#define RNNSHIM_LIBRARY_TYPES_H

typedef enum cudaDataType_t {
    CUDA_R_32F = 0,
    CUDA_R_64F = 1,
    CUDA_R_16F = 2,
    CUDA_R_8I = 3,
    CUDA_R_8U = 8,
    CUDA_R_32I = 10,
    CUDA_R_16BF = 14
} cudaDataType_t;

typedef enum libraryPropertyType_t { MAJOR_VERSION = 0, MINOR_VERSION = 1, PATCH_LEVEL = 2 } libraryPropertyType_t;

typedef cudaDataType_t cudaDataType;
typedef libraryPropertyType_t libraryPropertyType;

#endif
