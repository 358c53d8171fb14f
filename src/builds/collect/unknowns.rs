//! Guesses what kind of text an unknown command prints, from the command text and from the name of
//! the variable that stores the result.

use crate::base::Word;
use crate::toolchain::mentions_line_or_debug_flag;
use regex::{Regex, regex};
use std::sync::LazyLock;

static PATHS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i-u)[\x22']-(?-i:[ILD])|[-_]config\b|pkgconf|--showme|-show\b|--cflags|include|\bincs?\b|_incs?\b|libs?\b|ldflags|\bgit\b|\bdate\b|version|defines?\b|\bnproc\b|headers|hdrs|\.(h|hpp|cuh)\b";
    Regex::new(pattern).expect("valid")
});
static TARGETS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)arch|gencode|nvidia-smi|compute|\bsms?\b|sm_|_sm|capab").expect("valid")
});

/// Matches a feature test that prints literal options: `cc -fopenmp ... && echo -fopenmp`.
static PROBE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)(&&|\bthen)\s*echo\s+["']?-"#).expect("valid"));

fn probes_for_other_options(call: &str) -> bool {
    PROBE.find(call).is_some_and(|found| {
        ![
            "line",
            "linfo",
            "-G",
            "debug",
            "$",
            "`",
            "optf",
            "options-file",
        ]
        .iter()
        .any(|text| call[found.start()..].contains(text))
    })
}

/// Whether `matches` accepts every unknown piece of `word`, either by its command text or by the
/// name of the variable that it is assigned to.
fn explained_by(word: &Word, matches: impl Fn(&str) -> bool) -> bool {
    word.unknowns().all(|unknown| {
        let Some(span) = unknown.span() else {
            return false;
        };
        const LONGEST_NAME: usize = 256;
        let line = span.line_text();
        let name = line[..line.floor_char_boundary(LONGEST_NAME)]
            .split_once('=')
            .map(|(name, _)| name)
            .filter(|name| name.split_whitespace().count() <= 3 && !name.contains(['-', '$']));
        matches(span.text()) || name.is_some_and(&matches)
    })
}

/// Whether the unknown text is probably paths, headers, libraries, versions, or options that do not
/// affect line information.
pub(crate) fn yields_paths(word: &Word) -> bool {
    explained_by(word, |text| {
        PATHS.is_match(text) || probes_for_other_options(text)
    })
}

pub(crate) fn yields_targets(word: &Word) -> bool {
    explained_by(word, |text| TARGETS.is_match(text))
}

/// Whether the unknown text is probably a list of CUDA sources.
pub(crate) fn yields_sources(word: &Word) -> bool {
    let sources =
        regex!(r"(?i-u)\.cu\b|(\b|_)(srcs?|sources?|kernels?) *[:?+]*$|^\x22?\$\{?[1-9@*]");
    !word.is_known() && explained_by(word, |text| sources.is_match(text))
}

/// Whether the text of an unknown command has a flag for line information, which it may print.
pub(crate) fn names_line_flag(word: &Word) -> bool {
    let mut calls = word.unknowns().filter_map(|unknown| unknown.span());
    calls.any(|call| mentions_line_or_debug_flag(call.text()))
}
