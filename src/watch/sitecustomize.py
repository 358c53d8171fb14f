"""Sets the frameworks' switches that have no environment variable, as each is imported.

`lineinfo-lint run --add-lineinfo` puts this folder first in PYTHONPATH. The file must work in every
Python 3 that a build can start, and then gives way to the `sitecustomize` that it hides.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

OWN_FOLDER = os.path.dirname(__file__)
CACHES = os.path.join(os.path.dirname(os.path.dirname(OWN_FOLDER)), "caches", "")


def change_arguments(module: "Any", name: str, change: "Callable[[dict[str, Any]], None]") -> None:
    """Lets `change` edit the arguments of each call of a function, by their names."""
    import functools
    import inspect

    plain = getattr(module, name, None)
    if plain is None:
        return
    signature = inspect.signature(plain)

    @functools.wraps(plain)
    def changed(*values: "Any", **keywords: "Any") -> "Any":
        try:
            call = signature.bind(*values, **keywords)
        except TypeError:
            return plain(*values, **keywords)
        call.apply_defaults()
        change(call.arguments)
        return plain(*call.args, **call.kwargs)

    setattr(module, name, changed)


def ask_numba_for_lines(arguments: "dict[str, Any]") -> None:
    is_debug = arguments.get("debug")
    if is_debug is None:
        is_debug = os.environ.get("NUMBA_CUDA_DEBUGINFO", "0") != "0"
    if is_debug or arguments.get("lineinfo", True):
        return
    arguments["lineinfo"] = True
    # Numba's cache would give a kernel without lines, or keep this one for plain runs.
    if "cache" in arguments:
        arguments["cache"] = False


def numba_decorators(module: "Any") -> None:
    change_arguments(module, "jit", ask_numba_for_lines)


def numba_compiler(module: "Any") -> None:
    for name in ("compile", "compile_all", "compile_ptx"):
        change_arguments(module, name, ask_numba_for_lines)


def numba_lowering(module: "Any") -> None:
    """With lines, Numba warns about each generated function. A test suite can make that an error."""
    plain = getattr(module, "get_func_def_lineno", None)
    if plain:
        module.get_func_def_lineno = lambda function: plain(function) or function.__code__.co_firstlineno


def numba_ufuncs(module: "Any") -> None:
    """Numba gives the lines of a `@vectorize` function the file of its generated kernel, which has none."""

    def define_kernel(source: str, names: "dict[str, Any]") -> None:
        import ast

        tree = ast.parse(source)
        path = "<string>"
        function = getattr(names.get("__core__"), "py_func", None)
        if function:
            path = function.__code__.co_filename
            node: Any
            for node in ast.walk(tree):
                node.lineno = node.end_lineno = function.__code__.co_firstlineno
                node.col_offset = node.end_col_offset = 0
        exec(compile(tree, path, "exec"), names)  # noqa: S102 - This stands in for Numba's own call.

    module.exec = define_kernel


def warp(module: "Any") -> None:
    module.lineinfo = True


def cupy(module: "Any") -> None:
    """Keeps changed kernels apart from plain ones, even in a folder that the program chose."""

    def extend_key(arguments: "dict[str, Any]") -> None:
        # CuPy uses this text only for the key.
        if "extra_source" in arguments:
            arguments["extra_source"] = (arguments["extra_source"] or "") + "// lineinfo-lint"

    change_arguments(module, "_compile_with_cache_cuda", extend_key)


def cuda_core(module: "Any") -> None:
    """Keeps changed kernels apart from plain ones, by the names of their files."""
    cache = getattr(module, "FileStreamProgramCache", None)
    plain = getattr(cache, "_path_for_key", None)
    if cache and plain:
        cache._path_for_key = lambda self, key: plain(self, key).with_suffix(".lineinfo")


def torch_extensions(module: "Any") -> None:
    """Makes ninja compile again when a folder that the program chose passes between plain runs and ours."""

    def mark_command(arguments: "dict[str, Any]") -> None:
        # Only `load` names a library. These flags end the command, so a shell comment can follow them.
        if arguments.get("library_target") and "cuda_post_cflags" in arguments and os.name == "posix":
            arguments["cuda_post_cflags"] = list(arguments["cuda_post_cflags"] or []) + ["# lineinfo-lint"]

    change_arguments(module, "_write_ninja_file", mark_command)


def pip_cache(module: "Any") -> None:
    """Keeps changed wheels apart from plain ones, even in a folder that the command chose."""
    cache = getattr(module, "Cache", None)
    plain = getattr(cache, "_get_cache_path_parts", None)
    if cache and plain:
        cache._get_cache_path_parts = lambda self, link: ["lineinfo-lint"] + plain(self, link)


def triton_autotuner(module: "Any") -> None:
    """Finds the tuning results of plain runs, whose keys say that lines were off."""
    plain = getattr(module, "get_cache_invalidating_env_vars", None)
    if plain and "LINEINFO_LINT_LINES_WERE_OFF" in os.environ:
        module.get_cache_invalidating_env_vars = lambda: dict(plain(), TRITON_DISABLE_LINE_INFO="true")


SWITCHES = {
    "cuda.core.utils._program_cache._file_stream": cuda_core,
    "cupy.cuda.compiler": cupy,
    "numba.cuda.compiler": numba_compiler,
    "numba.cuda.decorators": numba_decorators,
    "numba.cuda.deviceufunc": numba_ufuncs,
    "numba.cuda.lowering": numba_lowering,
    "pip._internal.cache": pip_cache,
    "torch.utils.cpp_extension": torch_extensions,
    "triton.runtime.autotuner": triton_autotuner,
    "warp.config": warp,
}


class Finder:
    """Lets the other finders find a framework's module, and sets its switch once it has run."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        switch = SWITCHES.pop(name, None)
        if switch is None:
            return None
        import importlib.machinery
        import importlib.util

        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            SWITCHES[name] = switch
        # Other loaders are shared between modules.
        if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            loader: Any = spec.loader
            run = loader.exec_module

            def run_and_switch(module: "Any") -> None:
                run(module)
                switch(module)

            loader.exec_module = run_and_switch
        return spec


def let_defaults_win() -> None:
    """A program that sets a cache folder with `os.environ.setdefault` keeps that folder."""
    environment: Any = type(os.environ)
    plain = environment.setdefault

    def setdefault(self: "Any", key: "Any", value: "Any") -> "Any":
        current = str(self.get(key))
        # A folder that stands for one that the user named ends with a digest of that name.
        digest = current.rpartition("-")[2]
        stands_for_users = len(digest) == 16 and digest.isalnum()
        if current.startswith(CACHES) and not stands_for_users:
            del self[key]
        return plain(self, key, value)

    environment.setdefault = setdefault


def give_way() -> None:
    sys.path[:] = [folder for folder in sys.path if folder != OWN_FOLDER]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


sys.meta_path.insert(0, Finder())
let_defaults_win()
give_way()
