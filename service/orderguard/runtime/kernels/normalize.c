// A residual connection and the layer norm after it, done to each token while it is in the cache.

#include "kernels.h"

#define TASK_TOKENS 8

typedef struct {
    int64_t tokens, width;
    float epsilon;
    const float *x, *update, *weight, *bias;
    float *y;
} Work;

static void normalize_tokens(void *state, size_t task) {
    const Work work = *(Work *)state;
    const int64_t first = task * TASK_TOKENS;
    for (int64_t token = first; token < smaller(first + TASK_TOKENS, work.tokens); token++) {
        const float *x = work.x + token * work.width, *update = work.update + token * work.width;
        float *y = work.y + token * work.width, sum = 0, squares = 0;
#pragma clang loop vectorize(assume_safety)
        for (int64_t at = 0; at < work.width; at++) sum += y[at] = x[at] + update[at];
        const float mean = sum / work.width;
#pragma clang loop vectorize(enable)
        for (int64_t at = 0; at < work.width; at++) squares += (y[at] - mean) * (y[at] - mean);
        const float factor = 1 / __builtin_sqrtf(squares / work.width + work.epsilon);
#pragma clang loop vectorize(assume_safety)
        for (int64_t at = 0; at < work.width; at++)
            y[at] = (y[at] - mean) * factor * work.weight[at] + work.bias[at];
    }
}

const char *add_and_normalize(Call *call) {
    const Tensor *x = call->inputs, *update = x + 1, *weight = x + 2, *bias = x + 3;
    REQUIRE(x->rank == 2 && update->size == x->size);
    REQUIRE(weight->size == x->shape[1] && bias->size == weight->size);
    Work work = {x->shape[0], x->shape[1], call->attributes->epsilon, x->data, update->data, weight->data,
                 bias->data, output(call, 0, 2, x->shape)};
    return in_parallel(call, normalize_tokens, &work, parts(work.tokens, TASK_TOKENS));
}
