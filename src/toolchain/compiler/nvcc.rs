//! Interprets an nvcc command: its last phase, its targets, whether it generates line information,
//! and whether nvcc rejects it.
//!
//! Options affect each other in any order, so all are read first and then combined.
//!
//! The front end (cicc) generates line information with `-lineinfo` or `-G`. ptxas only carries
//! that information into the cubin. So `-Xptxas -lineinfo` alone adds no line information, while
//! `-Xptxas -suppress-debug-info` removes it. `-G` overrides `-lineinfo`, and disables optimization
//! unless `-dopt` is also given. If several options select a phase, the earliest phase is used.

use super::nvcc_options::{self, ParsedOption};
use super::ptxas::{PtxasOptions, with_options_files};
use super::spelling::resembles_line_flag;
use super::{
    ArgumentStream, Compiler, Flag, Invocation, Lines, Recipient, Slowdown, Stage, StrayKind,
    TargetSet,
};
use crate::base::{Word, extension};
use crate::gpu::CodeKind;

/// Stores the options whose meaning depends on other options, until all have been read.
#[derive(Default)]
struct NvccReader {
    invocation: Invocation,
    files: Vec<Word>,
    language: Option<Word>,
    arch: Option<ParsedOption>,
    codes: Vec<ParsedOption>,
    gencodes: Vec<ParsedOption>,
    optimizes_debug: Option<Flag>,
    fast_compile: Option<Flag>,
    lto: Option<Flag>,
    ptxas: Vec<Flag>,
    cicc: Vec<Flag>,
    nvlink_suppress: Option<Flag>,
    forwards_unknown: bool,
    skips_device_link: bool,
    unknown_slips: Vec<Word>,
}

pub(crate) fn analyze(compiler: Compiler, arguments: &mut ArgumentStream) -> Invocation {
    let mut reader = NvccReader {
        forwards_unknown: compiler == Compiler::NvccWrapper,
        ..NvccReader::default()
    };
    reader.invocation.compiler = compiler;
    while let Some(word) = arguments.next() {
        match nvcc_options::parse(word, arguments) {
            Ok(option) if option.spec.name == "options-file" => {
                arguments.splice(option.value.pieces(|c| c == ',').collect())
            }
            Ok(option) => reader.option(option),
            Err(word) if resembles_line_flag(&word) => reader.unknown_slips.push(word),
            Err(word) if word.starts_with('-') => {}
            Err(file) => reader.files.push(file),
        }
    }
    reader
        .ptxas
        .extend(arguments.ptxas.drain(..).map(Flag::from));
    reader.ptxas = with_options_files(reader.ptxas, arguments);
    reader.cicc.extend(arguments.cicc.drain(..).map(Flag::from));
    reader.finish()
}

impl NvccReader {
    fn option(&mut self, option: ParsedOption) {
        let run = &mut self.invocation;
        if let Some(version) = option.spec.absent_until {
            let mut flag = option.flag();
            flag.word = option.word.clone();
            run.recent_options.push((flag, version));
        }
        let name = option.spec.name.as_str();
        if let Some(stage) = stage_of(name) {
            run.stage = run.stage.min(stage);
        }
        let passes_on = name.ends_with("-options");
        if option.value_is_separate
            && !passes_on
            && option.value.starts_with('-')
            && resembles_line_flag(&option.value)
        {
            let kind = StrayKind::ValueOf(option.word.clone());
            run.stray(option.value.clone(), kind);
        }
        match name {
            "generate-line-info" => run.line_flags.push(option.flag()),
            "device-debug" => run.device_debug.push(option.flag()),
            "debug" => run.stray(option.flag(), StrayKind::HostDebug),
            "source-in-ptx" => run.stray(option.flag(), StrayKind::SourceInPtx),
            "dopt" => self.optimizes_debug = Some(option.flag()),
            "Ofast-compile" if option.value.as_str() == "0" => self.fast_compile = None,
            "Ofast-compile" => self.fast_compile = Some(option.flag()),
            "dlink-time-opt" | "lto" => self.lto = Some(option.flag()),
            "device-c" => run.relocatable = Some(option.word),
            "relocatable-device-code" if option.value.as_str() == "true" => {
                run.relocatable = Some(option.word)
            }
            "relocatable-device-code" => run.relocatable = None,
            "no-device-link" => self.skips_device_link = true,
            "x" => self.language = Some(option.value),
            "output-file" => run.output = Some(option.value),
            "output-directory" => run.output_directory = Some(option.value),
            "gpu-architecture" => {
                run.targets.flags.push(option.flag());
                self.arch = Some(option);
            }
            "gpu-code" | "generate-code" => {
                run.targets.flags.push(option.flag());
                match name {
                    "gpu-code" => self.codes.push(option),
                    _ => self.gencodes.push(option),
                }
            }
            "library" if resembles_line_flag(&option.word) => {
                run.stray(option.word, StrayKind::TakenForLibrary)
            }
            "library" => run.libraries.extend(option.value.pieces(|c| c == ',')),
            "Werror" => run.warnings_are_errors |= option.value.contains("all-warnings"),
            "forward-unknown-to-host-compiler" | "forward-unknown-opts" => {
                self.forwards_unknown = true
            }
            "ptxas-options" => self.ptxas.extend(option.members()),
            "cicc-options" => self.cicc.extend(option.members()),
            _ if passes_on => self.passed_on(name, option.members()),
            _ => {}
        }
    }

