/* Vector code, chosen at run time. Every form of a loop gives the same bits.

   SS_TWIN(type, name, (parameters), (arguments)) compiles the Cython function `name` a second time
   for AVX2, and defines name_on(avx2, ...) to call one or the other. The few loops that compilers
   cannot vectorise are written out below, each beside a portable form in Cython. */
#ifndef SCORESWEEP_VECTOR_H
#define SCORESWEEP_VECTOR_H
#include <stddef.h>
#include <stdint.h>

#define SS_LIST(...) __VA_ARGS__

#if defined(__GNUC__) && defined(__x86_64__)
#include <immintrin.h>
#define SS_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt"), flatten, unused)) static
#define SS_LOAD(address) _mm256_loadu_si256((const __m256i *)(address))
#define SS_TWIN(type, name, parameters, arguments) \
    static inline type name parameters; \
    SS_AVX2 type name##_avx2 parameters { return name arguments; } \
    static inline type name##_on(int avx2, SS_LIST parameters) { \
        return (avx2 ? name##_avx2 : name) arguments; \
    }

static inline int ss_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

/* Replace counts by the sum of those before, eight at a time. Stop at a count above `most`, or
   short of the end, and return where. */
SS_AVX2 ptrdiff_t ss_running_starts(uint32_t *holes, ptrdiff_t at, ptrdiff_t end, uint32_t *start,
                                    uint32_t most) {
    const __m256i last = _mm256_set1_epi32(7), limit = _mm256_set1_epi32((int)most);
    __m256i before = _mm256_set1_epi32((int)*start);
    for (; at + 8 <= end; at += 8) {
        __m256i counts = SS_LOAD(holes + at), sums;
        if (~_mm256_movemask_epi8(_mm256_cmpeq_epi32(_mm256_max_epu32(counts, limit), limit))) break;
        sums = _mm256_add_epi32(counts, _mm256_slli_si256(counts, 4));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
        sums = _mm256_add_epi32(sums, _mm256_shuffle_epi32(_mm256_permute2x128_si256(sums, sums, 8), 255));
        _mm256_storeu_si256((__m256i *)(holes + at), _mm256_add_epi32(before, _mm256_sub_epi32(sums, counts)));
        before = _mm256_add_epi32(before, _mm256_permutevar8x32_epi32(sums, last));
    }
    *start = (uint32_t)_mm256_cvtsi256_si32(before);
    return at;
}

/* See `_twice_ranks` in concordance.pyx. */
SS_AVX2 uint64_t ss_twice_ranks(const int64_t *keys, ptrdiff_t count, const int64_t *placed,
                                const uint32_t *starts, uint64_t origin, int shift, uintptr_t ahead) {
    __m256i balance = _mm256_setzero_si256();
    uint64_t total = 0, partials[4];
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint32_t *hole = starts + (((uint64_t)keys[i] - origin) >> shift);
        __m256i key = _mm256_set1_epi64x(keys[i]);
        uint64_t at = hole[0];
        __builtin_prefetch((const void *)(ahead + 8 * i));
        total += at;
        do {
            __m256i others = SS_LOAD(placed + at);
            balance = _mm256_add_epi64(balance, _mm256_sub_epi64(_mm256_cmpgt_epi64(others, key),
                                                                 _mm256_cmpgt_epi64(key, others)));
            at += 4;
        } while (__builtin_expect(at < hole[1], 0));
        total += at;
    }
    _mm256_storeu_si256((__m256i *)partials, balance);
    return total + partials[0] + partials[1] + partials[2] + partials[3];
}

/* See `_count_up_to` in concordance.pyx. */
SS_AVX2 void ss_count_up_to(const int64_t *keys, ptrdiff_t count, const int64_t *placed,
                            const uint32_t *starts, uint64_t origin, int shift, double before,
                            double *out) {
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint32_t *hole = starts + (((uint64_t)keys[i] - origin) >> shift);
        __m256i key = _mm256_set1_epi64x(keys[i]);
        int64_t at = hole[0], after = 0;
        do {
            __m256i later = _mm256_cmpgt_epi64(SS_LOAD(placed + at), key);
            after += __builtin_popcount(_mm256_movemask_pd(_mm256_castsi256_pd(later)));
            at += 4;
        } while (__builtin_expect(at < hole[1], 0));
        out[i] = before + (double)(at - after);
    }
}

