// A beam's view of the vocabulary. Python calls this itself, between two runs of the decoder.

#include <math.h>

#include "kernels.h"

#define BLOCK 256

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
    for (int64_t first = 0; first < vocabulary; first += 16 * BLOCK) {
        float sum = 0;
#pragma clang loop vectorize(enable)
        for (int64_t token = first; token < smaller(first + 16 * BLOCK, vocabulary); token++)
            sum += softmax_term(logits[token], peak);
        total += sum;
    }
    return peak + log(total);
}

EXPORTED void rank_rows(const float *logits, int64_t rows, int64_t vocabulary, int64_t count, int64_t *ids,
                        float *best, float *totals) {
    for (int64_t row = 0; row < rows; row++, logits += vocabulary, ids += count, best += count) {
        select_best(logits, vocabulary, count, ids, best);
        totals[row] = log_sum_exp(logits, vocabulary, best[0]);
    }
}
