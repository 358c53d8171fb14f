//! The other builds of a project, and what a fix must leave as it is in each.

use super::Build;
use crate::base::Span;
use indexmap::IndexSet;
use regex::regex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::{BuildHasher, Hasher};

/// A fix must not change these.
#[derive(Default, Clone)]
pub(crate) struct Effects {
    /// A hash of each command, or part of one, that the build does not list.
    pub other_programs: FxHashSet<u64>,
    /// The number of line flags that reach something other than a device compiler.
    pub stray_flags: usize,
    /// The number of items that could not be checked.
    pub unchecked: usize,
}

/// Another build of the same project.
#[derive(Clone, PartialEq)]
pub(crate) struct Variant {
    pub selector: Selector,
    pub purpose: Option<Purpose>,
    pub role: Role,
}

/// What a fix that adds the line flag should do to a variant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It should get the flag too, unless it has `-G`.
    Included,
    /// It may get the flag or not.
    Bystander,
    /// The user limited fixes to another build, so this one must not change at all.
    OffLimits,
}

/// How a variant differs from the build that was asked for.
#[derive(Clone, PartialEq)]
pub(crate) enum Selector {
    /// The project with none of the settings that the build was given.
    Default,
    /// An option or a preset of CMake, or an environment variable of a Python build.
    Setting(String),
    /// A variable that the configuration gives a build, as `NAME=value`.
    Environment(String),
    BuildType(String),
    Goal(String),
    /// Some conditionals of a Makefile have these results.
    Branch(Route),
    /// Several settings at once.
    Together(Vec<Selector>),
}

/// What the name of a variant says that it is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    Debugging,
    Profiling,
}

impl Purpose {
    pub(crate) fn named_by(text: &str) -> Option<Self> {
        if regex!(r"(?i-u)prof|relwithdeb|nsight").is_match(text) {
            return Some(Self::Profiling);
        }
        if !regex!(r"(?i-u)(debug|dbg)(\b|_)").is_match(text) {
            return None;
        }
        Some(Self::Debugging)
    }
}

/// Whether a setting chooses a whole debug build, as `DEBUG=1` does and `DEBUG_INFO=1` does not.
pub(crate) fn is_debug_build(setting: &str) -> bool {
    regex!(r"(?i-u)(debug|dbg)\b").is_match(setting)
        && !regex!(r"(?i-u)(debug|dbg)=(0|off|no|false)$").is_match(setting)
}

impl Variant {
    pub(crate) fn default_build(role: Role) -> Self {
        Self {
            selector: Selector::Default,
            purpose: None,
            role,
        }
    }

    pub(crate) fn together(parts: Vec<Selector>) -> Self {
        Self {
            selector: Selector::Together(parts),
            purpose: None,
            role: Role::Included,
        }
    }

    /// A variant whose name says what it is for.
    pub(crate) fn named(selector: fn(String) -> Selector, name: &str) -> Self {
        Self {
            selector: selector(name.to_owned()),
            purpose: Purpose::named_by(name),
            role: Role::Included,
        }
    }
}

/// The builds and compiles that a line flag must be kept out of.
#[derive(Default, Clone)]
pub(crate) struct Exclusions {
    /// The variants in which it would meet `-G`.
    pub variants: Vec<Variant>,
    /// Where their `-G` is written.
    pub flags: Vec<Span>,
    /// What tells the build that was asked for from the named builds that have another goal.
    pub distinctions: Vec<Distinction>,
    /// The sources whose compiles are ignored, each as the end of its path.
    pub sources: IndexSet<String>,
}

/// A selector that only one of two builds has.
#[derive(Clone, PartialEq)]
pub(crate) struct Distinction {
    pub selector: Selector,
    /// Whether the build that was asked for is the one that has it.
    pub is_own: bool,
}

impl Distinction {
    /// A selector that only `other` has. The flag then still reaches the builds that have no name.
    pub(crate) fn against(own: &[Selector], other: &[Selector]) -> Option<Self> {
        let selector = other.iter().find(|selector| !own.contains(selector))?;
        Some(Self {
            selector: selector.clone(),
            is_own: false,
        })
    }

    /// A selector that only `own` has, or else one that only `other` has.
    pub(crate) fn between(own: &[Selector], other: &[Selector]) -> Option<Self> {
        let Some(selector) = own.iter().find(|selector| !other.contains(selector)) else {
            return Self::against(own, other);
        };
        Some(Self {
            selector: selector.clone(),
            is_own: true,
        })
    }
}

/// The name and the value of `NAME=value`, if both can be written into any build file with no quoting.
pub(crate) fn plain_setting(setting: &str) -> Option<(&str, &str)> {
    let found = regex!(r"^(?-u)(\w+)(?::\w+)?=([\w.+-]+)$").captures(setting)?;
    let (_, [name, value]) = found.extract();
    Some((name, value))
}

/// What a conditional or `$(if)` tests. `ifeq` and `ifneq` with the same operands are one test.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Test {
    digest: u64,
    pub purpose: Option<Purpose>,
}

impl Test {
    pub(crate) fn of(operands: &str) -> Self {
        let mut digest = FxBuildHasher.build_hasher();
        let bytes = operands.bytes().filter(|byte| !byte.is_ascii_whitespace());
        bytes.for_each(|byte| digest.write_u8(byte));
        Self {
            digest: digest.finish(),
            purpose: Purpose::named_by(operands),
        }
    }
}

/// The results that lead to a line, outermost first.
pub(crate) type Route = Vec<(Test, bool)>;

/// The compilers that get the text at each place, in all branches of a build.
#[derive(Default)]
pub(crate) struct Receivers {
    /// The flag for line information that all of those compilers accept, if there is one.
    line_flags: FxHashMap<Span, Option<&'static str>>,
    /// Whether a limit left some branches out.
    pub is_partial: bool,
}

impl Receivers {
    /// `shared` has the places whose text reaches a host compiler.
    pub(crate) fn add(&mut self, build: &Build, shared: &FxHashSet<Span>) {
        let hosts = shared.iter().map(|at| (at.clone(), None));
        self.line_flags.extend(hosts);
        for command in &build.commands {
            let flag = Some(command.invocation.compiler.line_flag());
            for at in command.insertion_points() {
                let known = self.line_flags.entry(at).or_insert(flag);
                if *known != flag {
                    *known = None;
                }
            }
        }
    }

    /// Whether text that is inserted `at` this place reaches a compiler that lacks `line_flag`.
    pub(crate) fn has_other_than(&self, line_flag: &str, at: &Span) -> bool {
        let known = self.line_flags.get(at);
        known.is_some_and(|flag| *flag != Some(line_flag))
    }
}
