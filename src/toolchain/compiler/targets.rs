//! The architectures that a command compiles for.

use super::Flag;
use crate::base::text::Word;
use crate::gpu::{Arch, Code, CodeKind, Suffix, Toolkit};

#[derive(Debug, Clone, Default)]
pub struct Targets {
    /// The code that is named outright.
    pub listed: Vec<Code>,
    pub set: TargetSet,
    /// Every architecture that the toolkit must know, with the word that names it.
    pub named: Vec<(Arch, Flag)>,
    /// The options that choose architectures.
    pub flags: Vec<Flag>,
}

/// Code beyond what is listed, which depends on the toolkit or the machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum TargetSet {
    #[default]
    Listed,
    All,
    AllMajor,
    /// The GPU of the machine that builds.
    Native,
    Unknown,
}

impl Targets {
    pub fn is_default(&self) -> bool {
        self.set == TargetSet::Listed && self.flags.is_empty()
    }

    pub fn word(&self) -> Option<&Word> {
        self.flags.first().map(|flag| &flag.word)
    }

    /// The code that `toolkit` would emit. `None` when it cannot be known.
    pub fn codes(&self, toolkit: &Toolkit) -> Option<Vec<Code>> {
        let mut codes = self.listed.clone();
        let real = toolkit.accepts.iter().copied();
        let majors = real
            .clone()
            .enumerate()
            .filter(|(index, arch)| *index == 0 || arch.0 % 10 == 0)
            .map(|(_, arch)| arch);
        match self.set {
            TargetSet::Native | TargetSet::Unknown => return None,
            TargetSet::Listed if self.is_default() => {
                codes.extend(
                    [CodeKind::Cubin, CodeKind::Ptx].map(|kind| Code::new(kind, toolkit.default)),
                );
            }
            TargetSet::Listed => {}
            TargetSet::All | TargetSet::AllMajor => {
                codes.extend(
                    majors
                        .clone()
                        .max()
                        .map(|newest| Code::new(CodeKind::Ptx, newest)),
                );
                let cubins: Vec<_> = if self.set == TargetSet::All {
                    real.collect()
                } else {
                    majors.collect()
                };
                codes.extend(
                    cubins
                        .into_iter()
                        .map(|arch| Code::new(CodeKind::Cubin, arch)),
                );
            }
        }
        Some(codes)
    }

    /// `-arch` with no `-code`, which stands for the machine code and the PTX.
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

    /// A virtual architecture and the code to make from it.
    pub(super) fn add_pair(
        &mut self,
        arch: &Word,
        codes: &Word,
        flag: &Flag,
    ) -> Result<(), String> {
        let from = self.read(arch, flag)?;
        if from.is_some_and(|from| from.kind == CodeKind::Cubin) {
            return Err(format!(
                "`{arch}` must be a virtual architecture (compute_…) when the code is named"
            ));
        }
        for name in codes.pieces(|c| matches!(c, ',' | '[' | ']' | '"' | '\\' | '\'' | ' ')) {
            let Some(mut code) = self.read(&name, flag)? else {
                continue;
            };
            if let Some(from) = from {
                let (virtual_arch, real) = (from.arch.capability, code.arch.capability);
                if real < virtual_arch || (code.kind == CodeKind::Ptx && real != virtual_arch) {
                    return Err(format!("`{name}` cannot be made from `{arch}`"));
                }
                code.arch.suffix = code.arch.suffix.max(from.arch.suffix);
            }
            self.listed.push(code);
        }
        Ok(())
    }

    /// The value of `-gencode`: `arch=...,code=...` in either order.
    pub(super) fn add_gencode(&mut self, value: &Word, flag: &Flag) -> Result<(), String> {
        let text = value.trim_matches(['"', '\'']);
        let pair = match (text.strip_prefix("arch="), text.strip_prefix("code=")) {
            (Some(rest), _) => rest.split_once(",code="),
            (_, Some(rest)) => rest.split_once(",arch=").map(|(codes, arch)| (arch, codes)),
            _ => None,
        };
        match pair {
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

    /// `None` for a name that cannot be known.
    pub(super) fn read(&mut self, name: &Word, flag: &Flag) -> Result<Option<Code>, String> {
        if !name.is_known() {
            self.set = TargetSet::Unknown;
            return Ok(None);
        }
        let code = Code::parse(name).ok_or_else(|| format!("`{name}` is not an architecture"))?;
        if self.named.last().is_none_or(|(last, _)| *last != code.arch) {
            self.named.push((
                code.arch,
                Flag {
                    word: name.clone(),
                    extent: flag.extent.clone(),
                },
            ));
        }
        Ok(Some(code))
    }
}
