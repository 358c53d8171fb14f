//! Shows a fix as the text before and after it.

use super::{Paths, inert};
use crate::base::{Edit, quoted, shortened};
use crate::check::{Fix, Safety};
use crate::rules::Rewrite;
use similar::{Algorithm, DiffTag};

const WIDTH: usize = 100;

pub(crate) fn describe(fix: &Fix, paths: &Paths) -> Option<String> {
    const MOST_EDITS: usize = 3;
    let mut lines = match fix.safety {
        Safety::Shown => fix
            .command
            .iter()
            .filter(|_| fix.edits.is_empty())
            .map(rewritten_command)
            .collect(),
        Safety::Safe => vec!["fix: `--fix` makes this change".to_owned()],
        Safety::Unsafe => vec!["fix: `--fix --unsafe-fixes` makes this change".to_owned()],
    };
    lines.extend(
        fix.edits
            .iter()
            .take(MOST_EDITS)
            .map(|edit| edited_line(edit, fix.edits.len() > 1, paths)),
    );
    lines.extend(
        (fix.edits.len() > MOST_EDITS)
            .then(|| format!("and {} more edits", fix.edits.len() - MOST_EDITS)),
    );
    lines.extend(
        fix.afterwards
            .iter()
            .map(|step| format!("then {}", inert(step))),
    );
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn edited_line(edit: &Edit, with_place: bool, paths: &Paths) -> String {
    let (span, text) = (&edit.span, &edit.span.source.text);
    let line = span.source.line_range(span.start);
    let (head, tail) = (
        text[line.start..span.start].trim_start(),
        &text[span.end.min(line.end)..line.end],
    );
    let show = |middle: &str| {
        inert(&format!(
            "{}{middle}{}",
            shortened(head, WIDTH * 2 / 3),
            shortened(tail, WIDTH / 2)
        ))
        .trim()
        .to_owned()
    };
    let place = if with_place {
        format!(
            "{}:{}\n",
            inert(&paths.show(&span.source.path)),
            span.position().line
        )
    } else {
        String::new()
    };
    if edit.text.contains('\n') {
        return format!("{place}add:    {}", inert(edit.text.trim()));
    }
    format!(
        "{place}before: {}\nafter:  {}",
        show(span.text().trim_end_matches(['\r', '\n'])),
        show(&edit.text)
    )
}

/// The two commands, without long runs of unchanged words.
fn rewritten_command(rewrite: &Rewrite) -> String {
    let fits = rewrite
        .after
        .iter()
        .map(|word| word.len() + 1)
        .sum::<usize>()
        <= WIDTH;
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let show = |words: &[String]| {
        words
            .iter()
            .map(|word| shortened(&inert(&quoted(word)), 60))
            .collect::<Vec<_>>()
    };
    for operation in similar::capture_diff_slices(Algorithm::Myers, &rewrite.before, &rewrite.after)
    {
        let (tag, old, new) = operation.as_tag_tuple();
        let (mut old, mut new) = (show(&rewrite.before[old]), show(&rewrite.after[new]));
        if tag == DiffTag::Equal && !fits && old.len() > 3 {
            old.splice(1..old.len() - 1, ["…".to_owned()]);
            new = old.clone();
        }
        before.append(&mut old);
        after.append(&mut new);
    }
    format!(
        "before: {}\nafter:  {}{}",
        before.join(" "),
        after.join(" "),
        inert(&rewrite.sequel())
    )
}
