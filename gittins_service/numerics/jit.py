"""How kernels are compiled."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import xxhash
from numba.extending import overload

from .kernel_cache import cache_kernel

Function = TypeVar("Function", bound=Callable[..., Any])

_HERE = Path(__file__).parent
_OPTIONS = {
    "nogil": True,  # serial kernels under a thread pool: parallel=True can abort under fork
    "error_model": "numpy",  # no test for zero before each division
    "fastmath": {"contract"},  # fused multiply-add only; NaN tests still work
    "no_cfunc_wrapper": True,  # nothing calls it from C
    "_nrt": False,  # callers allocate; reference counting took a fifth of a table's build
}


def sources_digest(function: Callable[..., Any], *subpackages: str) -> str:
    """Of the subpackage that defines a function, of this one, and of any others.

    It is taken on import, as an upgrade may change the files under a running program.
    """
    return _digest(function.__module__.split(".")[1], _HERE.name, *subpackages)


@cache
def _digest(*subpackages: str) -> str:
    paths = sorted({path for name in subpackages for path in _HERE.with_name(name).rglob("*.py")})
    return xxhash.xxh3_64_hexdigest(b"".join(map(Path.read_bytes, paths)))


def kernel(function: Function, others: tuple[str, ...] = (), **options: object) -> Function:
    """A function that Python calls. Its steps must be in its own subpackage, or in this one."""
    compiled = numba.njit(**_OPTIONS | options)(function)
    cache_kernel(compiled, sources_digest(function, *others))
    return cast(Function, compiled)


def brief_kernel(function: Function) -> Function:
    """A kernel for one state. It keeps the GIL, which a busy thread would hold for 5 ms."""
    return kernel(function, nogil=False)


def kernel_with_steps_from(*subpackages: str) -> Callable[[Function], Function]:
    """A kernel that an edit to these subpackages must compile afresh, too."""
    return partial(kernel, others=subpackages)


def calls_method(name: str) -> Callable[[Function], Function]:
    """For a function that just calls a named tuple's method, which a kernel cannot do itself."""

    def register(function: Function) -> Function:
        overload(function, jit_options=_OPTIONS, strict=False)(
            lambda first, *others: getattr(first.instance_class, name)
        )
        return function

    return register


def bound_kernel(
    compiled: Any, first: tuple[Any, ...], example: tuple[Any, ...]
) -> Callable[..., Any]:
    """A kernel with its first arguments given, for others of the example's types.

    It skips numba's choice among compiled forms, which is half of a small call's time.
    """
    return partial(compiled.compile((*map(numba.typeof, first + example),)), *first)


def inlined(function: Function, **options: object) -> Function:
    """A step of a kernel, which is compiled only into its callers."""
    step = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS | options)(function)
    return cast(Function, step)


def unfused(function: Function) -> Function:
    """A step that gives equal states equal bits, so that they tie.

    LLVM may fuse a multiply and an add in a loop's vectors, and not in its leftover items.
    """
    return inlined(function, fastmath=False)


# An unsigned index has no wrap-around test, which would stop a loop from being vectorised.
unsigned: Callable[[int], int] = numba.uint64
