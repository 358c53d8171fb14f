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
        ("xargs", []) if !input.contains(['"', '\'', '\\']) => {
            lines = vec![input.split_whitespace().collect::<Vec<_>>().join(" ")]
        }
        ("wc", ["-l"]) => lines = vec![input.matches('\n').count().to_string()],
        ("head" | "tail", _) => {
            let count = match arguments {
                [] => "10",
                ["-n", count] => count,
                [option] => option.strip_prefix("-n").or(option.strip_prefix('-'))?,
                _ => return None,
            };
            let number: usize = count.trim_start_matches('-').parse().ok()?;
            let others = lines.len().saturating_sub(number);
            let kept = match program {
                "head" if count.starts_with('-') => 0..others,
                "head" => 0..number,
                _ if count.starts_with('+') => number.saturating_sub(1)..lines.len(),
                _ => others..lines.len(),
            };
            return Some(
                input
                    .split_inclusive('\n')
                    .take(kept.end)
                    .skip(kept.start)
                    .collect(),
            );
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
            let delimiter = character(delimiter)?;
            let field = field.parse::<usize>().ok()?.checked_sub(1)?;
            for line in &mut lines {
                if line.contains(delimiter) {
                    let selected = line.split(delimiter).nth(field).unwrap_or_default();
                    *line = selected.to_owned();
                }
            }
        }
        _ => return None,
    }
    Some(lines.iter().map(|line| format!("{line}\n")).collect())
}

fn character(text: &str) -> Option<char> {
    match text {
        r"\n" => Some('\n'),
        r"\0" => Some('\0'),
        _ => text.parse().ok(),
    }
}
