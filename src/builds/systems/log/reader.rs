//! Classifies each line that contains a keyword as a command, a progress line or a side effect, and
//! processes it.

use super::hidden::Announcements;
use super::joining::{self, Damage, asks_for_code, may_have_input};
use super::line::LogLine;
use super::recorder::{Recorder, SeenCommands};
use super::scanner::{Scanner, too_long};
use super::side_effects::{self, SideEffect};
use super::splitting::{self, List};
use super::state::VariableReach;
use crate::base::{DAMAGED_LINES, Error, Files, LOG_SIDE_EFFECTS, Reason, Word};
use crate::builds::Build;
use crate::builds::collect::indirect;
use crate::builds::collect::locate::{self, Located, Syntax};
use crate::builds::collect::tokens::{arguments, assigned_name, bare, names_options_file, tokens};
use crate::shell::Shell;
use crate::toolchain::{Compiler, FLAGS_VARIABLES, is_cu_file, is_probe, may_name_checked_program};
use std::hash::Hash;
use std::io::Read;
use std::path::Path;

pub(crate) struct LogReader<'a, R> {
    path: &'a Path,
    files: &'a Files,
    scanner: Scanner<R>,
    recorder: Recorder<'a>,
    announcements: Announcements,
    seen: SeenCommands,
    side_effect_bytes: usize,
}

impl<'a, R: Read> LogReader<'a, R> {
    pub(crate) fn new(
        path: &'a Path,
        files: &'a Files,
        scanner: Scanner<R>,
        recorder: Recorder<'a>,
    ) -> Self {
        Self {
            path,
            files,
            scanner,
            recorder,
            announcements: Announcements::default(),
            seen: SeenCommands::default(),
            side_effect_bytes: 0,
        }
    }

    pub(crate) fn read(mut self) -> Build {
        let mut line = LogLine::default();
        while self.scanner.find(
            &mut line,
            self.recorder.state.awaits_prompt() || self.recorder.state.mpi_runs_nvcc(),
        ) {
            if let Err(damage) = self.line(&mut line) {
                self.damaged(line.number, damage);
            }
        }
        let fault = self.scanner.fault.take();
        self.report(fault);
        let mut build = Build {
            toolkit: self.recorder.state.toolkit(),
            ..self.recorder.collector.build
        };
        let hidden = self.announcements.unmatched(&build, self.files);
        build.coverage.cannot_check_any(hidden);
        build
            .coverage
            .assumed
            .extend(self.announcements.assumptions());
        build
    }

    fn line(&mut self, line: &mut LogLine) -> Result<(), Damage> {
        if self.recorder.state.follow_make(&line.text) {
            return Ok(());
        }
        if self.recorder.state.awaits_prompt() && side_effects::is_typed(&line.text) {
            let only_assigns = matches!(side_effects::find(&line.text), Some(SideEffect::Assign(at)) if !side_effects::has_program(&line.text[at..]));
            self.recorder
                .state
                .start_typed_command(line.number, only_assigns);
        }
        let whole = joining::continued(line, &mut self.scanner);
        let text = line.text.as_str();
        // This test is much faster than splitting the line, and rejects most host commands.
        let may_name_tool = may_name_checked_program(text);
        if may_name_tool && let Some(found) = locate::command(text) {
            whole?;
            return self.command(line, found);
        }
        if may_name_tool
            || [".cu", "CUDA", "Cuda", "NVCC", "wheel", "editable"]
                .iter()
                .any(|part| text.contains(part))
        {
            self.recorder.state.note_toolkit(text);
            self.announcements.note(line.number, text);
        }
        self.note_indirect(line);
        if let Some(side_effect) = side_effects::find(text) {
            self.side_effect(line, side_effect);
        }
        Ok(())
    }

