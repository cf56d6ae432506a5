/* The few things that C compilers spell differently. */
#ifndef SCORESWEEP_PORTABLE_H
#define SCORESWEEP_PORTABLE_H
#include <stdint.h>

/* The address is an integer because it may lie past the end of an array. */
#if defined(__GNUC__)
#define SS_PREFETCH(address, locality) __builtin_prefetch((const void *)(address), 0, locality)
#else
#define SS_PREFETCH(address, locality) (void)(address)
#endif

static inline void ss_prefetch(uintptr_t address) { SS_PREFETCH(address, 3); }

/* For random places in a large array: the outer caches can wait for more lines at once. */
static inline void ss_prefetch_far(uintptr_t address) { SS_PREFETCH(address, 1); }

static inline int ss_bit_length(uint64_t value) {
#if defined(__GNUC__)
    return value ? 64 - __builtin_clzll(value) : 0;
#else
    int bits = 0;
    for (; value; value >>= 1) bits++;
    return bits;
#endif
}

typedef struct { uint64_t low, high; } ss_wide;

/* sum += a * b, in 128 bits. */
static inline void ss_add_product(ss_wide *sum, uint64_t a, uint64_t b) {
#if defined(__SIZEOF_INT128__) && !defined(SCORESWEEP_NO_INT128)
    unsigned __int128 product = (unsigned __int128)a * b;
    uint64_t low = (uint64_t)product, high = (uint64_t)(product >> 64);
#else
    uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    uint64_t middle = a1 * b0 + (a0 * b0 >> 32);
    uint64_t low = a * b, high = a1 * b1 + (middle >> 32) + ((a0 * b1 + (uint32_t)middle) >> 32);
#endif
    sum->low += low;
    sum->high += high + (sum->low < low);
}
#endif
