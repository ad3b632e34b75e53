/* A mock of the CUDA or the HIP runtime, as PREFIX says. */
#include "pool.h"

#define JOIN(a, b) a##b
#define EXPANDED(a, b) JOIN(a, b)
#define API(name) EXPANDED(PREFIX, name)

enum { INVALID_VALUE = 1 };

LIFE(API(StreamCreate), API(StreamDestroy))
LIFE(API(EventCreate), API(EventDestroy))

int API(EventRecord)(block *event, block *stream) { return 0; }

const char *API(GetErrorName)(int status) { return status == INVALID_VALUE ? "mockInvalidValue" : NULL; }

int API(Malloc)(block **out, size_t bytes) { return take(out); }
int API(Free)(block *b) { return b && (!b->is_live || b->slots[0]) ? INVALID_VALUE : give_back(b); }

int API(MallocHost)(block **out, size_t bytes) {
    take(out);
    (*out)->slots[0] = "pinned";
    return 0;
}

int API(FreeHost)(block *b) { return give_back(b); }

int API(MallocPitch)(block **out, size_t *pitch, size_t width, size_t height) {
    *pitch = (width + 511) / 512 * 512;
    return take(out);
}

struct extent {
    size_t width, height, depth;
};

int API(Malloc3D)(block **out, struct extent e) { return e.width == 3 && e.height == 5 && e.depth == 7 ? take(out) : INVALID_VALUE; }

/* Lets a test see which release of the runtime a watched call reached. */
int API(StreamSynchronize)(block *stream) {
    if (stream) *(int *)stream = RELEASE;
    return 0;
}
