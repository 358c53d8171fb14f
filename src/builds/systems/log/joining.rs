//! Joins a command that is split over several lines, and detects a truncated command.
//!
//! A continuation mark shows exactly where a command continues. A line that a terminal wrapped has
//! no mark, so the break must be inferred. A wrong guess could lose `-lineinfo` or `-G`, so an
//! ambiguous break is reported as "could not check".

use super::line::LogLine;
use super::scanner::Scanner;
use crate::base::LINE_BYTES;
use crate::builds::collect::locate::{self, Located};
use crate::builds::collect::tokens::{
    arguments, bare, is_input, is_option, names_options_file, needs_value, tokens,
};
use crate::toolchain::{DEBUG_FLAGS, LINE_FLAGS, Program, is_debug_flag, is_line_flag};
use std::io::Read;

const TERMINAL_WIDTHS: [usize; 6] = [80, 100, 120, 132, 160, 200];
const MOST_LINES: usize = 1000;

/// Why a command cannot be checked.
#[derive(Clone, Copy)]
pub(crate) enum Damage {
    Cut,
    Wrapped,
    TooLong,
}

/// The offset of the line continuation mark of sh, cmd or PowerShell, if the line ends with one.
fn continuation_mark(text: &str) -> Option<usize> {
    let text = text.trim_ascii_end();
    let continues = text.ends_with('\\') && !ends_in_windows_path(text)
        || text.ends_with(" ^")
        || text.ends_with(" `");
    if !continues {
        return None;
    }
    Some(text.len() - 1)
}

fn ends_in_windows_path(text: &str) -> bool {
    tokens(text)
        .next_back()
        .is_some_and(|(_, last)| last.contains(":\\"))
}

/// The length of the prefix that `next` shares with `first`. Digits are ignored, so that two
/// timestamps or counters match.
fn shared_prefix(first: &str, next: &str) -> usize {
    fn shape(token: &str) -> impl Iterator<Item = char> {
        token.chars().filter(|c| !c.is_ascii_digit())
    }
    let shared = tokens(first)
        .zip(tokens(next))
        .take_while(|((_, a), (_, b))| !is_option(b) && shape(a).eq(shape(b)));
    shared
        .last()
        .map_or(0, |(_, (at, token))| next.len().min(at + token.len() + 1))
}

/// Appends the following lines for as long as `line` ends with a continuation mark.
pub(crate) fn continued(
    line: &mut LogLine,
    scanner: &mut Scanner<impl Read>,
) -> Result<(), Damage> {
    let Some(first_end) = continuation_mark(&line.text) else {
        return Ok(());
    };
    let prefix = line.text
        [..locate::command(&line.text).map_or(first_end, |found| found.range.start)]
        .to_owned();
    let mut last_start = 0;
    while let Some(mark) = continuation_mark(&line.text[last_start..]) {
        let next = scanner.peek().ok_or(Damage::Cut)?;
        if line.text.len() + next.text.len() > LINE_BYTES {
            return Err(Damage::TooLong);
        }
        let mut start = shared_prefix(&prefix, &next.text);
        let prompt = [">> ", "> ", "More? "]
            .into_iter()
            .find(|prompt| next.text[start..].starts_with(prompt));
        start += prompt.map_or(0, str::len);
        scanner.advance();
        last_start += mark;
        line.join(last_start, "", next, start);
    }
    Ok(())
}

/// Joins the lines of a command that a terminal or a pager wrapped. Returns whether it joined any.
///
/// A terminal breaks at a fixed column, even inside a word. So a row that has the full width is
/// joined to the next row without a space. Other rows are joined with a space. If a row is not full
/// and the break may still be inside a word, the command cannot be restored.
pub(crate) fn unwrapped(
    line: &mut LogLine,
    found: &Located,
    scanner: &mut Scanner<impl Read>,
) -> Result<bool, Damage> {
    let has_rows = indented_rows(line, found, scanner)?;
    let prefix = line.text[..found.range.start].to_owned();
    let first_width = line.text.chars().count();
    let mut width = first_width;
    let mut is_hard = false;
    let mut is_sure = true;
    let mut joined = 0;
    while let Some(next) = scanner.peek() {
        let start = shared_prefix(&prefix, &next.text);
        let own = &line.text[found.arguments..];
        let tail = &next.text[start..];
        let next_width = next.text.chars().count();
        let is_full = width == first_width
            && start == 0
            && (is_hard || TERMINAL_WIDTHS.contains(&width) || width >= 60 && next_width == width);
        let Some(kind) = Break::between(own, tail, is_hard && is_full, is_full) else {
            break;
        };
        if joined == MOST_LINES || line.text.len() + tail.len() > LINE_BYTES {
            return Err(Damage::TooLong);
        }
        is_hard = is_full && !(prefix.starts_with("  ") && tail.starts_with("  "));
        is_sure &= is_hard || kind != Break::MaybeInWord;
        // A row can be full by chance. Keep the space if `-lineinfo` is next to the break.
        let beside = [tokens(own).next_back(), tokens(tail).next()];
        let is_glued = kind == Break::InQuotedValue
            || is_hard && !beside.iter().flatten().any(|(_, word)| is_line_flag(word));
        scanner.advance();
        let gap = if is_glued { "" } else { " " };
        line.join(line.text.len(), gap, next, start);
        width = next_width;
        joined += 1;
    }
    if is_sure {
        Ok(has_rows || joined > 0)
    } else {
        Err(Damage::Wrapped)
    }
}

