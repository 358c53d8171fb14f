//! Searches a log for keywords. Most lines contain no keyword, and are skipped without parsing.

use crate::toolchain::cuda_programs;
use aho_corasick::{AhoCorasick, MatchKind};
use std::sync::LazyLock;

/// Every relevant line contains one of these keywords. The set is small so that the search can use
/// SIMD, and the keywords are rare so that the search seldom stops.
static KEYWORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    const OTHERS: &str = "NVCC,.cu,CUDA ,CUDA],Cuda ,x cu,xcuda,--cuda,g directory,cd ,export ,unset ,echo ,printf ,ar ,cp ,mv ,wheel for,bdist_wheel,editable for,PTXAS_,NVVM_,OCG_F,=sm_, sm_,=compute_,nvptx,gpu=,=gpu, -acc,-fopenacc, -cuda,-stdpar,.CUF,--offload-a";
    let names = cuda_programs().flat_map(|name| {
        program_endings(name)
            .iter()
            .map(move |end| format!("{name}{end}"))
    });
    names.chain(OTHERS.split(',').map(str::to_owned)).collect()
});

static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(&*KEYWORDS)
        .expect("a small set")
});

/// The offset of the first relevant keyword.
pub(crate) fn find(text: &[u8]) -> Option<usize> {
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

/// A three-letter name also occurs inside ordinary words, so the next character must match too.
fn program_endings(name: &str) -> &'static [&'static str] {
    if name.len() > 3 {
        &[""]
    } else {
        &[" ", ".", "\"", "'"]
    }
}

/// Whether a match is irrelevant. The common cases are the statistics of ptxas, the end of a longer
/// word, and a `cd` that applies to a single host command.
fn is_idle(keyword: &str, before: &[u8], after: &[u8]) -> bool {
    const LONGEST_FOLDER: usize = 1024;
    // An `m` may be the end of a color escape sequence, so it does not count as a letter.
    let ends_word = before
        .last()
        .is_some_and(|&byte| byte != b'm' && byte.is_ascii_alphabetic() || byte == b'_');
    match keyword {
        ".cu" => matches!(after.strip_prefix(b"f").unwrap_or(after), [b'a'..=b'z', ..]),
        "x cu" => !after.starts_with(b"da") && !after.starts_with(b" "),
        "nvcc" | "ptxas" => after.starts_with(b" info"),
        "cd " if !ends_word => {
            let end = memchr::memchr2(b' ', b'\n', &after[..after.len().min(LONGEST_FOLDER)]);
            end.is_some_and(|end| after[end..].starts_with(b" && /"))
        }
        "cd " | "ar " | "cp " | "mv " | "CUDA " | "printf " => ends_word,
        _ => false,
    }
}
