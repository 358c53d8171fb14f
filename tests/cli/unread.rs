//! Kernels that no build file compiles, and steps that compile none.

use crate::support::Project;

const MAKEFILE: &str = "all:\n\tnvcc -arch=sm_90 -lineinfo -c a.cu\n";

#[test]
fn a_script_that_loads_an_extension_is_read_beside_a_build() {
    for script in [
        "from torch.utils.cpp_extension import load\nload(name='b', sources=['b.cu'])\nwhile True:\n    pass\n",
        "from torch.utils.cpp_extension import load as build\ndef get():\n    return build('b', ['b.cu'])\n",
        "from torch.utils import cpp_extension as ext\nclass Op:\n    def get(self):\n        return ext.load('b', ['b.cu'])\n",
    ] {
        let project = Project::new();
        project
            .write("Makefile", MAKEFILE)
            .write("ops/jit.py", script)
            .write("ops/b.cu", "");
        let report = project.json(&["check"]);
        assert_eq!(report.status, 1, "{script}{report}");
        assert_eq!(report.only_diagnostic()["path"], "ops/jit.py");
    }
}

#[test]
fn other_device_code_is_a_note_beside_a_build_and_no_pass_alone() {
    for (name, text, rule, step) in [
        (
            "jit.cpp",
            "nvrtcCompileProgram(p, 0, 0);",
            "run-time-compile",
            "lineinfo-lint run -- PROGRAM",
        ),
        (
            "jit.cpp",
            "std::system((\"nvcc -cubin \" + name).c_str());",
            "run-time-compile",
            "lineinfo-lint run -- PROGRAM",
        ),
        (
            "op.py",
            "k = cp.RawKernel(code, 'k')",
            "run-time-compile",
            "lineinfo-lint run -- PROGRAM",
        ),
        (
            "main.cpp",
            "Kokkos::parallel_for(8, KOKKOS_LAMBDA(int) {});",
            "unseen-source",
            "uses Kokkos",
        ),
        (
            "twice.f90",
            "!$acc parallel loop",
            "unseen-source",
            "uses OpenACC",
        ),
        (
            "twice.c",
            "#pragma omp target teams",
            "unseen-source",
            "uses OpenMP",
        ),
        (
            "twice.cuf",
            "attributes(global) subroutine twice(x)",
            "unseen-source",
            "uses CUDA Fortran",
        ),
        (
            "add.cu",
            "int main() {}",
            "unseen-source",
            "`nvcc -lineinfo add.cu`",
        ),
    ] {
        let project = Project::new();
        let report = project.write(name, text).json(&["check"]);
        assert_eq!(
            report.json["summary"]["unchecked"][0]["reason"], "not-built",
            "{text}"
        );
        assert!(report.to_string().contains(step), "{report}");
        let report = project.write("Makefile", MAKEFILE).json(&["check"]);
        let found = report.only_diagnostic();
        assert_eq!(
            (report.status, &found["rule"], &found["path"]),
            (0, &rule.into(), &name.into())
        );
    }
}

#[test]
fn a_fetched_project_is_named_unless_it_is_known_to_have_no_cuda() {
    let fetch = "FetchContent_Declare(cuda_sort URL x)\nFetchContent_MakeAvailable(googletest cuda_sort)\nCPMAddPackage(\"gh:a/kernels#1\")\n";
    let project = Project::new();
    let run = project
        .write("CMakeLists.txt", format!("project(p CXX)\n{fetch}"))
        .run(&["check"]);
    assert!(run.status == 2 && run.says("--configure"), "{run}");
    project.write("CMakeLists.txt", format!("project(p CUDA)\n{fetch}add_library(p a.cu)\ntarget_compile_options(p PRIVATE -lineinfo)\n"));
    let notes = project.json(&["check"]).only_diagnostic()["notes"].clone();
    assert_eq!(
        notes,
        serde_json::json!(["`cuda_sort` was not checked", "`kernels` was not checked"])
    );
}

#[test]
fn a_kernel_module_does_not_block() {
    let project = Project::new();
    project.write(
        "Makefile",
        format!(
            "{MAKEFILE}\t$(MAKE) -C /lib/modules/$(shell uname -r)/build M=$(CURDIR) modules\n"
        ),
    );
    assert_eq!(project.run(&["check"]).status, 0);
}

#[test]
fn a_flag_of_a_folder_without_cuda_hides_no_error() {
    let project = Project::new();
    project
        .write(
            "CMakeLists.txt",
            "project(p CUDA)\nadd_subdirectory(host)\nadd_library(p a.cu)\n",
        )
        .write(
            "host/CMakeLists.txt",
            "set(CMAKE_CUDA_FLAGS -lineinfo)\nadd_library(host a.cpp)\n",
        );
    assert_eq!(project.json(&["check"]).errors(), ["- CMakeLists.txt:3"]);
}

#[test]
fn a_project_that_nothing_adds_is_checked_on_its_own() {
    let project = Project::new();
    let top = "project(p CUDA)\nadd_library(p a.cu)\ntarget_compile_options(p PRIVATE -lineinfo)\nif(EXTRAS)\n  add_subdirectory(extras)\nendif()\n";
    project.write("CMakeLists.txt", top);
    for folder in ["demo", "extras"] {
        project.write(
            &format!("{folder}/CMakeLists.txt"),
            "project(d CUDA)\nadd_library(d b.cu)\n",
        );
    }
    assert_eq!(
        project.json(&["check"]).errors(),
        ["- demo/CMakeLists.txt:2"]
    );
}