/* See `_weighted_ranks` in concordance.pyx. */
SS_AVX2 void ss_weighted_ranks(const char *rows, ptrdiff_t count, const int64_t *placed,
                               const double *weights, const double *weights_before,
                               const uint32_t *starts, uint64_t origin, int shift, uintptr_t ahead,
                               double scale, double *out) {
    __m256d partials = _mm256_loadu_pd(out);
    double before = out[4], total = out[5];
    for (ptrdiff_t i = 0; i < count; i++) {
        int64_t row_key = ((const int64_t *)rows)[2 * i];
        double weight = ((const double *)rows)[2 * i + 1] * scale;
        const uint32_t *hole = starts + (((uint64_t)row_key - origin) >> shift);
        __m256i key = _mm256_set1_epi64x(row_key);
        uint64_t at = hole[0];
        __builtin_prefetch((const void *)(ahead + 16 * i));
        before += weight * weights_before[at];
        total += weight;
        do {
            __m256i others = SS_LOAD(placed + at);
            __m256d theirs = _mm256_loadu_pd(weights + at);
            __m256d below = _mm256_castsi256_pd(_mm256_cmpgt_epi64(key, others));
            __m256d above = _mm256_castsi256_pd(_mm256_cmpgt_epi64(others, key));
            theirs = _mm256_add_pd(_mm256_and_pd(below, theirs), _mm256_andnot_pd(above, theirs));
            partials = _mm256_add_pd(partials, _mm256_mul_pd(_mm256_set1_pd(weight), theirs));
            at += 4;
        } while (__builtin_expect(at < hole[1], 0));
    }
    _mm256_storeu_pd(out, partials);
    out[4] = before;
    out[5] = total;
}

/* See `_pair_balance` in segments.pyx. It reads up to seven keys past the end of `second`. */
SS_AVX2 int64_t ss_pair_balance(const int64_t *first, ptrdiff_t firsts, const int64_t *second,
                                ptrdiff_t seconds) {
    const __m256i places = _mm256_setr_epi64x(0, 1, 2, 3);
    __m256i total = _mm256_setzero_si256();
    int64_t partials[4];
    for (ptrdiff_t j = 0; j < seconds; j += 8) {
        __m256i others[2] = {SS_LOAD(second + j), SS_LOAD(second + j + 4)};
        __m256i balance[2] = {_mm256_setzero_si256(), _mm256_setzero_si256()};
        for (ptrdiff_t i = 0; i < firsts; i++) {
            __m256i key = _mm256_set1_epi64x(first[i]);
            for (int k = 0; k < 2; k++)
                balance[k] = _mm256_add_epi64(balance[k], _mm256_sub_epi64(
                    _mm256_cmpgt_epi64(key, others[k]), _mm256_cmpgt_epi64(others[k], key)));
        }
        for (int k = 0; k < 2; k++) {
            __m256i inside = _mm256_cmpgt_epi64(_mm256_set1_epi64x(seconds - j - 4 * k), places);
            total = _mm256_add_epi64(total, _mm256_and_si256(balance[k], inside));
        }
    }
    _mm256_storeu_si256((__m256i *)partials, total);
    return partials[0] + partials[1] + partials[2] + partials[3];
}

/* See `_keep_up_to` in ladders.pyx. */
SS_AVX2 ptrdiff_t ss_keep_up_to(int64_t *keys, ptrdiff_t count, int64_t last) {
    /* For each mask of the dropped among four keys, the halves of the others, to the front. */
    static const int32_t fronts[16][8] = {
        {0, 1, 2, 3, 4, 5, 6, 7}, {2, 3, 4, 5, 6, 7}, {0, 1, 4, 5, 6, 7}, {4, 5, 6, 7},
        {0, 1, 2, 3, 6, 7},       {2, 3, 6, 7},       {0, 1, 6, 7},       {6, 7},
        {0, 1, 2, 3, 4, 5},       {2, 3, 4, 5},       {0, 1, 4, 5},       {4, 5},
        {0, 1, 2, 3},             {2, 3},             {0, 1},             {0}};
    const __m256i limit = _mm256_set1_epi64x(last);
    ptrdiff_t kept = 0, i = 0;
    for (; i + 4 <= count; i += 4) {
        __m256i four = SS_LOAD(keys + i);
        unsigned dropped = _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(four, limit)));
        _mm256_storeu_si256((__m256i *)(keys + kept),
                            _mm256_permutevar8x32_epi32(four, SS_LOAD(fronts[dropped])));
        kept += 4 - __builtin_popcount(dropped);
    }
    for (; i < count; i++) {
        int64_t key = keys[i];
        keys[kept] = key;
        kept += key <= last;
    }
    return kept;
}

