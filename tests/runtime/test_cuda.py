"""What can be known of the CUDA path with no GPU."""

from pathlib import Path

import onnx
import onnxruntime
import pytest

from orderguard.errors import ModelError
from orderguard.inference.loading import open_model
from orderguard.runtime.devices import Device
from orderguard.runtime.sessions import choose_device, one_operator
from tests.support.checkpoints import TRANSLATORS

# From the CUDA table of ONNX Runtime's docs/OperatorKernels.md, at opset 17. Those with a float32 kernel:
FLOAT_ONLY = """
Abs LayerNormalization MatMul Pad ReduceMax Relu Sigmoid SimplifiedLayerNormalization Softmax Tanh TopK
com.microsoft.FastGelu com.microsoft.Gelu
"""
# and those with an int64 one too:
INTEGERS_TOO = """
Add Cast Clip Concat Div Flatten Gather GatherElements GatherND Less Min Mul Range Reshape ScatterND Shape
Slice Split Squeeze Sub Transpose Unsqueeze Where
"""

without_cuda = pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="onnxruntime-gpu is installed"
)


@pytest.mark.parametrize(
    ("family", "precision"),
    [
        *(
            (family, "fp32")
            for family in ["bert", "distilbert", "deberta-v2", "modernbert", "mpnet", *TRANSLATORS]
        ),
        ("bert", "fp16"),
        ("marian", "fp16"),
        ("marian", "int8"),
    ],
)
def test_every_operator_of_a_portable_graph_has_a_cuda_kernel(built, family, precision):
    paths = list(built(family, precision).glob("*.portable.onnx"))
    assert paths
    for path in paths:
        model = onnx.load(path, load_external_data=False)
        assert model.opset_import[0].version == 17
        graph = onnx.shape_inference.infer_shapes(model).graph
        values = [*graph.input, *graph.value_info]
        integers = {each.name for each in values if each.type.tensor_type.elem_type == onnx.TensorProto.INT64}
        for node in graph.node:
            known = INTEGERS_TOO + ("" if node.input[0] in integers else FLOAT_ONLY)
            assert f"{node.domain}.{node.op_type}".lstrip(".") in known.split()


@without_cuda
def test_auto_takes_the_cpu_and_cuda_fails_loudly():
    assert choose_device("auto").kind == "cpu"
    with pytest.raises(ModelError, match="cannot use --device cuda:1: onnxruntime-gpu is not installed"):
        choose_device("cuda:1")


@without_cuda
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_session_never_falls_back_by_itself():
    with pytest.raises(ModelError, match="fell back to the CPU"):
        one_operator("MatMul", ["x", "x"], Device("cuda"))


def test_an_older_int8_folder_is_refused_on_a_gpu_unless_the_device_was_left_to_us():
    folder = Path(__file__).parents[1] / "released" / "stored" / "classifier"
    with pytest.raises(ModelError, match="runs only on a CPU: run `orderguard export CHECKPOINT --out "):
        open_model(folder, device=Device("cuda"))
    assert open_model(folder, device=Device("cuda", optional=True)).provider == "CPUExecutionProvider"
