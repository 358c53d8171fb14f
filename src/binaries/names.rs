//! Demangles kernel names, and matches them against names that the user types.

use crate::base::NAME_BYTES;
use crate::base::shortened;
use cpp_demangle::{DemangleOptions, Symbol};
use regex::regex;
use std::fmt;

/// Removes the prefix that ptxas or a relocatable compilation adds to a mangled name.
fn unwrapped(symbol: &str) -> &str {
    let embedded = || symbol.strip_prefix('$')?.rsplit('$').next();
    without_static_prefix(symbol)
        .or_else(embedded)
        .unwrap_or(symbol)
}

fn without_static_prefix(symbol: &str) -> Option<&str> {
    let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
    rest.get(length.parse::<usize>().ok()?.checked_add(1)?..)
}

/// A string with a size limit. With back-references, a short symbol can demangle to gigabytes.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > NAME_BYTES {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

fn demangled(symbol: &str, options: DemangleOptions) -> String {
    let symbol = unwrapped(symbol);
    let mut name = Bounded(String::new());
    if !symbol.starts_with("_Z") {
        return symbol.to_owned();
    }
    match Symbol::new(symbol).map(|parsed| parsed.structured_demangle(&mut name, &options)) {
        Ok(Ok(())) => name.0,
        _ => symbol.to_owned(),
    }
}

pub(crate) fn demangle(symbol: &str) -> String {
    demangled(symbol, DemangleOptions::new())
}

/// Returns the qualified name, without parameters or template arguments.
pub(crate) fn plain_name(symbol: &str) -> String {
    without_templates(&qualified(symbol))
}

/// Numba adds tags that encode its options, and escapes Python's `<locals>`.
fn qualified(symbol: &str) -> String {
    let name = demangled(symbol, DemangleOptions::new().no_params().no_return_type());
    regex!(r"\[abi:[^\]]*\]|_3clocals_3e::")
        .replace_all(&name, "")
        .into_owned()
}

fn without_templates(name: &str) -> String {
    let mut depth = 0usize;
    let mut outside = String::new();
    for c in name.chars() {
        match c {
            '<' => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => outside.push(c),
            _ => {}
        }
    }
    outside
}

/// A demangled name in at most `most` characters. The function's own name is the last part to be cut.
pub(crate) fn short_function(name: &str, most: usize) -> String {
    if name.chars().count() <= most {
        return name.to_owned();
    }
    let plain = without_templates(name);
    let plain = regex!(r"\((?:[^()]|\([^()]*\))*\)[ a-z&]*$").replace(&plain, "");
    let extra = plain.chars().count().saturating_sub(most);
    if extra == 0 {
        return plain.into_owned();
    }
    format!("…{}", plain.chars().skip(extra + 1).collect::<String>())
}

/// Whether a kernel is an instance of a template of CUB or Thrust, whose arguments say little to a user.
pub(crate) fn is_library_template(symbol: &str) -> bool {
    let symbol = unwrapped(symbol);
    symbol.starts_with("_ZN3cub") || symbol.starts_with("_ZN6thrust")
}

/// Names of about `most` characters for symbols that are shown together. Each keeps its own last
/// part, and the part that tells it from the others.
pub(crate) fn short_names(symbols: &[&str], most: usize) -> Vec<String> {
    let forms: Vec<_> = symbols
        .iter()
        .map(|symbol| [plain_name(symbol), qualified(symbol), demangle(symbol)])
        .collect();
    (0..forms.len())
        .map(|at| match forms[at][0].rsplit_once("::") {
            Some((_, last)) if is_library_template(symbols[at]) => last.to_owned(),
            _ => short_name(&forms, at, most),
        })
        .collect()
}

/// Shortens the name at `at`. Each name has three forms, from the least detailed to the most.
fn short_name(forms: &[[String; 3]], at: usize, most: usize) -> String {
    let own = &forms[at];
    let others = || {
        forms
            .iter()
            .enumerate()
            .filter(move |(other, _)| *other != at)
            .map(|(_, other)| other)
    };
    let form = (0..3)
        .find(|&form| others().all(|other| other[form] != own[form]))
        .unwrap_or(0);
    if own[form].chars().count() <= most {
        return own[form].clone();
    }
    let last = own[0].rsplit("::").next().unwrap_or_default();
    let is_unique = others().all(|other| !other[0].ends_with(last));
    if is_unique && last.chars().count() <= most {
        return format!("…{last}");
    }
    let rivals = others().filter(|other| other[0].ends_with(last));
    let words = telling_words(&own[2], rivals.map(|other| &*other[2]).collect());
    if words.is_empty() {
        return shortened(&own[form], most);
    }
    let words = shortened(&words.join(", "), most);
    format!("{}<…{words}…>", shortened(last, most))
}

