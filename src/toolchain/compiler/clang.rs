//! Interprets clang commands that compile CUDA. Unlike in nvcc, `-g` and `-O` apply to both host
//! code and device code.

use super::ptxas::PtxasOptions;
use super::spelling::resembles_line_flag;
use super::{
    ArgumentStream, Compiler, Flag, Invocation, Lines, Recipient, Slowdown, Stage, StrayKind,
    TargetSet,
};
use crate::base::{Word, extension};
use crate::gpu::{Code, CodeKind};

const TAKES_VALUE: &[&str] = &[
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-MF",
    "-MT",
    "-MQ",
    "-include",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "--sysroot",
    "-target",
    "-mllvm",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "-Xcuda-fatbinary",
    "-include-pch",
];

#[derive(Clone, Copy, PartialEq)]
enum DebugLevel {
    None,
    DirectivesOnly,
    Tables,
    Full,
}

fn debug_level(option: &str) -> Option<DebugLevel> {
    let level = option.strip_prefix("-g")?;
    Some(match level.strip_prefix("gdb").unwrap_or(level) {
        "0" => DebugLevel::None,
        "line-directives-only" => DebugLevel::DirectivesOnly,
        "1" | "line-tables-only" | "mlt" => DebugLevel::Tables,
        "" | "2" | "3" | "full" | "lldb" | "sce" | "dwarf" | "dwarf-2" | "dwarf-3" | "dwarf-4"
        | "dwarf-5" => DebugLevel::Full,
        _ => return None,
    })
}

#[derive(Default)]
struct ClangReader {
    invocation: Invocation,
    language: Option<Word>,
    debug: Option<DebugLevel>,
    level: Option<Flag>,
    unoptimized_debug: Option<Flag>,
    front_end_lines: bool,
    /// Each `--cuda-include-ptx` or its opposite, with its architecture or `all`.
    ptx_choices: Vec<(bool, String)>,
    has_new_driver: bool,
    /// The architectures for which `-Xarch_` asks for lines.
    with_own_lines: Vec<(Code, Flag)>,
    ptxas: Vec<Flag>,
    is_hip: bool,
}

/// The offload driver that embeds no PTX by default is the default from this version on.
const FIRST_WITH_NEW_DRIVER: u32 = 20;

/// `-Xarch_` names the host, the device, a GPU architecture or the first part of a target triple.
fn is_for_host(option: &str) -> bool {
    let name = option.strip_prefix("-Xarch_");
    name.is_some_and(|name| !regex::regex!("^(device|sm_|nvptx)").is_match(name))
}

pub(crate) fn analyze(arguments: &mut ArgumentStream, program: &str) -> Option<Invocation> {
    let version = regex::regex!(r"(?:clang(?:\+\+)?|llvm)-?(\d+)\b").captures(program);
    let version = version.and_then(|found| found[1].parse::<u32>().ok());
    let mut reader = ClangReader {
        has_new_driver: version >= Some(FIRST_WITH_NEW_DRIVER),
        ..ClangReader::default()
    };
    reader.invocation.compiler = Compiler::Clang;
    while let Some(word) = arguments.next() {
        let takes_value = word.starts_with("-Xarch_")
            || TAKES_VALUE.contains(&word.as_str())
            || ["-o", "-x", "-Xclang", "-Xcuda-ptxas"].contains(&word.as_str());
        let value = if takes_value { arguments.value() } else { None };
        match value {
            Some(value) => reader.valued(Flag {
                word: value.clone(),
                extent: vec![word, value],
            }),
            None => reader.single(word.into()),
        }
    }
    reader.finish()
}

impl ClangReader {
    fn valued(&mut self, flag: Flag) {
        let asks_for_lines = debug_level(&flag.word).is_some_and(|level| level != DebugLevel::None);
        match flag.extent[0].as_str() {
            "-o" => self.invocation.output = Some(flag.word),
            "-x" => self.language = Some(flag.word),
            "-Xcuda-ptxas" => self.ptxas.push(flag),
            "-Xclang" => self.front_end_lines |= flag.word.starts_with("-debug-info-kind="),
            option if is_for_host(option) && flag.word.as_str() == "-g" => {
                self.invocation.stray(flag, StrayKind::HostDebug)
            }
            option if is_for_host(option) && asks_for_lines => self
                .invocation
                .stray(flag, StrayKind::PassedTo(Recipient::HostCompiler)),
            option if is_for_host(option) => {}
            option
                if asks_for_lines
                    && let Some(code) = option.strip_prefix("-Xarch_").and_then(Code::parse) =>
            {
                self.with_own_lines.push((code, flag));
            }
            option if option.starts_with("-Xarch_") => self.single(flag),
            _ if asks_for_lines => self
                .invocation
                .stray(flag.word, StrayKind::ValueOf(flag.extent[0].clone())),
            _ => {}
        }
    }