/// Joins the rows of a command that was cut at a fixed width, with the same indent on each row, as
/// MSBuild does in a console. Returns whether it joined any.
fn indented_rows(
    line: &mut LogLine,
    found: &Located,
    scanner: &mut Scanner<impl Read>,
) -> Result<bool, Damage> {
    let indent = line.text.len() - line.text.trim_start_matches(' ').len();
    let width = line.text.chars().count();
    if indent == 0 || width < 60 {
        return Ok(false);
    }
    // A console keeps its last column free.
    let fills_terminal = TERMINAL_WIDTHS.contains(&(width + 1));
    let mut own = line.text[found.arguments..].to_owned();
    let mut rows = Vec::new();
    let mut is_hard = false;
    while let Some(next) = scanner.peek() {
        let next_width = next.text.chars().count();
        let Some(tail) = next.text.strip_prefix(&line.text[..indent]) else {
            break;
        };
        let last = tokens(&own).next_back().map_or("", |(_, last)| last);
        let is_full = next_width == width;
        let kind = Break::between(&own, tail, is_full, true);
        // cl.exe prints the name of the source after the command.
        let is_echo = is_input(last) && is_input(tail.trim()) && own.contains(tail.trim());
        let goes_on = if rows.is_empty() {
            kind.is_some() && (is_full || fills_terminal)
        } else {
            locate::command(tail).is_none() && !is_echo && (is_hard || is_full || kind.is_some())
        };
        if !goes_on || next_width > width {
            break;
        }
        if rows.len() == MOST_LINES || own.len() + tail.len() > LINE_BYTES {
            return Err(Damage::TooLong);
        }
        // A tool that wraps between words can make two rows equally long by chance.
        is_hard |= kind != Some(Break::BetweenWords)
            || own.ends_with(' ')
            || tail.starts_with(' ')
            || is_full && !rows.is_empty();
        let beside = [Some(last), tokens(tail).next().map(|(_, first)| first)];
        let is_decisive = |word: &&str| is_line_flag(word) || is_debug_flag(word);
        let keeps_space = beside.iter().flatten().any(is_decisive);
        own.push_str(tail);
        scanner.advance();
        rows.push((next, keeps_space));
        if !is_full {
            break;
        }
    }
    let has_rows = !rows.is_empty();
    for (row, keeps_space) in rows {
        let gap = if is_hard && !keeps_space { "" } else { " " };
        line.join(line.text.len(), gap, row, indent);
    }
    Ok(has_rows)
}

#[derive(PartialEq, Eq)]
enum Break {
    BetweenWords,
    MaybeInWord,
    /// Inside a quoted macro or include path, where a lost space does not change the result.
    InQuotedValue,
}

