/* The release of cuDNN whose behaviour rnnshim follows, and is tested against. */
#ifndef RNNSHIM_CUDNN_VERSION_H
#define RNNSHIM_CUDNN_VERSION_H

#define CUDNN_MAJOR 9
#define CUDNN_MINOR 10
#define CUDNN_PATCHLEVEL 2
#define CUDNN_VERSION (CUDNN_MAJOR * 10000 + CUDNN_MINOR * 100 + CUDNN_PATCHLEVEL)

#endif
