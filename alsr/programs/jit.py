"""How kernels are compiled and cached.

Kernels run without Numba's runtime: they allocate nothing and count no references, so callers
own every buffer. Only entry points, which Python calls, are cached on disk.
"""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock
import llvmlite
import numba
import platformdirs
from llvmlite import ir
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from alsr.errors import UserError

Kernel = Callable[..., Any]

_PACKAGE = Path(__file__).parent.parent
_KERNEL_FOLDERS = ("programs", "gp")
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Unoptimised(JITCodeLibrary):
    """Code that is optimised once, as part of the entry point that calls it.

    Numba would optimise every function and generate its machine code, callees included.
    """

    def add_ir_module(self, module: Any) -> None:
        """Loops stay as written. Most run a few times, and too randomly to predict, so each
        remainder loop that unrolling or vectorising adds would cost a wrong guess."""
        plain = ir.MDValue(module, [], name=str(len(module.metadata)))
        plain.operands = (plain, module.add_metadata(["llvm.loop.disable_nonforced"]))
        for function in module.functions:
            for block in function.blocks:
                if block.terminator.opname == "br":
                    block.terminator.set_metadata("llvm.loop", plain)
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@functools.cache
def _compile(function: Kernel, arguments: tuple[Any, ...], always_inline: bool) -> Any:
    flags = Flags()
    options = {"nopython": True, "no_cpython_wrapper": True, "forceinline": always_inline}
    cpu_target.options.parse_as_flags(flags, options | _OPTIONS)
    flags.no_compile = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    library = _Unoptimised(cpu_target.target_context.codegen(), function.__name__)
    return compile_extra(*contexts, function, arguments, None, flags, {}, library=library)


def emit_call(
    context: Any, builder: Any, function: Kernel, arguments: Any, values: Any, always_inline: bool
) -> Any:
    """Generate a call of a plain function, compiled for these types of argument."""
    compiled = _compile(function, tuple(map(numba.types.unliteral, arguments)), always_inline)
    context.add_linking_libs([compiled.library])
    return context.call_internal(builder, compiled.fndesc, compiled.signature, values)


def _callable_from_kernels(function: Kernel, always_inline: bool) -> Kernel:
    def call(typing: Any, *arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = cgutils.unpack_tuple(builder, packed[0])
            return emit_call(context, builder, function, arguments, values, always_inline)

        compiled = _compile(function, tuple(map(numba.types.unliteral, arguments)), always_inline)
        return compiled.signature.return_type(numba.types.StarArgTuple(arguments)), generate

    call.__name__ = function.__name__
    return intrinsic(call)


def kernel(function: Kernel) -> Kernel:
    """Compile a function that only other kernels call."""
    return _callable_from_kernels(function, always_inline=False)


def inline(function: Kernel) -> Kernel:
    """Compile a function into each of its callers: passing an array costs seven words."""
    return _callable_from_kernels(function, always_inline=True)


def entry_point(function: Kernel) -> Kernel:
    """Compile a function that Python calls, at its first call. It releases the GIL.

    Later calls must pass the same types. A second signature is refused, not compiled, because
    two signatures racing for one cache index can leave it pointing at the wrong code.
    """
    compiled: list[Kernel] = []

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if not compiled:
            compiled.append(_load_or_compile(function, tuple(map(numba.typeof, arguments))))
        return compiled[0](*arguments)

    return call


@functools.cache
def _load_or_compile(function: Kernel, signature: tuple[Any, ...]) -> Kernel:
    if numba.config.DISABLE_JIT:
        raise UserError("alsr's kernels run only when compiled. Unset NUMBA_DISABLE_JIT.")
    folder = cache_folder()
    with _numba_cache_in(folder):
        dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    if not _load(dispatcher, signature):
        # The lock makes one process compile for its whole node. Loading needs none.
        with filelock.FileLock(folder / f"{function.__module__}.{function.__name__}.lock"):
            if not _load(dispatcher, signature):
                _announce_compiling()
                dispatcher._cache.flush()
                dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def _load(dispatcher: Any, signature: tuple[Any, ...]) -> bool:
    """`compile` would find the stored code too, but only after loading all of Numba's compiler."""
    with global_compiler_lock, contextlib.suppress(EOFError, pickle.UnpicklingError):  # cut short
        if stored := dispatcher._cache._load_overload(signature, cpu_target.target_context):
            dispatcher.add_overload(stored)
    return bool(dispatcher.overloads)


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).info("Compiling for this CPU. Later runs skip this.")


@contextlib.contextmanager
def _numba_cache_in(folder: Path) -> Iterator[None]:
    """Point Numba at our folder without moving the cache of the user's own kernels."""
    config: Any = numba.config
    with global_compiler_lock:
        previous, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            yield
        finally:
            config.CACHE_DIR = previous


@functools.cache
def cache_folder() -> Path:
    """A private folder named after the kernels' sources, the compiler and the CPU.

    Numba alone would miss an edit to a callee in another file.
    """
    target = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(f"{_PACKAGE}{numba.__version__}{llvmlite.__version__}{target}".encode())
    for name in _KERNEL_FOLDERS:
        for source in sorted((_PACKAGE / name).rglob("*.py")):
            digest.update(source.read_bytes())
    roots = _cache_roots()
    for root in roots:
        folder = root / digest.hexdigest()[:20]
        with contextlib.suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Whoever owns the folder chooses the machine code that we load.
            if root.lstat().st_uid == root.stat().st_uid == os.getuid():
                folder.mkdir(mode=0o700, exist_ok=True)
                if os.access(folder, os.W_OK):
                    return folder
    raise UserError(
        f"cannot keep compiled kernels in {' or '.join(map(str, roots))}. "
        "Set ALSR_CACHE_DIR to a writable folder that you own, on a local disk."
    )


def _cache_roots() -> list[Path]:
    if chosen := os.environ.get("ALSR_CACHE_DIR"):
        return [Path(chosen)]
    node_local = Path(tempfile.gettempdir()) / f"alsr-kernels-{os.getuid()}"
    if "SLURM_JOB_ID" in os.environ:  # home is shared there, and may not support locks
        return [node_local]
    return [platformdirs.user_cache_path("alsr"), node_local]
