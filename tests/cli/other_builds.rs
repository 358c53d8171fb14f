//! A fix changes the build that was asked for, and harms no other. The real tools are the judges.

use std::fs;

use crate::oracles::{by_cmake, by_python, harm_of_fix, has_tool, status_of};
use crate::support::{self, Project, Run};

const COMPILE: &str = "k.o: k.cu\n\tnvcc -arch=sm_90 $(CXXFLAGS) -c k.cu\n";
const LISTFILE: &str = "cmake_minimum_required(VERSION 3.18)\nproject(p CXX CUDA)\n";
const SETUP: &str = "import os\nfrom setuptools import setup\n\
    from torch.utils.cpp_extension import BuildExtension, CUDAExtension\n";

fn project(name: &str, content: impl AsRef<[u8]>) -> Project {
    let project = Project::new();
    project
        .write(name, content)
        .write("k.cu", "")
        .write("j.cu", "");
    project
}

fn fix(project: &Project, arguments: &[&str]) -> Run {
    project.run(&[&["check", "--fix"], arguments].concat())
}

fn make(project: &Project, arguments: &[&str]) -> String {
    let run = project.launch(support::program("make").arg("-nB").args(arguments));
    assert_eq!(run.status, 0, "{run}");
    run.stdout
}

fn harm_of_python_fix(body: &str) -> Option<String> {
    let project = project("setup.py", format!("{SETUP}{body}"));
    let before = by_python(&project, &[]).unwrap();
    fix(&project, &[]);
    harm_of_fix(&before, &by_python(&project, &[]).unwrap())
}

fn cmake_has_lines(project: &Project, build_type: &str) -> Vec<bool> {
    let arguments = [format!("-DCMAKE_BUILD_TYPE={build_type}")];
    let compiles = by_cmake(project, &Project::new(), &arguments).unwrap();
    let has_flag = |words: &Vec<String>| words.iter().any(|word| word == "-lineinfo");
    compiles.values().map(has_flag).collect()
}

#[test]
fn a_debug_goal_does_not_get_the_flag() {
    let makefile = format!("CXXFLAGS = -O3\n{COMPILE}debug: CXXFLAGS += -G\ndebug: k.o\n");
    let project = project("Makefile", makefile);
    assert_eq!(fix(&project, &[]).status, 0);
    assert!(make(&project, &[]).contains("-lineinfo"));
    assert!(!make(&project, &["debug"]).contains("-lineinfo"));
}

#[test]
fn a_debug_flag_in_an_else_gets_no_second_else() {
    let flags = "CXXFLAGS = -O3\nifndef DEBUG\nMODE = fast\nelse\nCXXFLAGS += -G\nendif\n";
    let project = project("Makefile", format!("{flags}{COMPILE}"));
    assert_eq!(fix(&project, &[]).status, 0);
    assert!(make(&project, &[]).contains("-lineinfo"));
    assert!(!make(&project, &["DEBUG=1"]).contains("-lineinfo"));
}

#[test]
fn a_variable_that_a_host_compiler_can_get_is_left_alone() {
    for (assignment, others) in [
        ("CXXFLAGS = -O3\n", "tools: tool\n"),
        ("export CXXFLAGS = -O3\n", "tools:\n\tcmake -B build\n"),
    ] {
        let project = project("Makefile", format!("{assignment}{COMPILE}{others}"));
        project.write("tool.cpp", "");
        assert_eq!(fix(&project, &[]).status, 0);
        let edited = fs::read_to_string(project.path("Makefile")).unwrap();
        assert!(edited.starts_with(assignment), "{edited}");
        assert!(make(&project, &[]).contains("-lineinfo"));
    }
}

#[test]
fn a_makefile_without_cuda_keeps_its_flags() {
    let project = Project::new();
    project
        .write(".git/HEAD", "")
        .write("flags.mk", "CXXFLAGS = -O3\n");
    project.write("gpu/k.cu", "");
    project.write("gpu/Makefile", format!("include ../flags.mk\n{COMPILE}"));
    project.write(
        "cpu/Makefile",
        "include ../flags.mk\nall:\n\tg++ $(CXXFLAGS) a.cpp\n",
    );
    assert_eq!(fix(&project, &[]).status, 0);
    assert!(make(&project, &["-C", "gpu"]).contains("-lineinfo"));
    assert!(!make(&project, &["-C", "cpu"]).contains("-lineinfo"));
}

