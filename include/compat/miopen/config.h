/* The build settings that programs test. */
#ifndef RNNSHIM_MIOPEN_CONFIG_H
#define RNNSHIM_MIOPEN_CONFIG_H

#define MIOPEN_BACKEND_HIP 1
#define MIOPEN_BACKEND_OPENCL 0

#endif
