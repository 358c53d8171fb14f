//! The JSON format. These types are the public contract: fields may be added, never changed.

use super::Paths;
use super::explain::{self, Page};
use super::inspect::Filter;
use super::step;
use crate::base::{Coverage, Reason};
use crate::binaries::{self, Binary, Module, demangle};
use crate::check::{self, AffectedKind, Analysis, Safety};
use crate::gpu::CodeKind;
use crate::load::Facts;
use crate::rules::Severity;
use crate::rules::verdict::{Loads, PtxView, SourceView};
use schemars::JsonSchema;
use serde::Serialize;
use std::io::{self, Write};

const VERSION: u32 = 1;

#[derive(Serialize, Default, JsonSchema)]
pub(crate) struct Document {
    version: u32,
    summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnostics: Option<Vec<JsonDiagnostic>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernels: Option<Vec<JsonKernel>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commands: Option<Vec<JsonCommand>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    images: Option<Vec<JsonImage>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<Vec<Page>>,
    /// The corrected command of `suggest`.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
}

#[derive(Serialize, Default, JsonSchema)]
struct Summary {
    /// Device compiles.
    commands: usize,
    kernels: usize,
    /// Findings that are ignored, or of a rule that is off.
    ignored: usize,
    assumed: Vec<String>,
    unchecked: Vec<JsonUnchecked>,
    skipped: Vec<Skipped>,
    /// What `run --add-lineinfo` changed, and what it did not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    changes: Vec<String>,
    /// The named builds that were checked.
    builds: Vec<String>,
    /// The entries of the baseline that accepted a finding.
    baseline_used: usize,
    /// The entries of the baseline that are no longer needed.
    baseline_obsolete: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Unchecked")]
struct JsonUnchecked {
    path: String,
    line: Option<usize>,
    /// The named build that it is in.
    build: Option<String>,
    reason: Reason,
    message: String,
}

#[derive(Serialize, JsonSchema)]
struct Skipped {
    path: String,
    message: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Diagnostic")]
struct JsonDiagnostic {
    rule: &'static str,
    /// The named build that it is in.
    build: Option<String>,
    severity: Severity,
    message: String,
    path: String,
    member: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    /// For a finding in a binary: its source, where that is known.
    anchor: Option<JsonAnchor>,
    notes: Vec<String>,
    help: Vec<String>,
    affected: Vec<JsonAffected>,
    fix: Option<JsonFix>,
    /// For `lineinfo-in-release` on binaries: the bytes that line information costs.
    line_bytes: Option<usize>,
    /// Whether `line_bytes` is only an upper bound, as it is for compressed images.
    line_bytes_is_upper_bound: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Anchor")]
struct JsonAnchor {
    path: String,
    line: usize,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Affected")]
struct JsonAffected {
    kind: AffectedKind,
    name: String,
    path: String,
    /// The file in the package at `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Fix")]
struct JsonFix {
    safety: Safety,
    edits: Vec<JsonEdit>,
    command: Option<String>,
    /// The step that makes the build notice the change.
    afterwards: Option<String>,
}

/// Replaces the bytes from `start` up to `end` of the file.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Edit")]
struct JsonEdit {
    path: String,
    start: usize,
    end: usize,
    text: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Kernel")]
struct JsonKernel {
    name: String,
    mangled: String,
    path: String,
    member: Option<String>,
    gpu: Option<String>,
    arch: String,
    causes: Vec<&'static str>,
    loads: Loads,
    sampling: Option<bool>,
    optimized: Option<bool>,
    source: SourceView,
    ptx: PtxView,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Command")]
struct JsonCommand {
    directory: String,
    arguments: Vec<String>,
    compiles_device_code: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Image")]
struct JsonImage {
    path: String,
    member: Option<String>,
    kind: CodeKind,
    arch: String,
    relocatable: bool,
    /// The toolkit that made a cubin.
    cuda: Option<String>,
    stored_bytes: usize,
    /// Bytes spent on line information, before any compression.
    line_bytes: Option<usize>,
    functions: Vec<JsonFunction>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Function")]
struct JsonFunction {
    name: String,
    mangled: String,
    kernel: bool,
    has_lines: bool,
    symbol_index: Option<u32>,
    registers: Option<u32>,
}

impl Document {
    fn new(analysis: &Analysis, paths: &Paths) -> Self {
        let kernels = analysis.kernel_count();
        let mut document = Self::covering(&analysis.coverage, analysis.commands, kernels, paths);
        document.summary.builds.clone_from(&analysis.builds);
        document.summary.baseline_used = analysis.accepted;
        document
            .summary
            .baseline_obsolete
            .clone_from(&analysis.obsolete);
        document
    }

