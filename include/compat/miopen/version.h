/* The release of MIOpen whose interface rnnshim follows. */
#ifndef RNNSHIM_MIOPEN_VERSION_H
#define RNNSHIM_MIOPEN_VERSION_H

#define MIOPEN_VERSION_MAJOR 3
#define MIOPEN_VERSION_MINOR 3
#define MIOPEN_VERSION_PATCH 0
#define MIOPEN_VERSION_TWEAK 0

#endif
