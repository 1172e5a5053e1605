"""Numba decorators for the solver. Entry points are cached on disk and release the GIL."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import caching

from svm_engine.solver.compiled_cache import (
    BUNDLED_CACHE_DIRECTORY,
    get_cache_directory,
    get_ready_marker_path,
)

ORDER_PRESERVING_FASTMATH = {"contract", "nsz"}
_CACHE_DIRECTORY = str(get_cache_directory())

# Names of the functions that were compiled at run time despite a bundled cache.
bundled_cache_misses: list[str] = []


class _BundledCacheLocator(caching.InTreeCacheLocator):
    """Accepts a read-only directory, which Numba's locators skip."""

    def get_cache_path(self) -> str:
        return _CACHE_DIRECTORY

    def ensure_cache_path(self) -> None:
        pass


class _BundledCacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = (_BundledCacheLocator,)


class _BundledCache(caching.FunctionCache):
    """Written by the installer's build, once for each CPU target, and read-only afterwards."""

    _impl_class = _BundledCacheImpl

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        if get_ready_marker_path().exists():
            bundled_cache_misses.append(self._py_func.__name__)
        else:
            super().save_overload(signature, compile_result)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # On macOS the target triple contains the OS version, which is seldom that of the build.
        types, (_triple, *cpu_target), code_hash = super()._index_key(signature, codegen)
        return types, tuple(cpu_target), code_hash


def _compile_function[F: Callable[..., Any]](function: F, **options: Any) -> F:
    # Numba reads CACHE_DIR at decoration time. Restore it for other users of Numba.
    config: Any = numba.config
    previous_directory = config.CACHE_DIR
    config.CACHE_DIR = _CACHE_DIRECTORY
    try:
        return cast(F, numba.njit(error_model="numpy", **options)(function))
    finally:
        config.CACHE_DIR = previous_directory


def jit_entry[F: Callable[..., Any]](function: F) -> F:
    """Compile an entry point.

    Parameters
    ----------
    function : callable
        A function that Python code calls.
    """
    is_bundled = BUNDLED_CACHE_DIRECTORY.is_dir()
    dispatcher: Any = _compile_function(
        function, cache=not is_bundled, nogil=True, fastmath=ORDER_PRESERVING_FASTMATH
    )
    if is_bundled:
        dispatcher._cache = _BundledCache(function)
    return cast(F, dispatcher)


def jit_internal[F: Callable[..., Any]](function: F) -> F:
    """Compile without a Python wrapper, which saves compile time.

    Parameters
    ----------
    function : callable
        A function that only compiled code calls.
    """
    return _compile_function(function, no_cpython_wrapper=True, fastmath=ORDER_PRESERVING_FASTMATH)


def jit_reassociate[F: Callable[..., Any]](function: F) -> F:
    """Compile like `jit_internal`, but allow sums to be reordered so that they vectorize.

    Parameters
    ----------
    function : callable
        A reduction that only compiled code calls.
    """
    fastmath = {*ORDER_PRESERVING_FASTMATH, "reassoc"}
    return _compile_function(function, no_cpython_wrapper=True, fastmath=fastmath)


def jit_inline[F: Callable[..., Any]](function: F) -> F:
    """Compile like `jit_reassociate`, and force inlining.

    Parameters
    ----------
    function : callable
        A function so short that the call overhead would dominate.
    """
    fastmath = {*ORDER_PRESERVING_FASTMATH, "reassoc"}
    return _compile_function(function, no_cpython_wrapper=True, forceinline=True, fastmath=fastmath)
