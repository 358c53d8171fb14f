//! Demangles kernel names, and matches them against names that the user types.

use crate::base::NAME_BYTES;
use cpp_demangle::{DemangleOptions, Symbol};
use std::fmt;

/// Removes the prefix that ptxas or a relocatable compilation adds to a mangled name.
fn unwrapped(symbol: &str) -> &str {
    let renamed_static = || {
        let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
        rest.get(length.parse::<usize>().ok()?.checked_add(1)?..)
    };
    let embedded = || symbol.strip_prefix('$')?.rsplit('$').next();
    renamed_static().or_else(embedded).unwrap_or(symbol)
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
    let (symbol, mut name) = (unwrapped(symbol), Bounded(String::new()));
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
    let mut depth = 0usize;
    let outside_brackets = |&c: &char| {
        let was_outside = depth == 0;
        depth = (depth + usize::from(c == '<')).saturating_sub(usize::from(c == '>'));
        was_outside && depth == 0
    };
    demangled(symbol, DemangleOptions::new().no_params().no_return_type())
        .chars()
        .filter(outside_brackets)
        .collect()
}

/// Whether `query` is the symbol's mangled or demangled name. The query may omit namespaces,
/// template arguments and parameters.
pub(crate) fn is_named(symbol: &str, query: &str) -> bool {
    let squeezed = |name: &str| name.replace(' ', "");
    let ends_at_scope = |name: &str| {
        squeezed(name)
            .strip_suffix(&squeezed(query))
            .is_some_and(|rest| rest.is_empty() || rest == "void" || rest.ends_with("::"))
    };
    let qualified = query.split(['<', '(']).next().unwrap_or(query);
    let stem = qualified.rsplit([':', ' ']).next().unwrap_or(query);
    // A mangled name contains the unqualified name, so a substring test avoids demangling most
    // symbols of a library.
    let demangles_to_it = || {
        let short = demangled(symbol, DemangleOptions::new().no_params().no_return_type());
        [demangle(symbol), short, plain_name(symbol)]
            .iter()
            .any(|name| ends_at_scope(name))
    };
    symbol == query || unwrapped(symbol) == query || (symbol.contains(stem) && demangles_to_it())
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
        assert!(!is_named("_ZN2ns4fillIfLi4EEEvPT_", "ill"));
        assert_eq!(plain_name("_ZN2ns4fillIfLi4EEEvPT_"), "ns::fill");
    }
}
