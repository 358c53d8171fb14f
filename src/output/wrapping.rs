//! Breaks long lines at words, on a terminal.

use super::verbosity;

const NARROWEST: usize = 30;
const INDENTATION: &str = "  ";

/// `text` as it fits beside a margin of this many columns.
pub(super) fn wrapped(text: &str, margin: usize) -> String {
    match verbosity::width() {
        Some(columns) => wrap(text, columns.saturating_sub(margin).max(NARROWEST)),
        None => text.to_owned(),
    }
}

/// Text in backticks is never broken, so that a command can be copied whole.
fn wrap(text: &str, width: usize) -> String {
    let mut result = String::new();
    let mut column = 0;
    for word in regex::regex!(r"(?:`[^`]*`|\S)+").find_iter(text) {
        let length = word.as_str().chars().count();
        if column > 0 && column + 1 + length > width {
            result += "\n";
            result += INDENTATION;
            column = INDENTATION.len();
        } else if column > 0 {
            result += " ";
            column += 1;
        }
        result += word.as_str();
        column += length;
    }
    result
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_breaks_between_words_and_never_in_a_command() {
        let text = "help: or, with no edit: `make -B all install`, and check again";
        let lines = "help: or, with no\n  edit:\n  `make -B all install`,\n  and check again";
        assert_eq!(super::wrap(text, 20), lines);
    }
}
