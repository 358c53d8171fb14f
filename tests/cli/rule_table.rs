//! Keeps the table in `docs/rules.md` in step with the rules' pages.

use std::fs;

use crate::support::{Project, list, repository, text};

#[test]
fn the_table_lists_every_rule() {
    let report = Project::new().json(&["explain"]);
    let row = |rule: &serde_json::Value| {
        format!(
            "| [`{0}`](../rules/{0}.md) | {1} | {2} |\n",
            text(&rule["id"]),
            text(&rule["level"]),
            text(&rule["summary"])
        )
    };
    let rows: String = list(&report.json["rules"]).iter().map(row).collect();
    let path = repository("docs/rules.md");
    let page = fs::read_to_string(&path).unwrap();
    let (start, end) = (
        page.find("tests. -->\n").unwrap() + "tests. -->\n".len(),
        page.find("<!-- End").unwrap(),
    );
    let fresh = format!(
        "{}\n| Rule | Level | Fires when |\n|---|---|---|\n{rows}\n{}",
        &page[..start],
        &page[end..]
    );
    if std::env::var_os("UPDATE_TRANSCRIPTS").is_some() {
        fs::write(path, fresh).unwrap();
    } else {
        assert_eq!(page, fresh);
    }
}
