// An int8 layer, by AVX-512 VNNI. packing.py lays its weights out as [panels, inputs / 4, 64, 4].

#ifdef __AVX512VNNI__
#include <immintrin.h>

#include "kernels.h"

#define ROWS 6     // The sums of this many tokens and one panel fill the registers.
#define VECTORS 4  // A panel is 64 outputs wide.
#define PANEL (VECTORS * 16)
#define BLOCK_BYTES (384 * 1024)  // Tokens that stay in the L2 cache while all the panels pass.

typedef struct {
    int64_t tokens, inputs, outputs, panels, block;
    int64_t peak_stride;  // Zero if all tokens share one peak.
    const uint8_t *x;
    const int8_t *weights;
    const int32_t *offsets;  // What the tokens' zero point takes from each sum.
    const float *peaks, *scales, *bias;
    float *y;
} Layer;

static inline __attribute__((always_inline)) void multiply_tile(const Layer *layer, int64_t token, int rows,
                                                                int64_t first, const int8_t *ahead,
                                                                int64_t stride) {
    const int64_t inputs = layer->inputs;
    const uint8_t *x = layer->x + token * inputs;
    const int8_t *weights = layer->weights + first * inputs;
    __m512i sums[ROWS][VECTORS];
    float *y = layer->y + token * layer->outputs + first;
    for (int at = 0; at < VECTORS; at++)
        for (int row = 0; row < rows; row++) {
            sums[row][at] = _mm512_loadu_si512(layer->offsets + first + 16 * at);
            __builtin_prefetch(y + row * layer->outputs + 16 * at, 1, 2);
        }
    for (int64_t input = 0; input < inputs; input += 4, weights += 4 * PANEL, ahead += stride) {
        __builtin_prefetch(ahead, 0, 2);
        for (int row = 0; row < rows; row++) {
            const __m512i four = _mm512_broadcastd_epi32(_mm_loadu_si32(x + row * inputs + input));
            for (int at = 0; at < VECTORS; at++)
                sums[row][at] =
                    _mm512_dpbusd_epi32(sums[row][at], four, _mm512_loadu_si512(weights + 64 * at));
        }
    }
    const uint64_t real = _bzhi_u64(-1, smaller(PANEL, layer->outputs - first));
#pragma unroll
    for (int at = 0; at < VECTORS; at++) {
        const int64_t output = first + 16 * at;
        const __mmask16 mask = real >> 16 * at;
        const __m512 scales = _mm512_maskz_loadu_ps(mask, layer->scales + output),
                     bias = layer->bias ? _mm512_maskz_loadu_ps(mask, layer->bias + output) : (__m512){0};
#pragma unroll
        for (int row = 0; row < rows; row++) {
            const float peak = layer->peaks[(token + row) * layer->peak_stride];
            _mm512_mask_storeu_ps(y + row * layer->outputs + 16 * at, mask,
                                  _mm512_cvtepi32_ps(sums[row][at]) * scales * peak + bias);
        }
    }
}

// One block of tokens by one panel. Its tiles prefetch the next panel, so that none waits for memory.
static void multiply_panel(void *state, size_t task) {
    const Layer *layer = state;
    const int64_t first = task % layer->panels * PANEL, start = task / layer->panels * layer->block;
    const int64_t end = smaller(start + layer->block, layer->tokens);
    const int64_t stride = smaller(CACHE_LINE, parts(4 * PANEL, parts(end - start, ROWS)));
    const int8_t *ahead = layer->weights + (first + PANEL) * layer->inputs;
    for (int64_t token = start; token < end; token += ROWS, ahead += stride * layer->inputs / 4) {
#define TILE(rows)                                               \
    case rows:                                                   \
        multiply_tile(layer, token, rows, first, ahead, stride); \
        break;
        switch (smaller(ROWS, end - token)) { TILE(1) TILE(2) TILE(3) TILE(4) TILE(5) TILE(6) }
    }
}

const char *linear(Call *call) {
    const Tensor *x = call->inputs, *weights = x + 1, *offsets = x + 2, *peaks = x + 3, *scales = x + 4,
                 *bias = x + 5;
    REQUIRE(x->rank == 2 && x->shape[1] > 0 && x->shape[1] % 4 == 0);
    REQUIRE(peaks->size == x->shape[0] || !peaks->rank);
    const int64_t tokens = x->shape[0], inputs = x->shape[1], outputs = scales->size;
    REQUIRE(offsets->size == round_up(outputs, PANEL) && weights->size == offsets->size * inputs);
    REQUIRE(!bias->given || bias->size == outputs);
    float *y = output(call, 0, 2, (int64_t[]){tokens, outputs});
    if (!tokens) return call->error;
    const int64_t block = round_up(parts(tokens, 1 + tokens * inputs / BLOCK_BYTES), ROWS);
    Layer layer = {tokens, inputs, outputs, offsets->size / PANEL, block, peaks->rank > 0,
                   x->data, weights->data, offsets->data, peaks->data, scales->data, bias->data, y};
    return in_parallel(call, multiply_panel, &layer, parts(tokens, block) * layer.panels);
}
#endif
