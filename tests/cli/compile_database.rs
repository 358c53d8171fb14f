//! `compile_commands.json`.

use serde_json::{Value, json};

use crate::support::{Project, Report, list, text};

fn entry(project: &Project, file: &str, flags: &str) -> Value {
    json!({
        "directory": project.path("build"),
        "command": format!("/usr/local/cuda/bin/nvcc -arch=sm_90 {flags} -c {file} -o {file}.o"),
        "file": file,
    })
}

fn check(project: &Project, entries: Value) -> Report {
    project
        .write("compile_commands.json", format!("{entries:#}"))
        .json(&["check", "compile_commands.json"])
}

#[test]
fn both_forms_are_read() {
    let project = Project::new();
    for (flag, status, rules) in [
        ("-lineinfo", 0, vec![]),
        ("-O3", 1, vec!["missing-lineinfo"]),
    ] {
        let arguments = json!({
            "directory": project.path("build"),
            "arguments": ["nvcc", "-arch=sm_90", flag, "-c", "saxpy.cu"],
            "file": "saxpy.cu",
        });
        for form in [entry(&project, "saxpy.cu", flag), arguments] {
            let report = check(&project, json!([form]));
            assert_eq!(report.status, status, "{report}");
            assert_eq!(Vec::from_iter(report.rules()), rules);
        }
    }
}

#[test]
fn a_flag_inside_a_quoted_value_does_not_count() {
    let project = Project::new();
    let report = check(
        &project,
        json!([entry(&project, "saxpy.cu", "\"-DFLAGS=-O3 -lineinfo\"")]),
    );
    assert_eq!(report.status, 1, "{report}");
}

#[test]
fn a_finding_points_at_its_word_past_json_escapes() {
    let project = Project::new();
    let entries = json!([entry(&project, "saxpy.cu", "\"-DNAME=a b\" -linfo")]);
    let written = format!("{entries:#}");
    let (line, column) = written
        .lines()
        .enumerate()
        .find_map(|(index, line)| Some((index + 1, line.find("-linfo")? + 1)))
        .unwrap();
    let report = check(&project, entries);
    let found = report.only_diagnostic();
    assert_eq!(found["rule"], "misspelled-lineinfo");
    assert_eq!(found["line"], line);
    assert_eq!(found["column"], column);
}

#[test]
fn options_files_are_found_from_the_entrys_directory() {
    let project = Project::new();
    project
        .write("build/cuda.rsp", "-lineinfo\n")
        .write("cuda.rsp", "-O3\n");
    for flags in ["--options-file cuda.rsp", "-optf=cuda.rsp", "@cuda.rsp"] {
        let report = check(&project, json!([entry(&project, "saxpy.cu", flags)]));
        assert_eq!(report.status, 0, "{flags}: {report}");
        assert!(report.rules().is_empty(), "{flags}: {report}");
    }
}

#[test]
fn a_finding_in_an_options_file_points_into_it() {
    let project = Project::new();
    project.write("build/cuda.rsp", "-O3\n-DFAST -linfo\n");
    let report = check(
        &project,
        json!([entry(&project, "saxpy.cu", "--options-file cuda.rsp")]),
    );
    let found = report.only_diagnostic();
    assert_eq!(found["rule"], "misspelled-lineinfo");
    assert!(text(&found["path"]).ends_with("cuda.rsp"), "{report}");
    assert_eq!(found["line"], 2);
    assert_eq!(found["column"], 8);
}

#[test]
fn many_compiles_with_one_cause_are_one_finding() {
    let project = Project::new();
    let mut entries: Vec<_> = (0..141)
        .map(|index| entry(&project, &format!("kernel{index}.cu"), "-O3"))
        .collect();
    entries.push(entry(&project, "good.cu", "-lineinfo"));
    entries.push(json!({
        "directory": project.path("build"),
        "command": "g++ -O3 -c host.cpp",
        "file": "host.cpp",
    }));
    let report = check(&project, entries.into());
    assert_eq!(report.status, 1);
    let found = report.only_diagnostic();
    assert_eq!(found["rule"], "missing-lineinfo");
    assert_eq!(list(&found["affected"]).len(), 141);

    let human = project.run(&["check", "compile_commands.json"]);
    assert!(human.says("141"), "{human}");
    assert!(human.stdout.lines().count() < 50, "{human}");
}

