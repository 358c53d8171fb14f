//! Finds a flag in a project's CMake files and cache, and builds the CMake syntax that adds one.

use crate::base::Word;
use crate::builds::cmake::listfile::{Listfile, ListfileCall};
use crate::builds::cmake::{OwnerKind, Tree};

/// Splits an argument into pieces that could each be one flag.
fn flags_in(argument: &Word) -> impl Iterator<Item = Word> {
    argument.pieces(|c| c.is_whitespace() || matches!(c, ';' | ':' | '>' | ',' | '"'))
}

pub(crate) fn holds(call: &ListfileCall, flag: &str) -> bool {
    call.arguments
        .iter()
        .any(|argument| argument.contains(flag) && flags_in(argument).any(|piece| piece == *flag))
}

impl Tree {
    pub(super) fn calls(&self) -> impl Iterator<Item = (&Listfile, &ListfileCall)> {
        self.listfiles
            .iter()
            .flat_map(|file| file.calls.iter().map(move |call| (file, call)))
    }

    /// A generator expression that passes `flag` only to the CUDA compiler, and only in the
    /// requested configuration.
    pub(crate) fn guarded(&self, flag: &str) -> String {
        match &self.only_configuration {
            Some(name) => format!("$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:{name}>>:{flag}>"),
            None => format!("$<$<COMPILE_LANGUAGE:CUDA>:{flag}>"),
        }
    }

    /// The name of the CMake variable for the flags of `kind` in the requested configuration.
    pub(crate) fn flags_variable(&self, kind: OwnerKind) -> String {
        let name = if kind == OwnerKind::FindCuda {
            "CUDA_NVCC_FLAGS"
        } else {
            "CMAKE_CUDA_FLAGS"
        };
        self.only_configuration
            .iter()
            .fold(name.to_owned(), |name, configuration| {
                format!("{name}_{}", configuration.to_ascii_uppercase())
            })
    }

    /// Each place where the project writes `flag`, and whether that call is specific to CUDA.
    pub(crate) fn occurrences(&self, flag: &str) -> Vec<(Word, bool)> {
        let mut found = Vec::new();
        let sets_flags = |call: &ListfileCall| {
            !matches!(
                call.name.as_str(),
                "message" | "option" | "if" | "elseif" | "execute_process"
            )
        };
        for (_, call) in self
            .calls()
            .filter(|(_, call)| sets_flags(call) && holds(call, flag))
        {
            let is_for_cuda = call.arguments.iter().any(|argument| {
                argument.contains("CUDA") || argument.to_ascii_uppercase().contains("NVCC")
            });
            found.extend(
                call.arguments
                    .iter()
                    .flat_map(flags_in)
                    .filter(|piece| piece == flag)
                    .map(|piece| (piece, is_for_cuda)),
            );
        }
        found
    }

    /// The cache entry, set at configure time, that contains `flag`.
    pub(crate) fn cached(&self, flag: &str) -> Option<(&String, &Word, Word)> {
        self.cache.cuda_flags().find_map(|(name, value)| {
            Some((name, value, flags_in(value).find(|piece| piece == flag)?))
        })
    }

    /// The name of a project option that is currently off and that adds `flag` when it is on.
    pub(crate) fn option_adding(&self, flag: &str) -> Option<&str> {
        // An option does not have to be declared. But if the project sets the variable itself, the
        // user cannot control it.
        let is_undeclared = |name: &str| {
            !self.cache.has(name)
                && name.contains('_')
                && !self
                    .calls()
                    .any(|(_, call)| call.name == "set" && call.first() == name)
        };
        let is_off = |name: &str| {
            is_undeclared(name)
                || matches!(
                    self.cache.get(name).to_ascii_uppercase().as_str(),
                    "OFF" | "0" | "FALSE" | "NO"
                )
        };
        self.calls()
            .filter(|(_, call)| holds(call, flag))
            .find_map(|(file, call)| {
                let condition = &file.calls[call.block?];
                (condition.name == "if"
                    && condition.arguments.len() == 1
                    && is_off(condition.first()))
                .then(|| condition.first())
            })
    }
}
