//! Recognizes lines that compile nothing but affect later commands, such as `cd` and `export`.

use crate::base::extension;
use crate::builds::collect::tokens::{arguments, assigned_name, bare, tokens};
use crate::toolchain::Program;

pub(crate) enum SideEffect<'a> {
    ChangeDirectory(&'a str),
    Unset(&'a str),
    /// `export`, or a Dockerfile's `ENV`, with the offset of the assignments.
    Export(usize),
    /// `NAME=value`, alone or before a program.
    Assign(usize),
    /// Writes an options file, or copies or archives objects.
    Files(usize),
}

const MOST_PREFIX_TOKENS: usize = 12;

/// Whether the line starts with a shell prompt, or with the `+` that `set -x` prints.
pub(crate) fn is_typed(text: &str) -> bool {
    let mut prefix = tokens(text)
        .take(MOST_PREFIX_TOKENS)
        .take_while(|(_, token)| !token.starts_with('-'));
    prefix.any(|(_, token)| {
        matches!(token, "+" | "%" | "❯") || token.ends_with(['$', '#']) && !token.starts_with('#')
    })
}

/// Whether a program follows the assignments at the start of `text`.
pub(crate) fn has_program(text: &str) -> bool {
    arguments(text).any(|word| assigned_name(word).is_none())
}

pub(crate) fn find(text: &str) -> Option<SideEffect<'_>> {
    let mut follows_word = false;
    for (at, token) in tokens(text).take(MOST_PREFIX_TOKENS) {
        let rest = text[at + token.len()..].trim_ascii();
        let has_objects =
            || tokens(rest).any(|(_, file)| matches!(extension(file), "o" | "obj" | "a" | "ptx"));
        match token {
            "ENV" => return Some(SideEffect::Export(at + token.len())),
            _ if token.starts_with('-') || token == "#$" => return None,
            _ if follows_word => {}
            "cd" if rest.contains('&') || rest.contains(';') => {
                let archives =
                    rest.contains("ar ") && rest.contains(".a ") || rest.contains("&& cp ");
                if !archives {
                    return None;
                }
                return Some(SideEffect::Files(at));
            }
            "cd" => return Some(SideEffect::ChangeDirectory(bare(rest))),
            "unset" => return Some(SideEffect::Unset(rest)),
            "export" | "set" => return Some(SideEffect::Export(at + token.len())),
            "echo" | "printf" if rest.contains('>') && rest.contains(['-', '$']) => {
                return Some(SideEffect::Files(at));
            }
            "echo" | "printf" => return None,
            _ if assigned_name(token).is_some() => return Some(SideEffect::Assign(at)),
            _ if matches!(
                Program::named(token),
                Some(Program::Archiver | Program::Copier)
            ) =>
            {
                if !has_objects() {
                    return None;
                }
                return Some(SideEffect::Files(at));
            }
            _ => {}
        }
        follows_word = token != "RUN" && token.bytes().all(|byte| byte.is_ascii_alphabetic());
    }
    None
}