#[test]
fn a_fix_for_the_release_leaves_the_profiling_build_its_flag() {
    let flags = "CXXFLAGS = -lineinfo\nifeq ($(MODE),profile)\nCXXFLAGS += -O2\nendif\n";
    let project = project("Makefile", format!("{flags}{COMPILE}"));
    fix(&project, &["--goal=release", "--make-arg=MODE=release"]);
    assert!(make(&project, &["MODE=profile"]).contains("-lineinfo"));
    if !has_tool("cmake") {
        return;
    }
    let body = "set(CMAKE_CUDA_FLAGS -lineinfo)\nadd_library(k k.cu)\n";
    let project = self::project("CMakeLists.txt", format!("{LISTFILE}{body}"));
    fix(&project, &["--goal=release", "--build-type=Release"]);
    assert_eq!(cmake_has_lines(&project, "RelWithDebInfo"), [true]);
}

#[test]
fn a_fix_for_one_build_type_reaches_only_that_type() {
    if !has_tool("cmake") {
        return;
    }
    let project = project("CMakeLists.txt", format!("{LISTFILE}add_library(k k.cu)\n"));
    assert_eq!(fix(&project, &["--build-type=RelWithDebInfo"]).status, 0);
    assert_eq!(cmake_has_lines(&project, "RelWithDebInfo"), [true]);
    assert_eq!(cmake_has_lines(&project, "Release"), [false]);
}

#[test]
fn a_fix_reaches_a_target_that_replaces_its_options() {
    if !has_tool("cmake") {
        return;
    }
    let body = "add_library(j j.cu)\nadd_library(k k.cu)\nset_target_properties(k PROPERTIES COMPILE_OPTIONS -w)\n";
    let project = project("CMakeLists.txt", format!("{LISTFILE}{body}"));
    assert_eq!(fix(&project, &[]).status, 0);
    assert_eq!(cmake_has_lines(&project, "Release"), [true, true]);
}

#[test]
fn options_that_a_custom_command_reads_get_no_expression() {
    if !has_tool("cmake") {
        return;
    }
    let body = "get_directory_property(all COMPILE_OPTIONS)\nadd_custom_target(h COMMAND g++ ${all} h.h)\n\
        add_library(j j.cu)\nadd_library(k k.cu)\n";
    let project = project("CMakeLists.txt", format!("{LISTFILE}{body}"));
    assert_eq!(fix(&project, &[]).status, 0);
    assert_eq!(cmake_has_lines(&project, "Release"), [true, true]);
}

#[test]
fn a_submodule_is_not_edited() {
    let project = project(
        "CMakeLists.txt",
        format!("{LISTFILE}add_subdirectory(dep)\n"),
    );
    let dependency = "add_library(d d.cu)\n";
    project
        .write(".git/HEAD", "")
        .write("dep/.git", "gitdir: ../.git/modules/dep\n");
    project
        .write("dep/CMakeLists.txt", dependency)
        .write("dep/d.cu", "");
    assert_eq!(fix(&project, &[]).status, 0);
    assert_eq!(
        fs::read_to_string(project.path("dep/CMakeLists.txt")).unwrap(),
        dependency
    );
}

#[test]
fn a_variable_that_cmake_sets_causes_no_error() {
    let body =
        "add_library(k k.cu)\nif(LINUX)\ntarget_compile_options(k PRIVATE -lineinfo)\nendif()\n";
    let run = project("CMakeLists.txt", format!("{LISTFILE}{body}"))
        .run(&["check", "--build-type=Release"]);
    assert!(run.status == 2 && !run.says("-DLINUX"), "{run}");
}

#[test]
fn a_python_fix_reaches_nvcc_in_each_build_that_lacks_debug_information() {
    if !has_tool("python3") {
        return;
    }
    let call =
        "CUDAExtension('k', ['k.cu', 'h.cpp'], extra_compile_args={'cxx': [], 'nvcc': flags})";
    for body in [
        format!("flags = []\nif os.getenv('DEBUG'):\n    flags += ['-G']\nmodule = {call}\n"),
        format!(
            "own = os.getenv('FLAGS', '')\nflags = own.split() if own else []\nflags += ['-O3']\nmodule = {call}\n"
        ),
        format!(
            "flags = []\nmodule = {call}\nmodule.extra_compile_args = {{'cxx': [], 'nvcc': ['-O3']}}\n"
        ),
        format!("some = ['-O3']\nflags = tuple(some)\nmodule = {call}\n"),
    ] {
        let end = "setup(ext_modules=[module], cmdclass={'build_ext': BuildExtension})\n";
        let project = project("setup.py", format!("{SETUP}{body}{end}"));
        let environments: [&[_]; 3] = [&[], &[("DEBUG", "1")], &[("FLAGS", "-w")]];
        let before = environments.map(|environment| by_python(&project, environment).unwrap());
        assert_eq!(fix(&project, &[]).status, 0, "{body}");
        for (old, environment) in before.iter().zip(environments) {
            let new = by_python(&project, environment).unwrap();
            assert_eq!(
                (harm_of_fix(old, &new), status_of(&new)),
                (None, 0),
                "{body}"
            );
        }
    }
}

