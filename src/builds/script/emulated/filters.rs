//! Emulates simple uses of text filters such as `sort`, `head`, `tr` and `cut`.

/// Returns `None` if the program or its arguments are not supported.
pub(crate) fn filter(program: &str, arguments: &[&str], input: &str) -> Option<String> {
    // Every program in a loop receives the loop's input. Return early to avoid copying it.
    if !["sort", "uniq", "xargs", "wc", "head", "tr", "cut", "tail"].contains(&program) {
        return None;
    }
    let mut lines: Vec<String> = input.lines().map(str::to_owned).collect();
    match (program, arguments) {
        ("sort", [] | ["-u"]) => {
            lines.sort_unstable();
            lines.dedup_by(|a, b| a == b && !arguments.is_empty());
        }
        ("uniq", []) => lines.dedup(),
        ("xargs", []) => lines = vec![lines.join(" ")],
        ("wc", ["-l"]) => lines = vec![lines.len().to_string()],
        ("head", ["-n", count] | [count]) => {
            lines.truncate(count.trim_start_matches(['-', 'n']).parse().ok()?)
        }
        ("tr", ["[:upper:]" | "A-Z" | "[A-Z]", "[:lower:]" | "a-z" | "[a-z]"]) => {
            return Some(input.to_ascii_lowercase());
        }
        ("tr", ["[:lower:]" | "a-z" | "[a-z]", "[:upper:]" | "A-Z" | "[A-Z]"]) => {
            return Some(input.to_ascii_uppercase());
        }
        ("tr", ["-d", from]) => return Some(input.replace(character(from)?, "")),
        ("tr", [from, to]) => {
            return Some(input.replace(character(from)?, &character(to)?.to_string()));
        }
        ("cut", _) => {
            let options = arguments.concat();
            let (delimiter, field) = options.strip_prefix("-d")?.split_once("-f")?;
            let (delimiter, field) = (
                character(delimiter)?,
                field.parse::<usize>().ok()?.checked_sub(1)?,
            );
            lines
                .iter_mut()
                .filter(|line| line.contains(delimiter))
                .for_each(|line| {
                    *line = line
                        .split(delimiter)
                        .nth(field)
                        .unwrap_or_default()
                        .to_owned()
                });
        }
        ("tail", ["-n", count] | [count]) if !count.contains('+') => {
            let count: usize = count.trim_start_matches(['-', 'n']).parse().ok()?;
            lines.drain(..lines.len().saturating_sub(count));
        }
        _ => return None,
    }
    Some(lines.iter().map(|line| format!("{line}\n")).collect())
}

fn character(text: &str) -> Option<char> {
    if text == r"\n" {
        Some('\n')
    } else {
        text.parse().ok()
    }
}
