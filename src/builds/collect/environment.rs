//! The linter's own environment, as a build sees it. A secret in it is replaced by unknown text, so
//! that the variable stays set and its value cannot reach a report.

use crate::base::{UNKNOWN, Word};
use regex::{Captures, regex};
use std::path::Path;
use std::sync::LazyLock;

/// A shorter secret is not searched for in other text, where it could occur by chance.
const SHORTEST_SEARCHED: usize = 6;

#[derive(Debug)]
pub(crate) struct Environment {
    variables: Vec<(String, Word)>,
    /// Longest first, because one secret can contain another.
    secrets: Vec<String>,
    /// The variables that the configuration adds for this build.
    pub given: Vec<(String, String)>,
}

static OWN: LazyLock<Environment> = LazyLock::new(|| {
    // make does not take these from the program that starts it.
    let is_passed = |name: &String| !matches!(name.as_str(), "SHELL" | "MAKELEVEL" | "MFLAGS");
    let given: Vec<(String, String)> = std::env::vars_os()
        .filter_map(|(name, value)| {
            let name = name.into_string().ok().filter(is_passed)?;
            Some((name, value.to_string_lossy().into_owned()))
        })
        .collect();
    let mut secrets: Vec<String> = given
        .iter()
        .filter(|(name, value)| value.len() >= SHORTEST_SEARCHED && is_secret(name, value))
        .map(|(_, value)| value.clone())
        .collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let variables = given.into_iter().map(|(name, value)| {
        let shown = if is_secret(&name, &value) {
            UNKNOWN.to_string()
        } else {
            masked(&value, &secrets)
        };
        (name, Word::plain(shown))
    });
    Environment {
        variables: variables.collect(),
        secrets,
        given: Vec::new(),
    }
});

impl Environment {
    pub(crate) fn own() -> &'static Self {
        &OWN
    }

    /// The linter's own environment, with `given` added to it.
    pub(crate) fn with(given: Vec<(String, String)>) -> Self {
        let mut variables = OWN.variables.clone();
        for (name, value) in &given {
            variables.retain(|(own, _)| own != name);
            variables.push((name.clone(), Word::plain(value)));
        }
        Self {
            variables,
            secrets: OWN.secrets.clone(),
            given,
        }
    }

    /// The given variables, each as `NAME=value`.
    pub(crate) fn given_settings(&self) -> impl Iterator<Item = String> {
        self.given
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
    }

    pub(crate) fn variables(&self) -> &[(String, Word)] {
        &self.variables
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Word> {
        let (_, value) = self
            .variables
            .iter()
            .find(|(variable, _)| variable == name)?;
        Some(value)
    }

    pub(crate) fn has(&self, name: &str, value: &str) -> bool {
        self.get(name).is_some_and(|own| own == value)
    }
}

/// For the output of a process, which could read the real environment.
pub(crate) fn without_secrets(text: String) -> Word {
    Word::plain(masked(&text, &OWN.secrets))
}

pub(crate) fn is_secret(name: &str, value: &str) -> bool {
    // The path of a file with a key is not the key.
    let is_path = || value.starts_with('/') && Path::new(value).exists();
    name.to_ascii_uppercase()
        .split(|c: char| !c.is_ascii_alphabetic())
        .any(is_secret_word)
        && name != "PWD"
        && !is_switch_value(value)
        && !is_path()
}

fn is_secret_word(word: &str) -> bool {
    const PARTS: [&str; 4] = ["SECRET", "PASSW", "PASSPHRASE", "CREDENTIAL"];
    const ENDINGS: [&str; 3] = ["TOKEN", "KEY", "PASS"];
    const WORDS: [&str; 13] = [
        "AUTH",
        "AUTHORIZATION",
        "BEARER",
        "COOKIE",
        "CREDS",
        "DSN",
        "JWT",
        "KEYS",
        "PAT",
        "PW",
        "PWD",
        "TOKENS",
        "WEBHOOK",
    ];
    PARTS.iter().any(|part| word.contains(part))
        || ENDINGS.iter().any(|ending| word.ends_with(ending))
        || WORDS.contains(&word)
}

fn is_switch_value(value: &str) -> bool {
    let is_small_number = value.len() < 4 && value.bytes().all(|byte| byte.is_ascii_digit());
    let answers = ["on", "off", "y", "n", "yes", "no", "true", "false"];
    is_small_number
        || answers
            .iter()
            .any(|answer| value.eq_ignore_ascii_case(answer))
}

/// Replaces `secrets`, the login of a URL, a token of a well-known form, and the value in a setting
/// such as `-DAPI_KEY=...`.
fn masked(text: &str, secrets: &[String]) -> String {
    let unknown = UNKNOWN.to_string();
    let mut text = secrets.iter().fold(text.to_owned(), |text, secret| {
        text.replace(secret, &unknown)
    });
    if text.contains('@') {
        text = regex!(r"://[^/ \n]+@")
            .replace_all(&text, format!("://{UNKNOWN}@"))
            .into_owned();
    }
    if [
        "ghp_",
        "gho_",
        "ghs_",
        "github_pat_",
        "glpat-",
        "hf_",
        "sk-",
        "xox",
        "AKIA",
        "eyJ",
    ]
    .iter()
    .any(|start| text.contains(start))
    {
        let token =
            regex!(r"(?-u)\b(gh[pos]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|AKIA|eyJ)[\w.-]{16,}");
        text = token.replace_all(&text, &unknown).into_owned();
    }
    if text.contains('=') {
        let setting = regex!(r#"([A-Za-z0-9_-]+)=("[^"]*"|'[^']*'|(?:\\.|[^ \t\n&;"'])+)"#);
        // The value of one setting can hold another, as in `URL=https://host/?token=...`.
        text = text
            .split_inclusive(['?', ','])
            .map(|part| setting.replace_all(part, masked_setting))
            .collect();
    }
    text
}

/// `found` has the name and the value of a setting.
fn masked_setting(found: &Captures) -> String {
    if is_secret(found[1].trim_start_matches("-D"), &found[2]) {
        return format!("{}={UNKNOWN}", &found[1]);
    }
    found[0].to_owned()
}
