"""Log-probabilities by ONNX Runtime's kernel: over a vocabulary, numpy is several times slower."""

from functools import cache

import numpy as np

from orderguard.runtime.devices import Device
from orderguard.runtime.sessions import Session, one_operator
from orderguard.types import Floats


def log_softmax(logits: Floats) -> Floats:
    return np.asarray(_session().run({"x": logits}, ["y"])[0])


@cache
def _session() -> Session:
    return one_operator("LogSoftmax", ["x"], Device(threads=1))
