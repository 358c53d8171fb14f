//! Configured trees, written here as CMake 3.25 writes them, and their products.

use std::fs;

use crate::support::{Project, fixture, list, repository, text};

const FOR_ALL: &str = "add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)";
const FIX: &str = "target_compile_options(wave PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)";

fn configured(listfile: &str, generator: &str, cache: &str) -> Project {
    let project = Project::new();
    let root = project
        .path("")
        .canonicalize()
        .unwrap()
        .display()
        .to_string();
    let head = format!(
        "CMAKE_GENERATOR:INTERNAL={generator}\nCMAKE_HOME_DIRECTORY:INTERNAL={root}\nCMAKE_CACHEFILE_DIR:INTERNAL={root}/build\n"
    );
    project
        .write("CMakeLists.txt", listfile)
        .write("build/CMakeCache.txt", head + cache);
    project
}

fn ninja(flags: &str, folder: &str) -> String {
    format!(
        "rule CUDA\n  command = nvcc -forward-unknown-to-host-compiler $FLAGS -x cu -c $in -o $out\n\
         rule RERUN_CMAKE\n  command = cmake\n  generator = 1\n\
         build {folder}/step.cu.o: CUDA ../my$ step.cu || order\n  FLAGS = -arch=sm_90 $\n    {flags}\n\
         build build.ninja: RERUN_CMAKE | ../CMakeLists.txt\n\
         rule CLEAN\n  command = ninja -t clean\nbuild clean: CLEAN\n"
    )
}

fn with_ninja(listfile: &str, flags: &str, cache: &str) -> Project {
    let project = configured(listfile, "Ninja", cache);
    project.write("build/build.ninja", ninja(flags, "CMakeFiles/wave.dir"));
    project
}

fn with_make(listfile: &str, recipe: &str) -> Project {
    let project = configured(listfile, "Unix Makefiles", "");
    let summary = "set(CMAKE_MAKEFILE_DEPENDS \"../CMakeLists.txt\")\nset(CMAKE_DEPEND_INFO_FILES \"CMakeFiles/wave.dir/DependInfo.cmake\")\n";
    project
        .write("build/Makefile", "all:\n\tnvcc -c generated.cu\n")
        .write("build/CMakeFiles/Makefile.cmake", summary)
        .write(
            "build/CMakeFiles/wave.dir/flags.make",
            "CUDA_FLAGS = -O2 -g -arch=sm_90\n",
        )
        .write(
            "build/CMakeFiles/wave.dir/build.make",
            format!(
                "CMAKE_COMMAND = /usr/bin/cmake\nout:\n\t{recipe}\nCMakeFiles/wave.dir/depend:\n"
            ),
        );
    project
}

fn example() -> String {
    fs::read_to_string(repository("examples/cmake/CMakeLists.txt")).unwrap()
}

fn fixed(project: &Project, arguments: &[&str]) -> String {
    project.run(&[&["check", "--fix"], arguments].concat());
    fs::read_to_string(project.path("CMakeLists.txt")).unwrap()
}

#[test]
fn a_makefile_that_wraps_the_tree_repeats_no_compile_unless_it_changes_flags() {
    let project = with_make(
        &example(),
        "nvcc $(CUDA_FLAGS) -x cu -c ../step.cu -o CMakeFiles/wave.dir/step.cu.o",
    );
    project.write(
        "build/Makefile",
        "all:\n\t$(MAKE) -f CMakeFiles/wave.dir/build.make\n",
    );
    project.write("build/CMakeFiles/wave.dir/build.make", "include CMakeFiles/wave.dir/flags.make\nCMAKE_COMMAND = /usr/bin/cmake\nout:\n\tnvcc $(CUDA_FLAGS) -x cu -c ../step.cu -o CMakeFiles/wave.dir/step.cu.o\nCMakeFiles/wave.dir/depend:\n");
    project.write(
        "Makefile",
        "all:\n\tcd build && cmake ..\n\t$(MAKE) -C build VERBOSE=1\n",
    );
    assert_eq!(
        project.json(&["check"]).only_diagnostic()["path"],
        "CMakeLists.txt"
    );
    project.write(
        "Makefile",
        "all:\n\tNVCC_APPEND_FLAGS=-G $(MAKE) -C build\n",
    );
    let report = project.json(&["check"]);
    assert!(
        report.rules().contains("unoptimized-device-code"),
        "{report}"
    );
    let report = project
        .write("Makefile", "all:\n\t$(MAKE) -C build PTXAS_FLAGS=-O0\n")
        .json(&["check"]);
    assert!(
        report.rules().contains("unoptimized-device-code"),
        "{report}"
    );
}