    fn single(&mut self, flag: Flag) {
        let run = &mut self.invocation;
        let word = flag.word.clone();
        let (name, value) = word.split_once('=').unwrap_or((&word, &word[word.len()..]));
        match name {
            "-E"
            | "-M"
            | "-MM"
            | "-fsyntax-only"
            | "-###"
            | "--version"
            | "--cuda-host-only"
            | "--offload-host-only" => {
                run.stage = Stage::Nothing;
            }
            "-S" | "-emit-llvm" => run.stage = run.stage.min(Stage::Ptx),
            "-c" => run.stage = run.stage.min(Stage::Object),
            "-fgpu-rdc" | "-fcuda-rdc" => run.relocatable = Some(word),
            "-fno-gpu-rdc" | "-fno-cuda-rdc" => run.relocatable = None,
            "--cuda-noopt-device-debug" => self.unoptimized_debug = Some(flag),
            "--no-cuda-noopt-device-debug" => self.unoptimized_debug = None,
            "--cuda-include-ptx" | "--no-cuda-include-ptx" => self
                .ptx_choices
                .push((!name.starts_with("--no-"), value.to_owned())),
            "--offload-new-driver" | "--no-offload-new-driver" => {
                self.has_new_driver = !name.starts_with("--no-")
            }
            "--no-cuda-gpu-arch" | "--no-offload-arch" => {
                let is_removed = |code: &Code| {
                    value
                        .split(',')
                        .any(|name| name == "all" || name == code.to_string())
                };
                run.targets.listed.retain(|code| !is_removed(code));
            }
            "--cuda-gpu-arch" | "--offload-arch" => self.architectures(&word.part(value), flag),
            "-xcuda" | "-xhip" | "-xc++" | "-xc" => self.language = Some(word.slice(2..word.len())),
            _ if name.starts_with("-O") => self.level = Some(flag),
            _ if debug_level(name).is_some() => {
                self.debug = debug_level(name);
                run.line_flags.push(flag);
            }
            _ if name.starts_with("-l") && resembles_line_flag(&word) => {
                run.stray(flag, StrayKind::TakenForLibrary)
            }
            _ if name == "-G" || resembles_line_flag(&word) => {
                run.stray(flag, StrayKind::UnknownOption)
            }
            _ if name.starts_with('-') => {}
            _ => match (self.language.as_deref(), extension(&word)) {
                (Some("cuda"), _) | (None | Some("none"), "cu") => run.sources.push(word),
                _ => run.inputs.push(word),
            },
        }
    }

    fn architectures(&mut self, list: &Word, flag: Flag) {
        let targets = &mut self.invocation.targets;
        for name in list.pieces(|c| c == ',') {
            self.is_hip |= name.starts_with("gfx");
            match targets.read(&name, &flag) {
                Ok(code) => targets.listed.extend(code),
                Err(_) if name.as_str() == "native" => targets.set = TargetSet::Native,
                Err(_) => targets.set = TargetSet::Unknown,
            }
        }
        targets.flags.push(flag);
    }

    fn finish(mut self) -> Option<Invocation> {
        let listed = &self.invocation.targets.listed;
        let own_lines = std::mem::take(&mut self.with_own_lines);
        let has_own_lines = |code: &Code| own_lines.iter().any(|(own, _)| own == code);
        if !listed.is_empty() && listed.iter().all(has_own_lines) {
            for (_, flag) in own_lines {
                self.single(flag);
            }
        } else {
            self.invocation.lines_only_for = own_lines.iter().map(|(code, _)| code.arch).collect();
        }
        let mut run = self.invocation;
        if run.sources.is_empty() || self.is_hip {
            return None;
        }
        let has_ptx = |code: &&Code| {
            let choice = self
                .ptx_choices
                .iter()
                .rfind(|(_, name)| name == "all" || *name == code.to_string());
            choice.map_or(!self.has_new_driver, |(is_included, _)| *is_included)
        };
        let ptx: Vec<_> = (run.targets.listed.iter())
            .filter(has_ptx)
            .map(|code| Code::new(CodeKind::Ptx, code.arch))
            .collect();
        run.targets.listed.extend(ptx);

        let debug = self.debug.unwrap_or(DebugLevel::None);
        if debug != DebugLevel::Full {
            run.debugging.lacks.push("-g");
            run.debugging
                .obstacles
                .extend(run.line_flags.last().cloned());
        }
        let optimizes = matches!(&self.level, Some(level) if level.word.as_str() != "-O0");
        if self.unoptimized_debug.is_none() && optimizes {
            run.debugging.lacks.push("--cuda-noopt-device-debug");
        }
        if debug != DebugLevel::None || self.front_end_lines {
            run.lines = Lines::Present;
        } else {
            run.line_flags.clear();
        }
        match self.level {
            None => run.slowdowns.push(Slowdown::NoOptimizationLevel),
            Some(level) if !optimizes => run.slowdowns.push(Slowdown::Flag(level)),
            Some(_) => {}
        }
        let has_tables = matches!(debug, DebugLevel::Tables | DebugLevel::Full);
        if has_tables && let Some(flag) = self.unoptimized_debug {
            run.device_debug.push(flag.clone());
            run.slowdowns.push(Slowdown::Flag(flag));
        }
        PtxasOptions::parse(self.ptxas).apply(&mut run);
        Some(run)
    }
}
