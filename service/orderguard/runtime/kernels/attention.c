// Attention on packed tokens, and on an int8 cache. No row's arithmetic depends on the rest of its batch.

#include "kernels.h"

#define QUERIES 6          // They share each load of a key or a value.
#define STRIP (LANES / 4)  // Their sums for this many vectors fill the registers.
#define HEAD_MULTIPLE 8

typedef float Floats4 __attribute__((ext_vector_type(4), aligned(4)));
typedef int32_t Ints __attribute__((ext_vector_type(LANES)));
typedef int8_t Bytes8 __attribute__((ext_vector_type(8), aligned(1)));

static float sum_of(Floats8 x) {
    x.lo += x.hi;
    return (x.s0 + x.s2) + (x.s1 + x.s3);
}

// The compiler compares floats a lane at a time, in case of NaN. With these bits flipped, integers will do.
static float greatest_of(Vector x) {
    const int32_t bits = __builtin_reduce_max((Ints)x ^ ((Ints)x >> 31 & INT32_MAX));
    return from_bits(bits ^ (bits >> 31 & INT32_MAX));
}

typedef struct {
    int64_t start, end;
} Span;

// Turns `count` scores into weights, and returns their sum. Those outside `seen` get none.
// `scores` has room for whole vectors.
static float softmax(float *restrict scores, int64_t count, Span seen, float scale, const float *bias) {
    const int32_t padded = round_up(count, LANES), start = seen.start, end = seen.end;
    float peak = -__builtin_inff(), sum = 0;
    if (bias) {
        for (int32_t at = start; at < end; at++) scores[at] = scores[at] * scale + bias[at];
        scale = 1;
    }
    Vector *vectors = (Vector *)scores, peaks = peak;
    Ints places;
    for (int at = 0; at < LANES; at++) places[at] = at;
    for (int32_t at = 0; at < padded / LANES; at++, places += LANES) {
        vectors[at] = places >= start && places < end ? vectors[at] * scale : (Vector)peak;
        peaks = vectors[at] > peaks ? vectors[at] : peaks;
    }
    peak = greatest_of(peaks);
#pragma clang loop vectorize_width(LANES) interleave_count(1)
    for (int32_t at = 0; at < padded; at++) sum += scores[at] = softmax_term(scores[at], peak);
    return sum;
}

// A bias is [rows or 1, heads or 1, queries, keys].
static int fits(const Tensor *bias, int64_t rows, int64_t heads, int64_t queries, int64_t keys) {
    const int64_t *shape = bias->shape;
    return !bias->given || (bias->rank == 4 && (shape[0] == 1 || shape[0] == rows) &&
                            (shape[1] == 1 || shape[1] == heads) && shape[2] == queries && shape[3] >= keys);
}

static const float *bias_of(const Tensor *bias, int64_t row, int64_t head, int64_t query) {
    if (!bias->given) return NULL;
    const int64_t *shape = bias->shape, matrix = (shape[0] > 1) * row * shape[1] + (shape[1] > 1) * head;
    return (float *)bias->data + (matrix * shape[2] + query) * shape[3];
}

// One more than the greatest of these positions, or -1 if any is negative.
static int64_t longest_of(const Tensor *last) {
    int64_t longest = 0;
    for (const int32_t *each = last->data, *end = each + last->size; each < end; each++) {
        if (*each < 0) return -1;
        if (*each >= longest) longest = *each + (int64_t)1;
    }
    return longest;
}

typedef struct {
    Call *call;
    int64_t heads, kv_heads, size, tokens, columns;
    const float *qkv;
    const int64_t *grid, *cells;
    const int32_t *last;
    float *context;
} Packed;

static inline void multiply_strip(const float *const a[QUERIES], const float *b, float *c, int64_t inner,
                                  int64_t stride, int vectors) {
    Vector sums[QUERIES][STRIP] = {0};
    for (int64_t k = 0; k < inner; k++)
        for (int query = 0; query < QUERIES; query++)
            for (int at = 0; at < vectors; at++)
                sums[query][at] += a[query][k] * ((Vector *)(b + k * stride))[at];
    for (int query = 0; query < QUERIES; query++)
        for (int at = 0; at < vectors; at++) ((Vector *)(c + query * stride))[at] = sums[query][at];
}