#[test]
fn both_generators_give_one_error_at_the_target_and_one_guarded_line() {
    let recipe = "nvcc $(CUDA_FLAGS) -x cu -c ../step.cu -o CMakeFiles/wave.dir/step.cu.o";
    for project in [
        with_ninja(&example(), "-g", ""),
        with_make(&example(), recipe),
    ] {
        let report = project.json(&["check"]);
        let found = report.only_diagnostic();
        assert_eq!(
            (text(&found["path"]), &found["line"]),
            ("CMakeLists.txt", &8.into())
        );
        assert!(
            found["notes"].to_string().contains("RelWithDebInfo"),
            "{report}"
        );
        assert_eq!(project.run(&["check", "--fix"]).status, 0);
        assert_eq!(
            fixed(&project, &[]),
            example().replace("stencil.cu)", &format!("stencil.cu)\n{FIX}"))
        );
        assert!(project.run(&["check", "build"]).says("configure again"));
    }
}

#[test]
fn a_target_made_in_a_loop_gets_the_flag_from_one_line_for_the_project() {
    let listfile = "foreach(name wave)\n  add_executable(${name} a.cu)\nendforeach()\n";
    let project = with_ninja(listfile, "", "");
    assert_eq!(fixed(&project, &[]), format!("{FOR_ALL}\n{listfile}"));
    assert!(project.run(&["check", "build"]).says("configure again"));
}

#[test]
fn a_finding_points_at_the_call_that_names_the_source() {
    let listfile =
        "cmake_policy(SET CMP0112 NEW)\nproject(p CUDA)\nadd_parts(${BASE} \"my step.cu\")\n";
    let report = with_ninja(listfile, "", "").json(&["check"]);
    assert_eq!(report.only_diagnostic()["line"], 3);
}

#[test]
fn a_compile_in_a_short_object_folder_belongs_to_the_target_of_its_rule() {
    let project = configured("add_library(my_ops a.cu)\n", "Ninja", "");
    let manifest = "rule CUDA_COMPILER__my_ops_unscanned_Release\n  command = nvcc -arch=sm_90 -x cu -c $in -o $out\nbuild .o/1a2b/3c4d.o: CUDA_COMPILER__my_ops_unscanned_Release ../a.cu\nrule RERUN\n  command = cmake\n  generator = 1\nbuild build.ninja: RERUN | ../CMakeLists.txt\n";
    project.write("build/build.ninja", manifest);
    assert!(fixed(&project, &[]).contains("target_compile_options(my_ops PRIVATE"));
}

#[test]
fn a_flag_is_found_where_it_is_written_or_cached() {
    let listfile =
        "# -G\r\nset(CMAKE_CUDA_FLAGS \"${CMAKE_CUDA_FLAGS} -G\")\r\nadd_executable(wave a.cu)\r\n";
    let project = with_ninja(listfile, "-G", "");
    assert_eq!(project.json(&["check"]).only_diagnostic()["line"], 2);
    assert_eq!(fixed(&project, &[]), listfile);
    assert_eq!(
        fixed(&project, &["--unsafe-fixes"]),
        listfile.replace("} -G", "} -lineinfo")
    );

    let project = with_ninja(
        "add_executable(wave a.cu)\n",
        "-linfo",
        "CMAKE_CUDA_FLAGS:STRING=-linfo\n",
    );
    assert!(project.run(&["check"]).says("-DCMAKE_CUDA_FLAGS=-lineinfo"));
}

#[test]
fn a_misspelled_flag_is_mended_once() {
    let listfile = "set(CMAKE_CUDA_FLAGS -linfo)\nadd_executable(wave a.cu)\n";
    let project = with_ninja(listfile, "-linfo", "");
    let generated = fs::File::options()
        .write(true)
        .open(project.path("build/build.ninja"))
        .unwrap();
    generated
        .set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(60))
        .unwrap();
    project.write("CMakeLists.txt", listfile);
    let once = listfile.replace("-linfo", "-lineinfo");
    assert_eq!(
        [fixed(&project, &[]), fixed(&project, &[])],
        [once.clone(), once.clone()]
    );
    assert!(project.run(&["check", "build"]).says("configure again"));
    assert_eq!(fixed(&with_ninja(listfile, "-linfo", ""), &[]), once);
}

