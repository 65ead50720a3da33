// Registers the kernels with ONNX Runtime as custom operators.

#include <onnxruntime_c_api.h>
#include <pthread.h>

#include "kernels.h"

#define DOMAIN "orderguard"
// Later versions of an operator have callbacks that these do not need.
#define OPERATOR_VERSION 16

enum {
    FLOAT = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
    UINT8 = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,
    INT8 = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,
    INT32 = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,
    INT64 = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
    OPTIONAL = 1 << 8,
};

typedef struct {
    const char *name;
    Kernel *kernel;
    int inputs[MOST_INPUTS + 1], outputs[4];  // Each list of types ends with a zero.
} Signature;

// The inputs are those of the functions in orderguard_models.graphs, which say what each one means.
static const Signature signatures[] = {
    {"Quantize", quantize, {FLOAT, FLOAT | OPTIONAL, FLOAT | OPTIONAL}, {UINT8, FLOAT}},
    {"HadamardQuantize", hadamard_quantize, {FLOAT, FLOAT | OPTIONAL, FLOAT | OPTIONAL}, {UINT8, FLOAT}},
    {"Gate", gate, {FLOAT}, {FLOAT}},
    {"AddAndNormalize", add_and_normalize, {FLOAT, FLOAT, FLOAT, FLOAT}, {FLOAT}},
    {"Requantize", requantize, {INT32, FLOAT, FLOAT, FLOAT | OPTIONAL}, {UINT8, FLOAT}},
    {"Dequantize", dequantize, {INT32, FLOAT, FLOAT, FLOAT | OPTIONAL}, {FLOAT}},
    {"PackedAttention", packed_attention, {FLOAT, INT64, INT64, INT32, INT32, FLOAT | OPTIONAL}, {FLOAT}},
    {"GroupedAttention", packed_attention, {FLOAT, INT64, INT64, INT32, INT32, FLOAT | OPTIONAL}, {FLOAT}},
    {"CachedAttention",
     cached_attention,
     {FLOAT, INT8, INT8, INT32, INT32, FLOAT | OPTIONAL, FLOAT | OPTIONAL},
     {FLOAT, INT8, INT8}},
    {"ScoreBest", score_best, {FLOAT, FLOAT, INT8, FLOAT, FLOAT}, {INT64, FLOAT}},
#ifdef __AVX2__
    {"Linear", linear, {UINT8, INT8, INT32, FLOAT, FLOAT, FLOAT | OPTIONAL}, {FLOAT}},  // See packing.py.
#endif
};
#define OPERATORS (sizeof signatures / sizeof *signatures)

typedef struct {
    OrtCustomOp callbacks;
    const Signature *signature;
} Operator;

typedef struct {
    const Signature *signature;
    Attributes attributes;
} Node;

static const OrtApi *api;
static OrtCustomOpDomain *domain;

static OrtStatus *failure(const char *reason) { return api->CreateStatus(ORT_INVALID_ARGUMENT, reason); }

static int failed(OrtStatus *status) {
    api->ReleaseStatus(status);
    return status != NULL;
}

static size_t count(const int *types) { return *types ? 1 + count(types + 1) : 0; }
static const Signature *signature_of(const OrtCustomOp *op) { return ((const Operator *)op)->signature; }

static const char *name(const OrtCustomOp *op) { return signature_of(op)->name; }
static const char *on_the_cpu(const OrtCustomOp *op) { return NULL; }
static size_t input_count(const OrtCustomOp *op) { return count(signature_of(op)->inputs); }
static size_t output_count(const OrtCustomOp *op) { return count(signature_of(op)->outputs); }
static OrtMemType input_memory(const OrtCustomOp *op, size_t at) { return OrtMemTypeDefault; }

static ONNXTensorElementDataType input_type(const OrtCustomOp *op, size_t at) {
    return signature_of(op)->inputs[at] & ~OPTIONAL;
}

static ONNXTensorElementDataType output_type(const OrtCustomOp *op, size_t at) {
    return signature_of(op)->outputs[at];
}

static OrtCustomOpInputOutputCharacteristic input_characteristic(const OrtCustomOp *op, size_t at) {
    return signature_of(op)->inputs[at] & OPTIONAL ? INPUT_OUTPUT_OPTIONAL : INPUT_OUTPUT_REQUIRED;
}

