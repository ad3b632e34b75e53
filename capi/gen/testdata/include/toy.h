/* A face in a vendor's manner. */
#include <stddef.h>

typedef enum { toyOK = 0, toyRefused = 3, toyAbsent = 7 } toyStatus_t;
typedef struct toyContext *toyHandle_t;
typedef void *(*toyAllocator)(void *context, size_t bytes);

const char *toyStatusName(toyStatus_t status);
toyStatus_t toyScale(toyHandle_t handle, float factor, const int values[], double *sum);
toyStatus_t toySetAllocator(toyAllocator allocator);
