//! `run --add-lineinfo`: the frameworks' switches and caches, and its own cache.

use std::fs::{self, File, FileTimes};
use std::time::{Duration, SystemTime};

use crate::run::{ADD, linter, project, shell, summary_says, watch};
use crate::support::{Project, fixture};

/// What a Python program prints under `--add-lineinfo`, with the project's path left out. `before` are
/// the user's variables, and `script` runs the program as `$P`.
fn printed(project: &Project, before: &[(&str, &str)], script: &str, program: &str) -> String {
    project.write("program.py", format!("import os\n{program}\n"));
    let mut command = linter(project);
    command
        .env("P", "python3 program.py")
        .env("PYTHONPATH", "site")
        .envs(before.iter().copied());
    let run = project.launch(command.args(["run", "--add-lineinfo", "--", "sh", "-c", script]));
    assert!(!run.says("Traceback"), "{run}");
    run.stdout
        .trim()
        .replace(project.path("").to_str().unwrap(), "")
}

#[test]
fn python_frameworks_get_their_switches() {
    let project = project();
    project
        .write("site/sitecustomize.py", "print('own customization', end=', ')")
        .write("site/warp/__init__.py", "from . import config")
        .write("site/warp/config.py", "lineinfo = False")
        .write(
            "site/numba/cuda/decorators.py",
            "def jit(function=None, device=False, debug=None, lineinfo=False, cache=False, **others): return lineinfo, cache",
        )
        .write("site/numba/cuda/compiler.py", "def compile_ptx(function, types, debug=None, lineinfo=False): return lineinfo");
    let program = "import warp; from numba.cuda.decorators import jit; from numba.cuda.compiler import compile_ptx\n\
        print(warp.config.lineinfo, jit(print, True, cache=True, fastmath=1), jit(debug=True, cache=True), compile_ptx(1, 2), compile_ptx(1, 2, True))";
    assert_eq!(
        printed(&project, &[], "$P", program),
        "own customization, True (True, False) (False, True) True False"
    );
    let (_, run) = watch(
        &project,
        &[],
        &["env", "PYTHONPATH=site", "python3", "program.py"],
    );
    assert_eq!(
        run.stdout,
        "own customization, False (False, True) (False, True) False False\n"
    );
}

#[test]
fn changed_kernels_get_other_keys_in_a_cache_that_the_program_chose() {
    let project = project();
    project
        .write("site/cupy/cuda/compiler.py", "def _compile_with_cache_cuda(source, options, arch, extra_source=None): return extra_source")
        .write(
            "site/cuda/core/utils/_program_cache/_file_stream.py",
            "import pathlib\nclass FileStreamProgramCache:\n def _path_for_key(self, key): return pathlib.Path('entries', key)",
        );
    let program = "from cupy.cuda.compiler import _compile_with_cache_cuda as key\n\
        from cuda.core.utils._program_cache._file_stream import *\n\
        print(key('', (), 90), FileStreamProgramCache()._path_for_key('ab'))";
    assert_eq!(
        printed(&project, &[], "$P", program),
        "// lineinfo-lint entries/ab.lineinfo"
    );
}

#[test]
fn extensions_and_wheels_stay_apart_in_a_folder_that_the_program_chose() {
    let project = project();
    project
        .write(
            "site/torch/utils/cpp_extension.py",
            "def _write_ninja_file(path, cuda_post_cflags, library_target): return cuda_post_cflags",
        )
        .write(
            "site/pip/_internal/cache.py",
            "class Cache:\n def _get_cache_path_parts(self, link): return [link]",
        )
        .write("site/pip/__init__.py", "")
        .write("site/torch/__init__.py", "");
    let program = "from torch.utils.cpp_extension import _write_ninja_file as write\n\
        from pip._internal.cache import Cache\n\
        print(write('', None, 'ops.so'), write('', ['-O3'], None), Cache()._get_cache_path_parts('ab'))";
    assert_eq!(
        printed(&project, &[], "$P", program),
        "['# lineinfo-lint'] ['-O3'] ['lineinfo-lint', 'ab']"
    );
}

