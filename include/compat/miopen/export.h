/* For programs that declare a MIOpen function themselves. */
#ifndef RNNSHIM_MIOPEN_EXPORT_H
#define RNNSHIM_MIOPEN_EXPORT_H

#ifndef MIOPEN_EXPORT
#define MIOPEN_EXPORT __attribute__((visibility("default")))
#endif

#endif
