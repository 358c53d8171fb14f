//! Finds a flag in a project's CMake files and cache, and builds the CMake syntax that adds one.

use super::{Owner, OwnerKind, Tree};
use crate::base::Word;
use crate::builds::systems::cmake::listfile::{Listfile, ListfileCall};
use crate::toolchain::is_debug_flag;

/// Splits an argument into pieces that could each be one flag.
pub(super) fn flags_in(argument: &Word) -> impl Iterator<Item = Word> {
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

    /// The configurations that `flag` must be limited to. `-G` turns optimization off, so it is
    /// always limited.
    fn scope_of(&self, flag: &str) -> &[String] {
        if self.is_requested || is_debug_flag(flag) {
            &self.configurations
        } else {
            &[]
        }
    }

    /// A generator expression that passes `flag` only to the compiler of `owner`.
    pub(crate) fn guarded(&self, flag: &str, owner: &Owner) -> String {
        let mut conditions = owner.language.conditions();
        let scope = self.scope_of(flag);
        if !scope.is_empty() {
            conditions.push(format!("$<CONFIG:{}>", scope.join(",")));
        }
        match conditions.as_slice() {
            [condition] => format!("$<{condition}:{flag}>"),
            _ => format!("$<$<AND:{}>:{flag}>", conditions.join(",")),
        }
    }

    /// The name of the CMake variable that `flag` belongs in.
    pub(crate) fn flags_variable(&self, flag: &str, owner: &Owner) -> String {
        let name = match owner.kind {
            OwnerKind::FindCuda => "CUDA_NVCC_FLAGS".to_owned(),
            _ => format!("CMAKE_{}_FLAGS", owner.language.name()),
        };
        match self.scope_of(flag) {
            [only] if !only.is_empty() => format!("{name}_{}", only.to_ascii_uppercase()),
            _ => name,
        }
    }

    /// Each place where the project writes `flag`, and whether that call is specific to CUDA.
    pub(crate) fn occurrences(&self, flag: &str) -> Vec<(Word, bool)> {
        let mut found = Vec::new();
        for (_, call) in self
            .calls()
            .filter(|(_, call)| may_set_flags(call) && holds(call, flag))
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
}

fn may_set_flags(call: &ListfileCall) -> bool {
    !matches!(
        call.name.as_str(),
        "message" | "option" | "if" | "elseif" | "execute_process"
    )
}
