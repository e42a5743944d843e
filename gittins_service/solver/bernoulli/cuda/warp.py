"""The operations of numerics/lanes.py, for a warp. Each thread holds its lane as a plain number.

A pair lives in threads 0 and 1. All the threads take the same branches, as those depend only on
values that `lane` and `count_above` have shared.
"""

from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.extending import overload
from numba.extending import is_jitted

LANES = 32
_ALL = 0xFFFFFFFF

_OPERATIONS: dict[str, Any] = {"least": min, "most": max}


def compiled_for_warps(module: ModuleType) -> Any:
    """A module's kernel steps as device functions, calling these operations in place of its own."""
    names = dict(vars(module))
    for name, value in names.items():
        if name in _OPERATIONS:
            names[name] = _OPERATIONS[name]
        elif is_jitted(value):
            names[name] = _device_function(FunctionType(value.py_func.__code__, names, name))
    return SimpleNamespace(**names)


def _device_function(function: Any) -> Any:
    return cuda.jit(device=True, forceinline=True)(function)


def _operation(function: Any) -> None:
    _OPERATIONS[function.__name__] = _device_function(function)


@_operation
def load(array: Any, row: int) -> Any:
    return array[np.uint32(row), np.uint32(cuda.threadIdx.x)]


@_operation
def store(array: Any, row: int, value: float) -> None:
    array[np.uint32(row), np.uint32(cuda.threadIdx.x)] = value


@_operation
def load_pair(array: Any, row: int) -> Any:
    return array[np.uint32(row), np.uint32(cuda.threadIdx.x & 1)]


@_operation
def store_pair(array: Any, row: int, value: float) -> None:
    if cuda.threadIdx.x < 2:
        array[np.uint32(row), np.uint32(cuda.threadIdx.x)] = value


@_operation
def prefetch_pair(array: Any, row: int) -> None:
    """Other warps run while this one waits."""


@_operation
def lane(value: float, position: int) -> Any:
    return np.float64(cuda.shfl_sync(_ALL, value, position))


@_operation
def width(value: float) -> int:
    return LANES


@_operation
def count_above(left: float, right: float) -> Any:
    return np.int64(cuda.popc(cuda.ballot_sync(_ALL, left > right)))


@_operation
def shared_out(count: int) -> range:
    return range(cuda.threadIdx.x, count, LANES)


@_operation
def wait_for_lanes() -> None:
    cuda.syncwarp()


@_operation
def narrow(bounds: Any, state: int, lower: float, upper: float) -> None:
    """Neighbouring blocks overlap, and run at the same time."""
    cuda.atomic.max(bounds, (np.int64(state), 0), lower)
    cuda.atomic.min(bounds, (np.int64(state), 1), upper)


def _like(value: Any, number: Any) -> Any:
    raise NotImplementedError("only compiled code calls this")


def _compile_like(value, number):  # type: ignore[no-untyped-def]  # numba compares the signatures
    kind = np.dtype(value.name).type
    return lambda value, number: kind(number)


overload(_like)(_compile_like)
_OPERATIONS["like"] = _like