#[test]
fn the_projects_own_option_is_named() {
    let listfile = "project(p CUDA)\nif(WAVE_PROFILE)\n  add_compile_options(-lineinfo)\nendif()\nadd_executable(wave a.cu)\n";
    assert!(
        with_ninja(listfile, "", "WAVE_PROFILE:BOOL=OFF\n")
            .run(&["check"])
            .says("-DWAVE_PROFILE=ON")
    );
}

#[test]
fn fetched_code_gets_the_flag_from_the_project_that_fetches_it() {
    let project = configured("FetchContent_MakeAvailable(dep)\n", "Ninja", "");
    project.write(
        "build/build.ninja",
        ninja("", "_deps/dep-build/CMakeFiles/dep.dir"),
    );
    assert_eq!(
        fixed(&project, &[]),
        format!("{FOR_ALL}\nFetchContent_MakeAvailable(dep)\n")
    );
}

#[test]
fn configurations_are_those_asked_for_else_those_built() {
    let project = configured(
        "add_executable(wave a.cu)\n",
        "Ninja Multi-Config",
        "CMAKE_CONFIGURATION_TYPES:STRING=Debug;Release\n",
    );
    project.write(
        "build/build-Debug.ninja",
        ninja("-lineinfo", "CMakeFiles/wave.dir/Debug"),
    );
    project.write(
        "build/build-Release.ninja",
        ninja("", "CMakeFiles/wave.dir/Release"),
    );
    assert_eq!(project.json(&["check"]).json["summary"]["commands"], 2);
    project.write(
        "build/.ninja_log",
        "1\t2\t3\tCMakeFiles/wave.dir/Debug/step.cu.o\t4\n",
    );
    assert_eq!(project.run(&["check"]).status, 0);
    assert!(fixed(&project, &["--build-type", "release"]).contains("$<CONFIG:Release>"));
}

#[test]
fn find_cuda_scripts_and_custom_commands_are_read() {
    let project = with_make(
        "cuda_add_library(wave a.cu)\n",
        "$(CMAKE_COMMAND) -D generated_file:STRING=CMakeFiles/wave.dir/a.o -P a_generated_.cmake",
    );
    let script = "set(CUDA_NVCC_EXECUTABLE \"nvcc\")\nset(source_file \"a.cu\")\nset(CUDA_NVCC_FLAGS -arch sm_90;-O3 ;; )\nset(format_flag \"-c\")\n";
    project.write("build/a_generated_.cmake", script);
    assert_eq!(
        fixed(&project, &[]),
        "list(APPEND CUDA_NVCC_FLAGS -lineinfo)\ncuda_add_library(wave a.cu)\n"
    );

    let listfile = "add_custom_command(OUTPUT k.ptx COMMAND ${CMAKE_CUDA_COMPILER} -ptx k.cu)\n";
    let project = with_make(listfile, "nvcc -arch=sm_90 -ptx k.cu");
    assert_eq!(
        fixed(&project, &[]),
        listfile.replace(" -ptx", " -lineinfo -ptx")
    );
}

#[test]
fn a_plain_ninja_file_is_read() {
    let project = Project::new();
    let report = project
        .write("build.ninja", ninja("-lineinfo", "out"))
        .json(&["inspect", "."]);
    assert_eq!(report.json["commands"][0]["arguments"][7], "../my step.cu");
}

#[test]
fn commands_are_held_against_their_products() {
    for (flags, object, rule, status) in [
        ("", "plain.o", "missing-lineinfo", 1),
        ("-lineinfo", "plain.o", "stale-artifact", 1),
        ("", "lineinfo.o", "missing-lineinfo", 1),
    ] {
        let project = Project::new();
        project.write(
            "Makefile",
            format!("k.o:\n\tnvcc -arch=sm_90 {flags} -c k.cu -o k.o\n"),
        );
        project
            .write("k.o", fixture(object))
            .write("linked", fixture(object));
        project
            .write("venv/pyvenv.cfg", "")
            .write("venv/other.o", fixture("debug.o"));
        let report = project.json(&["check"]);
        let about_lines: Vec<_> = report
            .diagnostics()
            .iter()
            .filter(|found| found["rule"] != "source-not-found")
            .collect();
        assert_eq!(
            (
                report.status,
                about_lines.len(),
                text(&about_lines[0]["rule"])
            ),
            (status, 1, rule),
            "{report}"
        );
        assert_eq!(list(&report.json["summary"]["skipped"]).len(), 1);
    }
}

