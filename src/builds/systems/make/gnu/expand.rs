//! Expands variable references and dispatches function calls in Makefile text.

use super::functions::{self, PercentPattern};
use super::variables::VariableOrigin;
use super::{Make, lines};
use crate::base::UNKNOWN;
use crate::base::{EXPANSION_BYTES, Error, MAKE_EXPANSION_DEPTH, Result, Traced, Word};
use crate::builds::systems::make::influence::InfluenceNode;

impl Make<'_, '_> {
    pub(super) fn expand(&mut self, text: &Word) -> Result<Word> {
        if !text.contains('$') {
            return Ok(text.clone());
        }
        let mut out = Traced::default();
        self.expand_into(text, &mut out)?;
        Ok(out.into())
    }

    pub(super) fn expand_into(&mut self, text: &Word, out: &mut Traced) -> Result<()> {
        let before = out.len();
        let mut from = 0;
        while let Some(found) = memchr::memchr(b'$', &text.as_bytes()[from..]) {
            let start = from + found;
            if found > 0 {
                text.slice(from..start).append_to(out);
            }
            from = lines::reference_end(text, start).ok_or_else(|| {
                Error::damaged("unterminated variable reference")
                    .at(text.slice(start..text.len()).span())
            })?;
            let whole = text.slice(start..from);
            match whole.as_bytes() {
                [b'$'] | [b'$', b'$'] => whole.slice(0..1).append_to(out),
                [b'$', b'(' | b'{', ..] => {
                    self.deeper(&whole, |make| make.bracketed(&whole, out))?
                }
                _ => self.deeper(&whole, |make| {
                    make.reference(&whole.slice(1..whole.len()), out)
                })?,
            }
            for mark in text.slice(from..from).marks() {
                out.push_span(mark);
            }
            self.check_size(out, &whole)?;
        }
        text.slice(from..text.len()).append_to(out);
        self.spend(1 + (out.memory(before..out.len()) + text.len()) / 32, text)
    }

    pub(super) fn check_size(&self, out: &Traced, at: &Word) -> Result<()> {
        if out.weight() > EXPANSION_BYTES {
            Err(Error::limit("the size of this expansion", EXPANSION_BYTES).at(at.span()))
        } else {
            Ok(())
        }
    }

    pub(super) fn deeper(
        &mut self,
        at: &Word,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        // A recipe that is expanded without its target may recurse forever. The result is only a
        // hint, so use a low limit.
        const SPECULATION_DEPTH: usize = 24;
        if self.depth
            >= if self.speculating {
                SPECULATION_DEPTH
            } else {
                MAKE_EXPANSION_DEPTH
            }
        {
            return Err(
                Error::limit("the depth of this expansion", MAKE_EXPANSION_DEPTH).at(at.span()),
            );
        }
        self.spend(4 + self.variables.scopes.len() / 4, at)?;
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        result
    }

    fn bracketed(&mut self, whole: &Word, out: &mut Traced) -> Result<()> {
        let inner = whole.slice(2..whole.len() - 1);
        let name_length = inner
            .bytes()
            .position(|byte| !byte.is_ascii_lowercase() && byte != b'-')
            .unwrap_or(0);
        let (name, rest) = inner.split_at(name_length);
        if let Some(arity) = functions::arity(name)
            && rest.starts_with([' ', '\t', '\n'])
        {
            let arguments = split_arguments(
                &inner.part(rest.trim_start()),
                whole.as_bytes()[1],
                *arity.end(),
            );
            if arguments.len() < *arity.start() {
                return Err(
                    Error::damaged(format!("too few arguments to function `{name}`"))
                        .at(whole.span()),
                );
            }
            // These functions copy the words of their argument, and cannot branch on them.
            let decides = !matches!(
                name,
                "strip" | "sort" | "addprefix" | "filter-out" | "abspath"
            );
            self.world.trace.influence.deciding_calls += usize::from(decides);
            let mut call = |make: &mut Self| make.call(name, &arguments, whole, out);
            let result = match name {
                "eval" => self.for_user(|| InfluenceNode::Structure, call),
                "info" | "warning" | "error" => self.for_user(|| InfluenceNode::Refusal, call),
                _ => call(self),
            };
            self.world.trace.influence.deciding_calls -= usize::from(decides);
            return result;
        }
        let name = self.expand(&inner)?;
        let substitution = name
            .split_once(':')
            .and_then(|(name, rest)| Some((name, rest.split_once('=')?)));
        let Some((variable, (from, to))) = substitution else {
            return self.reference(&name, out);
        };
        // As in GNU make, an empty target-specific `+=` hides the outer value in a substitution
        // reference.
        if self
            .variables
            .find(variable)
            .is_some_and(|found| found.appends && found.value.is_empty())
        {
            return Ok(());
        }
        let mut value = Traced::default();
        self.reference(&name.part(variable), &mut value)?;
        let from = name.part(from);
        let to = name.part(to);
        let patterns = if from.contains('%') {
            [&from, &to].map(PercentPattern::new)
        } else {
            [&from, &to].map(PercentPattern::suffix)
        };
        self.replace_words(patterns, &value.into(), whole, out)
    }

