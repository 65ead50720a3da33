// What comes before and after an int8 product, done to each token while it is in the cache.

#include "kernels.h"

#define TASK_VALUES 32768
#define SIGNED 128
#define HADAMARD_BLOCK 64

typedef struct {
    Call *call;
    int64_t tokens, width, tokens_a_task;
    float linear, cubic;  // GELU and SiLU are both x * sigmoid(linear * x + cubic * x^3).
    uint8_t *integers;
    float *floats;
} Work;

static int has_size(const Tensor *tensor, int64_t size) { return !tensor->given || tensor->size == size; }

// Each of these four returns its result, which is in `y` if it had anything to do.
static const float *smooth_token(const Work *work, int64_t token, float *restrict y) {
    const Tensor *inputs = work->call->inputs;
    const int64_t width = work->width;
    const float *x = (float *)inputs[0].data + token * width, *centre = inputs[1].data,
                *factors = inputs[2].data;
    if (!centre || !factors) return x;
    for (int64_t at = 0; at < width; at++) y[at] = (x[at] - centre[at]) * factors[at];
    return y;
}

// Sums and differences: between a block's eight vectors, and then within each.
static const float *hadamard_token(const Work *work, int64_t token, float *y) {
    const float *x = smooth_token(work, token, y);
    for (int64_t first = 0; first < work->width; first += HADAMARD_BLOCK) {
        Floats8 block[8];
        memcpy(block, x + first, sizeof block);
#pragma unroll
        for (int step = 1; step < 8; step *= 2)
            for (int at = 0; at < 8; at++)
                if (!(at & step)) {
                    const Floats8 a = block[at], b = block[at + step];
                    block[at] = a + b, block[at + step] = a - b;
                }
        for (int at = 0; at < 8; at++) {
            Floats8 v = block[at];
            v = v.s10325476 + v * (Floats8){1, -1, 1, -1, 1, -1, 1, -1};
            v = v.s23016745 + v * (Floats8){1, 1, -1, -1, 1, 1, -1, -1};
            v = v.s45670123 + v * (Floats8){1, 1, 1, 1, -1, -1, -1, -1};
            ((Floats8 *)(y + first))[at] = v / 8;
        }
    }
    return y;
}

static const float *dequantize_token(const Work *work, int64_t token, float *restrict y) {
    const Tensor *inputs = work->call->inputs;
    const int64_t width = work->width;
    const int32_t *x = (int32_t *)inputs[0].data + token * width;
    const float peak = ((float *)inputs[1].data)[token], *scales = inputs[2].data, *bias = inputs[3].data;
    for (int64_t at = 0; at < width; at++) y[at] = x[at] * scales[at] * peak + (bias ? bias[at] : 0);
    return y;
}

static const float *activate(const Work *work, const float *x, float *restrict y) {
    const int64_t width = work->width;
    const float linear = work->linear, cubic = work->cubic;
    if (!linear) return x;
    for (int64_t at = 0; at < width; at++)
        y[at] = x[at] / (1 + exponential(x[at] * (-linear - cubic * x[at] * x[at])));
    return y;
}

// Floats that are not negative order as their bits do. NaN then comes last, and so is not lost.
static float peak_of(const float *x, int64_t width, float least, int32_t mask) {
    int32_t peak = bits_of(least);
    for (int64_t at = 0; at < width; at++) peak = __builtin_elementwise_max(peak, bits_of(x[at]) & mask);
    return from_bits(peak);
}

static void quantize_tokens(const Work *work, size_t task,
                            const float *(*read)(const Work *, int64_t, float *)) {
    const Attributes *attributes = work->call->attributes;
    const int64_t width = work->width, first = task * work->tokens_a_task;
    const int32_t zero = attributes->zero_point;
    float *memory = scratch(work->call, 2 * width);
    for (int64_t token = first; memory && token < smaller(first + work->tokens_a_task, work->tokens);
         token++) {
        const float *x = activate(work, read(work, token, memory), memory + width);
        const float peak = peak_of(x, width, attributes->least_peak, zero == SIGNED ? INT32_MAX : -1);
        const float factor = (255 - zero) / peak;
        uint8_t *restrict integers = work->integers + token * width;
        for (int64_t at = 0; at < width; at++)
            integers[at] = (int32_t)__builtin_rintf(clamped(x[at] * factor, -zero, 255 - zero)) + zero;
        work->floats[token] = peak;
    }
    free(memory);
}

static void quantize_task(void *work, size_t task) { quantize_tokens(work, task, smooth_token); }
static void hadamard_task(void *work, size_t task) { quantize_tokens(work, task, hadamard_token); }
static void requantize_task(void *work, size_t task) { quantize_tokens(work, task, dequantize_token); }

static void dequantize_task(void *state, size_t task) {
    const Work *work = state;
    const int64_t first = task * work->tokens_a_task,
                  end = smaller(first + work->tokens_a_task, work->tokens);
    for (int64_t token = first; token < end; token++)
        dequantize_token(work, token, work->floats + token * work->width);
}

static void gate_task(void *state, size_t task) {
    const Work *work = state;
    const int64_t width = work->width, first = task * work->tokens_a_task;
    for (int64_t token = first; token < smaller(first + work->tokens_a_task, work->tokens); token++) {
        const float *x = (float *)work->call->inputs[0].data + token * 2 * width;
        float *y = work->floats + token * width;
        const float *activated = activate(work, x, y);
#pragma clang loop vectorize(assume_safety)
        for (int64_t at = 0; at < width; at++) y[at] = activated[at] * x[width + at];
    }
}

static const char *run(Call *call, Task *task) {
    const Tensor *x = call->inputs;
    REQUIRE(x->rank == 2 && x->shape[1] > 0);
    const int64_t halves = task == gate_task ? 2 : 1, block = task == hadamard_task ? HADAMARD_BLOCK : 1;
    REQUIRE(x->shape[1] % (halves * block) == 0);
    const int64_t tokens = x->shape[0], width = x->shape[1] / halves;
    const int64_t zero_point = call->attributes->zero_point;
    REQUIRE(has_size(x + 1, task == quantize_task || task == hadamard_task ? width : tokens));
    REQUIRE(has_size(x + 2, width) && has_size(x + 3, width) && zero_point >= 0 && zero_point <= SIGNED);
    Work work = {call, tokens, width, 1 + TASK_VALUES / width};
    const char *activation = call->attributes->activation;
    if (!strcmp(activation, "gelu_tanh")) work.linear = 1.59576912f, work.cubic = work.linear * 0.044715f;
    if (!strcmp(activation, "silu")) work.linear = 1;
    REQUIRE(work.linear || !*activation);
    if (task == dequantize_task || task == gate_task) {
        work.floats = output(call, 0, 2, (int64_t[]){tokens, width});
    } else {
        work.integers = output(call, 0, 2, x->shape);
        work.floats = output(call, 1, 2, (int64_t[]){tokens, 1});
    }
    return in_parallel(call, task, &work, parts(tokens, work.tokens_a_task));
}

const char *quantize(Call *call) { return run(call, quantize_task); }
const char *hadamard_quantize(Call *call) { return run(call, hadamard_task); }
const char *gate(Call *call) { return run(call, gate_task); }
const char *requantize(Call *call) { return run(call, requantize_task); }
const char *dequantize(Call *call) { return run(call, dequantize_task); }
