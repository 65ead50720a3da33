// Registers the kernels with ONNX Runtime as custom operators.
//
// Its Python package has no header, so the little that is needed of its C API is declared here.
// That API is a table of functions, to which later versions only append.

#include <pthread.h>

#include "kernels.h"

#define DOMAIN "orderguard"
#define API_VERSION 24
// The last version whose operators end with the fields of `Operator`.
#define OPERATOR_VERSION 16
#define API(name, result, ...) ((result (*)(__VA_ARGS__))api[name])

enum {
    CreateStatus = 0,
    CreateCustomOpDomain = 26,
    CustomOpDomain_Add = 27,
    AddCustomOpDomain = 28,
    GetTensorMutableData = 51,
    KernelInfoGetAttribute_float = 85,
    KernelInfoGetAttribute_int64 = 86,
    KernelInfoGetAttribute_string = 87,
    KernelContext_GetInput = 90,
    KernelContext_GetOutput = 91,
    ReleaseStatus = 93,
    KernelContext_ParallelFor = 274,
    GetTensorElementTypeAndShapeDataReference = 414,
};
enum { INVALID_ARGUMENT = 2 };
enum { FLOAT = 1, UINT8 = 2, INT8 = 3, INT32 = 6, INT64 = 7, OPTIONAL = 1 << 8 };

typedef struct Status Status;  // NULL means success.

typedef struct {
    const char *name;
    Kernel *kernel;
    int inputs[MOST_INPUTS + 1], outputs[4];  // Each list of types ends with a zero.
} Signature;

// The inputs are those of the functions in orderguard_models.graphs, which say what each one means.
static const Signature signatures[] = {
    {"Quantize", quantize, {FLOAT, FLOAT | OPTIONAL, FLOAT | OPTIONAL}, {UINT8, FLOAT}},
    {"Requantize", requantize, {INT32, FLOAT, FLOAT, FLOAT | OPTIONAL}, {UINT8, FLOAT}},
    {"Dequantize", dequantize, {INT32, FLOAT, FLOAT, FLOAT | OPTIONAL}, {FLOAT}},
    {"PackedAttention", packed_attention, {FLOAT, INT64, INT64, INT32, INT32, FLOAT | OPTIONAL}, {FLOAT}},
    {"CachedAttention",
     cached_attention,
     {FLOAT, INT8, INT8, INT32, INT32, FLOAT | OPTIONAL, FLOAT | OPTIONAL},
     {FLOAT, INT8, INT8}},
#ifdef __AVX512VNNI__
    {"Linear", linear, {UINT8, INT8, INT32, FLOAT, FLOAT, FLOAT | OPTIONAL}, {FLOAT}},  // See packing.py.
#endif
};
#define OPERATORS (sizeof signatures / sizeof *signatures)

// An OrtCustomOp, and then its signature.
typedef struct {
    uint32_t version;
    void *callbacks[19];
    const Signature *signature;
} Operator;

typedef struct {
    const Signature *signature;
    Attributes attributes;
} Node;

static void *const *api;
static void *domain;

static Status *failure(const char *reason) {
    return API(CreateStatus, Status *, int, const char *)(INVALID_ARGUMENT, reason);
}

static int failed(Status *status) {
    API(ReleaseStatus, void, Status *)(status);
    return status != NULL;
}

static size_t count(const int *types) { return *types ? 1 + count(types + 1) : 0; }

static const char *name(const Operator *op) { return op->signature->name; }
static const char *on_the_cpu(const Operator *op) { return NULL; }
static int input_type(const Operator *op, size_t at) { return op->signature->inputs[at] & ~OPTIONAL; }
static size_t input_count(const Operator *op) { return count(op->signature->inputs); }
static int output_type(const Operator *op, size_t at) { return op->signature->outputs[at]; }
static size_t output_count(const Operator *op) { return count(op->signature->outputs); }
static int is_optional(const Operator *op, size_t at) { return op->signature->inputs[at] >= OPTIONAL; }
static int the_default(const Operator *op, size_t at) { return 0; }

