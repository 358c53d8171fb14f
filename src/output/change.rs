//! Shows a fix as the text before and after it.

use super::{Paths, inert, step};
use crate::base::{Edit, shortened};
use crate::builds::Origin;
use crate::check::{Diagnostic, Safety, Share};
use crate::rules::Rewrite;
use similar::{Algorithm, DiffTag};

const WIDTH: usize = 100;

pub(crate) fn describe(found: &Diagnostic, paths: &Paths) -> Option<String> {
    const MOST_EDITS: usize = 3;
    let fix = found.fix.as_ref()?;
    let mut lines = match fix.safety {
        Safety::Shown if fix.edits.is_empty() => {
            // A log or a generated file is not the place for the change.
            let title = if found.shares.iter().all(is_written_without_tools) {
                "make this change by hand"
            } else {
                "the command must change like this"
            };
            fix.command
                .iter()
                .map(|rewrite| rewritten_command(title, rewrite))
                .collect()
        }
        Safety::Shown => Vec::new(),
        Safety::Safe => vec!["fix: `--fix` makes this change".to_owned()],
        Safety::Unsafe => vec!["fix: `--fix --unsafe-fixes` makes this change".to_owned()],
    };
    for edit in fix.edits.iter().take(MOST_EDITS) {
        lines.push(edited_line(edit, fix.edits.len() > 1, paths));
    }
    if fix.edits.len() > MOST_EDITS {
        lines.push(format!("and {} more edits", fix.edits.len() - MOST_EDITS));
    }
    if let Some(afterwards) = &fix.afterwards {
        lines.push(format!("then {}", inert(&step::text(afterwards))));
    }
    if lines.is_empty() {
        return None;
    }
    Some(lines.join("\n"))
}

fn is_written_without_tools(share: &Share) -> bool {
    share.build.origin == Origin::Written && share.build.tools.is_empty()
}

fn edited_line(edit: &Edit, with_place: bool, paths: &Paths) -> String {
    let span = &edit.span;
    let text = &span.source.text;
    let line = span.source.line_range(span.start);
    let head = shortened(text[line.start..span.start].trim_start(), WIDTH * 2 / 3);
    let tail = shortened(&text[span.end.min(line.end)..line.end], WIDTH / 2);
    let show = |middle: &str| inert(&format!("{head}{middle}{tail}")).trim().to_owned();
    let place = if with_place {
        let path = paths.show(&span.source.path);
        format!("{}:{}\n", inert(&path), span.position().line)
    } else {
        String::new()
    };
    if edit.text.contains('\n') {
        let lines: Vec<_> = edit
            .text
            .trim()
            .lines()
            .map(|line| inert(line.trim()))
            .collect();
        return format!("{place}add:    {}", lines.join("\n        "));
    }
    format!(
        "{place}before: {}\nafter:  {}",
        show(span.text().trim_end_matches(['\r', '\n'])),
        show(&edit.text)
    )
}

/// The two commands, without long runs of unchanged words.
fn rewritten_command(title: &str, rewrite: &Rewrite) -> String {
    let width: usize = rewrite.after.iter().map(|word| word.len() + 1).sum();
    let mut before = Vec::new();
    let mut after = Vec::new();
    let show_word = |word: &String| shortened(&inert(word), 60);
    let show = |words: &[String]| words.iter().map(show_word).collect::<Vec<_>>();
    for operation in similar::capture_diff_slices(Algorithm::Myers, &rewrite.before, &rewrite.after)
    {
        let (tag, old, new) = operation.as_tag_tuple();
        let mut old = show(&rewrite.before[old]);
        let mut new = show(&rewrite.after[new]);
        if tag == DiffTag::Equal && width > WIDTH && old.len() > 3 {
            old.splice(1..old.len() - 1, ["…".to_owned()]);
            new = old.clone();
        }
        before.append(&mut old);
        after.append(&mut new);
    }
    let before = before.join(" ");
    let after = after.join(" ");
    let sequel = rewrite.sequel();
    format!(
        "fix: {title}\nbefore: {before}\nafter:  {after}{}",
        inert(&sequel)
    )
}