// c[QUERIES, width] = a[QUERIES, inner] b[inner, width], where the width is in whole vectors.
// The rows of both b and c are `stride` apart.
static void multiply(const float *const a[QUERIES], const float *b, float *c, int64_t inner, int64_t width,
                     int64_t stride) {
    int64_t at = 0;
    for (; at + STRIP * LANES <= width; at += STRIP * LANES)
        multiply_strip(a, b + at, c + at, inner, stride, STRIP);
    for (; at + 2 * LANES <= width; at += 2 * LANES) multiply_strip(a, b + at, c + at, inner, stride, 2);
    if (at < width) multiply_strip(a, b + at, c + at, inner, stride, 1);
}

// Four values of each of four rows, from `start` on, become four columns.
static void transpose(const float *const rows[4], int64_t start, float *columns, int64_t stride) {
    Floats4 pairs[4];
    for (int at = 0; at < 4; at += 2) {
        const Floats4 a = *(Floats4 *)(rows[at] + start), b = *(Floats4 *)(rows[at + 1] + start);
        pairs[at] = __builtin_shufflevector(a, b, 0, 4, 1, 5);
        pairs[at + 1] = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    }
    for (int at = 0; at < 2; at++, columns += 2 * stride) {
        *(Floats4 *)columns = __builtin_shufflevector(pairs[at], pairs[at + 2], 0, 1, 4, 5);
        *(Floats4 *)(columns + stride) = __builtin_shufflevector(pairs[at], pairs[at + 2], 2, 3, 6, 7);
    }
}

static int64_t first_token(const Packed *work, int64_t row) {
    int64_t low = 0, high = work->tokens;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (work->cells[middle] < row * work->columns) low = middle + 1;
        else high = middle;
    }
    return low;
}

// The keys that the query in this column sees, of a row's `count`. There is always one.
static Span visible(const Attributes *attributes, int64_t column, int64_t count) {
    const int64_t window = attributes->window ? smaller(attributes->window, count) : count;
    column = smaller(column, count - 1);
    return (Span){larger(0, column - window + 1), smaller(count, column + (attributes->causal ? 1 : window))};
}

