#!/usr/bin/env python3
"""Times lineinfo-lint against its peers, each ratio from one run of this script.

  benches/compare.py [ROW...]

Needs nvcc, cuobjdump, nvdisasm, readelf, unzip, make, CMake, ninja and pip on PATH, and Linux. Inputs are made or downloaded once,
into target/bench. LINTER and DECOMPRESS name programs that are already built.
"""

import io
import json
import os
import random
import shlex
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = Path(os.environ.get("BENCH_DIR", ROOT / "target/bench"))
REPORTS = ROOT / "tests/fixtures/reports"
FLAGS = "-forward-unknown-to-host-compiler -DNDEBUG -DUSE_CUDA " + " ".join(f"-I/src/lib{n}/include" for n in range(8))
TARGET = "-O3 -std=c++17 -gencode=arch=compute_90,code=sm_90"


@dataclass
class Row:
    name: str
    ours: list[str]
    peer: list[str]
    goal: str
    """A shell command that puts the inputs back, outside the timing."""
    reset: str = ":"
    runs: int = 7


def shell(command: str) -> list[str]:
    return ["sh", "-c", command]


def built(variable: str, *target: str) -> str:
    if variable in os.environ:
        return os.environ[variable]
    command = ["cargo", "build", "--release", "--locked", "--message-format=json", *target]
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT, text=True).splitlines())
    return next(str(m["executable"]) for m in messages if m.get("executable") and m["target"]["name"] == target[-1])


def cached(name: str, make: Callable[[Path], object]) -> str:
    path = WORK / name
    if not path.exists():
        partial = path.with_name(f"partial-{name}")
        make(partial)
        partial.rename(path)
    return name


def cusparse(path: Path) -> None:
    subprocess.run(["pip", "download", "-q", "--no-deps", "-d", WORK, "nvidia-cusparse-cu12==12.5.10.65"], check=True)
    with zipfile.ZipFile(next(WORK.glob("nvidia_cusparse*.whl"))) as wheel:
        path.write_bytes(wheel.read("nvidia/cusparse/lib/libcusparse.so.12"))


def torch(path: Path) -> None:
    subprocess.run(["pip", "download", "-q", "--no-deps", "-d", WORK, "torch==2.8.0"], check=True)
    next(WORK.glob("torch-2.8.0-*.whl")).rename(path)


def kernels(count: int) -> Callable[[Path], None]:
    def make(path: Path) -> None:
        body = "".join(f"  v = v * {n}.5f + y[i + {n}];\n" for n in range(12))
        head = "(float *y) {\n  int i = threadIdx.x;\n  float v = y[i];\n"
        source = WORK / f"kernels{count}.cu"
        source.write_text("".join(f"__global__ void k{n}{head}{body}  y[i] = v + {n};\n}}\n" for n in range(count)))
        subprocess.run(["nvcc", "-arch=sm_90", "-lineinfo", "-shared", "-Xcompiler", "-fPIC", source, "-o", path], check=True)

    return make


def addresses(path: Path) -> None:
    chance = random.Random(1)
    lines = (f"=========     at k{chance.randrange(2000)}(float *)+{16 * chance.randrange(24):#x}\n" for _ in range(10_000))
    path.write_text("".join(lines))


def compile_line(n: int) -> str:
    return f"/usr/local/cuda/bin/nvcc {FLAGS} {TARGET} -MD -MT obj/k{n}.o -MF obj/k{n}.d -x cu -c /src/k{n}.cu -o obj/k{n}.o"


def database(count: int) -> str:
    entries = ({"directory": "/build", "command": compile_line(n), "file": f"/src/k{n}.cu"} for n in range(count))
    return cached(f"database{count}.json", lambda path: path.write_text(json.dumps(list(entries), indent=2)))


