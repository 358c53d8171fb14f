//! Turns the compiles that a reader found into commands.
//!
//! A flag that a compile may or may not get gives it a second form, as an unknown condition in a
//! Makefile does. So one verdict serves both.

use super::flags::mentions;
use super::reading::{Compile, Placement, Reading};
use crate::base::{Traced, Word};
use crate::builds::{Build, Collector};
use crate::shell::{Call, Host};
use crate::toolchain::{Gap, is_cu_file, is_debug_flag, is_line_flag};
use std::path::Path;
use std::sync::Arc;

/// The commands of `reading`, and the place of each. Any compile may get the `loose` flags.
pub(super) fn collect(
    reading: &Reading,
    loose: &[Word],
    folder: &Path,
    mut collector: Collector,
) -> (Build, Vec<Arc<Placement>>) {
    let directory: Arc<Path> = folder.into();
    let mut places = Vec::new();
    for compile in &reading.compiles {
        let doubts = Doubts::of(compile, loose);
        let forms = doubts.forms(compile);
        for source in &compile.sources {
            let name = source.strip_prefix(folder).unwrap_or(source);
            let mut first_form = None;
            for flags in &forms {
                let index = places.len();
                collector.run(Call::certain(words(flags, name), &directory, Vec::new()));
                let Some(command) = collector.build.commands.get_mut(index) else {
                    break;
                };
                command.alternative_of = first_form;
                first_form.get_or_insert(index);
                command.invocation.gaps.extend(doubts.gaps.iter().cloned());
                places.push(compile.place.clone());
            }
        }
    }
    (collector.build, places)
}

/// What a compile may get besides its certain flags.
#[derive(Default)]
struct Doubts {
    line_flag: Option<Word>,
    debug_flag: Option<Word>,
    gaps: Vec<Gap>,
}

impl Doubts {
    fn of(compile: &Compile, loose: &[Word]) -> Self {
        let mut doubts = Self::default();
        let possible = compile.flags.iter().filter(|flag| !flag.is_certain);
        for word in possible.map(|flag| &flag.word).chain(loose) {
            doubts.add(word);
        }
        if !compile.has_targets {
            doubts.gaps.push(Gap::AbsentTargets);
        }
        doubts
    }

    fn add(&mut self, word: &Word) {
        const MOST_GAPS: usize = 4;
        let mut unknown = None;
        if !word.is_known() {
            unknown = Some(word.clone());
        }
        for flag in mentions(word) {
            if is_line_flag(&flag) {
                self.line_flag.get_or_insert(flag);
            } else if is_debug_flag(&flag) {
                self.debug_flag.get_or_insert(flag);
            } else {
                // It names an options file, which can hold any flag.
                unknown = Some(Traced::unknown(flag.span()).into());
            }
        }
        if self.gaps.len() < MOST_GAPS {
            self.gaps.extend(unknown.map(Gap::UnknownOptions));
        }
    }

    /// The flags of each form. The first has only the certain ones.
    fn forms(&self, compile: &Compile) -> Vec<Vec<Word>> {
        let certain = compile.flags.iter().filter(|flag| flag.is_certain);
        let certain: Vec<Word> = certain.map(|flag| flag.word.clone()).collect();
        let mut forms = vec![certain.clone()];
        for flag in self.line_flag.iter().chain(&self.debug_flag) {
            if !certain.contains(flag) {
                forms.push([std::slice::from_ref(flag), &certain].concat());
            }
        }
        forms
    }
}

fn words(flags: &[Word], source: &Path) -> Vec<Word> {
    let name = source.to_string_lossy();
    let mut words = vec![Word::plain("nvcc")];
    words.extend_from_slice(flags);
    if !is_cu_file(&name) {
        words.extend(["-x", "cu"].map(Word::plain));
    }
    words.push(Word::plain("-c"));
    words.push(Word::plain(name));
    words
}
