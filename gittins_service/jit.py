"""How kernels are compiled.

numba's cache misses edits to a callee in another file, so a kernel and its callees share a file.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,  # serial kernels under a thread pool: parallel=True can abort under fork
    "error_model": "numpy",  # no test for zero before each division
    "fastmath": {"contract"},  # fused multiply-add only; NaN tests still work
    "_nrt": False,  # callers allocate; reference counting took a fifth of a table's build
}


def kernel(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A step of a kernel, which is compiled only into its callers."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


# An unsigned index has no wrap-around test, which would stop a loop from being vectorised.
unsigned: Callable[[int], int] = numba.uint64