def log(size: int) -> str:
    def make(path: Path) -> None:
        chance = random.Random(1)
        noise = [
            "[{0:3}%] Building CXX object src/CMakeFiles/core.dir/module{1}.cpp.o\n",
            "/usr/bin/c++ -DNDEBUG -I/src/include -O3 -std=c++17 -o module{1}.cpp.o -c /src/module{1}.cpp\n",
            "/src/module{1}.cpp:{0}:7: warning: unused variable 'count' [-Wunused-variable]\n",
            "test_case_{1} ............................................ Passed    0.{0} sec\n",
        ]
        blocks = ["".join(chance.choice(noise).format(n, chance.randrange(9999)) for n in range(99)) for _ in range(500)]
        with path.open("w") as file:
            written = 0
            while written < size:
                written += file.write(f"{chance.choice(blocks)}{compile_line(chance.randrange(5000))}\n")

    return cached(f"build{size // 10**6}.log", make)


def makefile(count: int) -> str:
    def make(path: Path) -> None:
        (path / "src").mkdir(parents=True, exist_ok=True)
        for n in range(count):
            (path / f"src/k{n}.cu").touch()
        (path / "original").write_text(
            f"NVCC = nvcc\nNVCCFLAGS = {TARGET}\nINCLUDES = -Iinclude\n"
            "OBJECTS := $(patsubst src/%.cu,obj/%.o,$(wildcard src/*.cu))\n"
            "app: $(OBJECTS)\n\t$(NVCC) $(NVCCFLAGS) $^ -o $@\n"
            "obj/%.o: src/%.cu\n\t$(NVCC) $(NVCCFLAGS) $(INCLUDES) -c $< -o $@\n"
        )

    return cached(f"make{count}", make)


def probing_makefiles() -> str:
    """Ten Makefiles that include a hundred compiler probes, none of which changes a line flag."""

    def make(path: Path) -> None:
        probes = "".join(
            f"IS_{n} := $(strip $(shell g++ --version 2>&1 | grep -c 'maker {n}'))\n"
            f"ifeq ($(IS_{n}),1)\nMACROS += -DMAKER_{n}\nlogged := $(shell echo '#define MAKER_{n}' >> settings.h)\nendif\n"
            for n in range(100)
        )
        rules = "all: $(patsubst ../src/%.cu,%.o,$(wildcard ../src/*.cu))\n%.o: ../src/%.cu\n\tnvcc -arch=sm_90 $(MACROS) -c $< -o $@\n"
        files = {"shared.mk": probes + rules}
        files |= {f"src/k{n}.cu": "" for n in range(40)}
        files |= {f"app{n}/Makefile": "include ../shared.mk\n" for n in range(10)}
        for name, text in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(text)

    return cached("probes", make)


def cmake_project() -> str:
    """A configured tree with 12 CUDA files and 12 C++ files."""

    def make(path: Path) -> None:
        path.mkdir(exist_ok=True)
        body = "".join(f"  v = v * {n}.5f + y[threadIdx.x + {n}];\n" for n in range(12))
        for n in range(12):
            (path / f"k{n}.cu").write_text(f"__global__ void k{n}(float *y) {{\n  float v = 0;\n{body}  y[0] = v;\n}}\n")
            (path / f"h{n}.cpp").write_text(f"#include <string>\nstd::string h{n}() {{ return std::to_string({n}); }}\n")
        (path / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.20)\nproject(bench CXX CUDA)\n"
            "file(GLOB sources *.cu *.cpp)\nadd_library(bench SHARED ${sources})\n"
        )

    folder = cached("cmake", make)
    settings = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_ARCHITECTURES=90"]
    subprocess.run(["cmake", "-S", folder, "-B", f"{folder}/build", *settings], cwd=WORK, check=True, capture_output=True)
    return f"{folder}/build"


def cmake_chain(count: int) -> str:
    """Libraries that each link the one before, and pass its options on."""

    def make(path: Path) -> None:
        path.mkdir(exist_ok=True)
        text = "cmake_minimum_required(VERSION 3.20)\nproject(chain CUDA)\nadd_library(k0 INTERFACE)\n"
        for n in range(1, count + 1):
            (path / f"k{n}.cu").touch()
            text += f"add_library(k{n} k{n}.cu)\ntarget_compile_options(k{n} PUBLIC -DK{n})\ntarget_link_libraries(k{n} PUBLIC k{n - 1})\n"
        (path / "CMakeLists.txt").write_text(text)

    return cached(f"chain{count}", make)


