//! One situation gives one verdict, in whichever build system it is written.

use std::fs;

use crate::support::{Project, run_cases, text};

/// The key of a case, the file that it goes into, and the text before and after it.
const SYSTEMS: [[&str; 4]; 5] = [
    [
        "make",
        "Makefile",
        "",
        "\nk.o: k.cu\n\tnvcc -arch=sm_90 $(F) -c k.cu\n",
    ],
    [
        "shell",
        "build.sh",
        "#!/bin/bash\nF=\n",
        "\nnvcc -arch=sm_90 $F -c k.cu\n",
    ],
    [
        "cmake",
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(p CXX CUDA)\nadd_library(k k.cu)\n",
        "\n",
    ],
    [
        "python",
        "setup.py",
        "import os, subprocess\nfrom setuptools import setup\n\
         from torch.utils.cpp_extension import BuildExtension, CUDAExtension\nhost = []\nflags = []\n",
        "\nmodule = CUDAExtension('k', ['k.cu'], extra_compile_args={'cxx': host, 'nvcc': flags})\n\
         setup(ext_modules=[module], cmdclass={'build_ext': BuildExtension})\n",
    ],
    [
        "msbuild",
        "k.vcxproj",
        "<Project>\n<ItemGroup><ProjectConfiguration Include=\"Release|x64\" /></ItemGroup>\n\
         <Import Project=\"$(VCTargetsPath)\\BuildCustomizations\\CUDA 12.6.props\" />\n\
         <ItemDefinitionGroup><CudaCompile>",
        "</CudaCompile></ItemDefinitionGroup>\n<ItemGroup><CudaCompile Include=\"k.cu\" /></ItemGroup>\n</Project>\n",
    ],
];

#[test]
fn every_build_system_gives_the_same_verdict() {
    let keys = "name build_type status rule is_unsafe make shell cmake python msbuild";
    run_cases("scenarios.yaml", keys, |case| {
        for [key, file, before, after] in SYSTEMS {
            let Some(middle) = case[key].as_str() else {
                continue;
            };
            let name = format!("{} in {key}", text(&case["name"]));
            let project = Project::new();
            project.write("k.cu", "__global__ void k() {}\n");
            project.write(file, format!("{before}{middle}{after}"));
            let mut arguments = vec!["check", file];
            if let Some(build_type) = case["build_type"].as_str() {
                arguments.extend(["--build-type", build_type]);
            }
            let report = project.json(&arguments);
            let rule = case["rule"].as_str();
            if case["status"] != report.status
                || rule.is_some_and(|rule| !report.rules().contains(rule))
            {
                return Err(format!("{name}: {report}"));
            }
            if report.status != 1 {
                continue;
            }
            let mut fix = [&arguments[..], &["--fix"]].concat();
            if case["is_unsafe"] == true {
                if project.run(&fix).status != 1 {
                    return Err(format!(
                        "{name}: the fix is applied without `--unsafe-fixes`"
                    ));
                }
                fix.push("--unsafe-fixes");
            }
            let run = project.run(&fix);
            let edited = fs::read_to_string(project.path(file)).unwrap();
            let has_converged = project.run(&fix).status == 0
                && fs::read_to_string(project.path(file)).unwrap() == edited;
            if run.status != 0 || !has_converged {
                return Err(format!("{name}: after the fix:\n{edited}\n{run}"));
            }
        }
        Ok(())
    });
}

#[test]
fn a_check_runs_no_code_of_the_project_and_writes_nothing() {
    let side_effects = [
        "F := $(shell touch ran)$(file >written,x)\nG != touch ran",
        "touch ran; F=$(touch ran); echo x > written",
        "execute_process(COMMAND touch ran)\nfile(WRITE ${CMAKE_SOURCE_DIR}/written x)",
        "os.system('touch ran')\nopen('written', 'w').write('x')",
        "<AdditionalOptions>$([System.IO.File]::Create('written'))</AdditionalOptions>",
    ];
    for ([key, file, before, after], middle) in SYSTEMS.into_iter().zip(side_effects) {
        let project = Project::new();
        project
            .write("k.cu", "")
            .write(file, format!("{before}{middle}{after}"));
        for arguments in [
            &["check", file][..],
            &["check", "--diff", file],
            &["why", file],
        ] {
            let run = project.run(arguments);
            assert_ne!(run.status, 0, "{key}: {run}");
        }
        assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 2, "{key}");
    }
}
