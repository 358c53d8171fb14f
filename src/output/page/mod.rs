//! The page of `inspect --lines --format html`: one file that needs nothing from outside.

use super::source_view::{JsonListing, function};
use super::{Paths, human};
use crate::base::Coverage;
use crate::source_view::Listing;
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::{self, Write};

#[derive(Serialize)]
struct Data<'a> {
    listings: Vec<JsonListing<'a>>,
    sources: BTreeMap<&'a str, Vec<String>>,
    faults: Vec<String>,
}

pub(crate) fn write(
    out: &mut dyn Write,
    listings: &[Listing],
    coverage: &Coverage,
    paths: &Paths,
) -> io::Result<()> {
    let mut sources = BTreeMap::new();
    for (path, lines) in listings
        .iter()
        .flat_map(|listing| listing.text.whole_files())
    {
        sources.entry(path).or_insert_with(|| lines.collect());
    }
    let data = Data {
        listings: listings
            .iter()
            .map(|listing| function(listing, paths))
            .collect(),
        sources,
        faults: coverage
            .unchecked
            .iter()
            .map(|item| human::located_item(item, paths))
            .collect(),
    };
    // The user's text is only in this JSON, where no `<` can end the element. The script shows it as text.
    let data = serde_json::to_string(&data)?
        .replace('<', r"\u003c")
        .replace("##", r"#\u0023");
    let page = include_str!("page.html")
        .replace(
            r#"<link rel="stylesheet" href="page.css">"#,
            concat!("<style>\n", include_str!("page.css"), "</style>"),
        )
        .replace(
            r#"<script src="page.js">"#,
            concat!("<script>\n", include_str!("page.js")),
        )
        .replace(r#""DATA""#, &data);
    out.write_all(page.as_bytes())
}
