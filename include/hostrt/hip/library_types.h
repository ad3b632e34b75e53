/* rnnshim's stand-in: the types that HIP's libraries share. */
#ifndef RNNSHIM_HIP_LIBRARY_TYPES_H
#define RNNSHIM_HIP_LIBRARY_TYPES_H

typedef enum hipDataType {
    HIP_R_32F = 0,
    HIP_R_64F = 1,
    HIP_R_16F = 2,
    HIP_R_8I = 3,
    HIP_R_8U = 8,
    HIP_R_32I = 10,
    HIP_R_16BF = 14
} hipDataType;

typedef enum hipLibraryPropertyType {
    HIP_LIBRARY_MAJOR_VERSION = 0,
    HIP_LIBRARY_MINOR_VERSION = 1,
    HIP_LIBRARY_PATCH_LEVEL = 2
} hipLibraryPropertyType;

#endif