    fn passed_on(&mut self, option: &str, members: Vec<Flag>) {
        let tool = match option {
            "compiler-options" => Recipient::HostCompiler,
            "linker-options" => Recipient::HostLinker,
            "nvlink-options" => Recipient::Nvlink,
            _ => Recipient::Other,
        };
        for member in members {
            match member.word.as_str() {
                "-g" if option == "compiler-options" => {
                    self.invocation.stray(member, StrayKind::HostDebug)
                }
                "-suppress-debug-info" | "--suppress-debug-info" if tool == Recipient::Nvlink => {
                    self.nvlink_suppress = Some(member)
                }
                word if word == "-G" || resembles_line_flag(word) => {
                    self.invocation.stray(member, StrayKind::PassedTo(tool))
                }
                _ => {}
            }
        }
    }

    fn finish(mut self) -> Invocation {
        self.sort_files();
        self.settle_targets();
        self.settle_linking();
        self.settle_lines();
        self.invocation
    }

    fn sort_files(&mut self) {
        let run = &mut self.invocation;
        let wraps_cpp = run.compiler == Compiler::NvccWrapper;
        (run.sources, run.inputs) = std::mem::take(&mut self.files)
            .into_iter()
            .partition(|file| {
                let is_host_option =
                    file.starts_with('/') && extension(file).is_empty() && !file[1..].contains('/');
                match (self.language.as_deref(), extension(file)) {
                    (_, "o" | "obj" | "a" | "so" | "lib" | "ptx" | "cubin" | "fatbin") => false,
                    (Some(language), _) => language == "cu" && !is_host_option,
                    (None, "cpp" | "cxx" | "cc" | "C" | "c++") => wraps_cpp,
                    (None, extension) => extension == "cu",
                }
            });
    }

    fn settle_targets(&mut self) {
        let run = &mut self.invocation;
        let targets = &mut run.targets;
        let mut results = Vec::new();
        match (&self.arch, self.codes.as_slice()) {
            (Some(arch), []) => {
                results.push((arch, targets.add_shorthand(&arch.value, &arch.flag())))
            }
            (Some(arch), codes) => {
                for code in codes {
                    let result = targets.add_pair(&arch.value, &code.value, &code.flag());
                    results.push((code, result));
                }
            }
            (None, [code, ..]) => results.push((code, Err("`-code` requires `-arch`".into()))),
            (None, []) => {}
        }
        for gencode in &self.gencodes {
            let result = targets.add_gencode(&gencode.value, &gencode.flag());
            results.push((gencode, result));
        }
        for (option, result) in results {
            if let Err(reason) = result {
                run.reject(option.flag(), reason, false);
            }
        }
        // `nvcc_wrapper` has its own default architecture, which is set when it is installed.
        if run.compiler == Compiler::NvccWrapper && run.targets.is_default() {
            run.targets.set = TargetSet::Unknown;
        }
        let listed = &mut run.targets.listed;
        match run.stage {
            Stage::Cubin => listed.retain(|code| code.kind == CodeKind::Cubin),
            Stage::Ptx => {
                for code in listed {
                    code.kind = CodeKind::Ptx;
                }
            }
            _ => {}
        }
    }

