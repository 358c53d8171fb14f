//! Expands shell words: substitution, field splitting and globbing.

use super::interpreter::Shell;
use super::lexer::{self, Part, PartKind, WordSyntax};
use super::printing::unescaped;
use super::state::FIRST;
use super::work::ITEM;
use crate::base::{SHELL_DEPTH, Traced, Word};

pub(super) const BLANKS: &str = " \t\n";

/// The fields that one word expands to.
#[derive(Default)]
struct ExpandedFields {
    done: Vec<Word>,
    open: Option<Traced>,
    /// Whether the word has a wildcard outside quotes.
    has_wildcard: bool,
}

impl ExpandedFields {
    fn extend(&mut self, text: &Word) {
        text.append_to(self.open.get_or_insert_default());
    }

    fn close(&mut self) {
        self.done.extend(self.open.take().map(Word::from));
    }

    fn split(&mut self, value: &Word, separators: &str) {
        let mut follows_field = false;
        for piece in value.split_inclusive(|c| separators.contains(c)) {
            let separator = piece
                .chars()
                .next_back()
                .filter(|&c| separators.contains(c));
            let field = &piece[..piece.len() - separator.map_or(0, char::len_utf8)];
            let is_blank = separator.is_none_or(|c| BLANKS.contains(c));
            // A separator that is not a blank also ends an empty field.
            if !field.is_empty() || (!is_blank && !follows_field) {
                self.extend(&value.part(field));
            }
            follows_field = is_blank && (follows_field || self.open.is_some());
            if separator.is_some() {
                self.close();
            }
        }
    }
}

pub(super) fn joined(words: &[Word], separator: &str) -> Traced {
    let mut text = Traced::default();
    for (index, word) in words.iter().enumerate() {
        text.push_plain(if index > 0 { separator } else { "" });
        word.append_to(&mut text);
    }
    text
}

fn is_pattern(field: &str) -> bool {
    !field.starts_with('-')
        && (field.contains(['*', '?']) || (field.len() > 2 && field.contains('[')))
}