#[test]
fn a_command_is_split_as_its_generator_meant_it() {
    let project = Project::new();
    for (status, command) in [
        (
            0,
            "nvcc -DA=f((x)) -DB=a<b -DC=a;b -DD=a|b -lineinfo -c R&D/a.cu",
        ),
        (0, "nvcc -DA=it's -lineinfo -DB=it's -c a.cu"),
        (1, "nvcc '-DA=x -lineinfo' -DB='y -lineinfo' -c a.cu"),
        (1, r#"nvcc -DA=\"x\ -lineinfo\" "-DB=\" -lineinfo" -c a.cu"#),
        (0, "nvcc -Xlinker -rpath=$ORIGIN -DA=f(x) -lineinfo -c a.cu"),
        (0, "cd sub && nvcc -lineinfo -c a.cu > log"),
        (1, "cd sub; LANG=C nvcc -c a.cu"),
        (2, "nvcc $(cat flags) -c a.cu"),
    ] {
        let entry = json!({"directory": project.path(""), "command": command, "file": "a.cu"});
        let report = check(&project, json!([entry]));
        assert_eq!(report.status, status, "{command}: {report}");
    }
}

#[test]
fn no_cuda_entry_vanishes_and_one_cause_is_one_message() {
    let project = Project::new();
    for (gaps, command) in [
        (1, "our-cc FILE"),
        (1, "our-cc -c FILE -o FILE.o"),
        (1, "nvcc -O3"),
        (1, "our-cc -x c++ -x cu -c FILE"),
        (0, ""),
        (0, "g++ -x c++ -c FILE"),
        (0, "/opt/rocm/bin/hipcc -c FILE"),
    ] {
        let others = (0..600).map(|index| {
            let file = format!("k{index}.cu");
            json!({"directory": "/b", "command": command.replace("FILE", &file), "file": file})
        });
        let entries = others.chain([entry(&project, "a.cu", "-lineinfo")]);
        let report = check(&project, entries.collect());
        assert_eq!(report.unchecked().len(), gaps, "{command}: {report}");
    }
}

#[test]
fn a_database_from_bear_3_cannot_show_that_the_flag_is_missing() {
    // Bear 3.1 wrote this for a compile that had `-lineinfo`.
    let bear = r#"[
  {
    "arguments": [
      "/usr/local/cuda/bin/nvcc", "-arch=sm_80", "-c", "-o", "k.o", "k.cu"],
        "directory": "/w", "file": "/w/k.cu", "output": "/w/k.o"}]"#;
    let long_flag = bear.replace("\"-c\"", "\"--generate-line-info\", \"-c\"");
    let other_writer = bear.replace("/w/k.cu", "k.cu");
    let record_of_run = format!(
        "[\n  {}\n]\n",
        serde_json::from_str::<Value>(bear).unwrap()[0]
    );
    for (database, goal, status) in [
        (bear, "profile", 2),
        (bear, "release", 2),
        (bear, "debug", 1),
        (&long_flag, "profile", 0),
        (&other_writer, "profile", 1),
        (&record_of_run, "profile", 1),
    ] {
        let project = Project::new();
        project.write("compile_commands.json", database);
        let run = project.run(&["check", "compile_commands.json", "--goal", goal]);
        assert_eq!(run.status, status, "{run}");
        assert_eq!(
            run.says("Bear 3") && run.says("lineinfo-lint run"),
            status == 2,
            "{run}"
        );
    }
}

#[test]
fn an_unreadable_entry_matters_only_if_it_is_cuda() {
    let project = Project::new();
    for (status, command, file) in [
        (0, "g++ -DA=\"x -c b.cpp", "b.cpp"),
        (2, "nvcc -DA=\"x -x cu -c b.cpp", "b.cpp"),
        (2, "our-fc -c b.cuf", "b.cuf"),
    ] {
        let other = json!({"directory": "/b", "command": command, "file": file});
        let report = check(
            &project,
            json!([entry(&project, "a.cu", "-lineinfo"), other]),
        );
        assert_eq!(report.status, status, "{command}: {report}");
    }
}
