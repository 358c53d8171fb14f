//! Refuses code that nests too deeply before it is parsed, because the parser needs memory for each level.

use crate::base::DECLARED_DEPTH;

/// Brackets in strings and comments count too, so this is more than the evaluation allows.
const MOST_BRACKETS: usize = 4 * DECLARED_DEPTH;
/// Each operator, call or keyword can add a level. A comma or the end of a statement ends such a chain.
const MOST_CHAINED: usize = 64 * DECLARED_DEPTH;

pub(super) fn is_too_deep(text: &str) -> bool {
    // For each open bracket, the length of the chain that led to it.
    let mut outer_chains = Vec::new();
    let mut chain = 0;
    let mut previous = b' ';
    for byte in text.bytes() {
        match byte {
            b'(' | b'[' | b'{' => {
                chain += 1;
                outer_chains.push(chain);
            }
            b')' | b']' | b'}' => chain = outer_chains.pop().unwrap_or(chain),
            b',' => chain = outer_chains.last().copied().unwrap_or(0),
            b'\n' if outer_chains.is_empty() && previous != b'\\' => chain = 0,
            _ if byte.is_ascii_whitespace() => chain += usize::from(previous.is_ascii_alphabetic()),
            _ => chain += usize::from(byte.is_ascii_punctuation()),
        }
        if outer_chains.len() > MOST_BRACKETS || chain > MOST_CHAINED {
            return true;
        }
        if byte != b'\r' {
            previous = byte;
        }
    }
    false
}
