"""Run a text model's ONNX file with the runtime that this machine has.

Each platform installs one: OpenVINO on x86 Linux and Windows, and ONNX Runtime elsewhere. OpenVINO
runs in bfloat16 and int8 on x86. Where a user has installed both, ONNX Runtime serves a GPU, and
work that is all in float32, in which it is a little quicker and takes less memory.
"""

import logging
import math
import os
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Literal, Protocol

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.embedding.feed import Feed, make_feed
from suchlike_engine.embedding.fixed_shapes import PaddedRequest, Shape, with_fixed_shapes
from suchlike_engine.embedding.model_card import Prompt
from suchlike_engine.embedding.quantising import with_byte_convolutions, with_byte_weights
from suchlike_schemas.errors import InvalidInput, ModelUnavailable, shown

logger = logging.getLogger("suchlike")

PRECISION_VARIABLE = "SUCHLIKE_PRECISION"

_CUDA = "CUDAExecutionProvider"
_CPU = "CPUExecutionProvider"
_LOG_ERRORS_ONLY = 3  # one of ONNX Runtime's severity levels
_X86 = "intel64"  # OpenVINO's name for it, whoever made the processor
# Each change of shape costs OpenVINO half a millisecond, so outside float32 queries are padded to
# the first of these shapes that holds them. Padding costs as much as real tokens do, and each shape
# takes time to compile and a few megabytes.
_LONE_SHAPES = [Shape(1, tokens, tokens) for tokens in (6, 8, 10, 12, 16)]
# A batch's texts are packed end to end, so only their sum is padded.
_BATCH_SHAPES = [
    Shape(texts, 16, slots)
    for texts, sums in ((2, [12]), (3, [16, 20, 24]), (4, [24, 28, 32, 36]))
    for slots in sums
]
# A shape that it has not met costs it as much as a hundred tokens do, so an item's text is padded to
# a length with no more than this many significant bits.
_LENGTH_BITS = 4
_WARM_UP_TOKENS = 4
# How many kernels OpenVINO's streams may cache between them. Each keeps some for every shape of
# batch, which by default comes to hundreds of megabytes.
_CACHED_KERNELS = 512
# Beside weights of one byte, each run of this many activations is rounded to bytes by a scale of its
# own. Longer runs are hardly quicker, and twice as far off.
_ACTIVATIONS_PER_SCALE = 32

Precision = Literal["float32", "bfloat16", "int8"]

Rewrite = Callable[[Any], Any]  # of one OpenVINO model into another

# Neither the guarded import nor OpenVINO's first run may happen on two threads at once.
_opening = threading.Lock()


class TextNetwork(Protocol):
    """A loaded ONNX file. One run takes one core, and several threads may run at once."""

    name: str  # the runtime and its precision, in words
    # Queries that fit one of these are quicker to run together than apart. The last holds the others.
    batch_shapes: Sequence[Shape]

    def padded_length(self, tokens: int) -> int:
        """Return the length at which `run` should be given a text of so many tokens."""

    def run(self, feed: Feed) -> Floats:
        """Return (texts, tokens, dimensions), or (texts, dimensions) if the network pools."""

    def run_queries(self, feed: Feed) -> Floats:
        """Do the same for one query, or for a few within `batch_shapes`. It may pool them."""


def open_network(file: Path, threads: int, suits_bfloat16: bool, serves: bool) -> TextNetwork:
    """Load an ONNX file in the fastest way that this machine has, for this many threads.

    Unless it `serves`, the speed of queries does not count.
    """
    query_precision = _query_precision(suits_bfloat16, serves)
    has_onnxruntime = find_spec("onnxruntime") is not None
    has_openvino = find_spec("openvino") is not None
    with _opening:
        network = _open_on_gpu(file) if has_onnxruntime else None
        if network is None and has_openvino and query_precision != "float32":
            network = _open_below_float32(file, threads, query_precision)
        if network is not None:
            return network
        if has_onnxruntime:
            return OnnxRuntimeNetwork(file, [_CPU])
        try:
            return OpenVinoNetwork(_import_openvino().Core(), file, threads, "float32", "float32")
        except (ImportError, RuntimeError) as error:
            reason = " ".join(str(error).split())
            raise ModelUnavailable(
                f"OpenVINO cannot run the text model in {file.parent} ({reason}). "
                "Run `pip install onnxruntime`, which is then used in its place. "
                "If the model's files are damaged, delete them and build again."
            ) from error