impl Break {
    /// Classifies the break. Returns `None` if `tail` does not continue the arguments in `own`.
    fn between(
        own: &str,
        tail: &str,
        is_in_hard_wrap: bool,
        follows_full_row: bool,
    ) -> Option<Self> {
        let (_, first) = tokens(tail).next()?;
        let last = tokens(own).next_back().map_or("", |(_, last)| last);
        let is_message =
            first.ends_with(':') || first.starts_with(['[', '#', '+', '$']) || first.contains("):");
        let is_file_mode = first.starts_with("-rw") || first.starts_with("-r-");
        if is_message
            || is_file_mode
            || is_other_program(first) && !needs_value(last)
            || locate::is_prose(tail)
            || locate::command(tail).is_some()
        {
            return None;
        }
        if first.ends_with(['"', '\'']) && closes_quoted_value(own, first) {
            return Some(Self::InQuotedValue);
        }
        let word = format!("{last}{first}");
        let splits_flag = [LINE_FLAGS, DEBUG_FLAGS]
            .as_flattened()
            .contains(&word.as_str());
        let lacks_input =
            || !arguments(own).any(is_input) && !own.contains("-version") && last != "-V";
        let has_options = tokens(tail).any(|(_, token)| is_option(token));
        let is_lone_word = tokens(tail).nth(1).is_none();
        // cl.exe prints the name of each source file on a separate line.
        let repeats_source = is_lone_word && own.contains(first);
        let opens_with_file =
            is_input(first) && (has_options || !repeats_source && (lacks_input() || last == "-c"));
        let opens_with_value =
            needs_value(last) || (first.starts_with('"') && has_options && lacks_input());
        let is_glued = !own.ends_with(' ') && !tail.starts_with(' ');
        let ends_in_path = is_glued && last.contains('/') && !is_input(last) && !is_option(last);
        let holds_line_flag = || tokens(tail).any(|(_, token)| is_line_flag(token));
        if splits_flag || is_glued && last.trim_matches('-').is_empty() {
            Some(Self::MaybeInWord)
        } else if is_option(first) || opens_with_value || opens_with_file && !ends_in_path {
            Some(Self::BetweenWords)
        } else {
            let goes_on = is_in_hard_wrap
                || follows_full_row && has_options && locate::compiled_source(tail).is_none()
                || (has_options || is_input(&word)) && lacks_input()
                || holds_line_flag()
                    && !tail.contains(':')
                    && locate::compiled_source(tail).is_none();
            if goes_on {
                Some(Self::MaybeInWord)
            } else {
                None
            }
        }
    }
}

fn closes_quoted_value(own: &str, tail: &str) -> bool {
    let is_value = |word: &&str| bare(word).starts_with("-D") || bare(word).starts_with("-I");
    let is_open = |text: &str| shell_words::split(text).is_err();
    arguments(own)
        .last()
        .filter(is_value)
        .is_some_and(|last| is_open(last) && !is_open(&format!("{last}{tail}")))
}

fn is_other_program(token: &str) -> bool {
    !is_option(token) && Program::named(bare(token)).is_some_and(|program| !program.is_checked())
}

/// Whether the arguments are truncated, or contain a mark such as `...` for omitted text.
pub(crate) fn is_cut(text: &str) -> bool {
    arguments(text).any(is_elision)
        || text.trim_end().ends_with("truncated]")
        || arguments(text)
            .last()
            .is_some_and(|last| needs_value(last) || is_cut_line_flag(last))
}

fn is_elision(word: &str) -> bool {
    let is_variadic_macro = word.contains("...)") && word.contains("-D");
    word.contains("...") && !is_variadic_macro
        || word.contains('…')
        || word.starts_with(['[', '<', '('])
            && ["truncated", "snip", "omitted"]
                .iter()
                .any(|mark| word.contains(mark))
}

fn is_cut_line_flag(last: &str) -> bool {
    LINE_FLAGS
        .iter()
        .any(|flag| flag.starts_with(last) && *flag != last && last != "-")
}

/// Whether the arguments name an input file, or contain text that may expand to an input file.
pub(crate) fn may_have_input(text: &str) -> bool {
    let mut previous = "";
    arguments(text).any(|word| {
        let is_value = needs_value(std::mem::replace(&mut previous, bare(word)));
        let is_file = !is_value && !is_option(word) && word.contains('.') && !word.contains("...");
        is_file || word.contains(['$', '`', '@']) || word == "-" || names_options_file(word)
    })
}

/// Whether the line shows only the flags that a build tool tests. xmake prints `> nvcc "FLAG"`.
pub(crate) fn is_flag_probe(text: &str, found: &Located) -> bool {
    let is_quoted = |word: &str| word.len() > 2 && word.starts_with('"') && word.ends_with('"');
    tokens(&text[..found.program.start])
        .next_back()
        .is_some_and(|(_, mark)| mark == ">")
        && arguments(&text[found.arguments..]).all(|word| is_quoted(word) && word != "\"-c\"")
}

/// Whether the arguments request a compile, and not a query such as `--version`.
pub(crate) fn asks_for_code(text: &str) -> bool {
    let starts = ["-gencode", "--generate-code", "-I", "-forward-unknown"];
    arguments(text)
        .map(bare)
        .any(|word| word == "-c" || starts.iter().any(|start| word.starts_with(start)))
        && !arguments(text).any(|word| matches!(word, "--version" | "-V" | "--help" | "/dev/null"))
}