static void attend_row(void *state, size_t task) {
    const Packed *work = state;
    const int64_t row = task / work->heads, head = task % work->heads, size = work->size;
    const int64_t width = work->heads * size, count = work->last[row] + 1, end = first_token(work, row + 1);
    // An odd number of vectors keeps a long row's keys from all falling in one set of the cache.
    const int64_t padded = round_up(count, LANES) | (count > 128) * LANES, wide = round_up(size, LANES);
    const int64_t floats = size * padded + count * wide + QUERIES * (padded + wide);
    // A token holds all its queries, then its keys, then its values.
    const int64_t kv_width = work->kv_heads * size, stride = width + 2 * kv_width;
    const int64_t query_at = head * size, key_at = width + head / (work->heads / work->kv_heads) * size,
                  value_at = key_at + kv_width;
    const Attributes *attributes = work->call->attributes;
    float *memory = scratch(work->call, floats + LANES);
    if (!memory) return;
    memset(memory, 0, (floats + LANES) * sizeof *memory);  // Padding must hold no denormals, which are slow.
    float *keys = (float *)round_up((intptr_t)memory, sizeof(Vector)), *values = keys + size * padded;
    float *scores = values + count * wide, *mixed = scores + QUERIES * padded;
    for (int64_t first = 0; first < count; first += 4) {
        const float *tokens[4];
        for (int64_t each = 0; each < 4; each++) {
            const int64_t key = smaller(first + each, count - 1);
            tokens[each] = work->qkv + work->grid[row * work->columns + key] * stride;
            for (int64_t at = 0; at < size; at += 8) {
                *(Floats8 *)(values + key * wide + at) = *(Floats8 *)(tokens[each] + value_at + at);
                __builtin_prefetch(tokens[each] + query_at + size + at);
                __builtin_prefetch(tokens[each] + key_at + size + at);
                __builtin_prefetch(tokens[each] + value_at + size + at);
            }
        }
        for (int64_t at = 0; at < size; at += 4)
            transpose(tokens, key_at + at, keys + at * padded + first, padded);
    }
    for (int64_t first = first_token(work, row); first < end; first += QUERIES) {
        const int64_t real = smaller(QUERIES, end - first);
        const float *queries[QUERIES], *weights[QUERIES];
        float sums[QUERIES];
        int64_t columns[QUERIES];
        Span seen[QUERIES];
#pragma clang loop vectorize(disable)  // Gathers would be slower.
        for (int64_t query = 0; query < QUERIES; query++) {
            const int64_t cell = work->cells[first + smaller(query, real - 1)];
            queries[query] = work->qkv + work->grid[cell] * stride + query_at;
            weights[query] = scores + smaller(query, real - 1) * padded;
            columns[query] = cell - row * work->columns;
            seen[query] = visible(attributes, columns[query], count);
        }
        // Only the keys that one of these queries sees are scored, from the start of a vector.
        const int64_t start = seen[0].start / LANES * LANES, length = seen[QUERIES - 1].end - start;
        multiply(queries, keys + start, scores, size, round_up(length, LANES), padded);
        for (int64_t query = 0; query < real; query++) {
            const Span own = {seen[query].start - start, seen[query].end - start};
            const float *bias = bias_of(&work->call->inputs[5], row, head, columns[query]);
            sums[query] =
                softmax(scores + query * padded, length, own, attributes->scale, bias ? bias + start : NULL);
        }
        multiply(weights, values + start * wide, mixed, length, wide, wide);
        for (int64_t query = 0; query < real; query++) {
            float *context = work->context + (first + query) * width + head * size, share = 1 / sums[query];
            for (int64_t at = 0; at < size; at += 8)
                *(Floats8 *)(context + at) = *(Floats8 *)(mixed + query * wide + at) * share;
        }
    }
    free(memory);
}

const char *packed_attention(Call *call) {
    const Tensor *qkv = &call->inputs[0], *grid = qkv + 1, *cells = qkv + 2, *last = qkv + 3, *bias = qkv + 5;
    const int64_t heads = call->attributes->heads,
                  kv_heads = call->attributes->kv_heads ? call->attributes->kv_heads : heads;
    REQUIRE(qkv->rank == 2 && heads > 0 && heads <= qkv->shape[1] && kv_heads > 0 && heads % kv_heads == 0);
    REQUIRE(qkv->shape[1] % ((heads + 2 * kv_heads) * HEAD_MULTIPLE) == 0 && call->attributes->window >= 0);
    REQUIRE(grid->rank == 2 && last->size == grid->shape[0]);
    const int64_t rows = grid->shape[0], columns = grid->shape[1], longest = longest_of(last),
                  size = qkv->shape[1] / (heads + 2 * kv_heads);
    REQUIRE(longest >= 0 && longest <= columns && fits(bias, rows, heads, columns, longest));
    Packed work = {call,    heads,     kv_heads,   size,        cells->size,
                   columns, qkv->data, grid->data, cells->data, last->data};
    for (int64_t at = 0; at < grid->size; at++) REQUIRE(work.grid[at] >= 0 && work.grid[at] < qkv->shape[0]);
    for (int64_t at = 0; at < cells->size; at++)
        REQUIRE(work.cells[at] > (at ? work.cells[at - 1] : -1) && work.cells[at] < grid->size);
    work.context = output(call, 0, 2, (int64_t[]){work.tokens, heads * size});
    return in_parallel(call, attend_row, &work, rows * heads);
}

typedef struct {
    Call *call;
    int64_t rows, heads, capacity, size, parts;
    const float *x;
    const int32_t *last;
    int8_t *keys, *values;
    float *context;
} Cached;

