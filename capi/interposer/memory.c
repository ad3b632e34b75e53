#define _GNU_SOURCE

#include "memory.h"

#include <string.h>
#include <sys/mman.h>

enum { SLAB_SIZE = 1 << 20, BUCKETS = 1 << 12 };

static struct slab {
    char *next;
    size_t left;
} slab;

struct entry {
    struct entry *next;
    size_t key_size;
    uint64_t data[]; /* the value, then the key */
};

void *memory_take(size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (size > slab.left) {
        size_t length = size > SLAB_SIZE ? size : SLAB_SIZE;
        void *fresh = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (fresh == MAP_FAILED) return NULL;
        slab = (struct slab){fresh, length};
    }
    slab.next += size;
    slab.left -= size;
    return slab.next - size;
}

/* FNV-1a, folded so that the low bits depend on every byte. */
uint64_t hash(const void *bytes, size_t size) {
    uint64_t sum = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) sum = (sum ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return sum ^ sum >> 32;
}

void *map_value(map *m, const void *key, size_t key_size, size_t value_size) {
    if (!m->buckets && !(m->buckets = memory_take(BUCKETS * sizeof *m->buckets))) return NULL;
    struct entry **bucket = &m->buckets[hash(key, key_size) % BUCKETS], *e;
    for (e = *bucket; e; e = e->next) {
        if (e->key_size == key_size && memcmp((char *)e->data + value_size, key, key_size) == 0) return e->data;
    }
    if (!(e = memory_take(sizeof *e + value_size + key_size))) return NULL;
    e->next = *bucket;
    e->key_size = key_size;
    memcpy((char *)e->data + value_size, key, key_size);
    *bucket = e;
    return e->data;
}

void memory_forget(void) { slab = (struct slab){0}; }