/// The few words of `name` that tell it from the other instances of its template, such as a functor's name.
fn telling_words<'n>(name: &'n str, mut rivals: Vec<&str>) -> Vec<&'n str> {
    let has = |rival: &str, word: &str| {
        regex!(r"\w+")
            .find_iter(rival)
            .any(|its| its.as_str() == word)
    };
    let mut words: Vec<&str> = regex!(r"\w+")
        .find_iter(name)
        .map(|word| word.as_str())
        .collect();
    words.retain(|word| !matches!(*word, "anonymous" | "namespace"));
    // A template's number says less than a name.
    words.sort_by_key(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    let mut chosen = Vec::new();
    for word in words.into_iter().take(200) {
        let before = rivals.len();
        rivals.retain(|rival| has(rival, word));
        if rivals.len() < before {
            chosen.push(word);
        }
    }
    chosen
}

/// Removes what differs between the demanglers of GNU, LLVM and NVIDIA, and Python's spelling.
fn normalized(name: &str) -> String {
    let name = regex!(r"<unnamed>|\(anonymous namespace\)|\bunnamed>|_GLOBAL__N_\w+")
        .replace_all(name, "@");
    let name = regex!(r"^void |_INTERNAL_\w+::|\[abi:[^\]]*\]|_3clocals_3e::|<locals>\.|\b(const|volatile|__restrict__|restrict)\b").replace_all(&name, "");
    let name =
        regex!(r"\((?:[\w: @]|<[^<>()]*>)+\)(-?\d)|\b(\d+)[uUlL]+\b|\(instance (\d+)\)|#(\d+)")
            .replace_all(&name, "$1$2$3$4");
    let name =
        regex!(r"\b(true|false)\b").replace_all(
            &name,
            |found: &regex::Captures| if &found[0] == "true" { "1" } else { "0" },
        );
    name.replace([' ', '[', ']', '{', '}'], "")
        .replace('.', "::")
        .replace("(void)", "()")
}

/// Whether `query` is the symbol's name as some tool prints it. The query may omit namespaces,
/// template arguments and parameters.
pub(crate) fn is_named(symbol: &str, query: &str) -> bool {
    Name::new(query).is_end_of(symbol)
}

/// A printed name, prepared for comparing with many symbols.
pub(crate) struct Name<'n> {
    printed: &'n str,
    stem: &'n str,
    normalized: std::cell::OnceCell<String>,
}

impl<'n> Name<'n> {
    pub(crate) fn new(printed: &'n str) -> Self {
        Self {
            printed,
            stem: stem_of(printed),
            normalized: Default::default(),
        }
    }

    pub(crate) fn is_end_of(&self, symbol: &str) -> bool {
        self.fits(symbol, |scope| scope.is_empty() || scope.ends_with("::"))
    }

    /// Like `is_end_of`, but no namespace may be omitted.
    pub(crate) fn is_all_of(&self, symbol: &str) -> bool {
        self.fits(symbol, str::is_empty)
    }

    fn fits(&self, symbol: &str, may_omit: fn(&str) -> bool) -> bool {
        // A mangled name contains the unqualified name, so most symbols are never demangled.
        symbol == self.printed
            || unwrapped(symbol) == self.printed
            || (is_part(self.stem, symbol) && self.fits_demangled(symbol, may_omit))
    }

    fn fits_demangled(&self, symbol: &str, may_omit: fn(&str) -> bool) -> bool {
        // NVIDIA's tools write `T1` for a parameter whose type is a template argument.
        let query = self.normalized.get_or_init(|| {
            regex!(r">\(.*\bT\d+\b.*\)$")
                .replace(&normalized(self.printed), ">")
                .into_owned()
        });
        let warp_kernel = regex!(r"_[0-9a-f]{8}_cuda_kernel_(forward|backward)$");
        let names = [
            demangle(symbol),
            demangled(symbol, DemangleOptions::new().no_return_type()),
            qualified(symbol),
            plain_name(symbol),
            warp_kernel.replace(symbol, "").into_owned(),
        ];
        names
            .iter()
            .any(|name| normalized(name).strip_suffix(query).is_some_and(may_omit))
    }
}

/// Whether `stem` can be a whole name in `symbol`, where a name follows its length.
fn is_part(stem: &str, symbol: &str) -> bool {
    let follows_length =
        |(at, _)| symbol[..at].ends_with(char::from(b'0' + (stem.len() % 10) as u8));
    stem.starts_with("operator")
        || symbol.contains(stem)
            && (!unwrapped(symbol).starts_with("_Z")
                || symbol.match_indices(stem).any(follows_length))
}