    pub(crate) fn suggest(command: &str, coverage: &Coverage, paths: &Paths) -> Self {
        Self {
            command: Some(command.to_owned()),
            ..Self::covering(coverage, 1, 0, paths)
        }
    }

    fn covering(coverage: &Coverage, commands: usize, kernels: usize, paths: &Paths) -> Self {
        let unchecked = coverage.unchecked.iter().map(|entry| JsonUnchecked {
            path: paths.show(&entry.error.path),
            line: entry.error.line,
            build: entry.build.name.clone(),
            reason: entry.error.reason,
            message: step::with_run_advice(entry),
        });
        let skipped = coverage.skipped.iter().map(|(path, why)| Skipped {
            path: paths.show(path),
            message: why.message(),
        });
        let summary = Summary {
            commands,
            kernels,
            ignored: coverage.ignored,
            assumed: coverage.assumed.iter().cloned().collect(),
            unchecked: unchecked.collect(),
            skipped: skipped.collect(),
            changes: coverage.changes.clone(),
            ..Summary::default()
        };
        Self {
            version: VERSION,
            summary,
            ..Self::default()
        }
    }

    pub(crate) fn check(analysis: &Analysis, paths: &Paths) -> Self {
        let convert = |found| diagnostic(found, paths);
        Self {
            diagnostics: Some(analysis.diagnostics.iter().map(convert).collect()),
            ..Self::new(analysis, paths)
        }
    }

    pub(crate) fn why(analysis: &Analysis, paths: &Paths) -> Self {
        let convert = |found| kernel(found, paths);
        Self {
            kernels: Some(analysis.kernels.iter().map(convert).collect()),
            ..Self::check(analysis, paths)
        }
    }

    pub(crate) fn summary_of(facts: &Facts, coverage: &Coverage, paths: &Paths) -> Self {
        let commands = facts
            .builds()
            .map(|build| build.device_compiles().count())
            .sum();
        let functions = facts.functions();
        let kernels: rustc_hash::FxHashSet<_> =
            functions.filter(|f| f.kernel).map(|f| &f.mangled).collect();
        Self::covering(coverage, commands, kernels.len(), paths)
    }

    pub(crate) fn inspect(
        facts: &Facts,
        filter: Filter,
        coverage: &Coverage,
        paths: &Paths,
    ) -> Self {
        let mut builds = Vec::new();
        if filter.keeps_builds() {
            builds.extend(facts.builds());
        }
        let commands = builds
            .into_iter()
            .flat_map(|build| build.distinct_commands())
            .map(|command| JsonCommand {
                directory: command.directory.to_string_lossy().into_owned(),
                arguments: command.words.iter().map(|word| word.to_string()).collect(),
                compiles_device_code: command.invocation.compiles_device_code(),
            });
        let mut images = Vec::new();
        for binary in facts.binaries() {
            for module in &binary.modules {
                let convert = |found| image(binary, module, found, filter, paths);
                let kept = module
                    .images
                    .iter()
                    .filter(|image| filter.keeps_any(image.functions()));
                images.extend(kept.map(convert));
            }
        }
        Self {
            commands: Some(commands.collect()),
            images: Some(images),
            ..Self::summary_of(facts, coverage, paths)
        }
    }

