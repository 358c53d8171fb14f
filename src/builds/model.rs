//! What a build system must answer so that a fix for it can be proved.

use super::Build;
use super::systems::make::alternatives::Route;
use crate::base::{Edit, Files, Span};
use regex::regex;
use rustc_hash::FxHashSet;
use std::path::Path;

/// A project whose text can be evaluated again, with edits and with other settings.
pub(crate) trait BuildModel {
    /// Fixes never edit files outside this folder.
    fn root(&self) -> &Path;

    /// What the build that was asked for does besides its CUDA commands.
    fn effects(&self) -> Effects;

    /// The project's other builds that a fix could harm, the likeliest first.
    fn variants(&self) -> Vec<Variant>;

    /// Evaluates a variant, or else the build that was asked for. `None` if that is not possible.
    fn evaluate(&self, variant: Option<&Variant>, files: &Files) -> Option<(Build, Effects)>;

    /// Other ways to write `edits`, which add a line flag, so that they reach fewer builds.
    fn narrowed(&self, edits: &[Edit], debug: &DebugBuilds) -> Vec<Vec<Edit>>;
}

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
    /// Whether the user limited fixes to another build, so that this one must not change at all.
    pub is_off_limits: bool,
}

/// How a variant differs from the build that was asked for.
#[derive(Clone, PartialEq)]
pub(crate) enum Selector {
    /// An option or a preset of CMake, or an environment variable of a Python build.
    Setting(String),
    BuildType(String),
    Goal(String),
    /// Some conditionals of a Makefile have these results.
    Branch(Route),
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

impl Variant {
    /// A variant whose name says what it is for.
    pub(crate) fn named(selector: fn(String) -> Selector, name: &str) -> Self {
        Self {
            selector: selector(name.to_owned()),
            purpose: Purpose::named_by(name),
            is_off_limits: false,
        }
    }
}

/// The builds in which a line flag would meet `-G`.
#[derive(Default, Clone)]
pub(crate) struct DebugBuilds {
    pub variants: Vec<Variant>,
    /// Where their `-G` is written.
    pub flags: Vec<Span>,
}