#[test]
fn a_kernel_in_an_object_and_its_program_is_counted_once() {
    let affected = |files: &[&str]| {
        let project = Project::new();
        for name in files {
            project.write(name, fixture("plain.o"));
        }
        let printed = project.run(&["check"]).stdout;
        printed
            .lines()
            .find(|line| line.contains("affects"))
            .expect("a finding")
            .to_owned()
    };
    assert_eq!(affected(&["k.o", "linked"]), affected(&["k.o"]));
}

#[test]
fn each_goal_is_fixed_in_the_listfile() {
    let plain = "add_executable(wave a.cu)\n";
    let with = |flag| format!("{plain}{}\n", FIX.replace("-lineinfo", flag));
    for (goal, listfile, flags, after) in [
        (
            "debug",
            plain.to_owned(),
            "",
            with("-G").replace(
                "$<COMPILE_LANGUAGE:CUDA>",
                "$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:>>",
            ),
        ),
        ("debug", with("-lineinfo"), "-lineinfo", with("-G")),
        ("release", with("-G"), "-G", with("")),
    ] {
        let project = with_ninja(&listfile, flags, "");
        assert_eq!(fixed(&project, &["--goal", goal]), listfile);
        assert_eq!(fixed(&project, &["--goal", goal, "--unsafe-fixes"]), after);
    }
}

#[test]
fn a_flag_removed_since_configuring_is_no_pass() {
    let project = with_ninja("add_executable(wave a.cu)\n", "-lineinfo", "");
    let listfile = fs::File::options()
        .write(true)
        .open(project.path("CMakeLists.txt"))
        .unwrap();
    listfile
        .set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(60))
        .unwrap();
    assert_eq!(
        project.json(&["check"]).only_diagnostic()["rule"],
        "missing-lineinfo"
    );
    let run = project.run(&["check", "build"]);
    assert!(run.status == 2 && run.says("run `cmake build`"), "{run}");
}

#[test]
fn a_tree_with_a_cut_file_never_passes() {
    let good = "nvcc $(CUDA_FLAGS) -lineinfo -x cu -c ../step.cu -o CMakeFiles/wave.dir/step.cu.o";
    for (project, file, lost) in [
        (
            with_ninja(&example(), "-lineinfo", ""),
            "build.ninja",
            "build build.ninja",
        ),
        (
            with_ninja(&example(), "-lineinfo", ""),
            "build.ninja",
            "\nrule CLEAN",
        ),
        (
            with_make(&example(), good),
            "CMakeFiles/Makefile.cmake",
            ")\n",
        ),
        (
            with_make(&example(), good),
            "CMakeFiles/wave.dir/flags.make",
            " -arch",
        ),
        (
            with_make(&example(), good),
            "CMakeFiles/wave.dir/build.make",
            "CMakeFiles/wave.dir/depend",
        ),
    ] {
        assert_eq!(project.json(&["check"]).status, 0);
        let file = format!("build/{file}");
        let whole = fs::read_to_string(project.path(&file)).unwrap();
        let report = project
            .write(&file, &whole[..whole.rfind(lost).unwrap()])
            .json(&["check"]);
        assert_eq!(
            (report.status, report.unchecked()),
            (2, vec![&*file]),
            "{report}"
        );
    }
}

#[test]
fn the_build_type_is_the_one_that_cmake_generated() {
    let project = with_ninja(&example(), "", "CMAKE_BUILD_TYPE:STRING=Debug\n");
    project.write(
        "build/cmake_install.cmake",
        "    set(CMAKE_INSTALL_CONFIG_NAME \"Release\")\n",
    );
    let status = |name| {
        project
            .run(&["check", "build", "--build-type", name])
            .status
    };
    assert_eq!((status("Release"), status("Debug")), (1, 2));
}