static Floats8 load(const int8_t *bytes) { return __builtin_convertvector(*(const Bytes8 *)bytes, Floats8); }

// Returns whether every value was finite, which the bytes cannot show.
static int store(int8_t *restrict bytes, const float *x, int64_t size, float step) {
    int finite = 1;
    for (int64_t at = 0; at < size; at++) {
        bytes[at] = __builtin_rintf(clamped(x[at] / step, -128, 127));
        finite &= __builtin_isfinite(x[at]);
    }
    return finite;
}

static void attend_step(void *state, size_t row) {
    const Cached *work = state;
    const int64_t size = work->size, width = work->heads * size, count = work->last[row] + 1;
    const int64_t stride = work->capacity * size;
    const float step = work->call->attributes->cache_step, scale = work->call->attributes->scale * step;
    float *scores = scratch(work->call, round_up(count, LANES));
    if (!scores) return;
    for (int64_t head = 0; head < work->heads; head++) {
        const float *query = work->x + row * work->parts * width + head * size;
        int8_t *keys = work->keys + (row * work->heads + head) * stride,
               *values = work->values + (keys - work->keys);
        int finite = 1;
        if (work->parts == 3) {
            finite &= store(keys + (count - 1) * size, query + width, size, step);
            finite &= store(values + (count - 1) * size, query + 2 * width, size, step);
        }
        for (int64_t key = 0; key < count; key++) {
            // Reading the cache bounds this kernel, and the CPU cannot guess where the next head begins.
            for (int64_t at = 0; at < size; at += CACHE_LINE) {
                __builtin_prefetch(keys + stride + key * size + at);
                __builtin_prefetch(values + stride + key * size + at);
            }
            Floats8 sums = 0;
            for (int64_t at = 0; at < size; at += 8)
                sums += *(Floats8 *)(query + at) * load(keys + key * size + at);
            scores[key] = sum_of(sums);
        }
        const float *bias = bias_of(&work->call->inputs[6], row, head, 0);
        const float sum = softmax(scores, count, (Span){0, count}, scale, bias);
        const float share = finite ? step / sum : __builtin_nanf("");
        float *context = work->context + row * width + head * size;
        for (int64_t at = 0; at < size; at += 8) {
            Floats8 even = 0, odd = 0;
            for (int64_t key = 0; key + 1 < count; key += 2) {
                even += scores[key] * load(values + key * size + at);
                odd += scores[key + 1] * load(values + (key + 1) * size + at);
            }
            if (count % 2) even += scores[count - 1] * load(values + (count - 1) * size + at);
            *(Floats8 *)(context + at) = (even + odd) * share;
        }
    }
    free(scores);
}

const char *cached_attention(Call *call) {
    const Tensor *x = &call->inputs[0], *keys = x + 1, *values = x + 2, *last = x + 3, *bias = x + 6;
    REQUIRE(keys->rank == 4 && values->rank == 4 && !memcmp(keys->shape, values->shape, 4 * sizeof(int64_t)));
    const int64_t rows = keys->shape[0], heads = keys->shape[1], capacity = keys->shape[2],
                  size = keys->shape[3];
    const int64_t parts = call->inputs[5].given ? 1 : 3, longest = longest_of(last);
    REQUIRE(x->rank == 2 && x->shape[0] == rows && x->shape[1] == parts * heads * size &&
            size % HEAD_MULTIPLE == 0);
    REQUIRE(last->size == rows && longest >= 0 && longest <= capacity && fits(bias, rows, heads, 1, longest));
    Cached work = {call, rows, heads, capacity, size, parts, x->data, last->data};
    work.context = output(call, 0, 2, (int64_t[]){rows, heads * size});
    work.keys = output(call, 1, 4, keys->shape);
    work.values = output(call, 2, 4, keys->shape);
    if (call->error) return call->error;
    // The server binds each cache's output to its input, so it never pays for these copies.
    if (work.keys != keys->data) memcpy(work.keys, keys->data, keys->size);
    if (work.values != values->data) memcpy(work.values, values->data, values->size);
    return in_parallel(call, attend_step, &work, rows);
}
