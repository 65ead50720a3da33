// What a kernel sees of ONNX Runtime, and the arithmetic that kernels share.

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MOST_INPUTS 8
#define CACHE_LINE 64
#define EXPORTED __attribute__((visibility("default")))
#define NO_MEMORY "out of memory"
#define REQUIRE(condition) \
    if (!(condition)) return "the inputs do not satisfy " #condition

#ifdef __AVX512F__
#define LANES 16
#else
#define LANES 8
#endif

typedef float Vector __attribute__((ext_vector_type(LANES), aligned(4)));
typedef float Floats8 __attribute__((ext_vector_type(8), aligned(4)));

typedef struct {
    void *data;
    int given;  // An optional input may be left out.
    size_t rank;
    const int64_t *shape;
    int64_t size;
} Tensor;

typedef struct {
    int64_t heads, kv_heads, causal, window, zero_point, best;
    float scale, least_peak, cache_step, epsilon;
    char activation[16];
} Attributes;

// One run of one node.
typedef struct {
    void *context;
    const Attributes *attributes;
    Tensor inputs[MOST_INPUTS];
    const char *_Atomic error;  // Tasks report here.
} Call;

// A kernel returns NULL, or why it cannot run.
typedef const char *Kernel(Call *call);
Kernel quantize, hadamard_quantize, requantize, dequantize, gate, add_and_normalize, linear;
Kernel packed_attention, cached_attention, score_best;

// The memory of an output, which may be NULL if it is empty. A failure sets the call's error.
void *output(Call *call, size_t index, size_t rank, const int64_t *shape);
typedef void Task(void *state, size_t index);
// Runs task(state, 0) to task(state, count - 1), on any threads. Returns the call's error.
const char *in_parallel(Call *call, Task *task, void *state, int64_t count);
// The same, if there are spare cores. Otherwise it runs nothing, and returns 0.
int run_with_helpers(Task *task, void *state, int64_t count);

// Memory for a task to free, or NULL with the call's error set.
static inline float *scratch(Call *call, int64_t floats) {
    float *memory = malloc(floats * sizeof *memory);
    if (!memory) call->error = NO_MEMORY;
    return memory;
}

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t parts(int64_t count, int64_t size) { return (count + size - 1) / size; }
static inline int64_t round_up(int64_t count, int64_t step) { return parts(count, step) * step; }
static inline int32_t bits_of(float x) { return __builtin_bit_cast(int32_t, x); }
static inline float from_bits(int32_t bits) { return __builtin_bit_cast(float, bits); }
// NaN gives the lowest value, so that the result is always safe to cast.
static inline float clamped(float x, float lowest, float highest) {
    x = x > lowest ? x : lowest;
    return x < highest ? x : highest;
}

// exp(x) within 4e-6, in operations that vectorise. It stays a normal number, as denormals are slow.
static inline float exponential(float x) {
    const float log2e = 1.44269504f, rounder = 0x1.8p23f;
    float power = clamped(x * log2e, -80, 80), whole = power + rounder;
    float t = (power - (whole - rounder)) * (1 / log2e);
    float series = 1 + t * (1 + t * (1 / 2.f + t * (1 / 6.f + t * (1 / 24.f + t * (1 / 120.f)))));
    return from_bits((uint32_t)bits_of(series) + ((uint32_t)bits_of(whole) << 23));
}

// A term of a softmax. NaN stays NaN, so that a broken row gives no plausible answer.
static inline float softmax_term(float score, float peak) {
    const float shifted = score - peak;
    return __builtin_isnan(shifted) ? shifted : exponential(shifted);
}
