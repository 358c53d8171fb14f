//! Determines the architectures that a command compiles for.

use super::Flag;
use crate::base::Word;
use crate::gpu::{Arch, Capability, Code, CodeKind, Suffix, Toolkit};

#[derive(Debug, Clone, Default)]
pub(crate) struct Targets {
    /// The code that the command lists explicitly.
    pub listed: Vec<Code>,
    pub set: TargetSet,
    /// Every architecture that the toolkit must support, with the flag that specifies it.
    pub named: Vec<(Arch, Flag)>,
    /// The options that choose architectures.
    pub flags: Vec<Flag>,
}

/// Additional targets that depend on the toolkit or on the machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum TargetSet {
    #[default]
    Listed,
    All,
    AllMajor,
    /// The GPU of the build machine.
    Native,
    Unknown,
}

impl Targets {
    pub(crate) fn is_default(&self) -> bool {
        self.set == TargetSet::Listed && self.flags.is_empty()
    }

    pub(crate) fn word(&self) -> Option<&Word> {
        self.flags.first().map(|flag| &flag.word)
    }

    /// Returns the code that `toolkit` would generate, or `None` if that is unknown.
    pub(crate) fn codes(&self, toolkit: &Toolkit) -> Option<Vec<Code>> {
        let mut codes = self.listed.clone();
        let real = toolkit.accepts.iter().copied();
        let is_major = |arch: &Capability| *arch == toolkit.accepts[0] || arch.0.is_multiple_of(10);
        match self.set {
            TargetSet::Native | TargetSet::Unknown => return None,
            TargetSet::Listed if self.is_default() => {
                codes.extend(
                    [CodeKind::Cubin, CodeKind::Ptx].map(|kind| Code::new(kind, toolkit.default)),
                );
            }
            TargetSet::Listed => {}
            TargetSet::All | TargetSet::AllMajor => {
                let newest = real.clone().filter(is_major).max();
                codes.extend(newest.map(|arch| Code::new(CodeKind::Ptx, arch)));
                let cubins = real.filter(|arch| self.set == TargetSet::All || is_major(arch));
                codes.extend(cubins.map(|arch| Code::new(CodeKind::Cubin, arch)));
            }
        }
        Some(codes)
    }

    /// Adds `-arch` without `-code`. For example, `-arch=sm_90` generates both SASS and PTX.
    pub(super) fn add_shorthand(&mut self, value: &Word, flag: &Flag) -> Result<(), String> {
        match value.as_str() {
            "native" => self.set = TargetSet::Native,
            "all" => self.set = TargetSet::All,
            "all-major" => self.set = TargetSet::AllMajor,
            _ => {
                let Some(code) = self.read(value, flag)? else {
                    return Ok(());
                };
                self.listed.push(code);
                if code.kind != CodeKind::Lto {
                    let portable = Arch {
                        suffix: Suffix::None,
                        ..code.arch
                    };
                    self.listed
                        .extend([code.arch, portable].map(|arch| Code::new(CodeKind::Ptx, arch)));
                }
            }
        }
        Ok(())
    }

    /// Adds a virtual architecture and the list of code to generate from it.
    pub(super) fn add_pair(
        &mut self,
        arch: &Word,
        codes: &Word,
        flag: &Flag,
    ) -> Result<(), String> {
        let from = self.read(arch, flag)?;
        if from.is_some_and(|from| from.kind == CodeKind::Cubin) {
            return Err(format!(
                "`{arch}` must be a virtual architecture (compute_…) when `-code` or `code=` is given"
            ));
        }
        for name in codes.pieces(|c| matches!(c, ',' | '[' | ']' | '"' | '\\' | '\'' | ' ')) {
            let Some(mut code) = self.read(&name, flag)? else {
                continue;
            };
            if let Some(from) = from {
                let virtual_arch = from.arch.capability;
                let real = code.arch.capability;
                let stays_in_family = real.canonical().major() == virtual_arch.canonical().major();
                let fits = match from.arch.suffix {
                    _ if code.kind == CodeKind::Ptx => code.arch == from.arch,
                    Suffix::Specific => stays_in_family && code.arch.suffix == Suffix::Specific,
                    Suffix::Family => stays_in_family,
                    Suffix::None => true,
                };
                if real < virtual_arch || !fits {
                    return Err(format!("`{name}` cannot be generated from `{arch}`"));
                }
                code.arch.suffix = code.arch.suffix.max(from.arch.suffix);
            }
            self.listed.push(code);
        }
        Ok(())
    }

    /// Adds the value of `-gencode`, which is `arch=...,code=...` in either order.
    pub(super) fn add_gencode(&mut self, value: &Word, flag: &Flag) -> Result<(), String> {
        let text = value.trim_matches(['"', '\'']);
        let pair = match (text.strip_prefix("arch="), text.strip_prefix("code=")) {
            (Some(rest), _) => rest.split_once(",code="),
            (_, Some(rest)) => rest.split_once(",arch=").map(|(codes, arch)| (arch, codes)),
            _ => None,
        };
        match pair {
            Some((_, codes)) if is_bare_list(&value.part(codes)) => Err(format!(
                "a list of codes needs brackets, as in `code=[{codes}]`"
            )),
            Some((arch, codes)) => self.add_pair(
                &value.part(arch.trim_matches(['"', '\\'])),
                &value.part(codes),
                flag,
            ),
            None if !value.is_known() => self.read(value, flag).map(drop),
            None => Err(format!(
                "`{value}` is not of the form arch=compute_…,code=sm_…"
            )),
        }
    }

    /// Parses and records an architecture name. Returns `None` if the name's value is unknown.
    pub(super) fn read(&mut self, name: &Word, flag: &Flag) -> Result<Option<Code>, String> {
        if !name.is_known() {
            self.set = TargetSet::Unknown;
            return Ok(None);
        }
        let code =
            Code::parse(name).ok_or_else(|| format!("`{name}` is not a valid architecture"))?;
        if self.named.last().is_none_or(|(last, _)| *last != code.arch) {
            let word = name.clone();
            let extent = flag.extent.clone();
            self.named.push((code.arch, Flag { word, extent }));
        }
        Ok(Some(code))
    }
}

/// A log or Windows may have lost the quotes around a list, so only its own text shows that it has none.
fn is_bare_list(codes: &Word) -> bool {
    let is_quoted = |span: crate::base::Span| {
        span.source.text[..span.start].ends_with(['"', '\'', '['])
            || span.text().contains(['"', '\''])
    };
    codes.contains(',')
        && !codes.contains(['[', '"', '\'', '\\', '='])
        && codes.span().is_some_and(|span| !is_quoted(span))
}