    pub(crate) fn explain(pages: Vec<explain::Page>) -> Self {
        Self {
            version: VERSION,
            rules: Some(pages),
            ..Self::default()
        }
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        super::write_json(out, self)
    }
}

fn diagnostic(found: &check::Diagnostic, paths: &Paths) -> JsonDiagnostic {
    let position = found.place.span.as_ref().map(|span| span.position());
    let affected = found.affected.iter().map(|one| JsonAffected {
        kind: one.kind,
        name: one.display_name(),
        path: paths.show(&one.path),
        member: one.member.clone(),
    });
    JsonDiagnostic {
        rule: found.rule().id(),
        build: found.build.name.clone(),
        severity: found.severity,
        message: found.message.clone(),
        path: paths.show(&found.place.path),
        member: found.place.member.clone(),
        line: position.map(|position| position.line),
        column: position.map(|position| position.column),
        anchor: found.anchor.as_ref().map(|anchor| JsonAnchor {
            path: paths.show(&anchor.path),
            line: anchor.line,
        }),
        notes: found.notes.clone(),
        help: found
            .help
            .iter()
            .map(|help| step::text_for(help, &found.build))
            .collect(),
        line_bytes: found.line_cost.map(|cost| cost.bytes),
        line_bytes_is_upper_bound: found.line_cost.map(|cost| cost.is_upper_bound),
        affected: affected.collect(),
        fix: found.fix.as_ref().map(|fix| JsonFix {
            safety: fix.safety,
            edits: fix
                .edits
                .iter()
                .filter_map(|one| edit(one, paths))
                .collect(),
            command: fix.command.as_ref().map(|rewrite| rewrite.corrected()),
            afterwards: fix.afterwards.as_ref().map(step::text),
        }),
    }
}

fn edit(edit: &crate::base::Edit, paths: &Paths) -> Option<JsonEdit> {
    let span = &edit.span;
    let source = &span.source;
    Some(JsonEdit {
        path: paths.show(&source.path),
        start: source.file_offset(span.start)?,
        end: source.file_offset(span.end)?,
        text: edit.text.clone(),
    })
}

fn kernel(kernel: &check::Kernel, paths: &Paths) -> JsonKernel {
    let verdict = &kernel.verdict;
    JsonKernel {
        name: demangle(&verdict.function.mangled),
        mangled: verdict.function.mangled.to_string(),
        path: paths.show(&verdict.binary.path),
        member: verdict.binary.member.clone(),
        gpu: verdict.gpu.map(|gpu| gpu.to_string()),
        arch: verdict.image.code.arch.to_string(),
        causes: kernel.causes.iter().map(|rule| rule.id()).collect(),
        loads: verdict.loads,
        sampling: verdict.sampling,
        optimized: verdict.optimized,
        source: verdict.source(),
        ptx: verdict.ptx,
    }
}

fn image(
    binary: &Binary,
    module: &Module,
    image: &binaries::Image,
    filter: Filter,
    paths: &Paths,
) -> JsonImage {
    let contents = image.contents.as_ref();
    JsonImage {
        path: paths.show(&binary.path),
        member: binary.member.clone(),
        kind: image.code.kind,
        arch: image.code.arch.to_string(),
        relocatable: module.relocatable,
        cuda: contents.and_then(|contents| Some(contents.toolkit?.to_string())),
        stored_bytes: image.stored_bytes,
        line_bytes: contents.map(|contents| contents.line_bytes),
        functions: image
            .functions()
            .iter()
            .filter(|one| filter.keeps(one))
            .map(|one| function(one, image))
            .collect(),
    }
}

fn function(function: &binaries::Function, image: &binaries::Image) -> JsonFunction {
    JsonFunction {
        name: demangle(&function.mangled),
        mangled: function.mangled.to_string(),
        kernel: function.kernel,
        has_lines: image.has_lines(function),
        symbol_index: function.symbol_index,
        registers: function.registers,
    }
}
