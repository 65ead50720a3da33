// An int8 layer, by AVX2 or AVX-512. packing.py lays its weights out as [panels, inputs / 4, 16, 4].
//
// Without VNNI, one multiplication gives 16-bit sums of two products, and widening them takes a second.
// Here the sums of a whole span of inputs are widened once. They may wrap on the way, and are exact if the
// true sum fits in 16 bits. The Cauchy-Schwarz inequality tells that beforehand, from the norms of the span's
// inputs and weights. The few spans that might not fit are widened at every step.

#if defined __AVX2__ && !defined __AVX512VNNI__
#include <immintrin.h>

#include "kernels.h"

#define PANEL 16
#define VECTORS (PANEL / LANES)
#define SPAN 32
#define STEPS (SPAN / 4)
#define BLOCK 128  // Tokens whose sums stay in the L1 cache while a panel passes.
#define PREFETCHED_BYTES 2048
#define EACH(name, count) _Pragma("unroll") for (int name = 0; name < count; name++)

// A lane is one output's sum, or the four bytes that it takes at a step. Its halves take two of them each.
typedef int32_t Lanes __attribute__((ext_vector_type(LANES), aligned(1)));
typedef uint16_t Halves __attribute__((ext_vector_type(2 * LANES)));
typedef uint8_t Unsigned8 __attribute__((ext_vector_type(8), aligned(1)));
typedef int32_t Ints8 __attribute__((ext_vector_type(8)));
typedef Lanes Panel[VECTORS];

#if LANES == 16
static Halves multiply(Lanes x, Lanes weights) { return _mm512_maddubs_epi16(x, weights); }
static Lanes widen(Halves sums, Halves factor) { return _mm512_madd_epi16(sums, factor); }
#else
static Halves multiply(Lanes x, Lanes weights) { return _mm256_maddubs_epi16(x, weights); }
static Lanes widen(Halves sums, Halves factor) { return _mm256_madd_epi16(sums, factor); }
#endif

// One token's inputs in a span, and the greater squared norm of the two halves that share a sum.
typedef struct {
    int32_t steps[STEPS], square;
} Span;

typedef struct {
    int64_t tokens, inputs, outputs, spans, panels, block;
    int64_t peak_stride;  // Zero if all tokens share one peak.
    uint8_t zero_point;
    const uint8_t *x;
    const Panel *weights;
    const int32_t *limits;  // For each panel and span, the greatest `square` whose sums are sure to fit.
    const float *peaks, *scales, *bias;
    float *y;
    Span *packed;  // [blocks, spans, tokens of the block]
} Layer;

static void pack_block(void *state, size_t task) {
    const Layer *layer = state;
    const int64_t start = task * layer->block, count = smaller(layer->block, layer->tokens - start);
    for (int64_t token = 0; token < count; token++)
        for (int64_t first = 0; first < layer->inputs; first += SPAN) {
            const uint8_t *x = layer->x + (start + token) * layer->inputs + first;
            Span *span = layer->packed + start * layer->spans + first / SPAN * count + token;
            if (first + SPAN <= layer->inputs) memcpy(span->steps, x, SPAN);
            else memcpy(memset(span->steps, layer->zero_point, SPAN), x, layer->inputs - first);
            Ints8 squares = 0;
            EACH(at, SPAN / 8) {
                const Ints8 values = __builtin_convertvector(((Unsigned8 *)span->steps)[at], Ints8);
                squares += (values - layer->zero_point) * (values - layer->zero_point);
            }
            squares.lo += squares.hi;
            span->square = larger(squares.s0 + squares.s1, squares.s2 + squares.s3);
        }
}

static void add_span(Panel *restrict sums, const Span *restrict tokens, int64_t count,
                     const Panel *restrict weights, int32_t limit, uint16_t minus_zero_point) {
    Halves totals[VECTORS] = {0};  // The zero point adds a multiple of the weights' totals to each sum.
    EACH(step, STEPS) EACH(at, VECTORS) totals[at] += multiply(0x01010101, weights[step][at]);
    for (int64_t token = 0; token < count; token++) {
        const int32_t *x = tokens[token].steps;
        if (__builtin_expect(tokens[token].square <= limit, 1)) {
            EACH(at, VECTORS) {
                Halves halves = totals[at] * minus_zero_point;
                EACH(step, STEPS) halves += multiply(x[step], weights[step][at]);
                sums[token][at] += widen(halves, 1);
            }
        } else {
            EACH(at, VECTORS) {
                Lanes lanes = widen(totals[at], minus_zero_point);
                EACH(step, STEPS) lanes += widen(multiply(x[step], weights[step][at]), 1);
                sums[token][at] += lanes;
            }
        }
    }
}

// One block of tokens by one panel.
static void multiply_panel(void *state, size_t task) {
    const Layer *layer = state;
    const int64_t panel = task % layer->panels, start = task / layer->panels * layer->block;
    const int64_t count = smaller(layer->block, layer->tokens - start), first = panel * PANEL;
    float *y = layer->y + start * layer->outputs + first;
    _Alignas(CACHE_LINE) Panel sums[BLOCK];
    memset(sums, 0, count * sizeof *sums);
    for (int64_t span = 0, at = panel * layer->spans; span < layer->spans; span++, at++) {
        EACH(step, STEPS) __builtin_prefetch((char *)layer->weights[at * STEPS + step] + PREFETCHED_BYTES);
        add_span(sums, layer->packed + start * layer->spans + span * count, count,
                 layer->weights + at * STEPS, layer->limits[at], -layer->zero_point);
    }
    const int64_t width = smaller(PANEL, layer->outputs - first);
    const float *scales = layer->scales + first;
    const float *bias = layer->bias ? layer->bias + first : (float[PANEL]){0};
    for (int64_t token = 0; token < count; token++, y += layer->outputs) {
        const float peak = layer->peaks[(start + token) * layer->peak_stride];
#pragma clang loop vectorize(assume_safety) vectorize_width(LANES) interleave_count(1)
        for (int64_t at = 0; at < width; at++)
            y[at] = ((int32_t *)sums[token])[at] * scales[at] * peak + bias[at];
    }
}

const char *linear(Call *call) {
    const Tensor *x = call->inputs, *weights = x + 1, *limits = x + 2, *peaks = x + 3, *scales = x + 4,
                 *bias = x + 5;
    REQUIRE(x->rank == 2 && x->shape[1] > 0 && (peaks->size == x->shape[0] || !peaks->rank));
    const int64_t tokens = x->shape[0], inputs = x->shape[1], outputs = scales->size;
    const int64_t spans = parts(inputs, SPAN), panels = parts(outputs, PANEL);
    REQUIRE(limits->size == panels * spans && weights->size == limits->size * PANEL * SPAN);
    REQUIRE(!bias->given || bias->size == outputs);
    float *y = output(call, 0, 2, (int64_t[]){tokens, outputs});
    if (!tokens) return call->error;
    const int64_t block = parts(tokens, parts(tokens, BLOCK)), blocks = parts(tokens, block);
    Layer layer = {tokens, inputs, outputs, spans, panels, block, peaks->rank > 0,
                   call->attributes->zero_point, x->data, weights->data, limits->data,
                   peaks->data, scales->data, bias->data, y};
    layer.packed = (Span *)scratch(call, tokens * spans * sizeof(Span) / sizeof(float));
    in_parallel(call, pack_block, &layer, blocks);
    in_parallel(call, multiply_panel, &layer, blocks * panels);
    free(layer.packed);
    return call->error;
}
#endif
