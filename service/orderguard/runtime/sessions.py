"""The boundary with ONNX Runtime: its options, its silent fallbacks and its errors."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache
from importlib import metadata
from typing import Any, cast

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

from orderguard.errors import ModelError, first_line
from orderguard.runtime import device_health, kernels, webgpu
from orderguard.runtime.devices import PROVIDERS, Device, DeviceKind, NoDeviceError
from orderguard.types import Floats

log = logging.getLogger(__name__)

FATAL_ONLY = 4
OUT_OF_MEMORY = ("bad_alloc", "Failed to allocate", "out of memory")
HEAVY = ("MatMul", "Gemm", "Attention")
AUTO_ORDER = ("cuda", "webgpu")


@contextmanager
def _own_errors(action: str, device: Device) -> Iterator[None]:
    device_health.refuse_if_lost(device.provider)
    try:
        yield
    except Exception as error:  # ONNX Runtime's exception classes share no other base.
        device_health.check(device.provider)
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
    if device.is_gpu:
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    else:
        kernels.register(options)
    if external:
        contents = list(external.values())
        options.add_external_initializers_from_files_in_memory(
            list(external), contents, [len(content) for content in contents]
        )
    return options


def _create(graph: bytes, options: Any, device: Device) -> Any:
    settings = {
        name: text.format(index=device.index) for name, text in PROVIDERS[device.kind].options.items()
    }
    if device.kind == "webgpu":  # A plug-in is not asked for by name.
        options.add_provider_for_devices([webgpu.plugin_device()], settings)
        return onnxruntime.InferenceSession(graph, options, enable_fallback=False)
    return onnxruntime.InferenceSession(graph, options, [(device.provider, settings)], enable_fallback=False)


class _OnDevice:
    """Owns memory on a device. Freeing that is a call into the provider too, from whichever thread."""

    _lock: AbstractContextManager[object]

    def __del__(self) -> None:
        # At exit, a daemon thread may have been stopped with the lock in its hands.
        if sys and not sys.is_finalizing():
            with self._lock:
                vars(self).clear()


class Session(_OnDevice):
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
        self.device, self._lock = device, PROVIDERS[device.kind].lock
        options = _options(device, external or {}, may_saturate)
        if not packs_weights:
            self._external = external
            options.add_session_config_entry("session.use_external_initializer_file_buffers_directly", "1")
            options.add_session_config_entry("session.disable_prepacking", "1")
        with self._lock, _own_errors("load the graph", self.device):
            self._session = _create(graph, options, device)
        if device.is_gpu:
            self._refuse_fallback()
        self.inputs = {node.name: node for node in self._session.get_inputs()}
        self.outputs = {node.name: node for node in self._session.get_outputs()}
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def run(self, feeds: Mapping[str, Any], outputs: Sequence[str]) -> list[Any]:
        """Arrays in and out. Feeds that the graph does not take are left out."""
        with self._lock, _own_errors("run the graph", self.device):
            return list(self._session.run(outputs, {name: feeds[name] for name in self.inputs}))

    def bind(
        self,
        outputs: Sequence[str] = (),
        *,
        resident: Sequence[str] = (),
        in_place: Mapping[str, str] | None = None,
    ) -> "Binding":
        """A function, for one thread, that runs on feeds which may live on the device (`resident_value`).

        It returns `outputs` as arrays, then `resident` as values that stay on the device.
        `in_place` names, for each input that is overwritten, the output that does it.
        """
        return Binding(self, outputs, resident, in_place or {})

    def resident_value(self, array: Any) -> "Resident":
        """The array on this session's device. On a CPU it is the same memory."""
        with self._lock, _own_errors("copy to the device", self.device):
            kind, index = self.device.kind, self.device.index
            return Resident(onnxruntime.OrtValue.ortvalue_from_numpy(array, kind, index), self)

    @property
    def nodes_on_cpu(self) -> tuple[str, ...]:
        """On a GPU, the operator of each node that fell back to the CPU."""
        parts = self._session.get_provider_graph_assignment_info() if self.device.is_gpu else ()
        on_cpu = (part for part in parts if part.ep_name == PROVIDERS["cpu"].name)
        return tuple(node.op_type for part in on_cpu for node in part.get_nodes())

    def _refuse_fallback(self) -> None:
        title = PROVIDERS[self.device.kind].title
        if self._session.get_providers()[0] != self.device.provider:
            raise ModelError(f"ONNX Runtime could not start {title} and fell back to the CPU")
        if stranded := sorted({kind for kind in self.nodes_on_cpu if any(word in kind for word in HEAVY)}):
            raise ModelError(f"{title} cannot run this graph's {', '.join(stranded)}; use --device cpu")


