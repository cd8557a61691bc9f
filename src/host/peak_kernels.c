#include "host/peak_kernels.h"

// Enough independent sums to fill two units of five cycles each, and few enough for 16 registers.
enum { CHAINS = 12 };

// The compiler cannot know this, and so cannot work a kernel out beforehand.
static volatile double factor = 0.5;

#define DEFINE_KERNELS(bits, attributes)                                                        \
    typedef double vector_##bits __attribute__((vector_size((bits) / 8)));                      \
                                                                                                \
    attributes static double update_##bits(void *data, size_t bytes, size_t passes)             \
    {                                                                                           \
        size_t count = bytes / 2 / sizeof(vector_##bits);                                       \
        vector_##bits *to = data, *from = to + count;                                           \
        for (size_t pass = 0; pass < passes; pass++) {                                          \
            double scale = factor;                                                              \
            _Pragma("GCC unroll 4") for (size_t at = 0; at < count; at++) to[at] +=             \
                scale * from[at];                                                               \
        }                                                                                       \
        return 1.5 * (double)bytes * (double)passes;                                            \
    }                                                                                           \
                                                                                                \
    attributes static double arithmetic_##bits(size_t passes)                                   \
    {                                                                                           \
        vector_##bits sums[CHAINS], scale = (vector_##bits){0} + factor;                        \
        _Pragma("GCC unroll 12") for (int chain = 0; chain < CHAINS; chain++) sums[chain] =     \
            scale * factor;                                                                     \
        for (size_t pass = 0; pass < passes; pass++)                                            \
            _Pragma("GCC unroll 12") for (int chain = 0; chain < CHAINS; chain++) sums[chain] = \
                sums[chain] * scale + scale;                                                    \
        _Pragma("GCC unroll 12") for (int chain = 0; chain < CHAINS; chain++)                   \
        {                                                                                       \
            volatile vector_##bits kept = sums[chain];                                          \
            (void)kept;                                                                         \
        }                                                                                       \
        return 2.0 * CHAINS * (bits) / 64 * (double)passes;                                     \
    }

#define KERNELS(bits) ((struct peak_kernels){bits, update_##bits, arithmetic_##bits})

DEFINE_KERNELS(128, )
#if defined(__x86_64__)
DEFINE_KERNELS(256, __attribute__((target("avx2,fma"))))
DEFINE_KERNELS(512, __attribute__((target("avx512f"))))
#endif

struct peak_kernels peak_kernels_choose(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f"))
        return KERNELS(512);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return KERNELS(256);
#endif
    return KERNELS(128);
}