static OrtCustomOpInputOutputCharacteristic output_characteristic(const OrtCustomOp *op, size_t at) {
    return INPUT_OUTPUT_REQUIRED;
}

static OrtStatus *create(const OrtCustomOp *op, const OrtApi *_, const OrtKernelInfo *info, void **created) {
    Node *node = *created = calloc(1, sizeof *node);
    if (!node) return failure(NO_MEMORY);
    node->signature = signature_of(op);
    // An attribute that the node lacks stays zero.
    Attributes *own = &node->attributes;
#define READ(type, field) failed(api->KernelInfoGetAttribute_##type(info, #field, &own->field))
    READ(int64, heads), READ(int64, kv_heads), READ(int64, causal), READ(int64, window);
    READ(int64, zero_point), READ(int64, best);
    READ(float, scale), READ(float, least_peak), READ(float, cache_step), READ(float, epsilon);
    size_t size = sizeof own->activation;
    failed(api->KernelInfoGetAttribute_string(info, "activation", own->activation, &size));
    return NULL;
}

static OrtStatus *read_input(OrtKernelContext *context, size_t index, Tensor *tensor) {
    const OrtValue *value = NULL;
    OrtStatus *status = api->KernelContext_GetInput(context, index, &value);
    if (status || !value) return status;
    ONNXTensorElementDataType type;
    status = api->GetTensorElementTypeAndShapeDataReference(value, &type, &tensor->shape, &tensor->rank);
    if (status) return status;
    tensor->given = tensor->size = 1;
    for (size_t axis = 0; axis < tensor->rank; axis++) tensor->size *= tensor->shape[axis];
    return api->GetTensorMutableData((OrtValue *)value, &tensor->data);
}

static OrtStatus *compute(void *state, OrtKernelContext *context) {
    const Node *node = state;
    Call call = {.context = context, .attributes = &node->attributes};
    for (size_t index = 0; node->signature->inputs[index]; index++) {
        OrtStatus *status = read_input(context, index, &call.inputs[index]);
        if (status) return status;
    }
    const char *error = node->signature->kernel(&call);
    return error ? failure(error) : NULL;
}

void *output(Call *call, size_t index, size_t rank, const int64_t *shape) {
    OrtValue *value = NULL;
    void *data = NULL;
    if (failed(api->KernelContext_GetOutput(call->context, index, shape, rank, &value)) || !value ||
        failed(api->GetTensorMutableData(value, &data)))
        call->error = NO_MEMORY;
    return data;
}

const char *in_parallel(Call *call, Task *task, void *state, int64_t count) {
    if (call->error || run_with_helpers(task, state, count)) return call->error;
    if (failed(api->KernelContext_ParallelFor(call->context, task, count, 0, state)))
        return "the session's threads failed";
    return call->error;
}

static void create_domain(void) {
    static Operator operators[OPERATORS];
    const OrtCustomOp callbacks = {
        .version = OPERATOR_VERSION,
        .GetName = name,
        .GetExecutionProviderType = on_the_cpu,
        .GetInputTypeCount = input_count,
        .GetInputType = input_type,
        .GetInputCharacteristic = input_characteristic,
        .GetInputMemoryType = input_memory,
        .GetOutputTypeCount = output_count,
        .GetOutputType = output_type,
        .GetOutputCharacteristic = output_characteristic,
        .CreateKernelV2 = create,
        .KernelComputeV2 = compute,
        .KernelDestroy = free,
    };
    if (failed(api->CreateCustomOpDomain(DOMAIN, &domain))) return;
    for (size_t index = 0; index < OPERATORS; index++) {
        operators[index] = (Operator){callbacks, &signatures[index]};
        failed(api->CustomOpDomain_Add(domain, &operators[index].callbacks));
    }
}

// ONNX Runtime calls this for each session.
EXPORTED OrtStatus *RegisterCustomOps(OrtSessionOptions *options, const OrtApiBase *base) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!(api = base->GetApi(ORT_API_VERSION))) return NULL;  // The functions' own bodies run instead.
    pthread_once(&once, create_domain);
    return domain ? api->AddCustomOpDomain(options, domain) : failure(NO_MEMORY);
}