def threads_program() -> str:
    """A program that starts 10,000 threads. It calls `dlopen`, so it gets the helper library."""

    def make(path: Path) -> None:
        source = (
            "#include <dlfcn.h>\n#include <pthread.h>\nstatic void *idle(void *x) { return x; }\n"
            "int main(void) {\n  pthread_t thread;\n  dlopen(0, RTLD_NOW);\n"
            "  for (int n = 0; n < 10000; n++) pthread_create(&thread, 0, idle, 0), pthread_join(thread, 0);\n}\n"
        )
        subprocess.run(["cc", "-O2", "-xc", "-", "-o", path, "-pthread", "-ldl"], input=source, text=True, check=True)

    return "./" + cached("threads", make)


def large_report(path: Path) -> None:
    """A real report whose last launch is repeated."""
    report = (REPORTS / "pair.ncu-rep").read_bytes()
    start, end = 0, 8 + int.from_bytes(report[4:8], "little")
    while end < len(report):
        start = end
        header_end = start + 4 + int.from_bytes(report[start : start + 4], "little")
        end = header_end + payload_size(report[start + 4 : header_end])
    with path.open("wb") as file:
        file.write(report)
        while file.tell() < 10**9:
            file.write(report[start:])


def payload_size(header: bytes) -> int:
    """Field 5 of a block's header, which is a Protobuf message."""
    stream = io.BytesIO(header)

    def number() -> int:
        value, shift, byte = 0, 0, 0x80
        while byte & 0x80:
            byte = stream.read(1)[0]
            value |= (byte & 0x7F) << shift
            shift += 7
        return value

    while (key := number()) >> 3 != 5:
        length = number()
        if key & 7 == 2:
            stream.read(length)
    return number()