#[test]
fn every_kind_of_custom_command_is_accounted_for() {
    for (status, recipe) in [
        (1, "nvfortran -acc -gpu=nolineinfo -c ../b.f90"),
        (1, "$(CMAKE_COMMAND) -E env A=1 nvcc -c ../b.cu"),
        (1, "$(CMAKE_COMMAND) -E chdir .. nvcc -c b.cu"),
        (
            0,
            "$(CMAKE_COMMAND) -E env NVCC_APPEND_FLAGS=-lineinfo nvcc -c ../b.cu",
        ),
        (1, "/bin/sh CMakeFiles/b-12ab.sh 34cd"),
        (2, "nvcc $(MORE) -c ../b.cu"),
        (2, "cd ../comm && $(MAKE)"),
        (2, "$(CMAKE_COMMAND) -P ../compile.cmake"),
        (0, "$(CMAKE_COMMAND) -P ../version.cmake"),
    ] {
        let recipe = format!("nvcc -lineinfo -c ../step.cu\n\t{recipe}");
        let report = with_make(&example(), &recipe)
            .write(
                "build/CMakeFiles/b-12ab.sh",
                "set -e\n\ncd ..\nnvcc -c b.cu\n",
            )
            .write("comm/Makefile", "b.o:\n\tnvcc -c b.cu\n")
            .write(
                "compile.cmake",
                "execute_process(COMMAND ${NVCC} -c b.cu)\n",
            )
            .write("version.cmake", "file(WRITE version.cu \"\")\n")
            .json(&["check", "build/CMakeCache.txt"]);
        assert_eq!(report.status, status, "{recipe}: {report}");
    }
}

#[test]
fn a_tree_that_a_step_builds_is_read_once() {
    let recipe = "nvcc -lineinfo -c ../step.cu\n\tcd inner && $(CMAKE_COMMAND) --build .";
    let project = with_make(&example(), recipe);
    project
        .write(
            "build/inner/CMakeCache.txt",
            "CMAKE_GENERATOR:INTERNAL=Ninja\n",
        )
        .write("build/inner/build.ninja", ninja("", "CMakeFiles/dep.dir"));
    for path in ["build", "build/CMakeCache.txt"] {
        let report = project.json(&["check", path]);
        assert_eq!(report.status, 1, "{report}");
        assert_eq!(report.json["summary"]["commands"], 2, "{report}");
    }
}

#[test]
fn the_configurations_are_those_that_cmake_generated() {
    let cache = "CMAKE_CONFIGURATION_TYPES:STRING=Debug;Release\n";
    let project = configured(&example(), "Ninja Multi-Config", cache);
    project.write(
        "build/CMakeFiles/rules.ninja",
        "# Project: wave\n# Configurations: Debug, Profile\n",
    );
    for (name, flags) in [("Debug", "-lineinfo"), ("Profile", "")] {
        let manifest = ninja(flags, &format!("CMakeFiles/wave.dir/{name}"));
        project.write(&format!("build/build-{name}.ninja"), manifest);
    }
    let report = project.json(&["check", "build"]);
    assert_eq!(
        (report.status, report.unchecked().len()),
        (1, 0),
        "{report}"
    );
}

#[test]
fn a_debug_fix_names_the_configuration() {
    let project = with_ninja(
        "add_executable(wave a.cu)\n",
        "",
        "CMAKE_BUILD_TYPE:STRING=Debug\n",
    );
    let after = fixed(&project, &["--goal", "debug", "--unsafe-fixes"]);
    assert!(
        after.contains("$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:Debug>>:-G>"),
        "{after}"
    );
}

#[test]
fn a_fix_for_the_cxx_language_needs_the_same_compiler() {
    let listfile = "add_executable(wave a.cpp)\n";
    let fixed_with = |compiler: &str| {
        let project = configured(
            listfile,
            "Ninja",
            &format!("CMAKE_CXX_COMPILER:FILEPATH={compiler}\n"),
        );
        let manifest = ninja("", "CMakeFiles/wave.dir")
            .replace("nvcc -forward-unknown-to-host-compiler", "nvcc_wrapper");
        project.write(
            "build/build.ninja",
            manifest.replace("-x cu", "-MT $out").replace(".cu", ".cpp"),
        );
        fixed(&project, &[])
    };
    let guard =
        "$<COMPILE_LANGUAGE:CXX>,$<BOOL:$<FILTER:${CMAKE_CXX_COMPILER},INCLUDE,nvcc_wrapper>>";
    assert!(fixed_with("/opt/nvcc_wrapper").contains(guard));
    assert_eq!(fixed_with("/usr/bin/g++"), listfile);
}
