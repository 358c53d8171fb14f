//! A temporary project to run the linter in, and readers for what it prints.

use std::collections::BTreeSet;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const GOOD: &str = "nvcc -arch=sm_90 -lineinfo -c saxpy.cu\n";
pub(crate) const PLAIN: &str = "nvcc -arch=sm_90 -c saxpy.cu\n";

pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A command that gets only the variables that tools need to be found and to work. Makefiles and
/// scripts read any variable, so those of whoever runs the tests must not reach them.
pub(crate) fn program(name: impl AsRef<std::ffi::OsStr>) -> Command {
    const KEPT: [&str; 10] = [
        "PATH",
        "HOME",
        "TMPDIR",
        "CARGO_HOME",
        "RUSTUP_HOME",
        "RUSTUP_TOOLCHAIN",
        "SYSTEMROOT",
        "USERPROFILE",
        "TEMP",
        "TMP",
    ];
    let mut command = Command::new(name);
    command.env_clear();
    for name in KEPT {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    command
}

pub(crate) fn linter() -> Command {
    program(env!("CARGO_BIN_EXE_lineinfo-lint"))
}

/// Says that a test lacks a tool. The harness would hide `eprintln!` for a test that passes.
pub(crate) fn skipped(needed: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let message = format!("skipped: {test} needs {needed}\n");
    std::io::Write::write_all(&mut std::io::stderr(), message.as_bytes()).unwrap();
}

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    fs::read(repository("tests/fixtures/bin").join(name)).unwrap()
}

pub(crate) fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, *content).unwrap();
    }
    archive.into_inner().unwrap()
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

/// Runs every case of a file in `tests/cases`, so that one failure does not hide the next.
/// `keys` are those that `run` reads, so that a misspelled one cannot leave a check out.
pub(crate) fn run_cases(file: &str, keys: &str, run: impl Fn(&Value) -> Result<(), String>) {
    let yaml = fs::read_to_string(repository("tests/cases").join(file)).unwrap();
    let cases: Vec<Value> = serde_yaml::from_str(&yaml).unwrap();
    assert!(!cases.is_empty());
    for key in cases
        .iter()
        .flat_map(|case| case.as_object().unwrap().keys())
    {
        assert!(
            keys.split(' ').any(|known| known == key),
            "{file} has the unknown key `{key}`"
        );
    }
    let failures: Vec<_> = cases.iter().filter_map(|case| run(case).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

#[track_caller]
pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

pub(crate) struct Project(TempDir);

impl Project {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A project holding a copy of every built fixture.
    pub(crate) fn with_fixtures() -> Self {
        let project = Self::new();
        for entry in fs::read_dir(repository("tests/fixtures/bin")).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            project.write(&name, fixture(&name));
        }
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Every fix that a test makes is audited, whatever the test itself asserts.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        if arguments.contains(&"--fix") {
            return crate::fix_audit::run(self, arguments);
        }
        self.run_unaudited(arguments)
    }

    pub(crate) fn run_unaudited(&self, arguments: &[&str]) -> Run {
        self.run_with(arguments, Stdio::null())
    }

    pub(crate) fn run_with(&self, arguments: &[&str], stdin: Stdio) -> Run {
        self.launch(linter().args(arguments).stdin(stdin))
    }

    /// Runs a command that is, or that starts, the linter.
    pub(crate) fn launch(&self, command: &mut Command) -> Run {
        let output = command
            .current_dir(self.0.path())
            .env("NO_COLOR", "1")
            .output()
            .unwrap();
        Run {
            status: output.status.code().expect("the linter died of a signal"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub(crate) fn json(&self, arguments: &[&str]) -> Report {
        self.run(&[arguments, &["--format", "json"]].concat())
            .report()
    }
}

pub(crate) struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub(crate) fn report(self) -> Report {
        let json: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"));
        assert_eq!(json["version"], 1);
        Report {
            status: self.status,
            json,
        }
    }

    pub(crate) fn says(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {}\n{}{}", self.status, self.stdout, self.stderr)
    }
}

pub(crate) struct Report {
    pub status: i32,
    pub json: Value,
}

impl Report {
    pub(crate) fn diagnostics(&self) -> &[Value] {
        list(&self.json["diagnostics"])
    }

    #[track_caller]
    pub(crate) fn only_diagnostic(&self) -> &Value {
        assert_eq!(self.diagnostics().len(), 1, "{self}");
        &self.diagnostics()[0]
    }

    pub(crate) fn rules(&self) -> BTreeSet<&str> {
        self.diagnostics()
            .iter()
            .map(|found| text(&found["rule"]))
            .collect()
    }

    pub(crate) fn unchecked(&self) -> Vec<&str> {
        let unchecked = list(&self.json["summary"]["unchecked"]);
        unchecked.iter().map(|input| text(&input["path"])).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {}\n{:#}", self.status, self.json)
    }
}

pub(crate) const CONFIGURATION: &str = ".lineinfo-lint.yaml";

impl Project {
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(from), "{name} lacks {from}");
        self.write(name, text.replacen(from, to, 1))
    }

    /// Makes a file an hour old.
    pub(crate) fn age(&self, name: &str) -> &Self {
        let file = fs::File::options()
            .write(true)
            .open(self.path(name))
            .unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(3600))
            .unwrap();
        self
    }

    /// A repository with the presets `debug`, which has `-G`, `profile` and `release`.
    pub(crate) fn with_presets(profile_flags: &str) -> Self {
        let preset = |name: &str, variables: &str| {
            format!(
                "\n  {{\"name\": \"{name}\", \"inherits\": \"base\", \"cacheVariables\": {{{variables}}}}}"
            )
        };
        let tools = fs::read_to_string(repository("tests/oracles/no-compilers.cmake")).unwrap();
        let base = json!({"name": "base", "hidden": true, "binaryDir": "${sourceDir}/build/${presetName}", "toolchainFile": "tools/nvcc.cmake"});
        let presets = [
            base.to_string(),
            preset("debug", r#""CMAKE_BUILD_TYPE": "Debug""#),
            preset(
                "profile",
                &format!(r#""CMAKE_BUILD_TYPE": "Release"{profile_flags}"#),
            ),
            preset("release", r#""CMAKE_BUILD_TYPE": "Release""#),
        ];
        let project = Self::new();
        project
            .write(".git/HEAD", "")
            .write("tools/nvcc", "")
            .write("tools/nvcc.cmake", tools + "set(CMAKE_CUDA_COMPILER ${CMAKE_CURRENT_LIST_DIR}/nvcc)\n")
            .write(".gitignore", "build/\n")
            .write("a.cu", "__global__ void a() {}\n")
            .write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(p CUDA)\nadd_library(p a.cu)\ntarget_compile_options(p PRIVATE $<$<CONFIG:Debug>:-G>)\n")
            .write("CMakePresets.json", format!("{{\"version\": 3, \"configurePresets\": [{}]}}\n", presets.join(",")));
        project
    }
}

impl Report {
    /// The build, the file and the line of each error.
    pub(crate) fn errors(&self) -> Vec<String> {
        let errors = self
            .diagnostics()
            .iter()
            .filter(|found| found["severity"] == "error");
        let place = |found: &Value| {
            format!(
                "{} {}:{}",
                found["build"].as_str().unwrap_or("-"),
                text(&found["path"]),
                found["line"]
            )
        };
        errors.map(place).collect()
    }
}
