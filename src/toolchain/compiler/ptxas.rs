//! Interprets ptxas options, from a ptxas command or from a pass-through option such as `-Xptxas`.

use super::spelling::resembles_line_flag;
use super::{
    ArgumentStream, Compiler, Flag, Invocation, Lines, Recipient, Slowdown, Stage, StrayKind,
};
use crate::base::Word;
use crate::gpu::CodeKind;

/// The parsed ptxas options. If an option is repeated, the last one applies.
#[derive(Default)]
pub(crate) struct PtxasOptions {
    pub line_flags: Vec<Flag>,
    pub suppress: Option<Flag>,
    pub debug: Option<Flag>,
    level: Option<(Word, Flag)>,
    fastest_compile: Option<Flag>,
    arch: Option<(Word, Flag)>,
    output: Option<Word>,
    files: Vec<Word>,
}

impl PtxasOptions {
    pub(crate) fn parse(flags: impl IntoIterator<Item = Flag>) -> Self {
        let mut options = Self::default();
        let mut flags = flags.into_iter();
        while let Some(mut flag) = flags.next() {
            let word = flag.word.clone();
            let (name, attached) = match word.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None if matches!(word.as_bytes(), [b'-', b'O', b'0'..=b'9']) => {
                    ("-O", Some(&word[2..]))
                }
                None => (word.as_str(), None),
            };
            let mut value = || {
                let value = attached.map(|value| word.part(value)).or_else(|| {
                    let next = flags.next()?;
                    flag.extent.extend(next.extent);
                    Some(next.word)
                });
                value.map(|value| (value, flag.clone()))
            };
            match name {
                "-O" | "--opt-level" => options.level = value(),
                "-Ofc" | "--Ofast-compile" => {
                    options.fastest_compile = value()
                        .filter(|(level, _)| level.as_str() == "max")
                        .map(|(_, flag)| flag);
                }
                "-arch" | "--gpu-name" => options.arch = value(),
                "-o" | "--output-file" => options.output = value().map(|(file, _)| file),
                "-suppress-debug-info" | "--suppress-debug-info" => options.suppress = Some(flag),
                "-g" | "--device-debug" => options.debug = Some(flag),
                _ if resembles_line_flag(name) => options.line_flags.push(flag),
                _ if !name.starts_with('-') => options.files.push(word),
                _ => {}
            }
        }
        options
    }

    /// Returns the options that disable optimization. `-O1` is not included, because it slows code
    /// down by less than 1.5 times.
    pub(crate) fn slowdowns(&self) -> impl Iterator<Item = &Flag> {
        let level_zero = self.level.iter().filter(|(level, _)| level.as_str() == "0");
        let unoptimized = self.debug.iter().chain(level_zero.map(|(_, flag)| flag));
        unoptimized.chain(&self.fastest_compile)
    }

    /// Returns the `-O` option if its level is above 0. ptxas rejects that together with `-g`.
    pub(crate) fn optimizing(&self) -> Option<&Flag> {
        let (level, flag) = self.level.as_ref()?;
        if level.as_str() == "0" {
            return None;
        }
        Some(flag)
    }

    /// Applies these options to `invocation`. Call this after the front end's options are applied,
    /// because ptxas can remove line information but cannot create it.
    pub(crate) fn apply(self, invocation: &mut Invocation) {
        invocation
            .slowdowns
            .extend(self.slowdowns().cloned().map(Slowdown::Flag));
        for flag in self.line_flags.into_iter().chain(self.debug) {
            invocation.stray(flag, StrayKind::PassedTo(Recipient::Ptxas));
        }
        if let Some(flag) = self.suppress {
            invocation.debugging.obstacles.push(flag.clone());
            invocation.lines = Lines::Suppressed(flag);
        }
    }
}

/// Returns the remaining `arguments` followed by `flags`, with each `-optf` file expanded.
pub(crate) fn with_options_files(flags: Vec<Flag>, arguments: &mut ArgumentStream) -> Vec<Flag> {
    let mut flags = flags.into_iter();
    let mut options = Vec::new();
    let mut next =
        |arguments: &mut ArgumentStream| arguments.next().map(Flag::from).or_else(|| flags.next());
    while let Some(flag) = next(arguments) {
        let word = &flag.word;
        let (name, file) = word.split_once('=').unzip();
        if !matches!(name.unwrap_or(word), "-optf" | "--options-file") {
            options.push(flag);
            continue;
        }
        let attached = file.map(|file| word.part(file));
        if let Some(names) = attached.or_else(|| Some(next(arguments)?.word)) {
            arguments.splice(names.pieces(|c| c == ',').collect());
        }
    }
    options
}

pub(crate) fn analyze(arguments: &mut ArgumentStream) -> Invocation {
    let mut options = PtxasOptions::parse(with_options_files(Vec::new(), arguments));
    let mut invocation = Invocation {
        compiler: Compiler::Ptxas,
        stage: Stage::Cubin,
        inputs: std::mem::take(&mut options.files),
        output: options.output.take().or_else(|| Some(Word::plain("elf.o"))),
        ..Invocation::default()
    };
    if let Some((arch, flag)) = options.arch.take() {
        match invocation.targets.read(&arch, &flag) {
            Ok(Some(code)) if code.kind == CodeKind::Cubin => invocation.targets.listed.push(code),
            Ok(_) => {}
            Err(reason) => invocation.reject(flag.clone(), reason, false),
        }
        invocation.targets.flags.push(flag);
    }
    if options.debug.is_none() {
        invocation.debugging.lacks.push("-g");
        let obstacles = options.line_flags.iter().chain(options.optimizing());
        invocation.debugging.obstacles.extend(obstacles.cloned());
    }
    options.apply(&mut invocation);
    invocation
}

/// Finds the option that disabled optimization among the ptxas options recorded in a binary.
pub(crate) fn recorded_slowdown(options: &str) -> Option<String> {
    let recorded = Word::plain(options);
    let options = PtxasOptions::parse(recorded.pieces(char::is_whitespace).map(Flag::from));
    options.slowdowns().next().map(Flag::to_string)
}
