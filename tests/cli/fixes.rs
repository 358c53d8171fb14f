//! `--fix`, `--diff` and `suggest`, and what is said of Makefiles and scripts that cannot be fixed.

use std::fs;

use crate::support::{self, Project, list, repository, text};

const RULE: &str = "k.o: k.cu\n\tnvcc -arch=sm_90 $(NVFLAGS) -c k.cu\n";

fn with_makefile(content: impl AsRef<[u8]>) -> Project {
    let project = Project::new();
    project.write("Makefile", content).write("k.cu", "");
    project
}

fn with_flags(assignments: &str) -> Project {
    with_makefile(format!("{assignments}{RULE}"))
}

fn example(name: &str) -> Project {
    let (project, folder) = (Project::new(), repository("examples").join(name));
    for entry in ignore::Walk::new(&folder)
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_file())
    {
        let name = entry.path().strip_prefix(&folder).unwrap();
        project.write(name.to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    project
}

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

/// The file after a fix that leaves no error, and that a second one does not change.
#[track_caller]
fn fixed(project: &Project, name: &str, arguments: &[&str]) -> Vec<u8> {
    let fix = || {
        let run = project.run(&[&["check", "--fix"], arguments].concat());
        assert_eq!(run.status, 0, "{run}");
        fs::read(project.path(name)).unwrap()
    };
    let first = fix();
    assert_eq!(fix(), first);
    first
}

#[track_caller]
fn assert_fix_replaces(project: &Project, name: &str, arguments: &[&str], old: &str, new: &str) {
    let before = read(project, name);
    assert!(before.contains(old));
    assert_eq!(
        String::from_utf8(fixed(project, name, arguments)).unwrap(),
        before.replace(old, new)
    );
}

#[track_caller]
fn assert_left_alone(project: &Project, name: &str, arguments: &[&str], reason: &str) {
    let before = read(project, name);
    let run = project.run(&[&["check", "--fix"], arguments].concat());
    assert!(run.status == 1 && run.says(reason), "{run}");
    assert_eq!(read(project, name), before);
}

#[track_caller]
fn git(project: &Project, folder: &str, arguments: &[&str]) {
    let mut git = support::program("git");
    git.args(["-c", "core.autocrlf=false"])
        .args(arguments)
        .current_dir(project.path(folder));
    let output = git.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn the_makefile_example_is_fixed_in_its_release_arm() {
    let project = example("makefile");
    let report = project.json(&["check"]);
    let found = report.only_diagnostic();
    assert_eq!(
        (report.status, text(&found["rule"])),
        (1, "missing-lineinfo")
    );
    assert_eq!(found["line"], 10);
    assert_fix_replaces(
        &project,
        "Makefile",
        &[],
        "--use_fast_math",
        "--use_fast_math -lineinfo",
    );
}

#[test]
fn the_recursive_example_is_one_finding_and_one_edit() {
    let project = example("recursive-make");
    let report = project.json(&["check"]);
    let found = report.only_diagnostic();
    assert_eq!(
        (text(&found["path"]), list(&found["affected"]).len()),
        ("common.mk", 3)
    );
    assert_fix_replaces(&project, "common.mk", &[], "sm_80", "sm_80 -lineinfo");
}

#[test]
fn dropping_device_debug_needs_unsafe_fixes() {
    let project = with_flags("NVFLAGS = -O3 -G\n");
    assert_fix_replaces(&project, "Makefile", &[], "-G", "-G");
    assert_fix_replaces(&project, "Makefile", &["--unsafe-fixes"], "-G", "-lineinfo");
}

#[test]
fn git_applies_the_diff_and_diff_writes_nothing() {
    let unix = format!("NVFLAGS = -O3\n{RULE}");
    for makefile in [
        unix.replace('\n', "\r\n"),
        format!("{RULE}NVFLAGS = -O3"),
        unix,
    ] {
        for (folder, run_in) in [(".", "."), ("my kernels", "."), ("gpu", "gpu")] {
            let (project, name) = (Project::new(), format!("{folder}/Makefile"));
            project
                .write(&name, &makefile)
                .write(&format!("{folder}/k.cu"), "");
            git(&project, ".", &["init", "-q"]);
            let diff = support::linter()
                .args(["check", "--diff"])
                .current_dir(project.path(run_in))
                .output();
            assert_eq!(read(&project, &name), makefile);
            project.write(&format!("{run_in}/fix.patch"), diff.unwrap().stdout);
            git(&project, run_in, &["apply", "fix.patch"]);
            assert_eq!(
                read(&project, &name),
                makefile.replace("-O3", "-O3 -lineinfo"),
                "in {folder}"
            );
        }
    }
}

#[test]
fn a_fix_keeps_every_other_byte() {
    let around: [(&[u8], &[u8]); 6] = [
        (b"NVFLAGS\t=\t-O3", b"\t# tuned\n"),
        (b"NVFLAGS = -m64 \\\n\t-O3", b"\n"),
        (b"NVFLAGS = -m64 \\\r\n\t-O3", b"\r\n"),
        (b"\xef\xbb\xbfNVFLAGS = -O3", b"\n"),
        (b"# Andr\xe9\nNVFLAGS = -O3", b" # \xb5s\n"),
        ("# André\nNVFLAGS = -O3".as_bytes(), b"\n"),
    ];
    for (before, after) in around {
        let project = with_makefile([before, after, RULE.as_bytes()].concat());
        assert_eq!(
            fixed(&project, "Makefile", &[]),
            [before, b" -lineinfo", after, RULE.as_bytes()].concat()
        );
    }
}

#[cfg(unix)]
#[test]
fn a_fix_keeps_the_mode() {
    use std::os::unix::fs::PermissionsExt;
    let project = with_flags("NVFLAGS = -O3\n");
    fs::set_permissions(project.path("Makefile"), fs::Permissions::from_mode(0o754)).unwrap();
    assert_fix_replaces(&project, "Makefile", &[], "-O3", "-O3 -lineinfo");
    assert_eq!(
        fs::metadata(project.path("Makefile"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o754
    );
}

#[test]
fn a_variable_shared_with_the_host_compiler_is_not_edited() {
    let project = with_flags("NVFLAGS = -O3\nall: k.o m.o\nm.o:\n\tgcc $(NVFLAGS) -c m.c\n");
    let after = String::from_utf8(fixed(&project, "Makefile", &[])).unwrap();
    let edited: Vec<_> = after
        .lines()
        .filter(|line| line.contains("-lineinfo"))
        .collect();
    assert!(
        matches!(edited[..], [line] if line.starts_with("\tnvcc")),
        "{after}"
    );
}

#[test]
fn only_an_assignment_that_takes_effect_is_edited() {
    for assignments in [
        "NVFLAGS = -O3\nNVFLAGS ?= -O1\n",
        "NVFLAGS ?= -O1\nNVFLAGS = -O3\n",
        "NVFLAGS = -O3\nifdef SLOW\nNVFLAGS += -O1\nendif\n",
    ] {
        assert_fix_replaces(
            &with_flags(assignments),
            "Makefile",
            &[],
            "-O3",
            "-O3 -lineinfo",
        );
    }
    let project = with_flags("NVFLAGS ?= -O1\n");
    let after = fixed(&project, "Makefile", &["--make-arg", "NVFLAGS=-O3"]);
    assert!(after.starts_with(b"NVFLAGS ?= -O1\n"));
}

#[test]
fn a_generated_makefile_is_left_alone() {
    let project = with_flags("# Generated by configure.\nNVFLAGS = -O3\n");
    assert_left_alone(&project, "Makefile", &[], "is generated");
    let project = with_flags("NVFLAGS = -O3\n");
    assert_left_alone(
        project.write("Makefile.in", ""),
        "Makefile",
        &[],
        "is generated",
    );
}

#[test]
fn a_file_outside_the_project_is_left_alone() {
    let project = Project::new();
    project.write("sdk/rules.mk", format!("NVFLAGS = -O3\n{RULE}"));
    project
        .write("app/Makefile", "include ../sdk/rules.mk\n")
        .write("app/k.cu", "");
    git(&project, "app", &["init", "-q"]);
    assert_left_alone(&project, "sdk/rules.mk", &["app"], "outside the project");
}

#[test]
fn the_debug_build_does_not_get_the_flag() {
    let project = with_flags("NVFLAGS = -Werror all-warnings\nifdef DEBUG\nNVFLAGS += -G\nendif\n");
    assert_fix_replaces(
        &project,
        "Makefile",
        &[],
        "endif",
        "else\nNVFLAGS += -lineinfo\nendif",
    );
}

#[test]
fn hints_name_what_the_project_already_has() {
    for (assignments, hint) in [
        (
            "PROFILE_FLAGS = -lineinfo\nNVFLAGS = -O3\n",
            "`PROFILE_FLAGS`",
        ),
        (
            "NVFLAGS = -O3\nifeq ($(PROFILE),1)\nNVFLAGS += -lineinfo\nendif\n",
            "PROFILE=1",
        ),
    ] {
        let run = with_flags(assignments).run(&["check"]);
        assert!(run.status == 1 && run.says(hint), "{run}");
    }
}

#[test]
fn the_switch_that_turns_cuda_on_is_used_unless_the_user_set_it() {
    let project = with_flags("GPU = 0\nifeq ($(GPU),1)\nOBJECTS = k.o\nendif\nall: $(OBJECTS)\n");
    let run = project.run(&["check"]);
    assert!(
        run.status == 1 && run.says("is built with `GPU=1`"),
        "{run}"
    );
    assert_eq!(project.run(&["check", "--make-arg", "GPU=0"]).status, 2);
    assert_eq!(project.run(&["check", "--make-arg", "GPU=1"]).status, 1);
}

fn with_unknown_condition(then: &str, otherwise: &str) -> Project {
    with_flags(&format!(
        "ifeq ($(shell ./probe),yes)\n{then}\nelse\n{otherwise}\nendif\n"
    ))
}

#[test]
fn both_arms_of_an_unknown_condition_are_fixed() {
    let project = with_unknown_condition("NVFLAGS = -DA -O3", "NVFLAGS = -DB -O3");
    assert_fix_replaces(&project, "Makefile", &[], "nvcc", "nvcc -lineinfo");
    let project = with_makefile(
        "k.o:\nifeq ($(shell ./probe),yes)\n\tnvcc -DA -c k.cu\nelse\n\tnvcc -DB -c k.cu\nendif\n",
    );
    assert_fix_replaces(&project, "Makefile", &[], "nvcc", "nvcc -lineinfo");
}

#[test]
fn an_arm_that_stops_make_is_dropped() {
    let run = with_unknown_condition("$(error no GPU)", "NVFLAGS = -lineinfo").run(&["check"]);
    assert_eq!(run.status, 0, "{run}");
}

#[test]
fn arms_that_disagree_are_unchecked() {
    let report = with_unknown_condition("NVFLAGS = -O3", "NVFLAGS = -lineinfo").json(&["check"]);
    assert_eq!(
        (report.status, report.unchecked()),
        (2, vec!["Makefile"]),
        "{report}"
    );
}

#[cfg(unix)]
#[test]
fn only_run_shell_runs_the_projects_commands() {
    let project = with_flags("NVFLAGS := $(shell sh flags.sh)\n");
    project.write("flags.sh", "touch ran\necho -lineinfo\n");
    assert_eq!(project.run(&["check"]).status, 2);
    assert!(!project.path("ran").exists());
    assert_eq!(project.run(&["check", "--run-shell"]).status, 0);
    assert!(project.path("ran").exists());
}

#[test]
fn checking_runs_and_writes_nothing() {
    let project = with_flags(
        "A := $(shell touch a)\nB != echo b > b\n$(file >c,text)\nall: k.o\n\t+touch d\n\t$(MAKE) k.o; touch e\n",
    );
    let run = project.run(&["check"]);
    assert_eq!(run.status, 1, "{run}");
    assert_eq!(fs::read_dir(project.path(".")).unwrap().count(), 2);
}

#[test]
fn a_keyword_may_touch_its_continuation() {
    for recipe in [
        "for f in k.cu; do\\\n\t\tnvcc -c $$f;\\\n\tdone",
        "if true; then\\\n\t\tnvcc -c k.cu;\\\n\tfi",
    ] {
        let project = with_makefile(format!("all:\n\t{recipe}\n"));
        assert_fix_replaces(&project, "Makefile", &[], "nvcc", "nvcc -lineinfo");
    }
}

#[test]
fn a_script_is_fixed_at_its_variable() {
    let project = Project::new();
    project.write(
        "build.sh",
        "#!/bin/sh\nFLAGS=\"-arch=sm_90 -O3\"\nfor name in a b; do\n  nvcc $FLAGS -c $name.cu\ndone\n",
    );
    assert_eq!(
        list(&project.json(&["check", "build.sh"]).only_diagnostic()["affected"]).len(),
        2
    );
    let after = String::from_utf8(fixed(&project, "build.sh", &["build.sh"])).unwrap();
    let edited: Vec<_> = after
        .lines()
        .filter(|line| line.contains("-lineinfo"))
        .collect();
    assert_eq!(edited, ["FLAGS=\"-arch=sm_90 -O3 -lineinfo\""]);
}

#[test]
fn a_script_is_fixed_where_its_flags_belong() {
    for (script, before_flag) in [
        ("F=\"-O3\"\nI=\"-Iinc\"\nnvcc $F $I -c k.cu", "-O3"),
        ("F=(-O3)\nnvcc \"${F[@]}\" -c k.cu", "-O3"),
        ("F=\"-O3\"\ngcc $F -c m.c\nnvcc $F -c k.cu", "nvcc"),
        ("TMPDIR=\"tmp\" nvcc -O3 -c k.cu", "nvcc"),
    ] {
        let project = Project::new();
        project.write("build.sh", format!("#!/bin/bash\n{script}\n"));
        assert_fix_replaces(
            &project,
            "build.sh",
            &["build.sh"],
            before_flag,
            &format!("{before_flag} -lineinfo"),
        );
    }
}

#[track_caller]
fn suggested(options: &[&str], command: &[&str]) -> Vec<String> {
    let run = Project::new().run(&[&["suggest"], options, &["--"], command].concat());
    assert_eq!(run.status, 0, "{run}");
    shell_words::split(&run.stdout).unwrap()
}

#[test]
fn suggest_adds_the_flag_and_quotes_the_rest() {
    let command = [
        "nvcc",
        "-arch=sm_90",
        "-DNAME=\"it's $HOME\"",
        "-c",
        "my kernel.cu",
    ];
    let (added, kept): (Vec<_>, Vec<_>) = suggested(&[], &command)
        .into_iter()
        .partition(|word| word == "-lineinfo");
    assert_eq!(added, ["-lineinfo"]);
    assert_eq!(kept, command);
}

#[test]
fn suggest_targets_the_named_gpu() {
    let words = suggested(&["--gpu", "sm_90"], &["nvcc", "-arch=sm_100", "-c", "k.cu"]);
    let report = Project::new()
        .write("build.log", shell_words::join(&words))
        .json(&["check", "build.log", "--gpu", "sm_90"]);
    assert!(
        report.status == 0 && report.diagnostics().is_empty(),
        "{words:?}\n{report}"
    );
}

#[test]
fn suggest_leaves_a_correct_command_unchanged() {
    let command = ["nvcc", "-arch=sm_90", "--generate-line-info", "-c", "k.cu"];
    assert_eq!(suggested(&["--gpu", "sm_90"], &command), command);
}

#[test]
fn git_applies_the_diff_whatever_the_bytes_and_the_name() {
    let around: [(&[u8], &[u8]); 4] = [
        (b"# Andr\xe9\nNVFLAGS = -O3", b" # \xb5s\n"),
        (b"\xef\xbb\xbfNVFLAGS = -O3", b"\r\n"),
        (b"# one\r# two\nNVFLAGS = -O3", b"\n# three\r"),
        (b"NVFLAGS = -O3", b"\n# \xff"),
    ];
    for (before, after) in around {
        let (project, name) = (
            with_makefile(format!("include größe.mk\n{RULE}")),
            "größe.mk",
        );
        project.write(name, [before, after].concat());
        git(&project, ".", &["init", "-q"]);
        let patch = fs::File::create(project.path("fix.patch")).unwrap();
        project.launch(support::linter().args(["check", "--diff"]).stdout(patch));
        git(&project, ".", &["apply", "fix.patch"]);
        assert_eq!(
            fs::read(project.path(name)).unwrap(),
            [before, b" -lineinfo", after].concat()
        );
    }
}

#[cfg(unix)]
#[test]
fn a_fix_keeps_the_owner_and_the_hard_links() {
    use std::os::unix::fs::{MetadataExt, chown};
    for other_name in [None, Some("twin.txt")] {
        let project = with_flags("NVFLAGS = -O3\n");
        let path = project.path("Makefile");
        // Only root can give a file away. For other users, the owner stays their own.
        _ = chown(&path, Some(4321), Some(8765));
        other_name.inspect(|name| fs::hard_link(&path, project.path(name)).unwrap());
        let identity = || {
            fs::metadata(&path)
                .map(|file| (file.uid(), file.gid(), file.nlink()))
                .unwrap()
        };
        let before = identity();
        assert_fix_replaces(&project, "Makefile", &[], "-O3", "-O3 -lineinfo");
        assert_eq!(identity(), before);
    }
}

#[test]
fn a_release_fix_suppresses_the_lines_that_given_ptx_has() {
    let release = ["--goal", "release"];
    for (command, option) in [
        ("ptxas", "-suppress-debug-info"),
        ("nvcc -cubin", "-Xptxas=-suppress-debug-info"),
    ] {
        let project = with_makefile(format!(
            "FLAGS = -arch=sm_90 -lineinfo\nall:\n\t{command} $(FLAGS) given.ptx -o k.cubin\n"
        ));
        assert_fix_replaces(
            &project,
            "Makefile",
            &release,
            "-lineinfo",
            &format!("-lineinfo {option}"),
        );
    }
    let project = with_makefile("all:\n\tnvcc -arch=sm_90 -lineinfo -fatbin given.ptx\n");
    assert_left_alone(
        &project,
        "Makefile",
        &["--goal", "release", "--fail-on", "warning"],
        "generate the PTX without",
    );
    let project = with_makefile(
        "FLAGS = -arch=sm_90 -lineinfo\nall:\n\tnvcc $(FLAGS) -ptx k.cu -o k.ptx\n\tptxas $(FLAGS) k.ptx\n",
    );
    assert_fix_replaces(&project, "Makefile", &release, " -lineinfo", "");
}

#[test]
fn a_corrected_line_keeps_what_is_unknown_as_it_is_written() {
    let project = Project::new();
    project.write(
        "go.sh",
        "#!/bin/sh\nncu -o \"my runs/$(date +%s)\" ./app $(hostname)\n",
    );
    let report = project.json(&["check", "go.sh"]);
    assert_eq!(
        report.only_diagnostic()["fix"]["command"],
        "ncu --import-source yes -o 'my runs/'\"$(date +%s)\" ./app $(hostname)"
    );
}

#[test]
fn a_fix_reaches_no_host_compiler_in_another_branch() {
    let project = with_makefile(
        "GPU ?= 1\nCXXFLAGS = -O3\nifeq ($(GPU),1)\nCXX = nvcc\nCXXFLAGS += -x cu\nendif\napp: ; $(CXX) $(CXXFLAGS) main.cpp\n",
    );
    assert_fix_replaces(&project, "Makefile", &[], "-x cu", "-x cu -lineinfo");
}

#[test]
fn a_fix_goes_into_no_list_of_libraries() {
    let project = with_makefile(
        "LIBS =\nall: a b\na: ; nvcc k.cu -o a $(LIBS)\nb: ; nvcc k.cu -o b $(LIBS)\n",
    );
    assert_fix_replaces(&project, "Makefile", &[], "nvcc", "nvcc -lineinfo");
}

#[test]
fn a_shared_include_is_fixed_once() {
    let (project, own) = (Project::new(), "NVFLAGS := -DOWN\ninclude ../common.mk\n");
    project.write("common.mk", format!("NVFLAGS += -O3\n{RULE}"));
    for name in ["a", "b"] {
        project
            .write(&format!("{name}/Makefile"), own)
            .write(&format!("{name}/k.cu"), "");
    }
    assert_fix_replaces(&project, "common.mk", &[], "-O3", "-O3 -lineinfo");
    assert_eq!(
        [read(&project, "a/Makefile"), read(&project, "b/Makefile")],
        [own, own]
    );
}

#[test]
fn a_debug_fix_stays_in_the_debug_branch() {
    let project = with_flags("NVFLAGS = -w\nifeq ($(DEBUG),1)\nNVFLAGS += -g\nendif\n");
    let arguments = ["--goal", "debug", "--unsafe-fixes", "--make-arg", "DEBUG=1"];
    assert_fix_replaces(&project, "Makefile", &arguments, "-g\n", "-g -G\n");
}

#[test]
fn a_switch_is_found_in_each_use_of_a_template() {
    let template = "define T\nifeq ($$(USE_$1),1)\nall: $2\nendif\nendef\n";
    let uses = "$(eval $(call T,MPI,))\n$(eval $(call T,GPU,k.o))\n";
    let run = with_flags(&format!("all:\n{template}{uses}")).run(&["check"]);
    assert!(run.says("is built with `USE_GPU=1`"), "{run}");
}

#[test]
fn a_wrapper_that_drops_unknown_options_gets_the_flag_itself() {
    let wrapper = "#!/bin/sh\nfor word; do case $word in -arch=*|*.cu) kept=\"$kept $word\";; esac; done\nline=\"$1 -c $kept\"\nexec $line\n";
    let rule = "k.o: k.cu\n\t./wrap.sh nvcc -arch=sm_90 $(NVFLAGS) k.cu\n";
    for (head, flags) in [
        ("", "-O3"),
        ("", "-lineinfo"),
        ("# generated by automake\n", "-O3"),
    ] {
        let project = with_makefile(format!("{head}NVFLAGS = {flags}\n{rule}"));
        project.write("wrap.sh", wrapper);
        let run = project.run(&["check"]);
        assert!(run.says("wrap.sh:3") && !run.says("Makefile.am"), "{run}");
        assert_fix_replaces(&project, "wrap.sh", &[], "$1 -c", "$1 -c -lineinfo");
    }
}

#[test]
fn advice_never_points_at_a_template_that_automake_wrote() {
    let project = with_flags("NVFLAGS = -O3\n");
    project.write("Makefile.in", "NVFLAGS = @NVFLAGS@\n");
    assert!(project.run(&["check", "Makefile"]).says("Makefile.in:1"));
    project.write("Makefile.am", "bin_PROGRAMS = k\n");
    let run = project.run(&["check", "Makefile"]);
    assert!(run.status == 1 && !run.says("Makefile.in"), "{run}");
}

#[test]
fn a_goal_that_may_build_only_a_part_is_named_and_not_assumed() {
    let project = with_flags("help:\n");
    let run = project.write("k.cu", "").run(&["check"]);
    assert!(!run.says("unseen-source"), "{run}");
    assert!(
        run.status == 2 && run.says("pass `--make-arg k.o`"),
        "{run}"
    );
}
