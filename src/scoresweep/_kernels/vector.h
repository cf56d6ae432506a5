/* AVX2 forms of the loops where a profile showed that they pay. Each handles a whole number of
   vectors and returns how many items that was; the Cython loop beside its call does the rest, and
   does everything on other processors. Both forms give the same bits. */
#ifndef SCORESWEEP_VECTOR_H
#define SCORESWEEP_VECTOR_H
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && defined(__x86_64__)
#include <immintrin.h>
#define SS_AVX2 __attribute__((target("avx2"))) static inline
#define SS_LOAD(address) _mm256_loadu_si256((const __m256i *)(address))

static inline int ss_has_avx2(void) { return __builtin_cpu_supports("avx2") != 0; }

SS_AVX2 ptrdiff_t ss_moves_avx2(const int64_t *packed, ptrdiff_t count, int64_t *moves) {
    const __m256i one = _mm256_set1_epi64x(1);
    ptrdiff_t i = 0;
    for (; i + 4 <= count; i += 4) {
        __m256i own = SS_LOAD(packed + i), move = _mm256_setzero_si256();
        __m256i top = _mm256_or_si256(own, one), bottom = _mm256_andnot_si256(one, own);
        for (int gap = 1; gap <= 3; gap++) {
            move = _mm256_add_epi64(move, _mm256_cmpgt_epi64(SS_LOAD(packed + i - gap), top));
            move = _mm256_sub_epi64(move, _mm256_cmpgt_epi64(bottom, SS_LOAD(packed + i + gap)));
        }
        _mm256_storeu_si256((__m256i *)(moves + i), move);
    }
    return i;
}

#else
static inline int ss_has_avx2(void) { return 0; }
#define ss_moves_avx2(packed, count, moves) 0
#endif
#endif
