//! Splits commands that do not use POSIX shell syntax into words: cmd.exe lines and Python lists.

use crate::base::Word;
use crate::shell::double_quoted_words;

/// Splits a cmd.exe line into commands. `rest` is the text after the first program.
pub(crate) fn windows_commands(program: Word, rest: &Word) -> Vec<Vec<Word>> {
    let words: Vec<Word> = std::iter::once(program)
        .chain(double_quoted_words(rest))
        .collect();
    crate::builds::collect::windows::split_at_operators(&words)
}

pub(crate) enum List {
    Whole(Vec<Word>),
    Unclosed,
    /// The list contains expressions, so it is source code in a traceback and not a command.
    Code,
}

/// Reads `'nvcc', '-c', PosixPath('a.cu')]`.
pub(crate) fn python_list(text: &Word) -> List {
    let mut words = Vec::new();
    let mut rest = text.as_str();
    loop {
        rest = rest.trim_start_matches([',', ' ']);
        let path = ["PosixPath(", "WindowsPath("]
            .iter()
            .find_map(|call| rest.strip_prefix(call));
        rest = path.unwrap_or(rest);
        match rest.chars().next() {
            Some(']' | ')') => return List::Whole(words),
            Some(quote @ ('\'' | '"')) => {
                let mut is_escaped = false;
                let closes = |c: char| {
                    let closes = c == quote && !is_escaped;
                    is_escaped = c == '\\' && !is_escaped;
                    closes
                };
                let Some((item, after)) = rest[1..].split_once(closes) else {
                    return List::Unclosed;
                };
                words.push(text.part(item));
                rest = path.and(after.strip_prefix(')')).unwrap_or(after);
            }
            None | Some('.' | '…') => return List::Unclosed,
            Some(_) => return List::Code,
        }
    }
}
