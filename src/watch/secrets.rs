//! Keeps tokens and passwords out of reports, which CI services store and show.

use crate::base::UNKNOWN;
use crate::builds::collect::environment::{is_secret, without_secrets};
use regex::{Captures, regex};
use std::path::Path;

const MASK: &str = "HIDDEN";

fn names_secret(name: &str) -> bool {
    is_secret(name, MASK) || regex!(r"(?i)^(-[pu]|basic)$|user$").is_match(name)
}

/// The words of the user's command. A secret can be anywhere and look like anything, so each
/// value is masked unless it is plainly harmless.
pub(super) fn masked_words(words: &[impl AsRef<str>]) -> Vec<String> {
    let mut previous = String::new();
    let mut is_after_env = false;
    let mut mask = |piece: &Captures| {
        let piece = &piece[0];
        let masked = masked_piece(piece, &previous, is_after_env);
        // Variables come first in a command, or after `env` or `export`.
        is_after_env = matches!(
            piece,
            "env" | "export" | "-c" | "-e" | "--env" | ";" | "&" | "|"
        ) || is_after_env && (piece.contains('=') || piece.starts_with('-'));
        previous = piece.to_owned();
        masked
    };
    // A word can be a script, as after `sh -c`.
    let pieces = regex!(r#"[;&|]|[^\s;&|'"<>()][^\s;|'"<>()]*"#);
    let masked = words
        .iter()
        .map(|word| pieces.replace_all(word.as_ref(), &mut mask).into_owned());
    masked.collect()
}

fn masked_piece(piece: &str, previous: &str, may_be_variable: bool) -> String {
    let assignment = regex!(r"^(-{0,2}[A-Za-z_][\w.:-]*\+?)=(.*)$");
    if let Some(found) = assignment.captures(piece) {
        let (_, [name, value]) = found.extract();
        let is_variable = may_be_variable && !name.starts_with('-');
        let is_harmless = is_setting(value) || !is_variable && is_plain(value);
        if value.is_empty() || is_harmless && !names_secret(name) {
            return piece.to_owned();
        }
        return format!("{name}={MASK}");
    }
    let announces_value = previous.starts_with('-') && !previous.contains('=')
        || previous.ends_with(':')
        || matches!(&*previous.to_lowercase(), "bearer" | "basic" | "token");
    let is_option =
        regex!(r"^(--[a-z][a-z\d_-]*|-[A-Za-z][a-z_-]{0,15}|-[A-Za-z]{1,3}\d{0,3}|--?)$");
    let is_secret_value = announces_value && names_secret(previous);
    if is_option.is_match(piece) || !is_secret_value && is_plain(piece) {
        return piece.to_owned();
    }
    MASK.to_owned()
}

/// A number, a switch, a list of architectures, or a file that exists.
fn is_setting(value: &str) -> bool {
    let pattern = regex!(
        r"(?i)^([\d.,+e-]{1,9}|on|off|true|false|yes|no|((arch=|code=)?(sm|compute)_\d+[af]?,?)+)$"
    );
    pattern.is_match(value) || Path::new(value).exists()
}

/// A setting, or short words such as `install`, `python3`, `out/a.o` or `max-autotune`.
fn is_plain(value: &str) -> bool {
    let is_word =
        |part: &str| regex!(r"^([A-Za-z][a-z]{0,13}\d{0,2}|[A-Z]{1,10}|\d{0,4})$").is_match(part);
    let mut parts = value.split(['/', '.', '-', '_', '+', ';', '&', '|', '$']);
    is_setting(value) || parts.all(is_word)
}

/// An argument of a compiler. Nearly all of those are harmless, so only a named secret is masked.
pub(super) fn masked_argument(argument: &str) -> String {
    without_secrets(argument.to_owned()).replace(UNKNOWN, MASK)
}
