//! Locates a command in a log line.
//!
//! CI systems and build tools print many kinds of prefix, so the prefix is not parsed. The search
//! starts at the name of a known program. It extends left over `cd` and variable assignments, and
//! right to a closing quote or the end of the line. The result is a command only if the text before
//! it is not a comment or advice, and the text after it looks like arguments.

use super::tokens::{
    arguments, assigned_name, bare, is_cuda_source, is_input, is_option, is_tool, tokens,
};
use crate::base::extension;
use crate::toolchain::{Program, program_name};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Posix,
    Windows,
    /// `['nvcc', '-c']`, as Python prints it.
    List,
}

pub(crate) struct Located {
    /// The command, including any `cd`, variable assignments and launchers before it.
    pub range: Range<usize>,
    /// The program's path, without quotes.
    pub program: Range<usize>,
    /// Where the program's arguments start.
    pub arguments: usize,
    pub syntax: Syntax,
    /// Whether ordinary words come before the command, as in `CUDA compiler: nvcc -O3`.
    pub is_labelled: bool,
}

pub(crate) fn command(text: &str) -> Option<Located> {
    // Bounds the work on a line that contains many program names.
    const MOST_MENTIONS: usize = 16;
    let programs = tokens(text).filter_map(|(at, token)| {
        let name = token.trim_end_matches(['"', '\'', ',']);
        let start = name
            .rfind(['"', '\'', '`', '>', ']', '|'])
            .map_or(0, |mark| mark + 1);
        let path = name[start..].trim_start_matches(['(', '!', '@', '+']);
        let is_value = path.starts_with('-') || path.contains('=');
        let end = at + name.len();
        if !is_value && is_tool(path) {
            Some((end - path.len()..end, at + token.len()))
        } else {
            None
        }
    });
    programs
        .take(MOST_MENTIONS)
        .find_map(|(program, end)| around(text, program, end))
}

