//! Finds the packages that pip or Cargo built without showing their CUDA commands.
//!
//! Neither tool prints a line for each file, so the command of one package says nothing about another.

use crate::base::LOG_PACKAGES;
use indexmap::IndexMap;
use regex::regex;

/// Room for a timestamp and the prefix of a CI system, before that of Cargo.
const PREFIX_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Packager {
    Pip,
    Cargo,
}

/// What the log shows of one package's build.
#[derive(Default, Clone, Copy)]
pub(super) struct PackageBuild {
    pub line: usize,
    /// pip indents the output of the pip that installs a package's build tools.
    indent: usize,
    shows_output: bool,
    shows_cuda: bool,
    shows_compile: bool,
}

#[derive(Default)]
pub(super) struct LoggedPackages {
    builds: IndexMap<(Packager, String), PackageBuild>,
    /// The wheel that pip is building.
    wheel: Option<PackageBuild>,
    /// The indent of a verbose pip's own lines.
    verbose_indent: Option<usize>,
    /// The first line with a package that exceeded the limit.
    pub overflow: Option<usize>,
}

impl LoggedPackages {
    /// Reads a line that has no command.
    pub(super) fn note(&mut self, number: usize, text: &str) {
        if text.contains(" for ") || text.contains("_wheel") {
            self.follow_pip(number, text);
        }
        if let Some(wheel) = &mut self.wheel {
            wheel.shows_cuda |=
                regex!(r"(?i-u)cuda compiler (identification|for the)").is_match(text);
        }
        // The second form is from the `cc` crate, which looks for nvcc only when it compiles CUDA.
        let sign = regex!(r"\] (cargo::?rerun-if-changed=.*\.cu\s*$|NVCC = )");
        if sign.is_match(text)
            && let Some(build) = self.crate_of(number, text)
        {
            build.shows_cuda = true;
        }
    }

    pub(super) fn is_in_wheel(&self) -> bool {
        self.wheel.is_some()
    }

    /// Most logs have no packages, and their commands need no second look.
    pub(super) fn awaits_compile(&self, text: &str) -> bool {
        self.is_in_wheel() || crate_name(text).is_some()
    }

    pub(super) fn note_compile(&mut self, number: usize, text: &str) {
        if let Some(wheel) = &mut self.wheel {
            wheel.shows_compile = true;
        }
        if let Some(build) = self.crate_of(number, text) {
            build.shows_compile = true;
        }
    }

    /// Whether a build that shows no compile may have had one of CUDA. If not, it is only assumed to have none.
    pub(super) fn may_hide_cuda(&self, build: PackageBuild) -> bool {
        let is_build_tool = self.verbose_indent.is_some_and(|own| build.indent > own);
        build.shows_cuda || !build.shows_output && !is_build_tool
    }

    pub(super) fn without_compiles(&self) -> impl Iterator<Item = (Packager, &str, PackageBuild)> {
        let silent = self.builds.iter().filter(|(_, build)| !build.shows_compile);
        silent.map(|((packager, name), build)| (*packager, name.as_str(), *build))
    }

    fn follow_pip(&mut self, number: usize, text: &str) {
        if regex!(r"Building (wheel|editable) for .*(status 'error'|\.\.\. error)").is_match(text) {
            self.wheel = None;
            return;
        }
        if let Some(found) =
            regex!(r"( *)Created wheel for (\S{1,200}): filename=(\S+)").captures(text)
        {
            let indent = found[1].len();
            let is_pure = found[3].ends_with("-any.whl");
            if let Some(wheel) = self.wheel.take()
                && (wheel.shows_cuda || !is_pure)
                && let Some(build) = self.entry(Packager::Pip, &found[2], wheel.line)
            {
                *build = PackageBuild { indent, ..wheel };
                if wheel.shows_output {
                    self.verbose_indent = Some(indent);
                }
            }
            return;
        }
        let is_verbose = regex!(r"Running command .*(wheel|editable)").is_match(text);
        if is_verbose || regex!(r"Building (wheel|editable) for ").is_match(text) {
            let wheel = self.wheel.get_or_insert(PackageBuild {
                line: number,
                ..PackageBuild::default()
            });
            wheel.shows_output |= is_verbose;
        }
    }

    fn crate_of(&mut self, number: usize, text: &str) -> Option<&mut PackageBuild> {
        self.entry(Packager::Cargo, crate_name(text)?, number)
    }

    fn entry(&mut self, packager: Packager, name: &str, line: usize) -> Option<&mut PackageBuild> {
        let key = (packager, name.to_owned());
        if self.builds.len() == LOG_PACKAGES && !self.builds.contains_key(&key) {
            self.overflow.get_or_insert(line);
            return None;
        }
        let first = PackageBuild {
            line,
            ..PackageBuild::default()
        };
        Some(self.builds.entry(key).or_insert(first))
    }
}

/// `cargo build -vv` puts `[NAME VERSION]` before each line of a build script.
fn crate_name(text: &str) -> Option<&str> {
    let start = &text[..text.floor_char_boundary(PREFIX_BYTES)];
    let prefix = regex!(r"(?-u)\[([\w-]+) \d+\.\d+\.\d+[\w.+-]*\] ").captures(start)?;
    Some(prefix.get(1)?.as_str())
}
