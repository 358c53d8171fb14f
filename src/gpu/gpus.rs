//! Converts a GPU name to its compute capability, using `rules/data/gpus.yaml`.

use super::Capability;
use crate::base::did_you_mean;
use regex::regex;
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
    // People leave out the series, as in `a6000` and `4090`.
    let with = |series| {
        GPUS.iter()
            .find(|row| row.names.contains(&format!("{series}{model}")))
    };
    let row = ["", "rtx", "gtx", "quadro"].into_iter().find_map(with);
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
    let variant = regex!(
        r"nvidia|geforce|tesla|\b(with max q design|max q|\d\d*gb|144g|hbm\de?|3e|sxm\d?|pcie|nvl\d*|laptop|embedded|gpu|generation|blackwell|server|workstation|edition|sff|oem|active|lc|ac|pg509 200|super|ti|v2|d)\b|(ti|super)+$"
    );
    let name = name.replace(['-', '_'], " ");
    let model = variant
        .replace_all(&regex!(r"(\d)ti\b").replace(&name, "$1"), "")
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
