#include "compat/miopen/miopen.h"

#define NAME(status) \
    case status: return #status

const char *miopenGetErrorString(miopenStatus_t error) {
    switch (error) {
        NAME(miopenStatusSuccess);
        NAME(miopenStatusNotInitialized);
        NAME(miopenStatusInvalidValue);
        NAME(miopenStatusBadParm);
        NAME(miopenStatusAllocFailed);
        NAME(miopenStatusInternalError);
        NAME(miopenStatusNotImplemented);
        NAME(miopenStatusUnknownError);
        NAME(miopenStatusUnsupportedOp);
        NAME(miopenStatusGpuOperationsSkipped);
        NAME(miopenStatusVersionMismatch);
    }
    return "Unknown error status";
}