#[test]
fn a_cache_that_cannot_keep_changed_kernels_apart_is_off() {
    let names =
        "'USE_PYTORCH_KERNEL_CACHE', 'PYCUDA_DISABLE_CACHE', 'TORCHINDUCTOR_FX_GRAPH_CACHE'";
    let program = format!("print(*map(os.environ.get, [{names}]))");
    let project = project();
    assert_eq!(printed(&project, &[], "$P", &program), "0 1 None");
    let without_lines = [("TRITON_DISABLE_LINE_INFO", "1")];
    assert_eq!(printed(&project, &without_lines, "$P", &program), "0 1 0");
}

#[test]
fn a_vectorized_function_keeps_its_own_file_in_numba() {
    let project = project();
    project.write(
        "site/numba/cuda/deviceufunc.py",
        "def define(names): exec('def kernel():\\n  pass', names)",
    );
    let program = "from numba.cuda.deviceufunc import define\ndef core(): pass\ncore.py_func = core\n\
        names = {'__core__': core}; define(names); code = names['kernel'].__code__\n\
        print(os.path.basename(code.co_filename), code.co_firstlineno)";
    assert_eq!(printed(&project, &[], "$P", program), "program.py 3");
}

const TRITON: &str = "print(*map(os.environ.get, ['TRITON_DISABLE_LINE_INFO', 'TRITON_CACHE_DIR', 'TORCHINDUCTOR_CACHE_DIR']))";

#[test]
fn caches_whose_kernels_have_lines_are_left_alone() {
    let project = project();
    assert_eq!(printed(&project, &[], "$P", TRITON), "None None None");
    let own = [
        ("TRITON_DISABLE_LINE_INFO", "0"),
        ("TRITON_CACHE_DIR", "mine"),
    ];
    assert_eq!(printed(&project, &own, "$P", TRITON), "0 mine None");
    let uv = "print(os.environ.get('UV_CACHE_DIR'), os.environ.get('NUMBA_CACHE_DIR'))";
    assert_eq!(printed(&project, &[], "$P", uv), "None None");
}

#[test]
fn tuning_results_follow_a_cache_that_is_set_apart() {
    let project = project();
    project
        .write("triton/cache/K/matmul.autotune.json", "128")
        .write("tmp/torchinductor_someone/ab/k.best_config", "64")
        .write("tmp/torchinductor_someone/ab/k.cubin", "")
        .write(
            "cache/lineinfo-lint/caches/inductor/ab/k.best_config",
            "tuned under ncu",
        )
        .write(
            "site/triton/runtime/autotuner.py",
            "def get_cache_invalidating_env_vars(): return {'TRITON_DISABLE_LINE_INFO': 'false'}",
        );
    fs::rename(project.path("triton"), project.path(".triton")).unwrap();
    let home = project.path("");
    let before = [("TRITON_HOME", home.to_str().unwrap()), ("USER", "someone")];
    let program = format!(
        "{TRITON}\nimport triton.runtime.autotuner as a; print(*a.get_cache_invalidating_env_vars().values())"
    );
    assert_eq!(
        printed(&project, &before, "TRITON_DISABLE_LINE_INFO=1 $P", &program),
        "0 cache/lineinfo-lint/caches/triton cache/lineinfo-lint/caches/inductor\ntrue"
    );
    let kept =
        |name| fs::read_to_string(project.path("cache/lineinfo-lint/caches").join(name)).ok();
    assert_eq!(kept("triton/K/matmul.autotune.json").unwrap(), "128");
    assert_eq!(kept("inductor/ab/k.best_config").unwrap(), "64");
    assert_eq!(kept("inductor/ab/k.cubin"), None);
}

#[test]
fn a_folder_that_the_command_sets_stays_its_own() {
    let project = project();
    let show = "print(os.environ['CUPY_CACHE_DIR'])";
    for (script, folder) in [
        ("$P", "cache/lineinfo-lint/caches/cupy"),
        (
            "env -i PATH=\"$PATH\" $P",
            "cache/lineinfo-lint/caches/cupy",
        ),
        (
            "CUPY_CACHE_DIR=rank0 $P; CUPY_CACHE_DIR=rank1 $P",
            "rank0\nrank1",
        ),
        ("export CUPY_CACHE_DIR=${CUPY_CACHE_DIR:-mine}; $P", "mine"),
    ] {
        assert_eq!(printed(&project, &[], script, show), folder, "{script}");
    }
    let default = "print(os.environ.setdefault('CUPY_CACHE_DIR', 'mine'))";
    assert_eq!(printed(&project, &[], "$P", default), "mine");

    let of_rank = |folder| {
        printed(
            &project,
            &[("CUPY_CACHE_DIR", folder)],
            "echo $CUPY_CACHE_DIR; $P",
            default,
        )
    };
    let [first, second] = [of_rank("rank0"), of_rank("rank1")];
    let (in_script, in_program) = first.split_once('\n').unwrap();
    assert!(
        in_script.starts_with("cache/lineinfo-lint/caches/cupy-"),
        "{first}"
    );
    assert_eq!(in_script, in_program);
    assert_ne!(first, second);
}