def rows(linter: str) -> dict[str, Callable[[], Row]]:
    def check(*arguments: str) -> list[str]:
        return [linter, "check", *arguments]

    def library() -> str:
        return cached("libcusparse.so.12", cusparse)

    def extracted(name: str, then: str) -> list[str]:
        return shell(f"cd out && cuobjdump -all -xelf all ../{name} && {then}")

    def fresh(*folders: str) -> str:
        return "; ".join(f"cp {folder}/original {folder}/Makefile" for folder in folders)

    def fix(count: int) -> list[str]:
        return check(f"{makefile(count)}/Makefile", "--fix")

    def watched(name: str, command: list[str], goal: str, runs: int) -> Row:
        return Row(name, [linter, "run", "--add-lineinfo", "--", *command], command, goal, runs=runs)

    donor = [f"{REPORTS}/donors/same.cubin", "--source-map", f"/tmp/lineinfo-pair={REPORTS}/src"]
    starts = ["bash", "-c", "for n in {1..2000}; do /bin/true; done"]
    empty = "rm -rf out; mkdir out"
    load = "import json, sys; json.load(open(sys.argv[1]))"
    return {
        "library": lambda: Row("libcusparse / cuobjdump, readelf", check(library()), extracted(library(), "readelf -SW *.cubin"), "<= 1/12", empty),
        "floor": lambda: Row("libcusparse / only decompressing", check(library()), [built("DECOMPRESS", "--bench", "decompress"), library()], "<= 1.25", runs=61),
        "gpu": lambda: Row("libcusparse --gpu / without", check(library(), "--gpu", "sm_90"), check(library()), "<= 1/3"),
        "torch": lambda: Row("torch wheel / unzip", check(cached("torch.whl", torch)), ["unzip", "-qd", "out", "torch.whl"], "<= 1/2, 300 MB", empty, 3),
        "lines": lambda: Row("2,000 kernels / nvdisasm -g", check(cached("kernels.so", kernels(2000))), extracted("kernels.so", "for c in *.cubin; do nvdisasm -g $c; done"), "<= 1/50", empty, 1),
        "resolve": lambda: Row("10,000 addresses / nvdisasm -gi", [linter, "resolve", cached("kernels.so", kernels(2000)), cached("addresses.log", addresses)], extracted("kernels.so", "for c in *.cubin; do nvdisasm -gi $c; done"), "<= 1/1", empty, 3),
        "repair": lambda: Row("1 GB report, repair / cp", [linter, "repair", cached("large.ncu-rep", large_report), *donor, "--output", "out/copy.ncu-rep"], ["cp", "--reflink=never", "large.ncu-rep", "out"], "<= 3, 300 MB", empty),
        "database": lambda: Row("100,000 entries / json.load", check(database(100_000)), [sys.executable, "-c", load, database(100_000)], "<= 3"),
        "log": lambda: Row("1 GB log / grep -c", check(log(10**9)), ["grep", "-c", "nvcc", log(10**9)], "<= 5"),
        "make": lambda: Row("5,000 compiles, --fix / make -nB", fix(5000), ["make", "-nB", "-C", makefile(5000)], "<= 2", fresh(makefile(5000))),
        "probes": lambda: Row("10 Makefiles, 100 probes / make -n", check(probing_makefiles()), shell("for d in probes/app*; do make -n -C $d; done"), "<= 1"),
        "run": lambda: watched("CMake build, run --add-lineinfo / without", ["cmake", "--build", cmake_project(), "--clean-first"], "<= 1.05", 9),
        "starts": lambda: watched("2,000 /bin/true, run --add-lineinfo / without", starts, "<= 1.4", 15),
        "threads": lambda: watched("10,000 threads, run --add-lineinfo / without", [threads_program()], "<= 1.2", 31),
        "database10": lambda: Row("database / a tenth of it", check(database(100_000)), check(database(10_000)), "<= 12"),
        "log10": lambda: Row("log / a tenth of it", check(log(10**9)), check(log(10**8)), "<= 12"),
        "chain10": lambda: Row("2,000 CMake targets / a tenth of them", check(cmake_chain(2000)), check(cmake_chain(200)), "<= 12"),
        "make10": lambda: Row("Makefile / a tenth of it", fix(5000), fix(500), "<= 12", fresh(makefile(5000), makefile(500))),
    }  # fmt: skip


def start(command: list[str], reset: str) -> tuple[float, subprocess.Popen[bytes]]:
    subprocess.run(reset, shell=True, cwd=WORK, check=True)
    # Not /dev/null, where grep stops at the first match.
    with open(WORK / "output", "wb") as output:
        return time.perf_counter(), subprocess.Popen(command, cwd=WORK, stdout=output, stderr=output)


def seconds(command: list[str], reset: str) -> float:
    began, process = start(command, reset)
    # `run` exits with 2 after a command that compiles nothing.
    if process.wait() > 1 and b"no CUDA compile was seen" not in (WORK / "output").read_bytes():
        sys.exit(f"{shlex.join(command)} failed: {(WORK / 'output').read_text()[-500:]}")
    return time.perf_counter() - began


def peak_heap_mb(command: list[str], reset: str) -> float:
    """Anonymous memory, sampled: the resident size would count the mapped input too."""
    peak, (_, process) = 0, start(command, reset)
    while process.poll() is None:
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("RssAnon"))])
    return peak / 1000


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    known = rows(built("LINTER", "--bin", "lineinfo-lint"))
    print("| Ours / peer | Ours | Peer | Ratio | Goal | Heap |\n|---|---|---|---|---|---|")
    for row in (known[name]() for name in sys.argv[1:] or known):
        heap = peak_heap_mb(row.ours, row.reset)
        times = [(seconds(row.ours, row.reset), seconds(row.peer, row.reset)) for _ in range(row.runs)]
        ours, peer = (sorted(column)[len(column) // 2] for column in zip(*times))
        ratio = f"1/{peer / ours:.1f}" if "1/" in row.goal else f"{ours / peer:.2f}"
        print(f"| {row.name} | {ours * 1000:.1f} ms | {peer * 1000:.1f} ms | {ratio} | {row.goal} | {heap:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
