//! The configuration's ignores, by path or kernel.

use crate::base::Span;
use crate::binaries::{is_named, plain_name};
use crate::check::Affected;
use crate::rules::Rule;
use glob::{MatchOptions, Pattern};
use std::path::{Path, PathBuf};

#[derive(Debug, Clone)]
pub(crate) struct Ignore {
    pub span: Span,
    pub path: Option<PathGlob>,
    pub kernel: Option<String>,
    /// Empty for all.
    pub rules: Vec<Rule>,
}

impl Ignore {
    pub(crate) fn covers_rule(&self, rule: Rule) -> bool {
        self.rules.is_empty() || self.rules.contains(&rule)
    }

    pub(crate) fn covers_file(&self, path: &Path) -> bool {
        self.kernel.is_none() && self.path.as_ref().is_some_and(|glob| glob.matches(path))
    }

    pub(crate) fn covers(&self, affected: &Affected) -> bool {
        self.path.as_ref().is_none_or(|glob| {
            glob.matches(&affected.path)
                || affected
                    .member
                    .iter()
                    .any(|member| glob.matches_member(&affected.path, member))
        }) && self
            .kernel
            .as_ref()
            .is_none_or(|kernel| affected.is_function() && names_kernel(kernel, affected))
    }
}

fn names_kernel(kernel: &str, affected: &Affected) -> bool {
    is_named(&affected.name, kernel)
        || kernel.contains(['*', '?'])
            && Pattern::new(kernel).is_ok_and(|glob| glob.matches(&plain_name(&affected.name)))
}

/// Matches files, and everything in the folders that it matches.
#[derive(Debug, Clone)]
pub(crate) struct PathGlob {
    /// The part before the first wildcard.
    pub root: PathBuf,
    rest: Option<Pattern>,
    /// The folder of the configuration file.
    folder: PathBuf,
}

impl PathGlob {
    pub(crate) fn new(folder: &Path, text: &str) -> Result<Self, String> {
        let text = text.replace('\\', "/");
        let split = text
            .find(['*', '?', '['])
            .map(|at| text[..at].rfind('/').map_or(0, |slash| slash + 1));
        let (literal, rest) = text.split_at(split.unwrap_or(text.len()));
        let rest = split
            .map(|_| Pattern::new(rest.trim_end_matches('/')))
            .transpose();
        Ok(Self {
            folder: folder.to_owned(),
            root: path_clean::clean(folder.join(literal)),
            rest: rest.map_err(|error| format!("`{text}` is not a glob: {}", error.msg))?,
        })
    }

    pub(crate) fn wildcard_part(&self) -> Option<&str> {
        self.rest.as_ref().map(Pattern::as_str)
    }

    /// A member is named as if its package were a folder, or were unpacked beside the configuration.
    fn matches_member(&self, package: &Path, member: &str) -> bool {
        self.matches(&package.join(member)) || self.matches(&self.folder.join(member))
    }

    fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let Ok(inside) = path.strip_prefix(&self.root) else {
            return false;
        };
        let mut paths = inside
            .ancestors()
            .filter(|path| !path.as_os_str().is_empty());
        self.rest
            .as_ref()
            .is_none_or(|rest| paths.any(|path| rest.matches_path_with(path, options)))
    }
}
