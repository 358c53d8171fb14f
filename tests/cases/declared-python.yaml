# Python builds.
#
# files, sources: what the project has. Each source gets a kernel.
# arguments:      for `check`.
# status, compiles, rule, says, omits: what `check` must give.
# fixed:          the files that `--fix --unsafe-fixes` changes, with their new text.

- name: "a list on several lines gets a line"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = [
          "-O3",  # fast
          # "-lineinfo",
      ]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 1
  fixed:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = [
          "-O3",  # fast
          "-lineinfo",
          # "-lineinfo",
      ]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})

- name: "a shared list is edited once, in its own quotes"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ['-O3']
      for name in ('a', 'b'):
          CUDAExtension(name, [f'{name}.cu'], extra_compile_args={'nvcc': flags + ['-DX']})
  status: 1
  compiles: 2
  fixed:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ['-O3', '-lineinfo']
      for name in ('a', 'b'):
          CUDAExtension(name, [f'{name}.cu'], extra_compile_args={'nvcc': flags + ['-DX']})

- name: "a list that the host compiler shares is left alone"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ["-O3"]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"cxx": flags, "nvcc": flags})
  status: 1
  fixed:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ["-O3"]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"cxx": flags, "nvcc": flags + ["-lineinfo"]})

- name: "one list for both compilers is split"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      CUDAExtension("a", ["a.cu"], extra_compile_args=["-O3"])
  status: 1
  fixed:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      CUDAExtension("a", ["a.cu"], extra_compile_args={"cxx": ["-O3"], "nvcc": ["-O3"] + ["-lineinfo"]})

- name: "a missing argument is added"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      CUDAExtension("a", ["a.cu"])
  status: 1
  fixed:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      CUDAExtension("a", ["a.cu"], extra_compile_args={"cxx": [], "nvcc": ["-lineinfo"]})

- name: "a flag for the host compiler does not count"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      CUDAExtension("a", ["a.cu"], extra_compile_args={"cxx": ["-lineinfo"]})
  status: 1
  fixed:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      CUDAExtension("a", ["a.cu"], extra_compile_args={"cxx": ["-lineinfo"], "nvcc": ["-lineinfo"]})

- name: "setup() ignores the argument"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      setup(ext_modules=[CUDAExtension("a", ["a.cu"])], extra_compile_args={"nvcc": ["-lineinfo"]})
  status: 1

- name: "-G is replaced inside its quotes"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ["-G", "-O3"]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 0
  rule: "unoptimized-device-code"
  fixed:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ["-lineinfo", "-O3"]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})

- name: "-G is removed with its comma"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ["-G", "-lineinfo"]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 0
  rule: "debug-overrides-lineinfo"
  fixed:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ["-lineinfo"]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})

- name: "a helper changes the list that it is given"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      def tune(flags):
          flags.append("-lineinfo")
      flags = []
      tune(flags)
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 0

- name: "the project's own module is followed"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      from tools.flags import device
      flags = device("--generate-line-info")
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
    tools/flags.py: |
      def device(*more):
          return ["-O3", *more]
  status: 0

- name: "a module that is loaded by its path is followed"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      import importlib.util as u
      spec = u.spec_from_file_location("b", os.path.join("pkg", "b.py"))
      flags = u.module_from_spec(spec).get().flags
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
    pkg/b.py: |
      from types import SimpleNamespace
      def get():
          return SimpleNamespace(flags=["-lineinfo"])
  status: 0

- name: "a variable of the environment is the switch"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ["-O3"]
      if os.getenv("OPS_TUNE", "no") == "yes":
          flags += ["-lineinfo"]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 1
  says: ["env OPS_TUNE=yes pip install"]

- name: "a variable of the environment turns on CUDA"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ["-lineinfo"]
      if int(os.environ.get("OPS_CUDA", 0)):
          CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 0
  says: ["OPS_CUDA=1"]

- name: "a flag under an unknown condition is not certain"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = []
      if version() > 12:
          flags.append("-lineinfo")
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 2
  says: ["run -- pip install"]

- name: "a flag in both branches is certain"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      if version() > 12:
          flags = ["-lineinfo", "-O3"]
      else:
          flags = ["-lineinfo"]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 0

- name: "a branch that raises builds nothing"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = []
      if version() > 12:
          flags.append("-lineinfo")
      else:
          raise RuntimeError()
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 0

- name: "a flag that is filtered out does not count"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = [flag for flag in ["-O3", "-lineinfo"] if flag != "-lineinfo"]
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 2

- name: "a flag that is removed does not pass"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      flags = ["-lineinfo"]
      if version() > 12:
          flags.remove("-lineinfo")
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 2

- name: "an unknown list may hold the flag"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      import other
      flags = other.options()
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 2

