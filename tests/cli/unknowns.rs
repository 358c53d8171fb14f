//! Words that are only known by running something.

use crate::support::Project;

#[test]
fn a_variable_in_a_command_may_hold_the_flag() {
    let project = Project::new();
    project.write("build.sh", "nvcc -arch=sm_90 -c a.cu $FLAGS\n");
    let report = project.json(&["check", "build.sh"]);
    assert_eq!(
        (report.status, report.diagnostics().len()),
        (2, 0),
        "{report}"
    );
}

#[test]
fn an_unknown_list_of_sources_is_judged_by_its_pattern_rule() {
    let project = Project::new();
    let makefile =
        "SRC := $(shell ./list)\nall: $(SRC:.cu=.o)\n%.o: %.cu\n\tnvcc -arch=sm_90 -c $< -o $@\n";
    let report = project.write("Makefile", makefile).json(&["check"]);
    assert_eq!(report.only_diagnostic()["rule"], "missing-lineinfo");
    assert!(report.unchecked().is_empty(), "{report}");
}

#[test]
fn suggest_keeps_a_prefix_and_works_round_an_options_file() {
    let project = Project::new();
    project.write("flags.rsp", "-linfo\n");
    let run = project.run(&[
        "suggest",
        "--",
        "LANG=C",
        "nvcc",
        "-arch=sm_90",
        "-optf",
        "flags.rsp",
        "-c",
        "a.cu",
    ]);
    assert_eq!(
        run.stdout,
        "LANG=C nvcc -lineinfo -arch=sm_90 -optf flags.rsp -c a.cu\n"
    );
}

#[test]
fn two_makefiles_that_share_a_variable_get_one_finding() {
    let project = Project::new();
    project.write("common.mk", "NVCCFLAGS = -arch=sm_90\n");
    for folder in ["a", "b"] {
        project.write(
            &format!("{folder}/Makefile"),
            "include ../common.mk\nall:\n\tnvcc $(NVCCFLAGS) -c k.cu\n",
        );
    }
    let report = project.json(&["check"]);
    assert_eq!(report.only_diagnostic()["path"], "common.mk");
    assert_eq!(
        report.only_diagnostic()["affected"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn a_compile_by_an_unknown_wrapper_is_no_pass() {
    let project = Project::new();
    let makefile = "all:\n\tnvcc -arch=sm_90 -lineinfo -c a.cu\n\ttools/cudacc -c b.cu -o b.o\n";
    let run = project.write("Makefile", makefile).run(&["check"]);
    assert!(
        run.status == 2 && run.says("`cudacc` compiles `b.cu`"),
        "{run}"
    );
}

#[test]
fn build_files_as_people_save_them_give_the_same_finding_or_the_cause() {
    let database = r#"[
{"directory": ".", "command": "nvcc -arch=sm_90 -linfo -c 'é b.cu'"}
]
"#;
    let command = "nvcc -arch=sm_90 -linfo -c 'é b.cu'\n";
    let makefile = format!("# café\nall:\n\t{command}");
    for (name, clean) in [
        ("Makefile", makefile.as_str()),
        ("build.log", command),
        ("compile_commands.json", database),
    ] {
        for saved in [
            clean.replace('\n', "\r\n"),
            format!("\u{feff}{clean}"),
            format!("\n\n{}", clean.replace('\n', "\n\n")),
        ] {
            let path = format!("dossier à moi/{name}");
            let report = Project::new().write(&path, &saved).json(&["check", &path]);
            assert_eq!(
                report.only_diagnostic()["rule"],
                "misspelled-lineinfo",
                "{saved:?}"
            );
        }
    }
    let run = Project::new()
        .write("Makefile", makefile.replace('\n', "\r"))
        .run(&["check", "Makefile"]);
    assert!(run.status == 2 && run.says("carriage return"), "{run}");
}
