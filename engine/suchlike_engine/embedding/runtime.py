"""Runs a text model's ONNX file in the fastest way that this machine has."""

import logging
import os
import sys
import threading
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from suchlike_schemas.errors import InvalidInput, shown

PRECISION_VARIABLE = "SUCHLIKE_PRECISION"
CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
_SHORT_QUERY = 12  # tokens; about eight words

Feed = dict[str, NDArray[np.int64]]

_opening = (
    threading.Lock()
)  # neither the guarded import nor the first run may happen on two threads at once


class Network(Protocol):
    """One run takes one core, and several threads may run at once."""

    name: str
    inputs: list[str]

    def run(self, feed: Feed) -> NDArray[np.float32]: ...

    def run_query(self, feed: Feed) -> NDArray[np.float32]:
        """The same for one text, where the wait matters more than the throughput."""


class OnnxNetwork:
    def __init__(self, file: Path, providers: list[str]) -> None:
        onnxruntime = _import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan for every shape of batch
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(file, options, providers)
        self._output = [self._session.get_outputs()[0].name]
        self.on_gpu = CUDA in self._session.get_providers()
        self.name = f"ONNX Runtime, {'CUDA' if self.on_gpu else 'float32'}"
        self.inputs = [port.name for port in self._session.get_inputs()]

    def run(self, feed: Feed) -> NDArray[np.float32]:
        return np.asarray(self._session.run(self._output, feed)[0], np.float32)

    run_query = run


class Bfloat16Network:
    """ONNX Runtime has no bfloat16 kernels for x86, and OpenVINO has."""

    name = "OpenVINO, bfloat16"

    def __init__(self, core: Any, file: Path, threads: int) -> None:
        self._any_shape = _Compiled(core, file, threads)
        self.inputs = self._any_shape.inputs
        self._can_pad = "attention_mask" in self.inputs and self._any_shape.gives_tokens
        self._compile_short = partial(_Compiled, core, file, threads, _SHORT_QUERY)
        self._short: _Compiled | None = None

    def run(self, feed: Feed) -> NDArray[np.float32]:
        return self._any_shape.run(feed)

    def run_query(self, feed: Feed) -> NDArray[np.float32]:
        """Each change of shape costs OpenVINO half a millisecond, so short queries are padded to one fixed shape."""
        length = feed["input_ids"].shape[1]
        if not self._can_pad or length > _SHORT_QUERY:
            return self.run(feed)
        if self._short is None:
            with _opening:
                self._short = self._short or self._compile_short()
        padded = np.zeros((len(feed), 1, _SHORT_QUERY), np.int64)
        padded[..., :length] = list(feed.values())
        return self._short.run(dict(zip(feed, padded, strict=True)))[:, :length]


class _Compiled:
    def __init__(self, core: Any, file: Path, threads: int, length: int | None = None) -> None:
        options = {
            "INFERENCE_PRECISION_HINT": "bf16",
            "NUM_STREAMS": threads,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,  # or every worker would pin itself to the first core
            # Each stream keeps kernels for every shape of batch: by default, hundreds of megabytes of them.
            "CPU_RUNTIME_CACHE_CAPACITY": str(512 // threads),
        }
        model = core.read_model(file)
        self.inputs = [port.any_name for port in model.inputs]
        self.gives_tokens = len(model.outputs[0].partial_shape) == 3
        if length:
            model.reshape({name: [1, length] for name in self.inputs})
        self._model = core.compile_model(model, "CPU", options)
        self._idle: SimpleQueue[Any] = SimpleQueue()
        # Two threads that both make a process's first run deadlock in OpenVINO's bindings, so it is made here.
        self.run(
            {name: np.ones((1, length or 4), np.int64) * ("mask" in name) for name in self.inputs}
        )

    def run(self, feed: Feed) -> NDArray[np.float32]:
        try:
            request = self._idle.get_nowait()
        except Empty:
            request = self._model.create_infer_request()
        output = np.asarray(request.infer(feed)[0], np.float32)
        self._idle.put(request)
        return output


def open_network(file: Path, threads: int, suits_bfloat16: bool) -> Network:
    with _opening:
        network = _on_gpu(file)
        if network is None and _wants_bfloat16(suits_bfloat16):
            network = _in_bfloat16(file, threads)
        return network or OnnxNetwork(file, [CPU])


def _wants_bfloat16(by_default: bool) -> bool:
    precision = os.environ.get(PRECISION_VARIABLE) or "auto"
    if precision not in ("auto", "float32", "bfloat16"):
        raise InvalidInput(
            f"{PRECISION_VARIABLE} is {shown(precision)}. Set it to auto, float32 or bfloat16."
        )
    return by_default if precision == "auto" else precision == "bfloat16"


def _on_gpu(file: Path) -> Network | None:
    onnxruntime = _import_onnxruntime()
    if CUDA not in onnxruntime.get_available_providers():
        return None
    onnxruntime.preload_dlls()
    network = OnnxNetwork(file, [CUDA, CPU])
    return network if network.on_gpu else None


def _in_bfloat16(file: Path, threads: int) -> Network | None:
    if find_spec("openvino") is None:
        return None
    try:
        core = _import_openvino().Core()
        if "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
            return Bfloat16Network(core, file, threads)
    except (ImportError, RuntimeError) as error:
        logging.getLogger(__name__).info(
            "OpenVINO cannot run %s, so ONNX Runtime will: %s", file, error
        )
    return None


def _import_onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = (
        "1"  # read at import; without it, usage is recorded and reported
    )
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _import_openvino() -> Any:
    """A plain import sends a usage event. OpenVINO does without these modules when they cannot be imported."""
    blocked = [
        name for name in ("openvino_telemetry", "openvino.tools.ovc") if name not in sys.modules
    ]
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(blocked))
    try:
        import openvino
    finally:
        for name in blocked:
            modules.pop(name, None)
    return openvino
