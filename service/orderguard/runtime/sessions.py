"""The boundary with ONNX Runtime: its options, its silent fallbacks and its errors."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

from orderguard.errors import ModelError, first_line
from orderguard.runtime.devices import Device
from orderguard.types import Floats

log = logging.getLogger(__name__)

FATAL_ONLY = 4
OUT_OF_MEMORY = ("bad_alloc", "Failed to allocate", "out of memory")


@contextmanager
def _own_errors(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's exception classes share no other base.
        # A shortage says nothing about the model, so an audit must not take it for a finding.
        # ONNX Runtime gives it no class or code of its own.
        if isinstance(error, MemoryError) or any(sign in str(error) for sign in OUT_OF_MEMORY):
            raise MemoryError(f"ONNX Runtime has no memory left to {action}") from error
        raise ModelError(f"ONNX Runtime cannot {action}: {first_line(error)}") from error


def _options(device: Device, external: Mapping[str, bytes], may_saturate: bool) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = FATAL_ONLY
    options.intra_op_num_threads = device.threads
    # Planning memory per input shape pays only when shapes repeat.
    options.enable_mem_pattern = False
    # Sessions share cores, so none may spin between its runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Without VNNI, u8 x s8 products can saturate. This moves such a CPU, and no other, to slower u8 x u8.
    options.add_session_config_entry("session.x64quantprecision", str(int(may_saturate)))
    # A subgraph's external weights would otherwise be read from the working directory.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    if device.kind == "cuda":
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    if external:
        contents = list(external.values())
        options.add_external_initializers_from_files_in_memory(
            list(external), contents, [len(content) for content in contents]
        )
    return options


class Session:
    """One graph, held in memory, running on the device that was asked for and on no other."""

    def __init__(
        self,
        graph: bytes,
        device: Device,
        *,
        external: Mapping[str, bytes] | None = None,
        may_saturate: bool = True,
        packs_weights: bool = True,
    ) -> None:
        """Without `packs_weights` it runs slower, on `external` itself, and so needs no memory of its own."""
        self.device = device
        options = _options(device, external or {}, may_saturate)
        if not packs_weights:
            self._external = external
            options.add_session_config_entry("session.use_external_initializer_file_buffers_directly", "1")
            options.add_session_config_entry("session.disable_prepacking", "1")
        provider_options = {"device_id": device.index, "use_tf32": 0} if device.kind == "cuda" else {}
        with _own_errors("load the graph"):
            self._session = onnxruntime.InferenceSession(
                graph,
                options,
                providers=[(device.provider, provider_options)],
                enable_fallback=False,
            )
        if device.kind == "cuda":
            self._refuse_fallback()
        self.inputs = {node.name: node for node in self._session.get_inputs()}
        self.outputs = {node.name: node for node in self._session.get_outputs()}

    def run(self, feeds: Mapping[str, Any], outputs: Sequence[str]) -> list[Any]:
        """Arrays in and out. Feeds that the graph does not take are left out."""
        with _own_errors("run the graph"):
            return list(self._session.run(outputs, {name: feeds[name] for name in self.inputs}))

    def bind(
        self,
        outputs: Sequence[str] = (),
        *,
        resident: Sequence[str] = (),
        in_place: Mapping[str, str] | None = None,
    ) -> Callable[[Mapping[str, Any]], list[Any]]:
        """A function, for one thread, that runs on feeds which may live on the device (`resident_value`).

        It returns `outputs` as arrays, then `resident` as values that stay on the device.
        `in_place` names, for each input that is overwritten, the output that does it.
        """
        binding, overwriting = self._session.io_binding(), in_place or {}
        bound: dict[str, Any] = {}

        def run(feeds: Mapping[str, Any]) -> list[Any]:
            with _own_errors("run the graph"):
                for name in outputs:
                    binding.bind_output(name, "cpu")
                for name in resident:
                    binding.bind_output(name, self.device.kind, self.device.index)
                for name in self.inputs:
                    if isinstance(value := feeds[name], np.ndarray):
                        binding.bind_cpu_input(name, value)
                    elif value is not bound.get(name):
                        bound[name] = value
                        binding.bind_ortvalue_input(name, value)
                        if name in overwriting:
                            binding.bind_ortvalue_output(overwriting[name], value)
                self._session.run_with_iobinding(binding)
                # `get_outputs` would wrap every cache tensor too, on every step.
                written = binding.get_outputs_as_ortvaluevector()
                values = [onnxruntime.OrtValue(written[at]) for at in range(len(outputs) + len(resident))]
                return [value.numpy() for value in values[: len(outputs)]] + values[len(outputs) :]

        return run

    def resident_value(self, array: Any) -> Any:
        """The array on this session's device. On a CPU it is the same memory."""
        return onnxruntime.OrtValue.ortvalue_from_numpy(array, self.device.kind, self.device.index)

    def _refuse_fallback(self) -> None:
        if self._session.get_providers()[0] != self.device.provider:
            raise ModelError("ONNX Runtime could not start CUDA and fell back to the CPU")
        stranded = {
            node.op_type
            for part in self._session.get_provider_graph_assignment_info()
            if part.ep_name != self.device.provider
            for node in part.get_nodes()
            if any(heavy in node.op_type for heavy in ("MatMul", "Gemm", "Attention"))
        }
        if stranded:
            raise ModelError(f"CUDA cannot run this graph's {', '.join(sorted(stranded))}; use --device cpu")


def one_operator(kind: str, inputs: Sequence[str], device: Device) -> Session:
    """A session that takes the float matrix `x` and gives `y`."""
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in "xy")
    graph = helper.make_graph([helper.make_node(kind, inputs, ["y"])], kind, [x], [y])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    return Session(model.SerializeToString(), device)


def log_softmax(logits: Floats) -> Floats:
    """Log-probabilities by ONNX Runtime's kernel: over a vocabulary, numpy is several times slower."""
    return np.asarray(_log_softmax_session().run({"x": logits}, ["y"])[0])


@cache
def _log_softmax_session() -> Session:
    return one_operator("LogSoftmax", ["x"], Device(threads=1))


def choose_device(choice: str, threads: int | None = None) -> Device:
    """The device for auto, cpu, cuda or cuda:N. CUDA is tried, since it is listed even with no GPU."""
    if all(any(metadata.distributions(name=name)) for name in ("onnxruntime", "onnxruntime-gpu")):
        raise ModelError(
            "onnxruntime and onnxruntime-gpu are both installed and overwrite each other: "
            "uninstall both, then install one"
        )
    cpu = Device(threads=threads) if threads else Device()
    if choice == "cpu":
        return cpu
    gpu = replace(cpu, kind="cuda", index=int(choice.partition(":")[2] or 0), optional=choice == "auto")
    installed = gpu.provider in onnxruntime.get_available_providers()
    try:
        if not installed:
            raise ModelError("onnxruntime-gpu is not installed (`make gpu` installs it)")
        onnxruntime.preload_dlls()
        one_operator("MatMul", ["x", "x"], gpu).run({"x": np.ones((2, 2), np.float32)}, ["y"])
    except ModelError as error:
        if not gpu.optional:
            raise ModelError(f"cannot use --device {choice}: {error}") from error
        if installed:
            log.warning("using the CPU: %s", error)
        return cpu
    return gpu