#[test]
fn cached_kernels_are_judged_if_the_program_reads_them() {
    let project = project();
    project
        .write(
            "cache/lineinfo-lint/caches/cupy/a.cubin",
            fixture("lineinfo.cubin"),
        )
        .write(".triton/cache/K/with.cubin", fixture("lineinfo.cubin"))
        .write(".triton/cache/K/without.cubin", fixture("plain.cubin"))
        .write("data/test.cubin", fixture("plain.cubin"));
    for (file, status) in [
        ("cache/lineinfo-lint/caches/cupy/a.cubin", 0),
        (".triton/cache/K/with.cubin", 0),
        (".triton/cache/K/without.cubin", 1),
        ("data/test.cubin", 2),
        ("/dev/null", 2),
    ] {
        let (report, _) = watch(
            &project,
            ADD,
            &["python3", "-c", &format!("open('{file}')")],
        );
        assert_eq!(report.status, status, "{file}: {report}");
        assert!(!summary_says(&report, "assumed", "cache"), "{report}");
    }
}

#[test]
fn uv_forgets_a_wheel_that_was_changed() {
    let project = project();
    let wheels = "uv é/sdists-v9/path/1/a";
    project.write(&format!("{wheels}/old-1-any.whl"), "");
    set_age(&project, &format!("{wheels}/old-1-any.whl"), 1);
    let cache = project.path("uv \\xc3\\xa9");
    let call = format!(
        "backend.build_wheel(b\"{}/builds-v0/.tmp1\")",
        cache.display()
    );
    let build = format!(
        "sh -c 'nvcc -c a.cu; true' '{call}'; cd '{wheels}'; touch new-1-any.whl; ln -s . new-1-any"
    );
    shell(&project, ADD, &build);
    let left = fs::read_dir(project.path(wheels)).unwrap();
    let left: Vec<_> = left.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["old-1-any.whl"]);
}

fn set_age(project: &Project, name: &str, days: u64) {
    let time = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
    let times = FileTimes::new().set_accessed(time).set_modified(time);
    File::open(project.path(name))
        .unwrap()
        .set_times(times)
        .unwrap();
}

#[test]
fn what_no_run_has_used_for_90_days_is_deleted() {
    let project = project();
    let cached = "caches/cupy/used.ptx";
    let files = [
        ("sources/old.cu", 91, false),
        ("sources/recent.cu", 89, true),
        ("sources/named.cu", 400, true),
        (cached, 400, true),
        ("caches/cupy/old.cubin", 91, false),
        ("caches/warp/1.0/old/k.cubin", 91, false),
        ("caches/warp/1.0/recent/k.cubin", 1, true),
        ("caches/warp/1.0/recent/k.meta", 400, true),
        ("helpers/old/helper.so", 91, false),
        ("run-killed/journal", 91, false),
    ];
    let path = |name: &str| format!("cache/lineinfo-lint/{name}");
    let source = project.path(&path("sources/named.cu"));
    let ptx = format!(
        ".version 8.0\n.target sm_90\n.visible .entry k()\n{{\n.loc 1 1 0\nret;\n}}\n.file 1 \"{}\"\n",
        source.display()
    );
    for (name, days, _) in files {
        project.write(&path(name), &ptx);
        set_age(&project, &path(name), days);
    }
    let lock = File::open(project.path(&path(""))).unwrap();
    lock.lock_shared().unwrap();
    shell(&project, ADD, "true");
    assert!(
        project.path(&path("sources/old.cu")).exists(),
        "another run is active"
    );
    lock.unlock().unwrap();

    watch(
        &project,
        ADD,
        &["python3", "-c", &format!("open('{}')", path(cached))],
    );
    for (name, _, is_kept) in files {
        assert_eq!(project.path(&path(name)).exists(), is_kept, "{name}");
    }
    assert!(
        source
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
            .elapsed()
            .unwrap()
            .as_secs()
            > 86_400
    );
}
