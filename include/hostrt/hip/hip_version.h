/* rnnshim's stand-in: the release of HIP whose names it follows. */
#ifndef RNNSHIM_HIP_HIP_VERSION_H
#define RNNSHIM_HIP_HIP_VERSION_H

#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 2
#define HIP_VERSION_PATCH 0
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)

#endif