static Status *create(const Operator *op, const void *_, const void *info, Node **created) {
    Node *node = *created = calloc(1, sizeof *node);
    if (!node) return failure(NO_MEMORY);
    node->signature = op->signature;
    // An attribute that the node lacks stays zero.
    Attributes *own = &node->attributes;
#define READ(type, field)                                                                                 \
    failed(API(KernelInfoGetAttribute_##type, Status *, const void *, const char *, void *)(info, #field, \
                                                                                            &own->field))
    READ(int64, heads), READ(int64, zero_point);
    READ(float, scale), READ(float, least_peak), READ(float, cache_step);
    size_t size = sizeof own->activation;
    failed(API(KernelInfoGetAttribute_string, Status *, const void *, const char *, char *, size_t *)(
        info, "activation", own->activation, &size));
    return NULL;
}

static Status *read_input(void *context, size_t index, Tensor *tensor) {
    void *value = NULL;
    Status *status = API(KernelContext_GetInput, Status *, void *, size_t, void **)(context, index, &value);
    if (status || !value) return status;
    status = API(GetTensorElementTypeAndShapeDataReference, Status *, void *, int *, const int64_t **,
                 size_t *)(value, &(int){0}, &tensor->shape, &tensor->rank);
    if (status) return status;
    tensor->given = tensor->size = 1;
    for (size_t axis = 0; axis < tensor->rank; axis++) tensor->size *= tensor->shape[axis];
    return API(GetTensorMutableData, Status *, void *, void **)(value, &tensor->data);
}

static Status *compute(const Node *node, void *context) {
    Call call = {.context = context, .attributes = &node->attributes};
    for (size_t index = 0; node->signature->inputs[index]; index++) {
        Status *status = read_input(context, index, &call.inputs[index]);
        if (status) return status;
    }
    const char *error = node->signature->kernel(&call);
    return error ? failure(error) : NULL;
}

void *output(Call *call, size_t index, size_t rank, const int64_t *shape) {
    void *value = NULL, *data = NULL;
    if (failed(API(KernelContext_GetOutput, Status *, void *, size_t, const int64_t *, size_t, void **)(
            call->context, index, shape, rank, &value)) ||
        !value || failed(API(GetTensorMutableData, Status *, void *, void **)(value, &data)))
        call->error = NO_MEMORY;
    return data;
}

const char *in_parallel(Call *call, void (*task)(void *, size_t), void *state, int64_t count) {
    if (!call->error && failed(API(KernelContext_ParallelFor, Status *, void *, void *, size_t, size_t,
                                   void *)(call->context, task, count, 0, state)))
        return "the session's threads failed";
    return call->error;
}

static void create_domain(void) {
    static Operator operators[OPERATORS];
    if (failed(API(CreateCustomOpDomain, Status *, const char *, void **)(DOMAIN, &domain))) return;
    for (size_t index = 0; index < OPERATORS; index++) {
        operators[index] = (Operator){
            OPERATOR_VERSION,
            {NULL, name, on_the_cpu, input_type, input_count, output_type, output_count, NULL, free,
             is_optional, the_default, the_default, NULL, NULL, NULL, NULL, create, compute},
            &signatures[index],
        };
        failed(API(CustomOpDomain_Add, Status *, void *, Operator *)(domain, &operators[index]));
    }
}

// ONNX Runtime calls this for each session. `base` begins with the function that gives the table.
EXPORTED Status *RegisterCustomOps(void *options, void *const *(**base)(uint32_t)) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!(api = (*base)(API_VERSION))) return NULL;  // The functions' own bodies run instead.
    pthread_once(&once, create_domain);
    return domain ? API(AddCustomOpDomain, Status *, void *, void *)(options, domain) : failure(NO_MEMORY);
}
