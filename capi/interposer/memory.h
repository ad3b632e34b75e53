/* The interposer's own memory. It stays off the heap, which the program under check may be corrupting, and where it
 * would take over the blocks of destroyed descriptors. Nothing is ever freed. Callers hold the lock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Gives zeros, or NULL. */
void *memory_take(size_t size);

/* A map from bytes to a value of a fixed size. A zeroed one is empty. */
typedef struct {
    struct entry **buckets;
} map;

/* Gives the key's value, which starts as zeros, or NULL if there is no memory for it. */
void *map_value(map *m, const void *key, size_t key_size, size_t value_size);

uint64_t hash(const void *bytes, size_t size);

void memory_forget(void);
