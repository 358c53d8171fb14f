//! Says why a kernel has no source after a repair.

use super::ProfiledKernel;
use super::donors::Leads;
use crate::binaries::Function;
use crate::gpu::{Arch, Code, CodeKind, Version};
use crate::source_view::Match;
use std::collections::BTreeSet;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum RepairObstacle {
    /// The report has no cubin for it.
    NoCode,
    /// It lacks lines, and no build was given.
    NoBuild,
    NotInBuild,
    BuildWithoutLines,
    Architecture {
        profiled: Arch,
        built: BTreeSet<Code>,
    },
    DebugBuild,
    Toolkit {
        profiled: Version,
        built: Version,
    },
    /// The options of ptxas.
    Options {
        profiled: String,
        built: String,
    },
    /// The instructions are the same, and what they call or read is not.
    References,
    /// The source or the flags differ.
    Instructions,
    NoPtxas,
    PtxasFailed(String),
    /// The driver's code is not that of ptxas. It has the driver's CUDA version, if the report shows that.
    Driver(Option<Version>),
    /// Several kernels have its code, and different lines.
    Ambiguous,
    /// A range or a graph measured it together with a kernel that its donor lacks.
    Range,
    /// It calls a function, with this mangled name, that still lacks lines.
    Callee(String),
    SourceNotFound {
        path: String,
        mapping: Option<String>,
    },
    SourceChanged(String),
    /// The file does not look like source code, so it may be a secret that the report only names.
    NotSource(String),
}

/// The likeliest reason why no function in `namesakes` can give its lines to `kernel`.
pub(super) fn difference(
    kernel: &ProfiledKernel,
    leads: &Leads,
    namesakes: &[(&Match, &Function)],
) -> RepairObstacle {
    let profiled = &kernel.cubin.facts;
    let with_lines: Vec<_> = namesakes
        .iter()
        .filter(|(_, function)| function.rows > 0)
        .collect();
    let is_for_gpu = |code: Code| {
        code.kind == CodeKind::Cubin && code.arch.capability == profiled.arch.capability
    };
    let nearest = with_lines
        .iter()
        .find(|(found, _)| is_for_gpu(found.image.code));
    if namesakes.is_empty() {
        return RepairObstacle::NotInBuild;
    }
    if with_lines.is_empty() {
        return RepairObstacle::BuildWithoutLines;
    }
    if leads.has_other_references {
        return RepairObstacle::References;
    }
    if with_lines.iter().all(|(_, function)| function.debug) {
        return RepairObstacle::DebugBuild;
    }
    if profiled.is_jit_compiled
        && let Some(assembly) = &leads.assembly
    {
        return match assembly {
            Err(error) if error.is_not_found() => RepairObstacle::NoPtxas,
            Err(error) => RepairObstacle::PtxasFailed(error.to_string()),
            Ok(()) => RepairObstacle::Driver(profiled.contents.toolkit),
        };
    }
    let Some(built) = nearest.and_then(|(found, _)| found.image.contents.as_ref()) else {
        return RepairObstacle::Architecture {
            profiled: profiled.arch,
            built: with_lines
                .iter()
                .map(|(found, _)| found.image.code)
                .collect(),
        };
    };
    if let (Some(profiled), Some(built)) = (profiled.contents.toolkit, built.toolkit)
        && profiled != built
    {
        return RepairObstacle::Toolkit { profiled, built };
    }
    let options = [&profiled.contents, built]
        .map(|contents| contents.ptxas_options.as_deref().map(code_options));
    match options {
        [Some(profiled), Some(built)] if profiled != built => {
            RepairObstacle::Options { profiled, built }
        }
        _ => RepairObstacle::Instructions,
    }
}

fn code_options(options: &str) -> String {
    let others =
        regex::regex!(r"--generate-line-info|-lineinfo|-m 64|-v\b").replace_all(options, "");
    others.split_whitespace().collect::<Vec<_>>().join(" ")
}
