//! The one search that decides which lines of a log are looked at.

use crate::toolchain::programs::cuda_programs;
use aho_corasick::{AhoCorasick, MatchKind};
use std::sync::LazyLock;

/// Every line that matters contains one of these. They are few and rare, so that the search can use SIMD.
static KEYWORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    const OTHERS: &str = "NVCC,.cu,CUDA ,CUDA],Cuda ,x cuda,xcuda,--cuda,g directory,cd ,export ,unset ,echo ,printf ,ar ,cp ,mv ,wheel for,PTXAS_,NVVM_,OCG_F";
    // A name of three letters occurs inside ordinary words, so its keywords include the character after it.
    let ends = |name: &str| {
        if name.len() > 3 {
            &[""][..]
        } else {
            &[" ", ".", "\"", "'"]
        }
    };
    let names =
        cuda_programs().flat_map(|name| ends(name).iter().map(move |end| format!("{name}{end}")));
    names.chain(OTHERS.split(',').map(str::to_owned)).collect()
});

static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(&*KEYWORDS)
        .expect("a small set")
});

/// Where the first keyword that may matter starts.
pub fn find(text: &[u8]) -> Option<usize> {
    let mut hits = SEARCH.find_iter(text);
    let hit = hits.find(|hit| {
        !is_idle(
            &KEYWORDS[hit.pattern()],
            &text[..hit.start()],
            &text[hit.end()..],
        )
    });
    hit.map(|hit| hit.start())
}

/// The mentions that fill real logs: diagnostics, ends of longer words, and a `cd` for one host command.
fn is_idle(keyword: &str, before: &[u8], after: &[u8]) -> bool {
    const LONGEST_FOLDER: usize = 1024;
    // An `m` may end a colour.
    let ends_word = before
        .last()
        .is_some_and(|&byte| byte != b'm' && byte.is_ascii_alphabetic() || byte == b'_');
    match keyword {
        ".cu" => matches!(after.first(), Some(b'(' | b':' | b'a'..=b'z')),
        "nvcc" | "ptxas" => after.starts_with(b" info") || after.starts_with(b" warning"),
        "cd " if !ends_word => {
            let end = memchr::memchr2(b' ', b'\n', &after[..after.len().min(LONGEST_FOLDER)]);
            end.is_some_and(|end| after[end..].starts_with(b" && /"))
        }
        "cd " | "ar " | "cp " | "mv " | "CUDA " | "printf " => ends_word,
        _ => false,
    }
}
