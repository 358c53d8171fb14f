//! Generated scripts get the verdict that running them in bash gives, or "could not check".

use std::cell::Cell;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::grammar::{runner, written};
use crate::support::{self, Project};

/// The ways to write `«symbol»`, simplest first. The linter models neither awk nor `./tool`.
#[rustfmt::skip]
fn alternatives(symbol: &str) -> &'static [&'static str] {
    match symbol {
        "name" => &["A", "B"],
        "flag" => &["-lineinfo", "-O3", "-lineinfo"],
        "value" => &[
            "«flag»", "«flag»", "\"«flag» «flag»\"", "''", "$«name»", "\"${«name»[*]}\"", "${«name»[1]}", "\"${«name»:-«flag»}\"",
            "${«name»:+«flag»}", "${«name»+«flag»}", "\"${«name»/-lineinfo/-O2}\"", "\"${«name»%% *}\"", "\"${«name»##* }\"",
            "\"${«name»:0:3}\"", "\"${!R}\"", "\"${«name»@E}\"", "$(echo «value»)", "\"$(printf '%s ' «value» «value»)\"",
            "\"$(printf '%s\\n' «flag» «flag» | «filter»)\"", "$(./tool «flag»)", "\"$(<flags.txt)\"", "$(«test» && echo «flag»)",
            "${1:-«flag»}", "${UNSET-«flag»}", "$'«flag»'",
        ],
        "filter" => &["head -n -1", "head -1", "tail -n +2", "tail -n1", "grep -v line", "sed s/-lineinfo/-O1/", "awk NR==2", "xargs", "tac"],
        "number" => &["0", "1", "$n", "${#«name»[@]}", "$((n + 1))", "$#", "$(expr $n \\* 2)", "$(./tool 1)"],
        "test" => &[
            "true", "false", "[ -n \"$«name»\" ]", "[[ -z $«name» ]]", "[[ $«name» == *line* ]]", "[[ $«name» =~ ^-O[0-9] ]]",
            "[ «number» -eq «number» ]", "(( «number» < «number» ))", "[[ -v «name» ]]", "[[ $«name» == @(-O3|-O2) ]]",
            "! ./tool", "./tool", "[ -f flags.txt ]", "[ -f absent ]", "[ -z \"$1\" ]", "[ \"$UNSET\" = 1 ]",
            "«name»=$(«test» && echo «flag»)", "{ «test»; [ $? -ne 0 ]; }", "{ «test» && «test»; }", "{ «test» || «test»; }",
            "echo \"x$«name»\" | grep -q line", "[[ $n == 0 && -n $«name» || -z $«name» ]]",
        ],
        "change" => &[
            "«name»=«value»", "«name»=«value»", "«name»+=\" «flag»\"", "«name»=(«value» «value»)", "«name»+=(«value»)", "«name»[1]=«value»",
            "unset «name»", "unset '«name»[0]'", "((n++))", "let n+=2", "printf -v «name» %s «value»", "read -r «name» <<< «value»",
            "read -ra «name» <<EOF\n«flag» «flag»\nEOF\n:", "mapfile -t «name» < <(printf '%s\\n' «flag» «flag»)", "echo «flag» | read «name»",
            "IFS=, read -r A B <<< «flag»,«flag»", ": ${«name»:=«flag»}", "eval \"«name»=«flag»\"", "eval \"$(./tool «name»=«flag»)\"",
            "declare -n r=«name»; r=«flag»; unset -n r", "R=«name»", "set -- «value» «value»", "shift", "source set.sh «flag»",
            "source \"$(./tool set.sh)\" «flag»", "echo «flag» > flags.txt", "cp other.txt flags.txt", "shopt -s lastpipe",
            "export NVCC_APPEND_FLAGS=«flag»", "export -n NVCC_APPEND_FLAGS", "export NVCC_APPEND_FLAGS", "NVCC_APPEND_FLAGS=«flag»", "set -a",
        ],
        "statement" => &[
            "«change»", "«change»", "«change»", "«change»", "«change»", "«change»", "«compile»",
            "if «test»; then «statement»; else «statement»; fi", "«test» && { «statement»; }", "«test» || { «statement»; }",
            "( «statement» )", "for i in 1 2; do «change»; «test» && «leave»; «change»; done", "for ((i = 0; i < 2; i++)); do «change»; done",
            "for i in {1..2}; do for j in 1 2; do «change»; «leave» 2; done; «change»; done", "for «name» in «value» «value»; do :; done",
            "while read -r «name»; do «test» && break; done < flags.txt", "case $«name» in *line*) «change» «end» -O?) «change» «end» *) «change» ;; esac",
            "f() { local «name»; «change»; «test» && return; «change»; }; f", "f() { «change»; «compile»; }; «name»=«flag» f «flag»",
            "if «test»; then f() { «change»; }; else f() { «change»; }; fi; f", "time { «change»; }", "trap 'nvcc $«name» -c a.cu' EXIT",
        ],
        "leave" => &["break", "continue"],
        "end" => &[";;", ";&", ";;&"],
        "flags" => &["$«name»", "$«name»", "${«name»[@]}", "${«name»[@]:1}", "$A $B", "$(cat flags.txt)", "${«name»:-«flag»}"],
        "compile" => &[
            "nvcc «flags» -c a.cu", "nvcc «flags» -c a.cu", "nvcc «flags» -c {a,b}.cu", "env -u NVCC_APPEND_FLAGS nvcc «flags» -c a.cu",
            "find . -name '*.cu' -print0 | xargs -0 -n1 nvcc «flags» -c", "echo nvcc «flags» -c a.cu | bash", "eval nvcc «flags» -c a.cu",
        ],
        _ => panic!("no such symbol: {symbol}"),
    }
}

