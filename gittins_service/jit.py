"""How kernels are compiled and cached."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import xxhash
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,  # serial kernels under a thread pool: parallel=True can abort under fork
    "error_model": "numpy",  # no test for zero before each division
    "fastmath": {"contract"},  # fused multiply-add only; NaN tests still work
    "_nrt": False,  # callers allocate; reference counting took a fifth of a table's build
}


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's cache, with two changes."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Without first loading the whole compiler, which takes longer than importing numba."""
        return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """An edit to another file may change a kernel's steps or constants, so that counts too."""
        return *super()._index_key(signature, codegen), sources_digest(self._py_func)


def sources_digest(function: Callable[..., Any]) -> str:
    """Of the subpackage that defines a function, and of elementary.py."""
    return _digest(Path(__file__).with_name(function.__module__.split(".")[1]))


@cache
def _digest(folder: Path) -> str:
    paths = [folder.with_name("elementary.py"), *sorted(folder.rglob("*.py"))]
    return xxhash.xxh3_64_hexdigest(b"".join(map(Path.read_bytes, paths)))


def kernel(function: Function) -> Function:
    """A function that Python calls. Its steps must be in its own subpackage, or elementary.py."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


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