/// Returns `; did you mean ...?` with the names that are nearest to `query`, or else an empty string.
pub(crate) fn near_names<'s>(query: &str, symbols: impl IntoIterator<Item = &'s str>) -> String {
    const MOST_DEMANGLED: usize = 20_000;
    let stem = stem_of(query);
    let whole = normalized(query);
    let (with_stem, others): (Vec<_>, Vec<_>) = symbols
        .into_iter()
        .partition(|symbol| symbol.contains(stem));
    let mut near: Vec<_> = with_stem
        .into_iter()
        .chain(others)
        .take(MOST_DEMANGLED)
        .filter_map(|symbol| similarity(symbol, stem, &whole))
        .collect();
    near.sort_by_key(|&(nearness, shared, _)| std::cmp::Reverse((nearness, shared)));
    let near: Vec<_> = near.iter().take(3).map(|(.., symbol)| *symbol).collect();
    let names = match near.as_slice() {
        [] => return String::new(),
        [only] if query.contains('<') => vec![qualified(only)],
        several => short_names(several, 120),
    };
    format!("; did you mean `{}`?", names.join("` or `"))
}

/// The similarity to `stem` in percent, the length of the prefix shared with `whole`, and the
/// symbol. `None` if the symbol is too different to suggest.
fn similarity<'s>(symbol: &'s str, stem: &str, whole: &str) -> Option<(usize, usize, &'s str)> {
    let name = plain_name(symbol);
    let full = qualified(symbol);
    let own = name.rsplit("::").next().unwrap_or_default();
    let nearness =
        if own.contains(stem) { 0.9f64 } else { 0.0 }.max(strsim::jaro_winkler(stem, own));
    let shared = normalized(&full)
        .bytes()
        .zip(whole.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    if nearness > 0.8 {
        Some(((nearness * 100.0) as usize, shared, symbol))
    } else {
        None
    }
}

/// The unqualified name in a printed one.
fn stem_of(name: &str) -> &str {
    let scope = regex!(
        r"^(?:.*?(?:<unnamed>|\(anonymous namespace\)|unnamed>)::|[\w.]*<locals>\.)?(?:[\w ]*(?:::|\.| ))*(\w*)"
    );
    scope
        .captures(name)
        .and_then(|found| found.get(1))
        .map_or(name, |stem| stem.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_and_plain_symbols_read_as_written() {
        assert_eq!(
            demangle("__nv_static_25__268211fc_4_b_cu_1efa1a85__Z5childPf"),
            "child(float*)"
        );
        assert_eq!(demangle("$_Z6parentPf$_Z5twicef"), "twice(float)");
        assert_eq!(demangle("f"), "f");
        for name in [
            "fill",
            "ns::fill",
            "fill<float,4>",
            "void ns::fill<float, 4>(float*)",
            "_ZN2ns4fillIfLi4EEEvPT_",
        ] {
            assert!(is_named("_ZN2ns4fillIfLi4EEEvPT_", name), "{name}");
        }
        for (symbol, name) in [
            ("_Z4fillILj8EEvPf", "void fill<8u>(float*)"),
            ("_Z4fillILj8EEvPf", "void fill<(unsigned int)8>(float *)"),
            (
                "_ZN12_GLOBAL__N_14scanIfLb1EEEvPKT_",
                "void <unnamed>::scan<float, (bool)1>(const T1 *)",
            ),
            (
                "_ZN12_GLOBAL__N_14scanIfLb1EEEvPKT_",
                "void unnamed>::scan<float, 1>(const T1 *)",
            ),
            (
                "_ZN8__main__4main12_3clocals_3e5probeB2v1Ei",
                "__main__.main.<locals>.probe",
            ),
            ("step_0a1b2c3d_cuda_kernel_forward", "step"),
        ] {
            assert!(is_named(symbol, name), "{name}");
        }
        assert!(!is_named("_Z4fillILj8EEvPf", "fill<9>"));
        assert_eq!(
            short_names(&["_Z4fillILi1EEvPf", "_Z4fillILi2EEvPf", "_Z4scanPf"], 40),
            ["fill<1>", "fill<2>", "scan"]
        );
        let member = "void library::Agent<Policy, float const*>::consume(float const*, int) const";
        assert_eq!(short_function(member, 30), "void library::Agent::consume");
        assert_eq!(short_function(member, 15), "…Agent::consume");
        assert!(!is_named("_ZN2ns4fillIfLi4EEEvPT_", "ill"));
        assert_eq!(plain_name("_ZN2ns4fillIfLi4EEEvPT_"), "ns::fill");
    }
}
