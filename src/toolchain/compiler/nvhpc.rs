//! Interprets commands of the NVIDIA HPC compilers: `nvc++`, `nvc` and `nvfortran`.
//!
//! Their help lists `[no]lineinfo` and `[no]debug` under `-gpu=` but gives no default. It also does
//! not say how `-g`, `-gopt` or `-Minfo` affect device line information.
//! So the result is known only if `-gpu=` contains one of those keywords.

use super::{ArgumentStream, Compiler, Flag, Gap, Invocation, Lines, Stage, TargetSet};
use crate::base::{Word, extension};
use crate::gpu::Code;

#[rustfmt::skip]
const TAKES_VALUE: &[&str] = &[
    "-o", "-x", "-I", "-D", "-U", "-L", "-l", "-MF", "-MT", "-MQ", "-include", "-isystem", "-module", "-tp", "-Xlinker",
];
const SOURCES: &[&str] = &[
    "c", "cc", "cpp", "cxx", "c++", "cu", "f", "for", "fpp", "ftn", "f77", "f90", "f95", "f03",
    "f08", "cuf",
];

/// The enabled programming models. If an option is repeated, the last one applies.
#[derive(Default)]
struct Models {
    cuda: bool,
    openacc: Option<Offload>,
    standard: Option<Offload>,
    openmp: Option<Offload>,
    /// The value of `-target`. It applies to the models that do not specify their own target.
    target: Option<Offload>,
}

#[derive(Clone, Copy, PartialEq)]
enum Offload {
    Unsaid,
    Gpu,
    Host,
}

impl Offload {
    fn of(list: &str) -> Self {
        let has = |names: &[&str]| list.split([',', ':']).any(|member| names.contains(&member));
        if has(&["gpu", "tesla", "nvidia"]) || list.contains(crate::base::UNKNOWN) {
            Self::Gpu
        } else if has(&["host", "multicore"]) {
            Self::Host
        } else {
            Self::Unsaid
        }
    }
}

impl Models {
    fn use_gpu(&self) -> bool {
        self.cuda
            || self.reaches_gpu(self.openacc, Offload::Gpu)
            || self.reaches_gpu(self.standard, Offload::Gpu)
            || self.reaches_gpu(self.openmp, Offload::Host)
    }

    fn reaches_gpu(&self, model: Option<Offload>, default: Offload) -> bool {
        match model {
            Some(Offload::Unsaid) => self.target.unwrap_or(default) == Offload::Gpu,
            model => model == Some(Offload::Gpu),
        }
    }
}

#[derive(Default)]
struct NvhpcReader {
    run: Invocation,
    models: Models,
    /// The last of `lineinfo` and `nolineinfo`.
    line_member: Option<Flag>,
    /// The last of `debug` and `nodebug`.
    debug_member: Option<Flag>,
    host_debug: bool,
}

/// Returns `None` for a link command and for a host-only compilation.
pub(crate) fn analyze(arguments: &mut ArgumentStream) -> Option<Invocation> {
    let mut reader = NvhpcReader::default();
    reader.run.compiler = Compiler::Nvhpc;
    reader.run.targets.set = TargetSet::Native;
    while let Some(word) = arguments.next() {
        let takes_value = TAKES_VALUE.contains(&word.as_str());
        let value = if takes_value { arguments.value() } else { None };
        match value {
            Some(file) if word.as_str() == "-o" => reader.run.output = Some(file),
            Some(language) if word.as_str() == "-x" => {
                reader.models.cuda |= language.starts_with("cu")
            }
            Some(_) => {}
            None => reader.single(word),
        }
    }
    // An unknown part of the command may contain the option that enables offloading.
    let may_offload =
        reader.models.use_gpu() || (!arguments.gaps.is_empty() && reader.line_member.is_some());
    let has_sources = !reader.run.sources.is_empty() || !arguments.gaps.is_empty();
    if !may_offload || !has_sources {
        return None;
    }
    Some(reader.finish())
}

impl NvhpcReader {
    fn single(&mut self, word: Word) {
        let (name, list) = word.split_once('=').unwrap_or((&word, &word[word.len()..]));
        let run = &mut self.run;
        let models = &mut self.models;
        match name {
            "-E" | "-F" | "-P" | "-M" | "-MM" | "-dryrun" | "-#" | "--version"
            | "-fsyntax-only" => run.stage = Stage::Nothing,
            "-c" | "-S" => run.stage = run.stage.min(Stage::Object),
            "-g" | "-gopt" => self.host_debug = true,
            "-cuda" | "-Mcuda" => models.cuda = true,
            "-acc" | "-ta" => models.openacc = Some(Offload::of(list)),
            "-noacc" => models.openacc = None,
            "-stdpar" => models.standard = Some(Offload::of(list)),
            "-nostdpar" => models.standard = None,
            "-mp" => models.openmp = Some(Offload::of(list)),
            "-nomp" => models.openmp = None,
            "-target" => models.target = Some(Offload::of(list)),
            _ if name.starts_with('-') => {}
            _ => {
                let suffix = extension(&word).to_ascii_lowercase();
                models.cuda |= matches!(&*suffix, "cu" | "cuf");
                if SOURCES.contains(&&*suffix) {
                    run.sources.push(word.clone());
                } else {
                    run.inputs.push(word.clone());
                }
            }
        }
        // `-Mcuda` and `-ta` are the older spellings.
        if matches!(name, "-gpu" | "-Mcuda" | "-ta") {
            for member in word.part(list).pieces(|c| c == ',' || c == ':') {
                self.member(member);
            }
        }
    }

    fn member(&mut self, member: Word) {
        let targets = &mut self.run.targets;
        match member.as_str() {
            "lineinfo" | "nolineinfo" => self.line_member = Some(member.into()),
            "debug" | "nodebug" => self.debug_member = Some(member.into()),
            "ccnative" => {}
            name => {
                let Some(number) = name.strip_prefix("cc").or_else(|| name.strip_prefix("sm_"))
                else {
                    return;
                };
                targets.listed.extend(Code::parse(&format!("sm_{number}")));
                // The documentation does not say which PTX is embedded with the SASS.
                targets.set = TargetSet::Unknown;
                targets.flags.push(member.into());
            }
        }
    }

    fn finish(self) -> Invocation {
        let mut run = self.run;
        match self.debug_member {
            Some(flag) if flag.word.as_str() == "debug" => run.device_debug.push(flag),
            Some(flag) => {
                run.debugging.lacks.push("debug");
                run.debugging.obstacles.push(flag);
            }
            None => {
                run.debugging.lacks.push("-gpu=debug");
                run.debugging.is_undocumented = self.host_debug;
            }
        }
        let device_debug = !run.device_debug.is_empty();
        match self.line_member {
            Some(flag) if flag.word.as_str() == "lineinfo" => {
                run.lines = Lines::Present;
                run.line_flags.push(flag);
            }
            Some(flag) if !device_debug && !self.host_debug => run.lines = Lines::Suppressed(flag),
            None if device_debug => run.lines = Lines::Present,
            _ => run
                .gaps
                .extend(run.sources.first().cloned().map(Gap::UndocumentedDefault)),
        }
        run
    }
}
