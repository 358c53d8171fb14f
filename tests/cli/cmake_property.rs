//! For a generated `CMakeLists.txt`, the verdict agrees with CMake or is "could not check", and a fix
//! harms no build.

use std::cell::Cell;
use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::grammar::{runner, written};
use crate::oracles::{Compiles, by_cmake, harm_of_fix, has_tool, status_of};
use crate::support::Project;

#[rustfmt::skip]
fn alternatives(symbol: &str) -> &'static [&'static str] {
    match symbol {
        "flag" => &["--use_fast_math", "-lineinfo", "-lineinfo", "-G"],
        "target" => &["a", "b"],
        "type" => &["Release", "Debug", "RelWithDebInfo"],
        "TYPE" => &["RELEASE", "DEBUG", "RELWITHDEBINFO"],
        "condition" => &[
            "EXTRA", "NOT EXTRA", "CMAKE_BUILD_TYPE STREQUAL \"«type»\"", "CMAKE_BUILD_TYPE MATCHES Deb",
            "UNIX", "LINUX", "WIN32", "DEFINED more", "EXTRA AND CMAKE_BUILD_TYPE STREQUAL \"«type»\"",
        ],
        "option" => &[
            "$<$<COMPILE_LANGUAGE:CUDA>:«flag»>", "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:«type»>>:«flag»>",
            "\"$<$<COMPILE_LANGUAGE:CUDA>:${more}>\"", "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${EXTRA}>>:«flag»>",
            "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:«flag»>", "-DX",
        ],
        "early" => &[
            "string(APPEND CMAKE_CUDA_FLAGS \" «flag»\")", "set(CMAKE_CUDA_FLAGS \"${CMAKE_CUDA_FLAGS} «flag»\")",
            "set(CMAKE_CUDA_FLAGS «flag»)", "set(CMAKE_CUDA_FLAGS_«TYPE» «flag»)", "add_compile_options(«option»)",
            "list(APPEND more «flag»)", "set(more «flag»)", "list(REMOVE_ITEM more «flag»)",
            "string(REPLACE «flag» \"\" CMAKE_CUDA_FLAGS \"${CMAKE_CUDA_FLAGS}\")",
            "if(«condition»)\n«early»\nendif()", "if(«condition»)\n«early»\nelse()\n«early»\nendif()",
        ],
        "late" => &[
            "target_compile_options(«target» «scope» «option»)", "target_compile_options(«target» «scope» «option»)",
            "target_compile_options(shared INTERFACE «option»)", "target_link_libraries(«target» «scope» shared)",
            "target_link_libraries(b «scope» a)", "set_target_properties(«target» PROPERTIES COMPILE_OPTIONS «option»)",
            "set_property(TARGET «target» APPEND PROPERTY COMPILE_OPTIONS «option»)",
            "set_property(TARGET «target» PROPERTY COMPILE_OPTIONS «option»)",
            "set_source_files_properties(«target».cu PROPERTIES COMPILE_OPTIONS «flag»)",
            "tune(«target»)", "«early»", "if(«condition»)\n«late»\nendif()", "if(«condition»)\n«late»\nelse()\n«late»\nendif()",
        ],
        "scope" => &["PRIVATE", "PUBLIC", "INTERFACE"],
        "targets" => &[
            "add_library(a a.cu host.cpp)\nadd_library(b b.cu)", "add_library(a a.cu host.cpp)\n«early»\nadd_executable(b b.cu)",
            "foreach(name a b)\nadd_library(${name} ${name}.cu host.cpp)\nendforeach()",
        ],
        _ => panic!("no such symbol: {symbol}"),
    }
}

const START: &str = "cmake_minimum_required(VERSION 3.18)\nproject(p CXX CUDA)\noption(EXTRA \"\" OFF)\n\
    add_library(shared INTERFACE)\nfunction(tune name)\ntarget_compile_options(${name} PRIVATE «option»)\nendfunction()\n";
const TYPES: [&str; 3] = ["Release", "Debug", "RelWithDebInfo"];

/// The build types with the project's default option, and then with the option on.
fn builds(project: &Project, tree: &Project) -> Result<Vec<Compiles>, String> {
    let mut all = Vec::new();
    for extra in ["OFF", "ON"] {
        for name in TYPES {
            let arguments = [
                format!("-DCMAKE_BUILD_TYPE={name}"),
                format!("-DEXTRA={extra}"),
            ];
            all.push(by_cmake(project, tree, &arguments)?);
        }
    }
    Ok(all)
}

#[test]
fn verdicts_and_fixes_agree_with_cmake() {
    if !has_tool("cmake") {
        return;
    }
    let inputs = (
        written(alternatives, START),
        vec(written(alternatives, "«early»\n"), 0..3),
        written(alternatives, "«targets»\n"),
        vec(written(alternatives, "«late»\n"), 0..4),
        proptest::option::weighted(0.6, 0..TYPES.len()),
    );
    let (all, judged, fixed) = (Cell::new(0), Cell::new(0), Cell::new(0));
    let result = runner(30).run(&inputs, |(start, early, targets, late, named)| {
        let listfile = format!("{start}{}{targets}{}", early.concat(), late.concat());
        let project = Project::new();
        let tree = Project::new();
        for source in ["a.cu", "b.cu", "host.cpp"] {
            project.write(source, "");
        }
        project.write("CMakeLists.txt", &listfile);
        let mut arguments = vec!["check"];
        let mut settings = vec!["-DEXTRA=OFF".to_owned()];
        if let Some(index) = named {
            arguments.extend(["--build-type", TYPES[index]]);
            settings.push(format!("-DCMAKE_BUILD_TYPE={}", TYPES[index]));
        }
        let asked = by_cmake(&project, &tree, &settings).map_err(TestCaseError::reject)?;
        let run = project.run_unaudited(&arguments);
        let is_right = run.status == status_of(&asked);
        prop_assert!(
            is_right || run.status == 2,
            "{listfile}\n{arguments:?}\n{run}"
        );
        all.set(all.get() + 1);
        judged.set(judged.get() + usize::from(is_right));

        arguments.push("--fix");
        let run = project.run_unaudited(&arguments);
        let edited = fs::read_to_string(project.path("CMakeLists.txt")).unwrap();
        if edited == listfile {
            return Ok(());
        }
        let context = format!("{edited}\n{arguments:?}\n{run}");
        let asked = by_cmake(&project, &tree, &settings).map_err(TestCaseError::fail)?;
        prop_assert!(
            run.status != 0 || status_of(&asked) == 0,
            "no effect\n{context}"
        );
        project.run_unaudited(&arguments);
        let again = fs::read_to_string(project.path("CMakeLists.txt")).unwrap();
        prop_assert_eq!(&again, &edited);

        let after = builds(&project, &tree).map_err(TestCaseError::fail)?;
        let before = builds(project.write("CMakeLists.txt", &listfile), &tree).unwrap();
        for (index, (old, new)) in before.iter().zip(&after).enumerate() {
            prop_assert_eq!(harm_of_fix(old, new), None, "build {}\n{}", index, context);
            let is_other_type = named.is_some_and(|named| index % TYPES.len() != named);
            prop_assert!(
                !is_other_type || old == new,
                "build {index} changed\n{context}"
            );
        }
        fixed.set(fixed.get() + 1);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    println!("{all:?} cases, {judged:?} judged, {fixed:?} fixed");
    assert!(4 * judged.get() > all.get() && 8 * fixed.get() > all.get());
}
