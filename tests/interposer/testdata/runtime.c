/* Built for CUDA and for HIP, as PREFIX says. */
#include "cases.h"

#define JOIN(a, b) a##b
#define EXPANDED(a, b) JOIN(a, b)
#define API(name) EXPANDED(PREFIX, name)

struct extent {
    size_t width, height, depth;
};

int API(Malloc)(void **, size_t), API(MallocHost)(void **, size_t), API(MallocPitch)(void **, size_t *, size_t, size_t);
int API(Malloc3D)(void **, struct extent), API(Free)(void *), API(FreeHost)(void *);
int API(StreamCreate)(void **), API(StreamDestroy)(void *), API(EventCreate)(void **), API(EventDestroy)(void *);
int API(EventRecord)(void *, void *);

static void *memory, *stream, *event;

static void clean(void) {
    OK(API(Malloc)(&memory, 8));
    OK(API(Free)(memory));
    OK(API(Malloc3D)(&memory, (struct extent){3, 5, 7}));
    OK(API(Free)(memory));
    OK(API(Free)(NULL));
    OK(API(MallocHost)(&memory, 8));
    OK(API(FreeHost)(memory));
}

static void leakedBlocks(void) {
    for (int i = 0; i < 2; i++) OK(API(Malloc)(&memory, (size_t)3 << 32)); /* leakedBlocks: created */
}

static void leakedRows(void) { OK(API(MallocPitch)(&memory, &(size_t){0}, 100, 3)); }

static void leakedStreamAndEvent(void) {
    OK(API(StreamCreate)(&stream));
    OK(API(EventCreate)(&event));
}

static void doubleFree(void) {
    OK(API(Malloc)(&memory, 8));    /* doubleFree: created */
    OK(API(Free)(memory));          /* doubleFree: destroyed */
    EXPECT(API(Free)(memory) == 1); /* doubleFree: call */
}

static void refusedFree(void) {
    OK(API(MallocHost)(&memory, 8));
    EXPECT(API(Free)(memory) == 1);
}

/* The event has the address of the stream. */
static void destroyedStream(void) {
    OK(API(StreamCreate)(&stream)); /* destroyedStream: created */
    OK(API(StreamDestroy)(stream)); /* destroyedStream: destroyed */
    OK(API(EventCreate)(&event));
    OK(API(EventRecord)(event, stream)); /* destroyedStream: call */
    OK(API(EventDestroy)(event));
}

MAIN(CASE(clean), CASE(leakedBlocks), CASE(leakedRows), CASE(leakedStreamAndEvent), CASE(doubleFree), CASE(refusedFree),
     CASE(destroyedStream))
