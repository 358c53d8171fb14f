//! Converts a GPU name to its compute capability, using `rules/data/gpus.yaml`.

use super::Capability;
use crate::base::did_you_mean;
use regex::Regex;
use serde::Deserialize;
use std::sync::LazyLock;

#[derive(Deserialize)]
struct GpuRow {
    capability: Capability,
    names: Vec<String>,
}

static GPUS: LazyLock<Vec<GpuRow>> =
    LazyLock::new(|| crate::base::yaml::embedded(include_str!("../../rules/data/gpus.yaml")));

/// Returns the compute capability for a name such as `h100`, `sm_90` or `9.0`.
pub(crate) fn gpu_named(text: &str) -> Result<Capability, String> {
    // A model number such as 980 must not be read as a compute capability.
    const FIRST_MODEL_NUMBER: u32 = 200;
    let lower = text.trim().to_ascii_lowercase();
    let model = model(&lower);
    let row = GPUS.iter().find(|row| row.names.contains(&model));
    let is_capability = |gpu: &Capability| gpu.0 < FIRST_MODEL_NUMBER;
    let numbered = || lower.parse().ok().filter(is_capability);
    let named = row.map(|row| row.capability);
    named.or_else(numbered).ok_or_else(|| {
        let models = GPUS.iter().flat_map(|row| &row.names);
        let names = || models.clone().map(String::as_str).chain(["native"]);
        let hint = match names().find(|name| model.len() >= 3 && name.ends_with(&model)) {
            Some(name) => format!("; did you mean `{name}`?"),
            None => did_you_mean(&model, names()),
        };
        format!(
            "`{text}` is not a known GPU (use a value such as h100, sm_90, 9.0 or native){hint}"
        )
    })
}

/// Removes the brand and variant words from a lowercase name. They do not affect the compute
/// capability.
fn model(name: &str) -> String {
    static BRAND_OR_VARIANT: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"\b(\d+gb|hbm\de?|sxm\d?|pcie|nvl|laptop|gpu|generation|blackwell)\b";
        Regex::new(&format!(
            r"(?-u)nvidia|geforce|tesla|{words}|(ti)? *(super)? *(laptop( gpu)?)?$"
        ))
        .expect("valid")
    });
    let model = BRAND_OR_VARIANT
        .replace_all(&name.replace(['-', '_'], " "), "")
        .replace(' ', "");
    // Keep the "jetson" prefix for the Nano, because "nano" alone could mean two boards.
    match model.strip_prefix("jetson") {
        None | Some("nano") => model,
        Some(board) => board.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_of_the_table_leads_to_its_row() {
        for row in GPUS.iter() {
            for name in &row.names {
                assert_eq!(gpu_named(name), Ok(row.capability), "{name}");
            }
        }
    }
}
