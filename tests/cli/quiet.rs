//! `check` prints only what changes its verdict, and each command's help only its own options.

use crate::support::{Project, gzip};

#[test]
fn a_clean_check_is_one_line_that_counts_the_rest() {
    let project = Project::new();
    project
        .write(
            "Makefile",
            "all:\nifdef GPU\n\tnvcc -arch=sm_90 -rdc=true -lineinfo -c a.cu\nendif\n",
        )
        .write("a.cu", "")
        .write("third_party/b.cu", "")
        .write("table.csv.gz", gzip(b"1,2"))
        .write("talk.pptx", b"PK\x03\x04");
    let run = project.run(&["check"]);
    assert_eq!(
        run.stdout,
        "checked 1 device compile, with `GPU=1`: no findings (1 assumed, 1 skipped; see `-v`)\n"
    );
    let run = project.run(&["check", "-v"]);
    assert!(
        run.says("third_party/b.cu") && run.says("separate-linking-drops-ptx"),
        "{run}"
    );
}

#[test]
fn the_last_screen_shows_the_errors() {
    let project = Project::new();
    project.write("z/Makefile", "all:\n\tnvcc -arch=sm_90 -c a.cu\n");
    for index in 0..30 {
        project.write(
            &format!("d{index}/Makefile"),
            "all:\n\tnvcc -arch=sm_90 -G -c a.cu\n",
        );
    }
    let run = project.run(&["check"]);
    assert!(run.stdout.starts_with("error[missing-lineinfo]"), "{run}");
    assert!(
        run.stdout
            .lines()
            .rev()
            .take(5)
            .any(|line| line.starts_with("error at z/Makefile:2")),
        "{run}"
    );
}

#[test]
fn help_lists_only_the_options_that_a_command_uses() {
    let lists = |command, option| Project::new().run(&[command, "--help"]).says(option);
    assert!(
        lists("check", "--make-arg") && lists("suggest", "--goal") && lists("resolve", "--gpu")
    );
    assert!(
        !lists("explain", "--gpu")
            && !lists("suggest", "--make-arg")
            && !lists("resolve", "--format")
    );
}