    fn settle_linking(&mut self) {
        let run = &mut self.invocation;
        let listed = &run.targets.listed;
        let emits_lto = listed.iter().any(|code| code.kind == CodeKind::Lto);
        run.link_time_optimized = self.lto.is_some() || emits_lto;
        run.links_device_code =
            matches!(run.stage, Stage::DeviceLink | Stage::Link) && !self.skips_device_link;
        if let Some(lto) = &self.lto {
            run.relocatable.get_or_insert_with(|| lto.word.clone());
            if run.stage == Stage::Object
                && !run.sources.is_empty()
                && !(self.gencodes.is_empty() && self.codes.is_empty())
            {
                let reason = "`-dlto` cannot be combined with `-gencode` or `-code` when compiling; use `code=lto_…`";
                run.reject(lto.clone(), reason, false);
            }
        }
        let links_without_debug = run.links_device_code && run.device_debug.is_empty();
        if links_without_debug && let Some(flag) = self.nvlink_suppress.take() {
            let reason = "nvlink accepts `--suppress-debug-info` only with `-G`";
            run.reject(flag, reason, true);
        }
    }

    fn settle_lines(&mut self) {
        let run = &mut self.invocation;
        if !run.line_flags.is_empty() || !run.device_debug.is_empty() {
            run.lines = Lines::Present;
        }
        let debug = run.device_debug.first();
        let full_debug = if self.optimizes_debug.is_some() {
            None
        } else {
            debug.cloned()
        };
        let ptxas = PtxasOptions::parse(std::mem::take(&mut self.ptxas));
        if run.device_debug.is_empty() {
            run.debugging.lacks.push("-G");
            run.debugging.obstacles.clone_from(&run.line_flags);
        }
        run.debugging.obstacles.extend(self.optimizes_debug.take());
        if full_debug.is_none() {
            run.debugging.obstacles.extend(ptxas.optimizing().cloned());
        }
        if let Some(debug) = &full_debug {
            run.slowdowns.push(Slowdown::DeviceDebug);
            let runs_ptxas = run.stage > Stage::Ptx && !run.sources.is_empty();
            if run.link_time_optimized {
                let reason = "`-G` cannot be combined with link-time optimization";
                run.reject(debug.clone(), reason, true);
            } else if runs_ptxas && let Some(level) = ptxas.optimizing() {
                let reason = format!("ptxas rejects `{}` together with `-G`", level.word);
                run.reject(debug.clone(), reason, true);
            }
        } else if !run.link_time_optimized {
            run.slowdowns
                .extend(self.fast_compile.take().map(Slowdown::Flag));
        }
        for flag in std::mem::take(&mut self.cicc) {
            match flag.word.as_str() {
                "-generate-line-info" | "--generate-line-info" => {
                    run.lines = Lines::Present;
                    run.line_flags.push(flag);
                }
                "-g" => {
                    run.lines = Lines::Present;
                    run.slowdowns.push(Slowdown::Flag(flag));
                }
                "-O0" => run.slowdowns.push(Slowdown::Flag(flag)),
                word if resembles_line_flag(word) => {
                    run.stray(flag, StrayKind::PassedTo(Recipient::Cicc))
                }
                _ => {}
            }
        }
        for slip in std::mem::take(&mut self.unknown_slips) {
            if matches!(run.lines, Lines::Present) && !self.forwards_unknown {
                let reason = format!("nvcc has no option `{slip}`");
                run.reject(slip.clone().into(), reason, true);
            }
            run.stray(slip, StrayKind::UnknownOption);
        }
        // ptxas does not run if compilation stops at PTX, so its options have no effect.
        if run.stage == Stage::Ptx {
            for flag in ptxas.line_flags {
                run.stray(flag, StrayKind::PassedTo(Recipient::Ptxas));
            }
        } else {
            ptxas.apply(run);
        }
    }
}

fn stage_of(option: &str) -> Option<Stage> {
    Some(match option {
        "preprocess"
        | "generate-dependencies"
        | "generate-nonsystem-dependencies"
        | "version"
        | "help"
        | "dryrun"
        | "list-gpu-code"
        | "list-gpu-arch"
        | "clean-targets"
        | "fdevice-syntax-only" => Stage::Nothing,
        "ptx" | "optix-ir" | "ltoir" | "tilebc" => Stage::Ptx,
        "cubin" | "tilecubin" => Stage::Cubin,
        "fatbin" | "tilefatbin" => Stage::Fatbin,
        "compile" | "device-c" | "device-w" | "cuda" => Stage::Object,
        "device-link" => Stage::DeviceLink,
        "lib" => Stage::Library,
        _ => return None,
    })
}
