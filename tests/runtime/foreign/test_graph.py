"""Small hand-written graphs, for what Optimum's exports do not show."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.external_data_helper import set_external_data

from orderguard.errors import ModelError
from orderguard.runtime.devices import Device
from orderguard.runtime.foreign.graph import Graph
from orderguard.runtime.foreign.hooks import output_name

TABLE = np.arange(8, dtype=np.float32).reshape(4, 2)
UNSORTED = """
<ir_version: 8, opset_import: ["": 17]>
model (int64[n] input_ids) => (float[n, 2] logits) <float[2, 2] weight = {1, 0, 0, 1}> {
    unused = MatMul(vectors, weight)
    logits = MatMul(doubled, weight)
    doubled = Add(vectors, vectors)
    vectors = Gather(table, input_ids)
    table = Constant<value = float[4, 2] {0, 1, 2, 3, 4, 5, 6, 7}>()
}
"""


def load(model, **options):
    return Graph(model.SerializeToString(), Device(threads=1), name="model.onnx", **options)


def move_out(tensor, array, offset):
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
    set_external_data(tensor, "data", offset, array.nbytes)
    tensor.ClearField("raw_data")


def test_hooks_are_found_in_an_unsorted_graph_and_unused_nodes_are_ignored():
    graph = load(onnx.parser.parse_model(UNSORTED))
    assert graph.hooks == ["embedded"]
    assert (graph.run({"input_ids": [1, 3]}, [output_name("embedded")])[0] == 2 * TABLE[[1, 3]]).all()
    assert not graph.depends_on_batch


def test_small_weights_and_constants_come_only_from_the_reader():
    model, weight = onnx.parser.parse_model(UNSORTED), np.ones((2, 2), np.float32)
    move_out(model.graph.node[-1].attribute[0].t, TABLE, 0)
    move_out(model.graph.initializer[0], weight, TABLE.nbytes)
    graph = load(model, read_external={"data": TABLE.tobytes() + weight.tobytes()}.pop)
    assert (graph.run({"input_ids": [0, 1, 2, 3]}, ["logits"])[0] == 2 * TABLE @ weight).all()
    with pytest.raises(ModelError, match="keeps its weights in other files"):
        load(model)
    with pytest.raises(ModelError, match="is cut short"):
        load(model, read_external=lambda _: TABLE.tobytes())
    model.graph.initializer[0].external_data[1].value = "-1"
    with pytest.raises(ModelError, match="says wrongly where weight is"):
        load(model)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [("Add(vectors,", "Add(logits,", "cycle"), ("unused =", "doubled =", "'doubled' is redeclared")],
)
def test_an_invalid_graph_names_its_cause(old, new, says):
    with pytest.raises(ModelError, match=says):
        load(onnx.parser.parse_model(UNSORTED.replace(old, new)))
