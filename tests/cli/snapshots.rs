//! The whole output of each command in each format. `INSTA_UPDATE=always cargo test` accepts changes.

use crate::support::{Project, fixture};

const MAKEFILE: &str = "\
NVCCFLAGS = -O3 -arch=sm_90
all: saxpy.o debug.obj probed.o
saxpy.o: saxpy.cu
\tnvcc $(NVCCFLAGS) -c $< -o $@
debug.obj: saxpy.cu
\tnvcc -arch=sm_90 -G -c $< -o $@
probed.o: saxpy.cu
\tnvcc -arch=sm_90 $(shell ./site-options) -c $< -o $@
";

/// A project with an error, a warning, a note, a fix, a binary and something that cannot be checked.
fn project() -> Project {
    let project = Project::new();
    project
        .write("Makefile", MAKEFILE)
        .write("saxpy.cu", "__global__ void saxpy() {}\n")
        .write(
            "build.log",
            "nvcc -linfo -c scale.cu\nncu -o report ./app\n",
        )
        .write("lib/libmixed.a", fixture("libmixed.a"))
        .write("relative.cubin", fixture("relative.cubin"))
        .write("relative.cu", fixture("relative.cu"));
    project
}

fn snapshot(name: &str, call: &str) {
    let project = project();
    let mut run = project.run(&call.split(' ').collect::<Vec<_>>());
    if call.ends_with("sarif") {
        // The rule pages have their own tests.
        let mut sarif: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        sarif["runs"][0]["tool"]["driver"]["rules"]
            .as_array_mut()
            .unwrap()
            .truncate(1);
        run.stdout = format!("{sarif:#}\n");
    }
    let folder = project.path("").canonicalize().unwrap();
    let text = run.to_string().replace(folder.to_str().unwrap(), "PROJECT");
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, format!("$ lineinfo-lint {call}\n{text}"));
    });
}

#[test]
fn check() {
    for format in [
        "human", "concise", "json", "sarif", "github", "gitlab", "junit",
    ] {
        let call = format!("check Makefile build.log lib/libmixed.a --format {format}");
        snapshot(&format!("check-{format}"), &call);
    }
}

#[test]
fn fixes() {
    snapshot("check-diff", "check Makefile --diff --unsafe-fixes");
    snapshot("check-fix", "check Makefile --fix");
}

#[test]
fn other_commands() {
    for format in ["human", "json"] {
        for (name, call) in [
            ("why", "why lib/libmixed.a relative.cubin --gpu h100"),
            ("inspect", "inspect build.log relative.cubin"),
            ("lines", "inspect relative.cubin --lines saxpy"),
            ("suggest", "suggest"),
            ("explain", "explain default-arch"),
        ] {
            let command = if name == "suggest" {
                " -- nvcc -G -c saxpy.cu"
            } else {
                ""
            };
            snapshot(
                &format!("{name}-{format}"),
                &format!("{call} --format {format}{command}"),
            );
        }
    }
}

#[test]
fn help() {
    snapshot("help", "--help");
    snapshot("help-check", "check --help");
}