class Resident(_OnDevice):
    """A tensor that stays on a session's device."""

    def __init__(self, value: Any, session: Session) -> None:
        # The session's allocator must outlive the value.
        self._lock, self.value, self._owner = session._lock, value, session

    def shape(self) -> Sequence[int]:
        return cast(Sequence[int], self.value.shape())

    def numpy(self) -> Any:
        with self._lock, _own_errors("copy from the device", self._owner.device):
            return self.value.numpy()


class Binding(_OnDevice):
    """A session with its outputs chosen. See `Session.bind`."""

    def __init__(
        self, session: Session, outputs: Sequence[str], resident: Sequence[str], in_place: Mapping[str, str]
    ) -> None:
        self._lock, self._binding = session._lock, session._session.io_binding()
        self._bound: dict[str, Resident] = {}
        self._owner, self._outputs, self._resident, self._in_place = session, outputs, resident, in_place

    def __call__(self, feeds: Mapping[str, Any]) -> list[Any]:
        with self._lock, _own_errors("run the graph", self._owner.device):
            return self._run(feeds)

    def _run(self, feeds: Mapping[str, Any]) -> list[Any]:
        binding, session, copied = self._binding, self._owner, len(self._outputs)
        for name in self._outputs:
            binding.bind_output(name, "cpu")
        for name in self._resident:
            binding.bind_output(name, session.device.kind, session.device.index)
        for name in session.inputs:
            if isinstance(feed := feeds[name], np.ndarray):
                binding.bind_cpu_input(name, feed)
            elif feed is not self._bound.get(name):
                self._bound[name] = feed
                binding.bind_ortvalue_input(name, feed.value)
                if name in self._in_place:
                    binding.bind_ortvalue_output(self._in_place[name], feed.value)
        session._session.run_with_iobinding(binding)
        # `get_outputs` would wrap every cache tensor too, on every step.
        written = binding.get_outputs_as_ortvaluevector()
        values = [onnxruntime.OrtValue(written[at]) for at in range(copied + len(self._resident))]
        return [value.numpy() for value in values[:copied]] + [
            Resident(value, session) for value in values[copied:]
        ]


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
    """The device for auto, cpu, cuda[:N] or webgpu[:N]. Only auto falls back."""
    if all(any(metadata.distributions(name=name)) for name in ("onnxruntime", "onnxruntime-gpu")):
        raise ModelError(
            "onnxruntime and onnxruntime-gpu are both installed and overwrite each other: "
            "uninstall both, then install one"
        )
    cpu = Device(threads=threads) if threads else Device()
    if choice == "cpu":
        return cpu
    for name in AUTO_ORDER if choice == "auto" else [choice]:
        kind, _, index = name.partition(":")
        gpu = replace(cpu, kind=cast(DeviceKind, kind), index=int(index or 0), optional=choice == "auto")
        try:
            _start(gpu)
        except ModelError as error:
            if not gpu.optional:
                raise ModelError(f"cannot use --device {choice}: {error}") from error
            if not isinstance(error, NoDeviceError):
                log.warning("not using %s: %s", PROVIDERS[gpu.kind].title, error)
        else:
            return gpu
    return cpu


def _start(gpu: Device) -> None:
    """Loads the provider and tries it, since one is listed even with no GPU."""
    if gpu.kind == "webgpu":
        webgpu.require_adapter(gpu.index, named=not gpu.optional)
    elif gpu.provider in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()
    else:
        raise NoDeviceError("onnxruntime-gpu is not installed (`make gpu` installs it)")
    probe = device_health.Probe(gpu, _probe_on(gpu), _probe_on(Device(threads=1)))
    if fault := probe.fault():
        raise ModelError(fault)
    device_health.watch(probe)


def _probe_on(device: Device) -> device_health.Run:
    """Goes around `Session.run`, whose failure would run the probe again."""
    session = Session(device_health.GRAPH, device)
    return lambda outputs, feeds: session._session.run(outputs, feeds)