fn around(text: &str, mut program: Range<usize>, after: usize) -> Option<Located> {
    let closing = text[program.end..after]
        .chars()
        .next()
        .filter(|&mark| mark != ',');
    program.start = match closing {
        Some(quote) => text[..program.start].rfind(quote)? + 1,
        None => unquoted_start(text, &program),
    };
    let own_start = program.start - usize::from(closing.is_some());
    let start = preparation(&text[..own_start]).unwrap_or(own_start);
    let enclosing = text[..start].chars().next_back().and_then(closing_quote);
    let enclosed = enclosing.and_then(|quote| text[after..].rfind(quote));
    let quoted = || closing.and_then(|_| end_of_quoted_words(&text[after..]));
    let end = quoted().or(enclosed).map_or(text.len(), |end| after + end);
    // MSBuild repeats a failed command in its error message. If that copy is wrapped, its end is
    // unknown, so it is ignored.
    let ends_error = regex::regex!(r#"^["'] [^-/"]+ -?\d+(\.|\s|$)"#).is_match(&text[end..])
        || text[end..].starts_with("\" exited with")
        || text[end..].starts_with(|c: char| !c.is_ascii());
    if text[..start].contains("MSB3721") && !ends_error {
        return None;
    }
    let path = &text[program.clone()];
    let rest = &text[after..end];
    let syntax = if closing.is_some() && text[..after].ends_with(',') {
        Syntax::List
    } else if is_windows(path, rest) {
        Syntax::Windows
    } else {
        Syntax::Posix
    };
    let lead = Lead::of(&text[..own_start]);
    let is_command = match lead {
        Lead::Talk => false,
        _ if syntax == Syntax::List => true,
        Lead::Sentence if !arguments(rest).any(|word| bare(word) == "-o") => false,
        _ => reads_as_arguments(
            rest,
            Program::named(path).is_some_and(Program::is_profiling_tool),
        ),
    };
    let is_labelled = lead != Lead::Prefix;
    if !is_command {
        return None;
    }
    Some(Located {
        range: start..end,
        program,
        arguments: after,
        syntax,
        is_labelled,
    })
}

/// The closing mark for an opening quote. Translated messages use non-ASCII quotes.
fn closing_quote(opening: char) -> Option<char> {
    match opening {
        '"' | '\'' | '`' => Some(opening),
        '“' => Some('”'),
        '„' => Some('“'),
        '‘' => Some('’'),
        '«' => Some('»'),
        '「' => Some('」'),
        _ => None,
    }
}

/// The end of the arguments, if all are quoted and a sentence continues after them. Rust programs
/// print a failed command in this form.
fn end_of_quoted_words(rest: &str) -> Option<usize> {
    let last = arguments(rest)
        .take_while(|word| word.starts_with('"') && word.ends_with('"'))
        .last()?;
    let end = last.as_ptr() as usize - rest.as_ptr() as usize + last.len();
    let goes_on =
        rest[end..].trim_start().starts_with(char::is_alphabetic) && is_prose(&rest[end..]);
    if !goes_on {
        return None;
    }
    Some(end)
}

/// The start of an unquoted path that may contain spaces, such as `C:\Program Files\...\nvcc.exe`.
fn unquoted_start(text: &str, program: &Range<usize>) -> usize {
    let path = &text[program.clone()];
    if path.contains(':') || path.starts_with(['/', '.']) || !path.contains(['\\', '/']) {
        return program.start;
    }
    let before = &text[..program.start];
    let drive = before.rfind(':').filter(|&colon| {
        let folders = &before[colon + 1..];
        folders.starts_with(['\\', '/'])
            && !folders.contains(['>', '"', '&'])
            && !folders.contains(".exe")
    });
    drive
        .filter(|&colon| before[..colon].ends_with(|c: char| c.is_ascii_alphabetic()))
        .map_or(program.start, |colon| colon - 1)
}

fn is_windows(program: &str, rest: &str) -> bool {
    program.contains('\\')
        || extension(program).eq_ignore_ascii_case("exe")
        || (rest.contains('\\') && arguments(rest).any(has_backslash_folder))
}

fn has_backslash_folder(word: &str) -> bool {
    is_input(word)
        && word
            .split('\\')
            .skip(1)
            .any(|name| name.starts_with(char::is_alphanumeric))
}

/// The start of the shell code before a program, such as `cd build &&` or `NAME=value`.
fn preparation(before: &str) -> Option<usize> {
    let last_operator = before.rfind("&&").max(before.rfind(';'));
    tokens(before).find_map(|(at, token)| {
        let word = token.trim_start_matches(['(', '"', '\'', '`']);
        let ahead = |count| {
            tokens(&before[at..])
                .nth(count)
                .map_or("", |(_, word)| word)
        };
        let prepares = match program_name(word) {
            _ if assigned_name(word).is_some() => true,
            "cd" | "pushd" | "export" | "unset" | "echo" | "printf" => last_operator > Some(at),
            "for" => last_operator > Some(at) && ahead(2) == "in",
            name if Program::Shell.is(name) => matches!(ahead(1), "-c" | "-lc" | "-ec"),
            "env" => ahead(1).starts_with('-'),
            name => Program::KokkosLauncher.is(name),
        };
        if prepares {
            Some(at + token.len() - word.len())
        } else {
            None
        }
    })
}

/// The kind of text that comes before a program's name.
#[derive(PartialEq, Eq)]
pub(crate) enum Lead {
    /// Nothing, or timestamps, counters and prompts.
    Prefix,
    /// A label such as `running:`, or a single word that may be a launcher.
    Label,
    Sentence,
    /// Advice, a comment, an `echo`, or an internal step that `nvcc --verbose` prints.
    Talk,
}

impl Lead {
    pub(crate) fn of(before: &str) -> Self {
        #[rustfmt::skip]
        const ADVICE: [&str; 14] = [
            "note", "hint", "tip", "try", "use", "usage", "example", "e.g", "help", "warning", "please", "like",
            "should", "which",
        ];
        let own = before.rsplit(['&', ';', '|']).next().unwrap_or(before);
        let prints = |token: &str| matches!(bare(token), "echo" | "@echo" | "printf");
        let is_comment = ["# ", "// ", "/* "]
            .iter()
            .any(|mark| own.trim_start().starts_with(mark))
            || own.ends_with(" # ") && !own.contains(['@', '/']);
        if is_comment || before.contains("#$ ") || tokens(own).any(|(_, token)| prints(token)) {
            return Self::Talk;
        }
        let own = own.trim_end_matches(|c| matches!(c, '[' | '(') || closing_quote(c).is_some());
        let words = tokens(own)
            .rev()
            .map(|(_, token)| token.trim_end_matches([':', ',', '.']));
        let words =
            words.take_while(|word| *word == "e.g" || word.chars().all(char::is_alphabetic));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let is_advice = |word: &&str| ADVICE.iter().any(|cue| word.eq_ignore_ascii_case(cue));
        match words.as_slice() {
            _ if words.iter().any(is_advice) => Self::Talk,
            [] | ["RUN" | "then" | "do", ..] => Self::Prefix,
            ["command" | "Command", ..] => Self::Label,
            [last, ..] if Program::Launcher.is(last) && !own.trim_end().ends_with(':') => {
                Self::Prefix
            }
            [_] => Self::Label,
            _ if own.trim_end().ends_with(':') => Self::Label,
            _ => Self::Sentence,
        }
    }
}

fn reads_as_arguments(rest: &str, takes_program: bool) -> bool {
    let Some(first) = arguments(rest).next() else {
        return false;
    };
    let opens = is_option(first) || first.contains(['.', '/', '$', '@', '`', '…']) || takes_program;
    opens && !first.ends_with(':') && !is_prose(rest)
}

pub(crate) fn is_prose(text: &str) -> bool {
    #[rustfmt::skip]
    const WORDS: [&str; 22] = [
        "is", "are", "was", "the", "to", "for", "and", "or", "with", "not", "of", "if", "will", "would", "can",
        "does", "has", "when", "failed", "instead", "that", "because",
    ];
    let mut previous = "";
    arguments(text)
        .any(|word| std::mem::replace(&mut previous, word) != "-o" && WORDS.contains(&word))
}

/// The CUDA source file in a line that looks like a compile, even if the program is unknown.
pub(crate) fn compiled_source(text: &str) -> Option<&str> {
    let mut source = None;
    let mut compiles = false;
    let mut previous = "";
    for (at, token) in tokens(text) {
        let word = bare(token);
        let handles_files =
            word != "cd" && Program::named(word).is_some_and(Program::only_handles_files);
        if handles_files && !compiles && !word.contains('/')
            || matches!(word, "-M" | "-MM" | "-E")
            || (previous, word) == ("-x", "c++")
        {
            return None;
        }
        if is_cuda_source(word) && previous != "-o" {
            source = source.or(Some((at, word)));
        }
        compiles |= matches!(
            word,
            "-c" | "-dc" | "--compile" | "-ptx" | "-cubin" | "-fatbin"
        ) && !Program::Shell.is(previous)
            || word.starts_with("-arch")
            || word.starts_with("-gencode")
            || previous == "-o"
                && matches!(
                    extension(word),
                    "" | "o" | "obj" | "so" | "exe" | "ptx" | "cubin"
                );
        // A wrapper that is named like a compiler counts as a compile even without `-c`.
        let name = program_name(previous);
        let is_wrapper = !is_tool(name)
            && !name.contains([':', '='])
            && !name.starts_with('-')
            && (name.contains("nvcc") || name.ends_with("cc") && !name.contains('.'));
        compiles |= is_wrapper && (is_option(word) || is_cuda_source(word));
        previous = word;
    }
    let (at, source) = source?;
    if !compiles {
        return None;
    }
    let options = tokens(text)
        .find(|(_, token)| is_option(token))
        .map_or(at, |(first, _)| first.min(at));
    let program = tokens(&text[..options])
        .next_back()
        .map_or(0, |(start, _)| start);
    if Lead::of(&text[..program]) == Lead::Talk
        || is_prose(&text[program..])
        || text[program..].starts_with("echo ")
    {
        return None;
    }
    Some(source)
}