const PRELUDE: &str = "#!/bin/bash\nnvcc -lineinfo -c b.cu\nA=-lineinfo B=-O2 R=A n=0\n";
const NVCC: &str = "#!/bin/sh\necho \"$* $NVCC_APPEND_FLAGS\" >> compiles.txt\n";

fn project_with(script: &str) -> Project {
    let project = Project::new();
    for (name, text) in [
        ("a.cu", "__global__ void a() {}\n"),
        ("b.cu", "__global__ void b() {}\n"),
        ("flags.txt", "-lineinfo\n"),
        ("other.txt", "-O1\n"),
        ("set.sh", "A=$1\n"),
        (
            "tool",
            "#!/usr/bin/perl\nprint qq(@ARGV\\n);\nexit $ENV{STATUS};\n",
        ),
        ("bin/nvcc", NVCC),
        ("build.sh", script),
    ] {
        project.write(name, text);
        std::fs::set_permissions(project.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    project
}

/// Whether bash runs a compile without the flag, if `./tool` ends with `status`.
fn lacks_lines(project: &Project, status: &str) -> bool {
    support::program("bash")
        .arg("build.sh")
        .current_dir(project.path(""))
        .env_clear()
        .env("STATUS", status)
        .env(
            "PATH",
            format!("{}:/usr/bin:/bin", project.path("bin").display()),
        )
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let compiles = std::fs::read_to_string(project.path("compiles.txt")).unwrap();
    compiles
        .lines()
        .any(|line| !line.split(' ').any(|word| word == "-lineinfo"))
}

#[test]
fn the_verdict_is_right_or_could_not_check() {
    let mut runner = runner(200);
    let cases = runner.config().cases;
    let inputs = (
        vec(written(alternatives, "«statement»\n"), 1..5),
        written(alternatives, "«compile»\n"),
    );
    let judged = Cell::new(0);
    let result = runner.run(&inputs, |(statements, compile)| {
        let script = format!("{PRELUDE}{}{compile}", statements.concat());
        let project = project_with(&script);
        let run = project.run(&["check", "build.sh"]);
        if run.status != 2 {
            judged.set(judged.get() + 1);
            // A compile that an unknown test runs or skips is judged as if it runs.
            let is_error = lacks_lines(&project, "0")
                || run.status == 1 && lacks_lines(&project, "1")
                || run.status == 1 && lacks_lines(project.write("absent", ""), "0");
            prop_assert_eq!(run.status, i32::from(is_error), "\n{}{}", script, run);
        }
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(
        judged.get() > cases * 2 / 3,
        "only {} scripts got a verdict",
        judged.get()
    );
}
