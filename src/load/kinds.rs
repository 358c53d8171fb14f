//! The table of input kinds: how each is recognized, and how it is read.

use super::item::Item;
use super::{
    Loaded, binaries, cargo, declared, makefiles, opaque, packages, survey, tool_logs, trees,
};
use crate::base::{Error, Result, extension};
use crate::binaries::{is_pickle, is_report, may_hold_device_code, package};
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::collect::file_names::MAKEFILE_NAMES;
use crate::builds::systems::script::is_shell_script;
use crate::toolchain::BuildSystem;
use Evidence::{Content, Fallback, Guess, Name, ReservedName};
use regex::Regex;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub(crate) struct InputKind {
    recognize: fn(&Sample) -> Option<Evidence>,
    pub read: fn(&Item, &mut Loaded) -> Result<()>,
    pub in_folder: InFolder,
}

impl InputKind {
    pub(super) fn is_output(&self) -> bool {
        matches!(self.in_folder, InFolder::Output)
    }
}

/// What happens to a file of this kind that the user did not name.
pub(crate) enum InFolder {
    Ignored,
    Read,
    /// It is read unless another build of the project made it.
    Output,
    /// The function gets the checked folder and all such files, because they depend on each other.
    Together(fn(&Path, Vec<PathBuf>, &mut Loaded)),
}

/// How certain a match is, weakest first. The strongest match wins. In a tie, the earlier row wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Fallback,
    Guess,
    Name,
    Content,
    /// A name that a build tool gives only to its own files.
    ReservedName,
}

impl Evidence {
    fn given(self, is_match: bool) -> Option<Self> {
        if is_match { Some(self) } else { None }
    }
}

struct Sample<'a> {
    path: &'a Path,
    name: &'a str,
    /// The extension, in lowercase.
    extension: &'a str,
    head: &'a [u8],
    /// `None` if the head is not text.
    text: Option<&'a str>,
}

impl Sample<'_> {
    fn by_text(&self, evidence: Evidence, test: impl Fn(&str) -> bool) -> Option<Evidence> {
        if !self.text.is_some_and(test) {
            return None;
        }
        Some(evidence)
    }

    fn by_extension(&self, extensions: &[&str]) -> Option<Evidence> {
        self.by_text(Name, |_| extensions.contains(&self.extension))
    }

    fn by_name(&self, names: &[&str]) -> Option<Evidence> {
        if !names.contains(&self.name) {
            return None;
        }
        Some(ReservedName)
    }
}