/* Move the floats that are not below `lowest` to the front, and return how many there are. */
SS_AVX2 ptrdiff_t ss_keep_floats(float *values, ptrdiff_t count, float lowest) {
    /* For each mask of the kept among four floats, their places as bytes. */
    static const uint32_t fronts[16] = {0, 0, 1, 0x100, 2, 0x200, 0x201, 0x20100, 3, 0x300, 0x301,
                                        0x30100, 0x302, 0x30200, 0x30201, 0x3020100};
    const __m256 limit = _mm256_set1_ps(lowest);
    ptrdiff_t kept = 0, i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256 eight = _mm256_loadu_ps(values + i);
        unsigned mask = _mm256_movemask_ps(_mm256_cmp_ps(eight, limit, _CMP_NLT_UQ));
        uint64_t places = fronts[mask & 15] | (uint64_t)(fronts[mask >> 4] + 0x04040404)
                                                  << 8 * __builtin_popcount(mask & 15);
        __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)places));
        _mm256_storeu_ps(values + kept, _mm256_permutevar8x32_ps(eight, order));
        kept += __builtin_popcount(mask);
    }
    for (; i < count; i++) {
        float value = values[i];
        values[kept] = value;
        kept += !(value < lowest);
    }
    return kept;
}

/* See `_place_in_windows` in ladders.pyx. */
SS_AVX2 ptrdiff_t ss_place_in_windows(const int64_t *rungs, const int64_t *keys, ptrdiff_t i,
                                      ptrdiff_t count, uint64_t *places) {
    for (; i < count; i++) {
        uint64_t at = places[i];
        __m256i before = _mm256_cmpgt_epi64(_mm256_set1_epi64x(keys[i]), SS_LOAD(rungs + at));
        unsigned mask = _mm256_movemask_pd(_mm256_castsi256_pd(before));
        if (__builtin_expect(mask == 15, 0)) break;
        at += (unsigned)__builtin_popcount(mask);
        places[i] = 2 * at + (rungs[at] == keys[i]);
    }
    return i;
}

/* Turn eight rows of four-byte items, at these offsets from `data`, into `columns` columns that lie
   `pitch` bytes apart. `columns` is a multiple of four. */
SS_AVX2 void ss_turn_eight_rows(const char *data, const ptrdiff_t *offsets, ptrdiff_t columns,
                                char *out, ptrdiff_t pitch) {
    for (; columns > 0; columns -= 4, data += 16, out += 4 * pitch) {
        __m256 r[4], t[4];
        for (int i = 0; i < 4; i++)
            r[i] = _mm256_insertf128_ps(
                _mm256_castps128_ps256(_mm_loadu_ps((const float *)(data + offsets[i]))),
                _mm_loadu_ps((const float *)(data + offsets[i + 4])), 1);
        t[0] = _mm256_unpacklo_ps(r[0], r[1]);
        t[1] = _mm256_unpacklo_ps(r[2], r[3]);
        t[2] = _mm256_unpackhi_ps(r[0], r[1]);
        t[3] = _mm256_unpackhi_ps(r[2], r[3]);
        _mm256_storeu_ps((float *)out, _mm256_shuffle_ps(t[0], t[1], 0x44));
        _mm256_storeu_ps((float *)(out + pitch), _mm256_shuffle_ps(t[0], t[1], 0xEE));
        _mm256_storeu_ps((float *)(out + 2 * pitch), _mm256_shuffle_ps(t[2], t[3], 0x44));
        _mm256_storeu_ps((float *)(out + 3 * pitch), _mm256_shuffle_ps(t[2], t[3], 0xEE));
    }
}

#else
#define ss_pair_balance(first, firsts, second, seconds) 0
#define ss_keep_up_to(keys, count, last) 0
#define ss_keep_floats(values, count, lowest) 0
#define ss_place_in_windows(rungs, keys, i, count, places) 0
#define ss_turn_eight_rows(...) (void)0
#define ss_count_up_to(...) (void)0
#define ss_weighted_ranks(...) (void)0
#define SS_TWIN(type, name, parameters, arguments) \
    static inline type name parameters; \
    static inline type name##_on(int avx2, SS_LIST parameters) { (void)avx2; return name arguments; }
static inline int ss_has_avx2(void) { return 0; }
#define ss_running_starts(holes, at, end, start, most) (at)
#define ss_twice_ranks(keys, count, placed, starts, origin, shift, ahead) 0
#endif
#endif
