//! The cache, and the policies that decide whether an entry in it removes a variable of the same name.

use super::CmakeEvaluator;
use super::value::{constant, joined};
use crate::base::Word;
use crate::builds::eval::forking::Slot;

/// `option()` does nothing if a variable has its name.
const OPTION_KEEPS_VARIABLE: &str = "CMP0077";
/// `set(CACHE)` does not remove a variable of the same name.
const CACHE_KEEPS_VARIABLE: &str = "CMP0126";
/// Each policy, with the minor version of CMake 3 that introduced it.
const POLICIES: [(&str, u32); 2] = [(OPTION_KEEPS_VARIABLE, 13), (CACHE_KEEPS_VARIABLE, 21)];

impl CmakeEvaluator<'_> {
    /// For `cmake_minimum_required` and `cmake_policy`.
    pub(super) fn set_policies(&mut self, values: &[Word]) {
        for (policy, since) in POLICIES {
            let is_new = match values {
                [keyword, range, ..] if keyword == "VERSION" => {
                    let mut numbers = range
                        .rsplit("...")
                        .next()
                        .unwrap_or_default()
                        .split('.')
                        .map(str::parse::<u32>);
                    let (Some(Ok(major)), Some(Ok(minor))) = (numbers.next(), numbers.next())
                    else {
                        continue;
                    };
                    (major, minor) >= (3, since)
                        || self.value(&format!("CMAKE_POLICY_DEFAULT_{policy}")) == *"NEW"
                }
                [keyword, name, behavior] if keyword == "SET" && name == policy => {
                    behavior == "NEW"
                }
                _ => continue,
            };
            let value = Word::plain(if is_new { "NEW" } else { "OLD" });
            self.variables
                .set_slot(self.directory, Slot::Policy(policy), Some(value));
        }
    }

    fn is_old(&self, policy: &'static str) -> bool {
        self.of_directory(&Slot::Policy(policy)) == *"OLD"
    }

    fn is_cached(&self, name: &str) -> bool {
        matches!(self.variables.get(self.cache, name), Some(Some(_)))
    }

    fn has_variable(&self, name: &str) -> bool {
        matches!(self.variables.get(self.scope, name), Some(Some(_)))
    }

    /// Gives an entry its value, unless it has one. Returns whether it had no type yet, as one from `-D` does not.
    pub(super) fn declare(&mut self, name: &str, value: Word) -> bool {
        if !self.is_cached(name) {
            self.set_in(self.cache, name, Some(value));
        } else if self.request.tree.is_some() {
            return false;
        }
        self.declared.insert(name.to_owned())
    }

    /// For `set(NAME ... CACHE ...)`.
    pub(super) fn set_cached(&mut self, name: &str, value: Word, rest: &[Word]) {
        if constant(&value) == Some(false) {
            self.switches.insert(format!("-D{name}=ON"));
        }
        let is_forced = rest
            .iter()
            .any(|word| word == "FORCE" || word == "INTERNAL");
        let is_new = self.declare(name, value.clone());
        if is_forced {
            self.set_in(self.cache, name, Some(value));
        } else if !is_new {
            self.follow(
                &value,
                "the cache already has this entry, so `set` does nothing without `FORCE`",
            );
        }
        if (is_new || is_forced) && self.is_old(CACHE_KEEPS_VARIABLE) && self.has_variable(name) {
            self.remove_variable(name);
        }
    }

    pub(super) fn option(&mut self, name: &str, default: Word) {
        if !self.has_variable(name) {
            self.declare(name, default);
        } else if self.is_old(OPTION_KEEPS_VARIABLE) && self.declare(name, default) {
            self.remove_variable(name);
        }
        let is_on = constant(&self.value(name)) == Some(true);
        self.switches
            .insert(format!("-D{name}={}", if is_on { "OFF" } else { "ON" }));
    }

    /// The name then stands for the entry in the cache.
    fn remove_variable(&mut self, name: &str) {
        let cached = self.variables.get(self.cache, name).cloned().flatten();
        self.note_discard(self.scope, name, cached.as_ref());
        self.variables.set(self.scope, name, None);
    }

    /// Enabling a language creates the entries for its flags, so a later `set(CACHE)` without `FORCE` does nothing.
    pub(super) fn enable_languages(&mut self, names: &[Word]) {
        if !self.reading.has_several_configurations && !names.iter().any(|name| name == "NONE") {
            let build_type = self.environment_variable("CMAKE_BUILD_TYPE");
            self.declare("CMAKE_BUILD_TYPE", build_type.unwrap_or_default());
        }
        if !may_name_cuda(names) {
            return;
        }
        self.has_cuda_language = true;
        let given = self.environment_variable("CUDAFLAGS");
        let flags = joined(
            given
                .into_iter()
                .chain(self.variable("CMAKE_CUDA_FLAGS_INIT")),
            " ",
        );
        self.declare("CMAKE_CUDA_FLAGS", flags);
        for kind in ["DEBUG", "RELEASE", "RELWITHDEBINFO", "MINSIZEREL"] {
            let name = format!("CMAKE_CUDA_FLAGS_{kind}");
            self.declare(&name, self.value(&format!("{name}_INIT")));
        }
    }
}

/// `arguments` are those of `enable_language`, or those of `project` after its name.
fn may_name_cuda(arguments: &[Word]) -> bool {
    let mut previous = "";
    for word in arguments {
        let is_language = !matches!(previous, "VERSION" | "DESCRIPTION" | "HOMEPAGE_URL");
        if is_language && (word.ends_with("CUDA") || !word.is_known()) {
            return true;
        }
        previous = word;
    }
    false
}
