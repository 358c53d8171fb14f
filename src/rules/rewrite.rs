//! A command before and after its correction.

/// Each word is shell text, with its quotes.
#[derive(Debug, Clone)]
pub(crate) struct Rewrite {
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// Shell text to run once the corrected command has succeeded.
    pub then: Option<String>,
}

impl Rewrite {
    pub(crate) fn corrected(&self) -> String {
        self.after.join(" ") + &self.sequel()
    }

    /// What follows the corrected command on its line.
    pub(crate) fn sequel(&self) -> String {
        self.then
            .as_ref()
            .map_or(String::new(), |then| format!(" && {then}"))
    }
}
