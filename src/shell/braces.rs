//! Expands `{a,b}` and `{1..3}`, which bash does before any other expansion.

use super::interpreter::Shell;
use super::lexer::{Part, PartKind, WordSyntax, text_part};
use super::work::ITEM;
use crate::base::Word;

impl Shell<'_> {
    /// The parts of each word that `word` stands for.
    pub(super) fn braces(&mut self, text: &Word, word: &WordSyntax) -> Vec<Vec<Part>> {
        let whole = [text_part(word.range.clone(), false)];
        let mut parts = Vec::new();
        for part in if word.parts.is_empty() {
            &whole[..]
        } else {
            &word.parts
        } {
            if part.quoted || part.kind != PartKind::Text {
                parts.push(part.clone());
                continue;
            }
            let mut from = part.inner.start;
            for (at, _) in text[part.inner.clone()].match_indices(['{', ',', '}']) {
                let at = part.inner.start + at;
                parts.extend([text_part(from..at, false), text_part(at..at + 1, false)]);
                from = at + 1;
            }
            parts.push(text_part(from..part.inner.end, false));
        }
        parts.retain(|part| part.quoted || !part.outer.is_empty());
        let mut pending = vec![parts];
        let mut done = Vec::new();
        while let Some(parts) = pending.pop() {
            let group =
                (0..parts.len()).find_map(|open| Some((open, self.group(text, &parts[open..])?)));
            let Some((open, (length, members))) = group else {
                done.push(parts);
                continue;
            };
            for member in members.into_iter().rev() {
                if !self.spend(ITEM * parts.len(), text) {
                    return Vec::new();
                }
                pending.push([&parts[..open], &member, &parts[open + length..]].concat());
            }
        }
        done
    }

    /// If `parts` starts with a group, returns the number of its parts, and its members.
    fn group(&mut self, text: &Word, parts: &[Part]) -> Option<(usize, Vec<Vec<Part>>)> {
        if unquoted_text(text, &parts[0]) != "{" || !self.spend(parts.len(), text) {
            return None;
        }
        let mut depth = 0;
        let mut members = Vec::new();
        let mut from = 1;
        for (at, part) in parts.iter().enumerate() {
            match (unquoted_text(text, part), depth) {
                ("{", _) => depth += 1,
                ("}", 1) if members.is_empty() => {
                    let [inside] = &parts[1..at] else { return None };
                    return Some((
                        at + 1,
                        self.sequence(unquoted_text(text, inside), inside, text)?,
                    ));
                }
                (mark @ ("," | "}"), 1) => {
                    members.push(parts[from..at].to_vec());
                    from = at + 1;
                    if mark == "}" {
                        return Some((from, members));
                    }
                }
                ("}", _) => depth -= 1,
                _ => {}
            }
        }
        None
    }

    fn sequence(&mut self, range: &str, part: &Part, text: &Word) -> Option<Vec<Vec<Part>>> {
        let (first, rest) = range.split_once("..")?;
        let (last, step) = rest.split_once("..").unwrap_or((rest, "1"));
        let member = |kind| {
            vec![Part {
                kind,
                ..part.clone()
            }]
        };
        let (Ok(from), Ok(to)) = (first.parse::<i32>(), last.parse::<i32>()) else {
            if first.len() != 1 || last.len() != 1 {
                return None;
            }
            return Some(vec![member(PartKind::Opaque)]);
        };
        let step = step.parse::<i32>().ok()?.unsigned_abs().max(1);
        let is_padded = [first, last]
            .iter()
            .any(|end| end.len() > 1 && end.starts_with('0'));
        let width = if is_padded {
            first.len().max(last.len())
        } else {
            0
        };
        let count = from.abs_diff(to) / step;
        if !self.spend((count as usize).saturating_mul(8 * ITEM), text) {
            return None;
        }
        let step = i64::from(step) * if from < to { 1 } else { -1 };
        let values = (0..=i64::from(count)).map(|index| i64::from(from) + index * step);
        Some(
            values
                .map(|value| member(PartKind::Number { value, width }))
                .collect(),
        )
    }
}

fn unquoted_text<'t>(text: &'t Word, part: &Part) -> &'t str {
    if part.quoted || part.kind != PartKind::Text {
        ""
    } else {
        &text[part.inner.clone()]
    }
}