    fn note_indirect(&mut self, line: &LogLine) {
        let found = indirect::compile(&line.text, self.recorder.state.mpi_runs_nvcc());
        if let Some((source, how)) = found {
            self.announcements
                .note_indirect(line.number, &line.text, source, how);
        }
    }

    fn command(&mut self, line: &mut LogLine, mut found: Located) -> Result<(), Damage> {
        let program = &line.text[found.program.clone()];
        let compiler = Compiler::named(program);
        let is_nvcc = compiler.is_some_and(Compiler::is_nvcc);
        if compiler == Some(Compiler::Clang) && !names_cuda_language(&line.text) {
            self.note_indirect(line);
            return Ok(());
        }
        let is_open = found.range.end == line.text.len();
        let wraps = if compiler.is_some() && is_open {
            joining::unwrapped(line, &found, &mut self.scanner)
        } else {
            Ok(false)
        };
        if is_open {
            found.range.end = line.text.len();
        }
        let text = &line.text[found.range.clone()];
        let rest = &line.text[found.arguments..found.range.end];
        if compiler.is_some()
            && self.announcements.packages.awaits_compile(&line.text)
            && may_have_input(rest)
        {
            self.announcements
                .packages
                .note_compile(line.number, &line.text);
        }
        if self.is_repeat(text) || self.is_libtool_request(line, &found) {
            return Ok(());
        }
        let has_input = may_have_input(rest);
        let is_cut = joining::is_cut(rest) || is_nvcc && !has_input && asks_for_code(rest);
        if compiler.is_some() && (is_cut || wraps.is_err()) {
            let is_flag_probe = !has_input && joining::is_flag_probe(&line.text, &found);
            let is_mention = found.is_labelled && !has_input || is_flag_probe || is_probe(text);
            return if is_mention {
                Ok(())
            } else {
                Err(wraps.err().unwrap_or(Damage::Cut))
            };
        }
        let results = |build: &Build| build.commands.len() + build.coverage.unchecked.len();
        let before = results(&self.recorder.collector.build);
        let is_mention = found.is_labelled && !has_input;
        let is_list = found.syntax == Syntax::List;
        self.run(line, found, is_mention)?;
        // The line may hold the compile in a form that the shell does not run.
        let build = &self.recorder.collector.build;
        if !is_list && results(build) == before && build.coverage.unchecked.len() < DAMAGED_LINES {
            self.announcements.note_compile(line.number, &line.text);
        }
        Ok(())
    }

    fn run(&mut self, line: &LogLine, found: Located, is_mention: bool) -> Result<(), Damage> {
        let traced = line.traced(self.path);
        let commands = match found.syntax {
            Syntax::Posix => {
                let command = traced.slice(found.range.clone());
                let problem = self.shell().run(&command).err();
                self.report(if is_mention { None } else { problem });
                return Ok(());
            }
            Syntax::Windows => splitting::windows_commands(
                traced.slice(found.program),
                &traced.slice(found.arguments..found.range.end),
            ),
            Syntax::List => {
                match splitting::python_list(&traced.slice(found.program.start - 1..traced.len())) {
                    List::Whole(words) => vec![words],
                    List::Unclosed => return Err(Damage::Cut),
                    List::Code => return Ok(()),
                }
            }
        };
        let mut shell = self.shell();
        for words in commands {
            shell.run_words(words);
        }
        Ok(())
    }

    /// Whether this is a call to libtool that is followed by the command that libtool really runs.
    /// Only that second command is checked.
    fn is_libtool_request(&mut self, line: &LogLine, found: &Located) -> bool {
        line.text[..found.program.start].contains("--mode=")
            && self.scanner.peek().is_some_and(|next| {
                next.text.contains("libtool: ") && {
                    let mut sources =
                        arguments(&line.text[found.arguments..]).filter(|word| is_cu_file(word));
                    sources.any(|source| next.text.contains(source))
                }
            })
    }

