"""A stand-in for PyTorch that prints the flags of each compile as JSON.

Like PyTorch, it keeps the caller's list or dictionary, and reads it only when it builds.
"""

import json


class CUDAExtension:
    def __init__(self, name, sources, extra_compile_args=None):
        self.name = name
        self.sources = sources
        self.extra_compile_args = extra_compile_args or []


class BuildExtension:
    def build_extensions(self):
        compiles = {}
        for extension in self.extensions:
            for source in extension.sources:
                flags = extension.extra_compile_args
                if isinstance(flags, dict):
                    flags = flags.get("nvcc" if source.endswith(".cu") else "cxx", [])
                compiles[f"{extension.name}/{source}"] = list(flags)
        print(json.dumps(compiles))