def _query_precision(suits_bfloat16: bool, serves: bool) -> Precision:
    """Return the precision for queries. Below float32, other texts run in bfloat16 if they can."""
    lowest: Precision = "int8" if serves else "bfloat16"
    setting = os.environ.get(PRECISION_VARIABLE) or "auto"
    precisions: dict[str, Precision] = {
        "auto": lowest if suits_bfloat16 else "float32",
        "float32": "float32",
        "bfloat16": "bfloat16",
    }
    if setting not in precisions:
        raise InvalidInput(
            f"{PRECISION_VARIABLE} is {shown(setting)}. Set it to auto, float32 or bfloat16."
        )
    return precisions[setting]


class OnnxRuntimeNetwork:
    """Runs a network with ONNX Runtime, in float32."""

    def __init__(self, file: Path, providers: list[str]) -> None:
        onnxruntime = _import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
        options.log_severity_level = _LOG_ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(file, options, providers)
        self._outputs = [self._session.get_outputs()[0].name]
        self.is_on_gpu = _CUDA in self._session.get_providers()
        self.name = "ONNX Runtime, CUDA" if self.is_on_gpu else "ONNX Runtime, float32"
        self.batch_shapes: Sequence[Shape] = []
        self._inputs = [port.name for port in self._session.get_inputs()]

    def padded_length(self, tokens: int) -> int:
        return tokens

    def run(self, feed: Feed) -> Floats:
        inputs = {name: feed[name] for name in self._inputs}
        return np.asarray(self._session.run(self._outputs, inputs)[0], np.float32)

    run_queries = run


def _open_on_gpu(file: Path) -> TextNetwork | None:
    """Load the file with CUDA, or return None without onnxruntime-gpu and a GPU that works."""
    onnxruntime = _import_onnxruntime()
    if _CUDA not in onnxruntime.get_available_providers():
        return None
    onnxruntime.preload_dlls()
    network = OnnxRuntimeNetwork(file, [_CUDA, _CPU])
    return network if network.is_on_gpu else None


