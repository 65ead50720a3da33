"""Log-probabilities by ONNX Runtime's kernel: over a vocabulary, numpy is several times slower."""

from functools import cache

import numpy as np
from onnx import TensorProto, helper

from orderguard.runtime.devices import Device
from orderguard.runtime.sessions import Session
from orderguard.types import Floats


def log_softmax(logits: Floats) -> Floats:
    return np.asarray(_session().run({"x": logits}, ["y"])[0])


@cache
def _session() -> Session:
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in "xy")
    graph = helper.make_graph([helper.make_node("LogSoftmax", ["x"], ["y"])], "log_softmax", [x], [y])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    return Session(model.SerializeToString(), Device(threads=1))
