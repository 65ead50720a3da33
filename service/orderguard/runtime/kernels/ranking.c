// The best tokens of a vocabulary, for a beam and for greedy search's shortlist.

#include <math.h>

#include "kernels.h"

#define BLOCK 64
#define TERMS 4096  // The most that are summed in single precision.

// Leaves the best tokens and their logits in `ids` and `best`, best first. Of equals, the earlier wins.
static void select_best(const float *logits, int64_t vocabulary, int64_t count, int64_t *ids, float *best) {
    for (int64_t place = 0; place < count; place++) ids[place] = place, best[place] = -INFINITY;
    for (int64_t first = 0; first < vocabulary; first += BLOCK) {
        const int64_t end = smaller(first + BLOCK, vocabulary);
        const float least = best[count - 1];
        int32_t better = 0;
        for (int64_t token = first; token < end; token++) better += logits[token] > least;
        for (int64_t token = first; better && token < end; token++) {
            if (!(logits[token] > best[count - 1])) continue;
            int64_t place = count - 1;
            for (; place && logits[token] > best[place - 1]; place--)
                ids[place] = ids[place - 1], best[place] = best[place - 1];
            ids[place] = token, best[place] = logits[token];
        }
    }
}

// NaN among the logits gives NaN.
static float log_sum_exp(const float *logits, int64_t vocabulary, float peak) {
    double total = 0;
    for (int64_t first = 0; first < vocabulary; first += TERMS) {
        float sum = 0;
#pragma clang loop vectorize(enable)
        for (int64_t token = first; token < smaller(first + TERMS, vocabulary); token++)
            sum += softmax_term(logits[token], peak);
        total += sum;
    }
    return peak + log(total);
}

// Python calls this itself, between two runs of the decoder.
EXPORTED void rank_rows(const float *logits, int64_t rows, int64_t vocabulary, int64_t count, int64_t *ids,
                        float *best, float *totals) {
    for (int64_t row = 0; row < rows; row++, logits += vocabulary, ids += count, best += count) {
        select_best(logits, vocabulary, count, ids, best);
        totals[row] = log_sum_exp(logits, vocabulary, best[0]);
    }
}

typedef struct {
    int64_t count, columns, vocabulary, width;
    const float *estimates, *hidden;
    const int8_t *weights;
    const float *scales, *bias;
    int64_t *ids;
    float *logits;
} Shortlists;

static void score_row(void *state, size_t row) {
    const Shortlists *work = state;
    const int64_t width = work->width;
    int64_t *ids = work->ids + row * work->count;
    float *logits = work->logits + row * work->count;
    select_best(work->estimates + row * work->columns, work->vocabulary, work->count, ids, logits);
    for (int64_t place = 0; place < work->count; place++)
        for (int64_t at = 0; at < width; at += CACHE_LINE)
            __builtin_prefetch(work->weights + ids[place] * width + at);
    for (int64_t place = 0; place < work->count; place++) {
        const int64_t id = ids[place];
        float sum = 0;
#pragma clang loop vectorize(enable)
        for (int64_t at = 0; at < width; at++)
            sum += work->weights[id * width + at] * work->hidden[row * width + at];
        logits[place] = sum * work->scales[id] + work->bias[id];
    }
}

const char *score_best(Call *call) {
    const Tensor *estimates = call->inputs, *hidden = estimates + 1, *weights = estimates + 2,
                 *scales = estimates + 3, *bias = estimates + 4;
    REQUIRE(estimates->rank == 2 && hidden->rank == 2 && hidden->shape[0] == estimates->shape[0]);
    const int64_t count = call->attributes->best, vocabulary = scales->size, width = hidden->shape[1];
    REQUIRE(count > 0 && count <= vocabulary && vocabulary <= estimates->shape[1]);
    REQUIRE(weights->size == vocabulary * width && bias->size == vocabulary);
    const int64_t shape[] = {hidden->shape[0], count};
    Shortlists work = {count, estimates->shape[1], vocabulary, width, estimates->data, hidden->data,
                       weights->data, scales->data, bias->data};
    work.ids = output(call, 0, 2, shape), work.logits = output(call, 1, 2, shape);
    return in_parallel(call, score_row, &work, shape[0]);
}