    pub(super) fn reference(&mut self, name: &Word, out: &mut Traced) -> Result<()> {
        let chosen;
        let name = if name.is_known() && self.variables.unknown_names.is_empty() {
            name
        } else if let Some(found) = self.variable_named(name)? {
            chosen = found;
            &chosen
        } else {
            if let Some(unknown) = name.unknowns().next() {
                unknown.append_to(out);
            }
            return Ok(());
        };
        if matches!(name.as_str(), "MAKE_VERSION" | ".FEATURES") && !self.speculating {
            self.world.assume("the version of GNU make is 4.3");
        }
        if name == ".VARIABLES" {
            // The value depends on every assignment.
            self.world.trace.influence.is_incomplete |= !self.speculating;
            let mut names: Vec<&str> = self.variables.global.keys().map(String::as_str).collect();
            names.sort_unstable();
            out.push_plain(&names.join(" "));
            return self.spend(4 * self.variables.global.len(), name);
        }
        if let [
            automatic @ (b'@' | b'<' | b'^' | b'+' | b'?' | b'*' | b'|' | b'%'),
            part @ (b'D' | b'F'),
        ] = *name.as_bytes()
        {
            let names = self.value_of(&char::from(automatic).to_string())?;
            functions::map_words(&names, out, |name, out| {
                match (name.rsplit_once('/'), part) {
                    (Some((folder, _)), b'D') => name.part(folder).append_to(out),
                    (Some((_, file)), _) => name.part(file).append_to(out),
                    (None, b'D') => out.push_plain("."),
                    (None, _) => name.append_to(out),
                }
            });
            return Ok(());
        }
        self.reference_below(name, self.variables.scopes.len(), out)
    }

    fn reference_below(&mut self, name: &Word, below: usize, out: &mut Traced) -> Result<()> {
        if !self.speculating {
            self.world.trace.influence.use_variable(name, false);
        }
        let Some((variable, level)) = self.variables.find_below(name, below) else {
            self.world.trace.undefined(name);
            return Ok(());
        };
        let mut value = variable.value.clone();
        let recursive = variable.recursive;
        if variable.origin != VariableOrigin::File && !value.is_known() {
            value = located(&value, name);
        }
        if variable.appends && (recursive || below < self.variables.scopes.len()) {
            let before = out.len();
            self.deeper(name, |make| make.reference_below(name, level, out))?;
            out.push_plain(if out.len() > before { " " } else { "" });
        }
        if !recursive || !value.contains('$') {
            value.append_to(out);
            return self.spend(value.memory() / 32, name);
        }
        if self
            .variables
            .expanding
            .iter()
            .any(|(open, at)| *at == level && open == name.as_str())
        {
            return Err(
                Error::damaged(format!("the variable `{name}` refers to itself")).at(name.span()),
            );
        }
        self.variables
            .expanding
            .push((name.as_str().to_owned(), level));
        let result = self.expand_into(&value, out);
        self.variables.expanding.pop();
        result
    }
}

/// A secret from the environment has no place in a file. This gives it the place of the reference,
/// so that a report shows `$(NAME)`.
fn located(value: &Word, name: &Word) -> Word {
    let reference = name.span().map(|span| {
        let is_bracketed = span
            .source
            .text
            .get(..span.start)
            .is_some_and(|before| before.ends_with("$(") || before.ends_with("${"));
        if is_bracketed {
            span.source.span(span.start - 2..span.end + 1)
        } else {
            span
        }
    });
    let mut text = Traced::default();
    let mut from = 0;
    for secret in value.unknowns().filter(|unknown| unknown.span().is_none()) {
        let at = value.offset_of(&secret);
        value.slice(from..at).append_to(&mut text);
        text.push(&Traced::unknown(reference.clone()));
        from = at + UNKNOWN.len_utf8();
    }
    value.slice(from..value.len()).append_to(&mut text);
    text.into()
}

/// Splits at commas that are not nested in the kind of bracket that the call uses. The last
/// argument gets the remaining text.
fn split_arguments(text: &Word, open: u8, most: usize) -> Vec<Word> {
    let close = if open == b'(' { b')' } else { b'}' };
    let mut arguments = Vec::new();
    let mut from = 0;
    let mut depth = 0usize;
    for at in memchr::memchr3_iter(open, close, b',', text.as_bytes()) {
        match text.as_bytes()[at] {
            _ if arguments.len() + 1 == most => break,
            b',' if depth == 0 => {
                arguments.push(text.slice(from..at));
                from = at + 1;
            }
            b',' => {}
            bracket if bracket == open => depth += 1,
            _ => depth = depth.saturating_sub(1),
        }
    }
    arguments.push(text.slice(from..text.len()));
    arguments
}