/// A folder is read in this order, so that the most exact description of a build comes first.
pub(crate) static KINDS: &[InputKind] = &[
    // A configured CMake tree, by its cache or by a file that CMake generated beside the cache.
    InputKind {
        recognize: |file| {
            let is_generated = file.name == "Makefile" || file.extension == "ninja";
            if file.name == CACHE_NAME
                || is_generated && file.path.with_file_name(CACHE_NAME).is_file()
            {
                Some(ReservedName)
            } else {
                None
            }
        },
        read: |item, loaded| trees::read(loaded.loader.folder_of(item.path), loaded),
        in_folder: InFolder::Together(trees::read_found),
    },
    InputKind {
        recognize: |file| ReservedName.given(file.extension == "ninja"),
        read: trees::read_ninja,
        in_folder: InFolder::Read,
    },
    InputKind {
        recognize: |file| {
            let name = file.name.to_ascii_lowercase();
            file.by_name(&MAKEFILE_NAMES)
                .or_else(|| {
                    file.by_text(Name, |_| {
                        name.starts_with("makefile") || name.ends_with("makefile")
                    })
                })
                .or_else(|| file.by_extension(&["mk", "mak", "make"]))
                .or_else(|| file.by_text(Guess, looks_like_makefile))
        },
        read: makefiles::read_makefile,
        in_folder: InFolder::Together(makefiles::read_found),
    },
    InputKind {
        recognize: |file| {
            file.by_name(&["compile_commands.json"])
                .or_else(|| file.by_text(Content, opens_list_of_objects))
        },
        read: trees::read_database,
        in_folder: InFolder::Read,
    },
    // A file of a build system that is read only if no other build covers its sources.
    InputKind {
        recognize: |file| BuildSystem::of(file.path).and(file.by_text(ReservedName, |_| true)),
        read: survey::read_named,
        in_folder: InFolder::Together(survey::note_found),
    },
    InputKind {
        recognize: |file| file.by_extension(&["ipynb", "py"]).and(Some(ReservedName)),
        read: declared::read_script,
        in_folder: InFolder::Ignored,
    },
    InputKind {
        recognize: |file| Name.given(survey::is_source(file.path)),
        read: |item, loaded| {
            loaded.survey.notice(item.path);
            Ok(())
        },
        in_folder: InFolder::Ignored,
    },
    InputKind {
        recognize: |file| file.by_name(&["Cargo.toml"]),
        read: cargo::manifest,
        in_folder: InFolder::Read,
    },
    InputKind {
        recognize: |file| Content.given(may_hold_device_code(file.head)),
        read: binaries::read,
        in_folder: InFolder::Output,
    },
    // A Debian package starts like a static library.
    InputKind {
        recognize: |file| {
            if package::is_package(file.head) && file.extension != "ncu-repz"
                || file.extension == "whl"
            {
                Some(ReservedName)
            } else {
                None
            }
        },
        read: packages::read,
        in_folder: InFolder::Output,
    },
    InputKind {
        recognize: |file| Content.given(opaque::is_archive(file.head)),
        read: opaque::read_archive,
        in_folder: InFolder::Output,
    },
    InputKind {
        recognize: |file| Content.given(file.extension == "nbc" && is_pickle(file.head)),
        read: binaries::read,
        in_folder: InFolder::Output,
    },
    InputKind {
        recognize: |file| opaque::other_tool(file.extension).and(Some(Guess)),
        read: |item, _| {
            let name = item.path.to_string_lossy().to_ascii_lowercase();
            Err(Error::unsupported(
                opaque::other_tool(extension(&name)).unwrap_or_default(),
            ))
        },
        in_folder: InFolder::Ignored,
    },
    InputKind {
        recognize: |file| Content.given(opaque::is_ir(file.head)),
        read: |_, _| Err(opaque::unread_ir()),
        in_folder: InFolder::Together(opaque::report_ir),
    },
    InputKind {
        recognize: |file| Content.given(is_report(file.head) || file.extension == "ncu-repz"),
        read: binaries::read,
        in_folder: InFolder::Ignored,
    },
    InputKind {
        recognize: |file| file.by_text(Content, cargo::messages::are_in),
        read: cargo::messages::read,
        in_folder: InFolder::Ignored,
    },
    InputKind {
        recognize: |file| {
            file.by_text(Content, |text| {
                is_shell_script("", text) && !is_step_log(file.extension, text)
            })
            .or_else(|| file.by_extension(&["sh", "bash"]))
        },
        read: makefiles::read_script,
        in_folder: InFolder::Ignored,
    },
    InputKind {
        recognize: |file| {
            file.by_extension(&["log"])
                .or(file.text.and(Some(Fallback)))
        },
        read: tool_logs::read_log,
        in_folder: InFolder::Ignored,
    },
];

/// The index in `KINDS` of the file at `path`, which starts with `head`.
pub(crate) fn recognize(path: &Path, head: &[u8]) -> Option<usize> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let text = encoding_rs::UTF_8.decode(head).0;
    let extension = &extension(&name).to_ascii_lowercase();
    let sample = Sample {
        path,
        name: &name,
        extension,
        head,
        text: Some(&*text).filter(|text| !text.contains('\0')),
    };
    let matches = KINDS
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, kind)| Some((index, (kind.recognize)(&sample)?)));
    matches
        .max_by_key(|(_, evidence)| *evidence)
        .map(|(index, _)| index)
}

/// Some CI services start the log of a step with the `#!` line of its shell.
fn is_step_log(extension: &str, text: &str) -> bool {
    static OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
        let marks = r"\A#!\S+sh (?:--login )?-eo pipefail|^\[?(?:\d{4}-\d\d-\d\d.)?\d\d:\d\d:\d\d|^\[ *\d+(?:%|/\d+)\] |^g?make(?:\[\d+\])?: |^\++ [\w./]";
        Regex::new(&format!("(?m){marks}")).expect("valid")
    });
    extension == "log" || !matches!(extension, "sh" | "bash") && OUTPUT.is_match(text)
}

fn opens_list_of_objects(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix('[').map(str::trim_start);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['{', ']']))
}

/// Matches comments, assignments and directives, followed by a rule with its recipe.
fn looks_like_makefile(text: &str) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let preamble = r"(?:[ \t]*(?:#.*|(?:\w+ +)?[\w.]+[ \t]*[:+?]?=.*|(?:-?include|ifn?eq|ifn?def|else|endif|\.[A-Z]+ *:|\$\().*|all *:.*)?(?:\\\r?\n.*)*\r?\n)*";
        Regex::new(&format!(
            r"^{preamble}[\w$%./][^\s:]*(?: [^\s:]+)* *:.*\n\t"
        ))
        .expect("valid")
    });
    text.contains("\n\t") && START.is_match(text)
}