- name: "unknown paths and architectures hold no flag"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      import other
      flags = ["-I" + other.home(), "--threads", other.count()] + other.arch_flags()
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 1

- name: "a flag that is added out of sight is no error"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      class Build(Base):
          def run(self):
              self.extensions[0].extra_compile_args["nvcc"].append("-lineinfo")
      flags = []
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 2

- name: "sources come from a glob"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      import glob
      CUDAExtension("a", glob.glob(os.path.join(os.path.dirname(__file__), "src", "*.cu")))
  status: 1
  sources: ["src/a.cu", "src/b.cu"]
  compiles: 2

- name: "load() in a named script"
  files:
    train.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      def build():
          return load("a", ["a.cu"], verbose=True)
  status: 1
  arguments: ["train.py"]
  says: ["-- python YOUR_PROGRAM"]
  fixed:
    train.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      def build():
          return load("a", ["a.cu"], verbose=True, extra_cuda_cflags=["-lineinfo"])

- name: "load_inline() in a folder with no other build"
  files:
    train.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      load_inline("a", "", cuda_sources="__global__ void k() {}", extra_cuda_cflags=["-lineinfo"])
  status: 0
  compiles: 1

- name: "a syntax error is named"
  files:
    setup.py: |
      import os
      from torch.utils.cpp_extension import CUDAExtension, load, load_inline
      CUDAExtension("a", ["a.cu"]
  status: 2
  says: ["not valid Python 3"]

- name: "a list that may have been copied may miss a later flag"
  files:
    setup.py: |
      import probe
      from torch.utils.cpp_extension import CUDAExtension
      flags = ["-O3"]
      options = {"nvcc": flags}
      if probe.answer():
          flags = flags + ["-w"]
      flags.append("-lineinfo")
      CUDAExtension("a", ["a.cu"], extra_compile_args=options)
  status: 2

- name: "a flag that is added to either of two lists is certain"
  files:
    setup.py: |
      import probe
      from torch.utils.cpp_extension import CUDAExtension
      flags = ["-O3"]
      if probe.answer():
          flags = flags + ["-w"]
      flags.append("-lineinfo")
      CUDAExtension("a", ["a.cu"], extra_compile_args={"nvcc": flags})
  status: 0

- name: "nvcc compiles the CUDA source of any extension"
  files:
    setup.py: |
      from setuptools import setup
      from torch.utils.cpp_extension import CppExtension, CUDAExtension, load
      setup(ext_modules=[CppExtension("k", ["k.cu"])])
  sources: ["k.cu"]
  status: 1
  compiles: 1

- name: "an extension keeps the list itself"
  files:
    setup.py: |
      from setuptools import setup
      from torch.utils.cpp_extension import CppExtension, CUDAExtension, load
      flags = []
      k = CUDAExtension("k", ["k.cu"], extra_compile_args={"nvcc": flags})
      flags += ["-lineinfo"]
      setup(ext_modules=[k])
  sources: ["k.cu"]
  status: 0

- name: "an item with a space is one argument"
  files:
    setup.py: |
      from setuptools import setup
      from torch.utils.cpp_extension import CppExtension, CUDAExtension, load
      setup(ext_modules=[CUDAExtension("k", ["k.cu"], extra_compile_args={"nvcc": ["-DNAME=x -lineinfo"]})])
  sources: ["k.cu"]
  status: 1

- name: "the command has the switch that builds the extension"
  files:
    setup.py: |
      from setuptools import setup
      from torch.utils.cpp_extension import CppExtension, CUDAExtension, load
      import os, sys
      modules = []
      if "--gpu" in sys.argv or os.getenv("WITH_GPU") == "1":
          modules.append(CUDAExtension("k", ["k.cu"]))
      setup(ext_modules=modules)
  sources: ["k.cu"]
  status: 1
  says: ["WITH_GPU=1"]

- name: "a library module is not advised as a script"
  files:
    lib/loader.py: |
      from torch.utils.cpp_extension import load
      def build(name, sources, **options):
          return load(name, sources, **options)
    lib/__init__.py: |
      pass
  sources: ["lib/k.cu"]
  status: 2
  says: ["python YOUR_PROGRAM"]
  omits: ["python lib/loader.py"]

- name: "asking for the version of nvcc compiles nothing"
  files:
    setup.py: |
      from setuptools import setup
      from torch.utils.cpp_extension import CppExtension, CUDAExtension, load
      setup(ext_modules=[CUDAExtension("k", ["k.cu"], extra_compile_args={"nvcc": ["-lineinfo"]})])
    version.py: |
      import subprocess
      subprocess.check_output(["nvcc", "--version"])
  sources: ["k.cu"]
  status: 0
  omits: ["run-time-compile"]
