//! Connects a command's input and output to files, here-documents and process substitutions.

use super::Status;
use super::interpreter::Shell;
use super::lexer::{Redirect, WordSyntax};
use super::parser::Node;
use crate::base::{Traced, Word};
use path_clean::PathClean;
use std::path::PathBuf;

const PIPES: &str = "/dev/fd/";
/// The descriptor that bash gives to the first process substitution.
const FIRST_PIPE: usize = 63;

#[derive(Clone)]
pub(super) struct FileWrite {
    path: PathBuf,
    name: Word,
    text: Word,
    appends: bool,
}

impl FileWrite {
    /// Whether a later command may read settings from the text.
    pub(super) fn may_be_settings(&self) -> bool {
        self.text.is_known() && !self.name.ends_with("log")
    }

    pub(super) fn same(&self, other: &Self) -> bool {
        (&self.path, self.text.as_str(), self.appends)
            == (&other.path, other.text.as_str(), other.appends)
    }
}

impl Shell<'_> {
    pub(super) fn redirected(
        &mut self,
        text: &Word,
        inner: &Node,
        redirections: &[(Redirect, WordSyntax)],
        is_last: bool,
    ) -> Status {
        let mut input = None;
        let mut output = None;
        for (redirect, target) in redirections {
            let mut word = self.expand_whole(text, target);
            let cause = text.slice(target.range.clone());
            let unknown = || Word::from(Traced::unknown(cause.span()));
            match redirect {
                Redirect::Duplicate if &word == "1" => {}
                Redirect::Duplicate if &word == "-" || word.parse::<u8>().is_ok() => {
                    // Descriptors are not tracked, and a high one may lead back to the output.
                    if !matches!(word.as_str(), "-" | "2") {
                        self.print(None, &cause);
                    }
                    output = Some((Word::plain("/dev/null"), false))
                }
                Redirect::Write | Redirect::Append if &word == "/dev/stdout" => {}
                Redirect::Write | Redirect::Append | Redirect::Duplicate => {
                    output = Some((word, *redirect == Redirect::Append))
                }
                Redirect::OtherOutput => self.write_file(word, unknown(), false),
                Redirect::Read => input = Some(self.read_file(&word).unwrap_or_else(unknown)),
                Redirect::OtherInput => input = Some(unknown()),
                Redirect::HereString => {
                    word.append("\n", &Word::default());
                    input = Some(word);
                }
                Redirect::HereDocument { strips_tabs: false } => input = Some(word),
                Redirect::HereDocument { strips_tabs: true } => {
                    let mut lines = Traced::default();
                    for line in word.split_inclusive('\n') {
                        word.part(line.trim_start_matches('\t'))
                            .append_to(&mut lines);
                    }
                    input = Some(lines.into());
                }
                Redirect::Other => {}
            }
        }
        let outer = input.map(|input| self.input.replace(input));
        let (status, printed) = match output {
            Some(_) => self.capture(|shell| shell.last_node(text, inner, is_last)),
            None => (self.last_node(text, inner, is_last), Traced::default()),
        };
        // `exec` alone redirects all later commands.
        let lasts = matches!(inner, Node::Simple(words) if matches!(&words[..], [word] if &text[word.range.clone()] == "exec"));
        if let Some(outer) = outer
            && !lasts
        {
            self.input = outer;
        }
        if let Some((name, appends)) = output {
            let printed = if lasts {
                Traced::unknown(name.span())
            } else {
                printed
            };
            self.write_file(name, printed.into(), appends);
        }
        status
    }

    /// Returns `None` if the contents are unknown.
    pub(super) fn read_file(&mut self, name: &Word) -> Option<Word> {
        let text = match name.strip_prefix(PIPES) {
            Some(number) => self
                .pipes
                .get(number.parse::<usize>().ok()?.checked_sub(FIRST_PIPE)?)?
                .clone(),
            None if name == "/dev/null" => Word::default(),
            None if name == "/dev/stdin" => self.input.clone()?,
            None if name.starts_with("/dev/") || !name.is_known() || self.state.is_lost(name) => {
                return None;
            }
            None => self
                .host
                .read(&self.state.directory.join(name.as_str()).clean())?,
        };
        self.budget.spend(text.len() / 512);
        Some(text)
    }

    /// Keeps the output of a process substitution, and returns the name under which it is read.
    pub(super) fn pipe(&mut self, text: Word, cause: &Word) -> Word {
        let name = format!("{PIPES}{}", FIRST_PIPE + self.pipes.len());
        self.host.write(name.as_ref(), text.clone(), false);
        self.pipes.push(text);
        Word::derived(&name, cause)
    }

    pub(super) fn write_file(&mut self, name: Word, text: Word, appends: bool) {
        if !matches!(name.as_str(), "/dev/null" | "/dev/stderr" | "/dev/tty") {
            let path = self.state.directory.join(name.as_str()).clean();
            self.write(FileWrite {
                path,
                name,
                text,
                appends,
            });
        }
    }

    pub(super) fn write(&mut self, write: FileWrite) {
        self.host
            .write(&write.path, write.text.clone(), write.appends);
        // A recorded command is known to have run.
        if self.uncertainty > 0 && self.host.runs_scripts() {
            self.budget.spend(4 * super::work::ITEM);
            self.writes.push(write);
        }
    }

    /// Makes unknown the files that a branch has written, and returns its writes. The enclosing
    /// branch keeps a record of that.
    pub(super) fn take_back_writes(&mut self, first: usize) -> Vec<FileWrite> {
        let writes = self.writes.split_off(first);
        for write in &writes {
            self.write(FileWrite {
                text: Traced::unknown(write.name.span()).into(),
                appends: false,
                ..write.clone()
            });
        }
        if self.uncertainty == 1 {
            self.writes.clear();
        }
        writes
    }
}