def _import_onnxruntime() -> Any:
    """Import ONNX Runtime without its telemetry."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read at import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


class OpenVinoNetwork:
    """Runs a network with OpenVINO, in bfloat16 or float32, and queries perhaps in int8."""

    def __init__(
        self, core: Any, file: Path, threads: int, precision: Precision, query_precision: Precision
    ) -> None:
        # It is read once, so that the compiled models share the file's weights.
        self._compile = partial(_CompiledModel, core, core.read_model(file), threads)
        self._precision = precision
        self._query_precision = query_precision
        # A processor with bfloat16 has VNNI too.
        self._has_byte_weights = query_precision == "int8" and precision == "bfloat16"
        self._any_shape = self._compile(precision)
        # The models for queries, by fixed shape or None for any. Each is compiled on first use.
        self._for_queries: dict[Shape | None, _CompiledModel] = {}
        self.name = f"OpenVINO, {precision}"
        can_pad = "attention_mask" in self._any_shape.inputs and self._any_shape.gives_tokens
        # In float32 padding gains little or nothing, and each compiled model costs memory.
        self._pads = can_pad and precision != "float32"
        lone_shapes = _LONE_SHAPES if can_pad and query_precision != "float32" else []
        # Without VNNI each token costs more, so a batch would save little.
        has_batches = can_pad and self._has_byte_weights
        self.batch_shapes: Sequence[Shape] = _BATCH_SHAPES if has_batches else []
        self._query_shapes = [*lone_shapes, *self.batch_shapes]

    def padded_length(self, tokens: int) -> int:
        if not self._pads:
            return tokens
        step = 1 << max(0, tokens.bit_length() - _LENGTH_BITS)
        return step * math.ceil(tokens / step)

    def run(self, feed: Feed) -> Floats:
        return self._any_shape.run(feed)

    def run_queries(self, feed: Feed) -> Floats:
        lengths = feed["attention_mask"].sum(axis=1).tolist()
        for shape in self._query_shapes:
            if shape.holds(lengths):
                return self._query_model(shape).run_padded(feed, shape)
        return self._query_model(None).run(feed)

    def _query_model(self, shape: Shape | None) -> "_CompiledModel":
        if shape not in self._for_queries:
            with _opening:
                if shape not in self._for_queries:  # another thread may have held the lock
                    self._compile_for_queries(shape)
        return self._for_queries[shape]

    def _compile_for_queries(self, shape: Shape | None) -> None:
        """Compile a model for this shape, and for the others that such a caller is likely to need."""
        if shape is None:
            self._for_queries[None] = self._in_query_precision([])
            return
        if shape.texts > 1:
            shapes = self._query_shapes  # only a server has batches
        elif self._for_queries.keys().isdisjoint(_LONE_SHAPES):
            shapes = [shape]  # a command asks one query
        else:
            shapes = _LONE_SHAPES
        self._for_queries.update(dict.fromkeys(shapes, self._in_query_precision(shapes)))

    def _in_query_precision(self, shapes: Sequence[Shape]) -> "_CompiledModel":
        """Return a model for queries of these fixed shapes or, with none, of any shape."""
        if self._has_byte_weights:
            return self._compile("float32", shapes, with_byte_weights)
        if not shapes:
            return self._any_shape  # convolutions would be compiled again for each length
        if self._query_precision == "int8":
            return self._compile("float32", shapes, with_byte_convolutions)
        return self._compile(self._precision, shapes)


class _CompiledModel:
    """A network that OpenVINO has compiled for any batch, or for some fixed shapes."""

    def __init__(
        self,
        core: Any,
        model: Any,
        threads: int,
        precision: Precision,
        shapes: Sequence[Shape] = (),
        rewrite: Rewrite | None = None,
    ) -> None:
        options = {
            "INFERENCE_PRECISION_HINT": "bf16" if precision == "bfloat16" else "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": str(_ACTIVATIONS_PER_SCALE),
            "NUM_STREAMS": threads,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,  # or every worker would pin itself to the first core
            "CPU_RUNTIME_CACHE_CAPACITY": str(_CACHED_KERNELS // threads),
        }
        self.inputs = [port.any_name for port in model.inputs]
        self.gives_tokens = len(model.outputs[0].partial_shape) == 3  # (texts, tokens, dimensions)
        if rewrite:
            model = rewrite(model)
        if shapes:
            model = with_fixed_shapes(model, shapes)
        self._model = core.compile_model(model, "CPU", options)
        self._shapes = shapes
        self._idle_requests: SimpleQueue[Any] = SimpleQueue()
        self._idle_padded: SimpleQueue[PaddedRequest] = SimpleQueue()
        # Two threads that both make a process's first run deadlock in OpenVINO's bindings, so that
        # run is made here, under the caller's lock.
        feed = make_feed([[0] * _WARM_UP_TOKENS], _WARM_UP_TOKENS, Prompt(), "mean")
        if shapes:
            self.run_padded(feed, shapes[0])
        else:
            self.run(feed)

    def run(self, feed: Feed) -> Floats:
        try:
            request = self._idle_requests.get_nowait()
        except Empty:
            request = self._model.create_infer_request()
        inputs = {name: feed[name] for name in self.inputs}
        output = np.asarray(request.infer(inputs)[0], np.float32)
        self._idle_requests.put(request)
        return output

    def run_padded(self, feed: Feed, shape: Shape) -> Floats:
        """Run some texts at one of the fixed shapes that holds them."""
        try:
            request = self._idle_padded.get_nowait()
        except Empty:
            request = PaddedRequest(self._model, self._shapes)
        output = request.run(feed, shape)
        self._idle_padded.put(request)
        return output


def _open_below_float32(file: Path, threads: int, query_precision: Precision) -> TextNetwork | None:
    """Load the file with OpenVINO, or return None if it could run nothing here below float32."""
    try:
        core = _import_openvino().Core()
        if _has_bfloat16(core):
            return OpenVinoNetwork(core, file, threads, "bfloat16", query_precision)
        if query_precision == "int8" and core.get_property("CPU", "DEVICE_ARCHITECTURE") == _X86:
            return OpenVinoNetwork(core, file, threads, "float32", query_precision)
    except (ImportError, RuntimeError) as error:
        logger.info("OpenVINO cannot run %s below float32: %s", file, error)
    return None


def _has_bfloat16(core: Any) -> bool:
    return "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _import_openvino() -> Any:
    """Import OpenVINO without its telemetry.

    A plain import sends a usage event. OpenVINO does without these modules if their import fails,
    which None in `sys.modules` brings about.
    """
    modules: dict[str, Any] = sys.modules
    blocked = [name for name in ("openvino_telemetry", "openvino.tools.ovc") if name not in modules]
    modules.update(dict.fromkeys(blocked))
    try:
        import openvino
    finally:
        for name in blocked:
            modules.pop(name, None)
    return openvino
