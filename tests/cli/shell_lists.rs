//! Recipes that build their lists of sources with the shell.

use crate::support::Project;

/// The arguments of each compile that `recipe` runs beside `a.cu` and `b.cu`.
fn compiles(recipe: &str) -> Vec<String> {
    let project = Project::new();
    project.write("a.cu", "").write("b.cu", "");
    project.write(
        "Makefile",
        format!("all:\n\t{}\n", recipe.replace('$', "$$")).as_str(),
    );
    let output = project.run(&["inspect", ".", "--format", "json"]).stdout;
    let report: serde_json::Value = serde_json::from_str(&output).unwrap();
    let line = |command: &serde_json::Value| {
        let words: Vec<String> = serde_json::from_value(command["arguments"].clone()).unwrap();
        words[1..].join(" ")
    };
    let mut lines: Vec<String> = report["commands"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect();
    lines.sort();
    lines
}

#[test]
fn each_listed_source_is_compiled() {
    for recipe in [
        "ls *.cu | xargs -n1 -P 4 nvcc -c",
        "ls *.cu | sed 's/\\.cu$//' | xargs -I{} nvcc -c {}.cu",
        "find a.cu b.cu -exec nvcc -c {} \\;",
        "for f in *; do case $f in *.cu) nvcc -c $f;; esac; done",
        "find * -name Makefile -prune -o -print | xargs -n1 nvcc -c",
        "find -L * -regex '.*\\.\\(cu\\|cpp\\)' | xargs -n1 nvcc -c",
        "ls *.cu | while read -r f; do nvcc -c $f; done",
        "for f in `ls | grep -E '^(a|b)\\.'`; do nvcc -c $f; done",
        "for f in `echo a.o b.o | sed -e 's/\\([ab]\\).o/\\1.cu/g'`; do nvcc -c $f; done",
    ] {
        assert_eq!(compiles(recipe), ["-c a.cu", "-c b.cu"], "{recipe}");
    }
}

#[test]
fn a_shell_call_hides_the_flag_only_if_it_could_print_it() {
    for (call, status) in [
        ("cat local.flags", 1),
        ("./probe && echo -std=c++17", 1),
        ("python3 -c 'print(\"-I.\")'", 1),
        ("./probe && echo -lineinfo", 2),
        ("./flags || echo -O2", 2),
    ] {
        let project = Project::new();
        project.write(
            "Makefile",
            format!("all:\n\tnvcc $(shell {call}) -c a.cu\n").as_str(),
        );
        assert_eq!(project.json(&["check"]).status, status, "{call}");
    }
}

#[test]
fn a_counted_loop_runs_each_round() {
    let recipe =
        "i=1; while [ $i -le 2 ]; do nvcc -DN=$((2 + 3 * (i - 1))) a.cu; i=$(($i + 1)); done";
    assert_eq!(compiles(recipe), ["-DN=2 a.cu", "-DN=5 a.cu"]);
}

#[test]
fn a_loop_without_a_known_end_is_read_once() {
    for condition in ["true", "[ 1 ]", "./pending"] {
        assert_eq!(
            compiles(&format!("while {condition}; do nvcc a.cu; done")),
            ["a.cu"]
        );
    }
}