    fn side_effect(&mut self, line: &LogLine, side_effect: SideEffect) {
        match side_effect {
            SideEffect::ChangeDirectory(folder) => self.recorder.state.change_directory(folder),
            SideEffect::Unset(names) => {
                for (_, name) in tokens(names) {
                    self.recorder.state.variables.remove(name);
                }
            }
            SideEffect::Export(at) => self.assign(line, at, VariableReach::Exported),
            SideEffect::Assign(at) => {
                let prefix = line.text[..at].trim_end();

                // `set -x` prints the variables of a command on a line of their own.
                let reach = if side_effects::has_program(&line.text[at..]) {
                    VariableReach::CommandOn(line.number)
                } else if prefix.ends_with('+') {
                    VariableReach::CommandOn(line.number + 1)
                } else {
                    VariableReach::Shell
                };
                self.assign(line, at, reach);
            }
            // These commands only connect links to compiles and write options files. It is safe to
            // skip them, because a missing options file is reported.
            SideEffect::Files(_) if self.side_effect_bytes >= LOG_SIDE_EFFECTS => {}
            SideEffect::Files(at) => {
                let text = &line.text[at..];
                if text.contains('>')
                    || !self.recorder.collector.build.commands.is_empty() && !self.is_repeat(text)
                {
                    self.side_effect_bytes += text.len();
                    let traced = line.traced(self.path);
                    let problem = self.shell().run(&traced.part(&traced[at..])).err();
                    self.report(problem.filter(|problem| problem.reason == Reason::Limit));
                }
            }
        }
    }

    fn assign(&mut self, line: &LogLine, at: usize, reach: VariableReach) {
        let traced = line.traced(self.path);
        let mut export = Word::plain("export");
        for word in arguments(&traced[at..]) {
            if assigned_name(bare(word)).is_some() {
                export.append(" ", &traced.part(word));
            } else if reach != VariableReach::Exported {
                break;
            } else if let Some((_, old)) = self.recorder.state.variables.get_mut(word) {
                *old = reach;
            }
        }
        let mut shell = self.shell();
        let problem = shell.run(&export).err();
        for (name, value) in shell.exported() {
            self.recorder.state.set(name, value, reach);
        }
        let sets_flags = FLAGS_VARIABLES.iter().any(|name| export.contains(name));
        self.report(problem.filter(|problem| sets_flags || problem.reason == Reason::Limit));
    }

    /// Creates a shell for a single line, so that a `cd` in that line does not affect later lines.
    fn shell(&mut self) -> Shell<'_> {
        let directory = self.recorder.state.directory().clone();
        Shell::new(&mut self.recorder, directory)
    }

    fn is_repeat(&mut self, command: &str) -> bool {
        let mut hasher = self.recorder.hasher(names_options_file(command));
        self.recorder.state.hash_for(command, &mut hasher);
        command.hash(&mut hasher);
        !self.seen.is_new(&hasher)
    }

    fn report(&mut self, error: Option<Error>) {
        let build = &mut self.recorder.collector.build;
        if let Some(error) = error
            && build.coverage.unchecked.len() < DAMAGED_LINES
        {
            build.cannot_check(error);
        }
    }

    fn damaged(&mut self, number: usize, damage: Damage) {
        let message = match damage {
            Damage::Cut => "this command is truncated, or a part of it is omitted",
            Damage::Wrapped => "this command appears to have a line break inside a word",
            Damage::TooLong => return self.report(Some(too_long(number))),
        };
        let advice =
            "redirect the build output to a file, for example with `make > build.log 2>&1`";
        self.report(Some(
            Error::damaged(format!("{message}; {advice}")).on_line(number),
        ));
    }
}

/// Whether a clang command may compile the CUDA language. An offloading target also contains `cuda`.
fn names_cuda_language(text: &str) -> bool {
    text.contains(".cu")
        || ["x cuda", "xcuda", "--cuda", "\"cuda\"", "'cuda'"]
            .iter()
            .any(|mark| text.contains(mark))
}
