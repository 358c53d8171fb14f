//! Keeps `schemas/output.schema.json` in sync with the types that are serialized.

use super::source_view::Listed;
use schemars::generate::SchemaSettings;
use serde_json::json;

#[test]
fn the_published_schema_is_current() {
    let mut schema = SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<Listed>();
    schema.insert("title".into(), json!("The JSON output of lineinfo-lint"));
    // The rest depends on the command.
    schema.insert("required".into(), json!(["version", "summary"]));
    let current = format!("{:#}\n", schema.as_value());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/schemas/output.schema.json");
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(path, &current).unwrap();
    }
    let published: serde_json::Value =
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(
        published == *schema.as_value(),
        "run `UPDATE_SCHEMAS=1 cargo test --lib schema`"
    );
}