impl Shell<'_> {
    pub(super) fn expand_all(&mut self, text: &Word, words: &[WordSyntax]) -> Vec<Word> {
        let mut fields = Vec::with_capacity(words.len());
        let mut bytes = 0;
        // A recorded command has been through these expansions, or is run by a shell without them.
        let is_script = self.host.runs_scripts();
        for word in words {
            let first = fields.len();
            let raw = &text[word.range.clone()];
            match word.parts.as_slice() {
                _ if is_script && (raw.starts_with('~') || raw.contains('{')) => {
                    for parts in self.braces(text, word) {
                        self.push_fields(text, &parts, &mut fields);
                    }
                }
                [] if is_pattern(raw) => {
                    self.push_names(text.slice(word.range.clone()), &mut fields)
                }
                [] => fields.push(text.slice(word.range.clone())),
                parts => self.push_fields(text, parts, &mut fields),
            }
            let added: usize = fields[first..].iter().map(|field| field.len() + 1).sum();
            bytes += added;
            self.budget.spend(ITEM * (fields.len() - first) + added / 8);
            if !self.fits(bytes, text) {
                return Vec::new();
            }
        }
        fields
    }

    fn push_fields(&mut self, text: &Word, parts: &[Part], words: &mut Vec<Word>) {
        let mut fields = ExpandedFields::default();
        self.add_parts(text, parts, false, &mut fields);
        fields.close();
        for field in fields.done {
            if fields.has_wildcard && is_pattern(&field) {
                self.push_names(field, words);
            } else {
                words.push(field);
            }
        }
    }

    fn push_names(&mut self, pattern: Word, words: &mut Vec<Word>) {
        let options = self.state.options;
        if options.noglob {
            return words.push(pattern);
        }
        if self.state.is_lost(&pattern)
            || self.state.variables.contains_key("GLOBIGNORE")
            || options.has_unknown_patterns
            || !pattern.is_known()
            || pattern.contains("[:")
        {
            // The ending is kept, because it tells the kind of file.
            let end = pattern.rfind(['*', '?', ']']).map_or(0, |at| at + 1);
            let mut names = if pattern.is_known() {
                self.guesses.unknown(&pattern, None)
            } else {
                pattern.clone()
            };
            if pattern.is_known() {
                self.guesses.set_list(&names, true);
                names.append("", &pattern.slice(end..pattern.len()));
            }
            return words.push(names);
        }
        let directory = self.state.directory.clone();
        let written = pattern.replace("[^", "[!");
        let mut names = Vec::new();
        match written.split_once("**/") {
            Some((start, end)) if options.globstar => {
                let mut folders = start.to_owned();
                for _ in 0..SHELL_DEPTH {
                    names.extend(self.host.glob(&directory, &format!("{folders}{end}")));
                    folders += "*/";
                    if !self.step(&pattern) || self.host.glob(&directory, &folders).is_empty() {
                        break;
                    }
                }
                names.sort_unstable();
            }
            _ => names = self.host.glob(&directory, &written),
        }
        if names.is_empty() && !options.nullglob {
            return words.push(pattern);
        }
        words.extend(names.iter().map(|name| Word::derived(name, &pattern)));
    }

    /// The characters that separate fields.
    pub(super) fn separators(&self) -> Option<Word> {
        self.state.variables.get("IFS")?.values.get(&FIRST).cloned()
    }

    /// Expands a word without splitting it, as in an assignment.
    pub(super) fn expand_whole(&mut self, text: &Word, word: &WordSyntax) -> Word {
        self.expand_joined(text, word, false)
    }

    /// Expands a pattern. A backslash is put before each special character that was quoted.
    pub(super) fn expand_pattern(&mut self, text: &Word, word: &WordSyntax) -> Word {
        self.expand_joined(text, word, true)
    }

    fn expand_joined(&mut self, text: &Word, word: &WordSyntax, escapes: bool) -> Word {
        self.budget.spend(ITEM + word.range.len() / 16);
        if word.parts.is_empty() {
            return text.slice(word.range.clone());
        }
        let mut whole = Traced::default();
        for part in &word.parts {
            if escapes && is_plain_group(text, part) {
                text.slice(part.outer.clone()).append_to(&mut whole);
                continue;
            }
            let value = joined(&self.values(text, part), " ");
            let mut from = 0;
            if escapes && part.quoted {
                for (at, _) in value.match_indices(|c| r"\*?[]().+|^${}".contains(c)) {
                    whole.push_range(&value, from..at);
                    whole.push_plain(r"\");
                    from = at;
                }
            }
            whole.push_range(&value, from..value.len());
            if !self.fits(whole.len(), text) {
                return Word::default();
            }
        }
        whole.into()
    }

    /// `splits_text` is set inside `${name:-a b}`, where plain text is split too.
    fn add_parts(
        &mut self,
        text: &Word,
        parts: &[Part],
        splits_text: bool,
        fields: &mut ExpandedFields,
    ) {
        let mut bytes = 0;
        let separators = self.separators();
        for (position, part) in parts.iter().enumerate() {
            if part.kind == PartKind::Parameter
                && !part.quoted
                && self.add_operand(text, part, fields)
            {
                continue;
            }
            let is_text = part.kind == PartKind::Text;
            for (index, value) in self.values(text, part).iter().enumerate() {
                bytes += value.len() + 1;
                let splits = !part.quoted && (splits_text || !is_text);
                // Each field needs its own allocation, so count work for each separator.
                let cost = match &separators {
                    _ if !splits => 0,
                    Some(separators) => value.len().saturating_mul(ITEM + separators.len() / 16),
                    None => {
                        4 * ITEM
                            * memchr::memchr3_iter(b' ', b'\t', b'\n', value.as_bytes()).count()
                    }
                };
                self.budget.spend(cost);
                if !self.fits(bytes, text) {
                    return;
                }
                if index > 0 {
                    fields.close();
                }
                fields.has_wildcard |= !part.quoted && value.contains(['*', '?', '[']);
                if position == 0
                    && is_text
                    && !part.quoted
                    && self.host.runs_scripts()
                    && (value == "~" || value.starts_with("~/"))
                {
                    fields.extend(
                        &self
                            .element("HOME", &FIRST, &value.slice(0..1))
                            .unwrap_or_default(),
                    );
                    fields.extend(&value.slice(1..value.len()));
                } else if !splits {
                    fields.extend(value);
                } else if separators
                    .as_ref()
                    .is_some_and(|separators| !separators.is_known())
                {
                    fields.extend(&self.guesses.unknown(&text.slice(part.outer.clone()), None));
                } else {
                    if part.kind == PartKind::Command {
                        self.guesses.set_list(value, true);
                    }
                    fields.split(value, separators.as_ref().map_or(BLANKS, Word::as_str));
                }
            }
        }
    }

    /// Adds the operand of `${name:-word}` or `${name:+word}` if it has quotes and is used. Its
    /// quotes then decide how it is split.
    fn add_operand(&mut self, text: &Word, part: &Part, fields: &mut ExpandedFields) -> bool {
        let inner = text.slice(part.inner.clone());
        if !inner.contains(['"', '\'']) {
            return false;
        }
        let Some(operand) = self.used_operand(&inner) else {
            return false;
        };
        let Ok(syntax) = lexer::parts(&operand) else {
            return false;
        };
        self.nested(text, |shell| {
            shell.add_parts(&operand, &syntax.parts, true, fields)
        });
        !syntax.parts.is_empty()
    }

    /// One value, or several for `$@` and arrays.
    pub(super) fn values(&mut self, text: &Word, part: &Part) -> Vec<Word> {
        let values = self.part(text, part);
        let work = values.iter().map(|value| ITEM + value.memory() / 8).sum();
        if self.spend(work, text) {
            values
        } else {
            Vec::new()
        }
    }

    fn part(&mut self, text: &Word, part: &Part) -> Vec<Word> {
        let inner = text.slice(part.inner.clone());
        if part.kind == PartKind::Text {
            return vec![inner];
        }
        let outer = text.slice(part.outer.clone());
        let value = match part.kind {
            PartKind::Parameter => {
                match self.nested(text, |shell| shell.parameter(&inner, &outer, part.quoted)) {
                    Some(values) => return values,
                    None => None,
                }
            }
            PartKind::Arithmetic => {
                let number = self.arithmetic(&inner);
                Some(self.number_word(number, &outer))
            }
            PartKind::Command => self.substitute(&inner, &outer),
            PartKind::Number { value, width } => {
                Some(Word::derived(&format!("{value:0width$}"), &inner))
            }
            PartKind::Escaped => unescaped(&inner).map(Word::from),
            PartKind::Document => {
                let syntax = lexer::document(&inner).ok();
                syntax.map(|syntax| self.nested(text, |shell| shell.expand_whole(&inner, &syntax)))
            }
            PartKind::ProcessOutput => {
                let output = self
                    .capture(|shell| shell.subshell(|shell| shell.evaluate(&inner)))
                    .1;
                Some(self.pipe(output.into(), &outer))
            }
            PartKind::ProcessInput => {
                let input = self.input.replace(Traced::unknown(outer.span()).into());
                self.subshell(|shell| shell.evaluate(&inner));
                self.input = input;
                None
            }
            // Outside an assignment, as in `eval a=(b c)`, the brackets are passed on.
            PartKind::Array => Some(outer.clone()),
            PartKind::Text | PartKind::Opaque => None,
        };
        vec![value.unwrap_or_else(|| self.guesses.unknown(&outer, None))]
    }

    /// The output of `$(...)`, or `None` if it is unknown.
    fn substitute(&mut self, inner: &Word, outer: &Word) -> Option<Word> {
        let mut command = inner.clone();
        if outer.starts_with('`') && inner.contains('\\') {
            let mut plain = Traced::default();
            let mut rest = inner.as_str();
            while let Some((before, after)) = rest.split_once('\\') {
                let is_escape = after.starts_with(['`', '$', '\\']);
                inner
                    .part(&rest[..before.len() + usize::from(!is_escape)])
                    .append_to(&mut plain);
                let escaped;
                (escaped, rest) = after.split_at(usize::from(is_escape));
                inner.part(escaped).append_to(&mut plain);
            }
            inner.part(rest).append_to(&mut plain);
            command = plain.into();
        }
        let file = inner
            .trim_start()
            .strip_prefix('<')
            .filter(|rest| !rest.starts_with(['<', '(']));
        let output = if let Some(name) = file.map(|name| inner.part(name.trim())) {
            let syntax = lexer::parts(&name).ok()?;
            let name = self.nested(outer, |shell| shell.expand_whole(&name, &syntax));
            let text = self.read_file(&name);
            self.status = text.as_ref().map(|_| true).into();
            text?
        } else {
            let last_command = self.last_command.clone();
            let (status, output) =
                self.capture(|shell| shell.subshell(|shell| shell.evaluate(&command)));
            self.status = status;
            self.last_command = last_command;
            self.ran_program = false;
            Word::from(output)
        };
        // Text that only passes through the command keeps its cause and its guess.
        let passes = |unknown: Word| self.guesses.text(&unknown).is_some();
        if !output.unknowns().all(passes) {
            return None;
        }
        Some(output.part(output.trim_end_matches('\n')))
    }
}

/// Whether `part` is a group of a pattern, such as `@(a|b)`, in which nothing is expanded or quoted.
fn is_plain_group(text: &str, part: &Part) -> bool {
    let group = &text[part.outer.clone()];
    part.kind == PartKind::Opaque
        && group.starts_with("@(")
        && !group.contains(['$', '`', '\'', '"'])
}
