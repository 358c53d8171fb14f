//! Lists the spellings of `-lineinfo` and `-G`, and recognizes misspellings of `-lineinfo`.

pub(crate) const LINE_FLAGS: [&str; 2] = ["-lineinfo", "--generate-line-info"];
pub(crate) const DEBUG_FLAGS: [&str; 2] = ["-G", "--device-debug"];

pub(crate) fn is_line_flag(word: &str) -> bool {
    LINE_FLAGS.contains(&word)
}

pub(crate) fn is_debug_flag(word: &str) -> bool {
    DEBUG_FLAGS.contains(&word)
}

/// Whether a line flag is anywhere in `text`, which can be code in any language.
pub(crate) fn mentions_line_flag(text: &str) -> bool {
    LINE_FLAGS.iter().any(|flag| text.contains(flag))
}

/// Like `mentions_line_flag`, but `-G` counts too, because it also gives line information.
pub(crate) fn mentions_line_or_debug_flag(text: &str) -> bool {
    mentions_line_flag(text) || regex::regex!(r"(?-u)\s-G\b|--device-debug").is_match(text)
}

/// Whether `word` is `-lineinfo`, another compiler's equivalent, or a likely misspelling.
pub(crate) fn resembles_line_flag(word: &str) -> bool {
    // Web pages and word processors turn hyphens into dashes.
    let name = word.trim_start_matches(['-', '–', '—', '‐', '−']);
    if !(4..32).contains(&name.len())
        || !name.starts_with(['l', 'L', 'g', 'G'])
        || name.contains(['/', '.'])
    {
        return false;
    }
    if let Some(list) = name.strip_prefix("gpu=") {
        return list.split(',').any(|member| member == "lineinfo");
    }
    let has_dash = name.len() < word.len();
    let name = name.split('=').next().unwrap_or(name);
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    let near = |flag: &str, slips| {
        name.len().abs_diff(flag.len()) <= slips
            && strsim::damerau_levenshtein(&name, flag) <= slips
    };
    let is_other_spelling = ["linfo", "gmlt", "genlineinfo"].contains(&name.as_str())
        || ["line", "gline", "generateline"]
            .iter()
            .any(|start| name.starts_with(start));
    name == "lineinfo"
        || has_dash && (is_other_spelling || near("lineinfo", 1) || near("generatelineinfo", 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_told_from_libraries() {
        for slip in [
            "-linfo",
            "-lineInfo",
            "--lineinfo",
            "-line-info",
            "–lineinfo",
            "-lininfo",
            "-gmlt",
            "lineinfo",
        ] {
            assert!(resembles_line_flag(slip), "{slip}");
        }
        for other in [
            "-ltinfo",
            "-lcpuinfo",
            "-llinear",
            "-lzoneinfo",
            "linear",
            "lines.cu",
            "-lcublas",
        ] {
            assert!(!resembles_line_flag(other), "{other}");
        }
    }
}