#[test]
fn a_python_fix_does_not_cut_a_list_off_from_a_later_change() {
    if !has_tool("python3") {
        return;
    }
    let body = "flags = '-O3'.split()\n\
        module = CUDAExtension('k', ['k.cu'], extra_compile_args={'cxx': [], 'nvcc': flags})\n\
        flags.append('--use_fast_math')\nsetup(ext_modules=[module], cmdclass={'build_ext': BuildExtension})\n";
    assert_eq!(harm_of_python_fix(body), None);
}

#[test]
fn a_python_fix_adds_nothing_to_none() {
    let script = "from torch.utils.cpp_extension import load\ndef build(flags=None):\n    \
        load('k', ['k.cu'], extra_cuda_cflags=flags)\nbuild()\n";
    let project = project("build.py", script);
    fix(&project, &["build.py"]);
    let edited = fs::read_to_string(project.path("build.py")).unwrap();
    assert!(!edited.contains("=flags +"), "{edited}");
}

#[test]
fn a_script_reads_the_environment() {
    let script =
        "#!/bin/sh\nF=-O3\nif [ \"$PROFILE\" = 1 ]; then F=-lineinfo; fi\nnvcc $F -c k.cu\n";
    let project = project("build.sh", script);
    let mut linter = support::linter();
    assert_eq!(project.launch(linter.args(["check", "build.sh"])).status, 1);
    assert_eq!(project.launch(linter.env("PROFILE", "1")).status, 0);
}

#[test]
fn run_shell_is_advised_only_for_a_makefile() {
    let run = project("build.sh", "#!/bin/sh\nnvcc $(/opt/options) -c k.cu\n")
        .run(&["check", "build.sh"]);
    assert!(run.status == 2 && !run.says("--run-shell"), "{run}");
}

#[test]
fn a_command_for_cmd_has_no_single_quotes() {
    let xml = "<Project><Import Project=\"$(VCTargetsPath)\\BuildCustomizations\\CUDA 12.6.props\" />\
        <ItemGroup><CudaCompile Include=\"k.cu\" /></ItemGroup></Project>";
    let run = project("my app.vcxproj", xml).run(&["check"]);
    assert!(run.says("msbuild \"my app.vcxproj\""), "{run}");
}

#[test]
fn a_fix_for_a_goal_does_not_break_the_default_build() {
    let makefile = "CXX = g++\nall: app\ngpu: CXX = nvcc -x cu\ngpu: app\napp: m.cpp\n\t$(CXX) -O3 m.cpp -o app\n";
    let project = project("Makefile", makefile);
    project.write("m.cpp", "");
    assert_eq!(fix(&project, &["Makefile"]).status, 0);
    assert_eq!(make(&project, &[]), "g++ -O3 m.cpp -o app\n");
    assert!(make(&project, &["gpu"]).contains("-lineinfo"));
}

#[test]
fn a_guard_is_not_put_above_the_option_that_it_reads() {
    if !has_tool("cmake") {
        return;
    }
    let body = "option(OPTIMIZE \"\" ON)\nif(NOT OPTIMIZE)\nstring(APPEND CMAKE_CUDA_FLAGS \" -G\")\nendif()\n\
        add_library(k k.cu)\nadd_library(j j.cu)\n";
    let project = project("CMakeLists.txt", format!("{LISTFILE}{body}"));
    assert_eq!(fix(&project, &["--cmake-arg=-DOPTIMIZE=ON"]).status, 0);
    assert_eq!(cmake_has_lines(&project, "Release"), [true, true]);
}

#[test]
fn a_python_fix_does_not_cut_a_list_off_from_a_method_that_is_not_modeled() {
    if !has_tool("python3") {
        return;
    }
    let body = "flags = ['-O3', '-w']\noptions = {'cxx': [], 'nvcc': flags}\nflags.pop()\n\
        setup(ext_modules=[CUDAExtension('k', ['k.cu'], extra_compile_args=options)], cmdclass={'build_ext': BuildExtension})\n";
    assert_eq!(harm_of_python_fix(body), None);
}
