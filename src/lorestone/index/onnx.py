"""ONNX Runtime: running a model, and multiplying vectors of bytes, for which NumPy has no quick way."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorestone.index.arrays import Scores

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Work this small gains nothing from more.
THREADS = min(_CORES, 4)
# A query has seven bits around this zero. With eight, AVX2's sums of two products would overflow.
_ZERO = 64
# ONNX's numbers for its types.
_UINT8, _INT8, _INT32 = 2, 3, 6

Inputs = dict[str, NDArray[Any]]
# Gives the model's first output.
Forward = Callable[[Inputs], Iterable[Scores]]


def load(model: str | bytes, threads: int) -> Forward:
    """From a file's path, or its bytes."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    # Threads that spin for work take the cores from the rest of recall, and from a writer on this machine.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "30")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    wanted = [each.name for each in session.get_inputs()]
    output = [session.get_outputs()[0].name]
    return lambda inputs: session.run(output, {name: inputs[name] for name in wanted})[0]


def products(queries: Scores, columns: NDArray[np.int8]) -> Scores:
    """A row for each query. Rounding the queries moves a cosine by about a thousandth."""
    steps = np.abs(queries).max(1, keepdims=True) / (_ZERO - 1) + np.float32(1e-12)
    rounded = (np.rint(queries / steps) + _ZERO).astype(np.uint8)
    found = _multiplier()({"a": rounded, "b": columns, "zero": np.array(_ZERO, np.uint8)})
    return np.asarray(np.multiply(np.asarray(found), steps, dtype=np.float32))


@cache
def _multiplier() -> Forward:
    """`y = MatMulInteger(a, b, zero)`, by the field numbers of onnx.proto. The `onnx` package is large."""
    inputs = {b"a": _UINT8, b"b": _INT8, b"zero": _UINT8}
    node = _field(1, *(_field(1, name) for name in inputs), _field(2, b"y"), _field(4, b"MatMulInteger"))
    declared = (_field(11, _tensor(*each)) for each in inputs.items())
    graph = _field(7, node, _field(2, b"products"), *declared, _field(12, _tensor(b"y", _INT32)))
    version, operators = _number(1, 7), _field(8, _number(2, 13))
    return load(version + graph + operators, THREADS)


def _tensor(name: bytes, kind: int) -> bytes:
    return _field(1, name) + _field(2, _field(1, _number(1, kind)))


def _field(number: int, *parts: bytes) -> bytes:
    """Of under 128 bytes, so that its length is one."""
    return bytes([number << 3 | 2, sum(map(len, parts))]) + b"".join(parts)


def _number(number: int, value: int) -> bytes:
    return bytes([number << 3, value])
