//! Reads the configure presets of a project, and builds the edit that gives one of them a flag.

use crate::base::{Edit, Error, Result, Source, Span, Traced, UNKNOWN, Word, resolve};
use crate::builds::Context;
use crate::toolchain::{is_line_flag, mentions_line_flag};
use indexmap::{IndexMap, IndexSet};
use regex::regex;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const FILE_NAMES: [&str; 2] = ["CMakeUserPresets.json", "CMakePresets.json"];
const FLAGS_VARIABLE: &str = "CMAKE_CUDA_FLAGS";
/// Variables that refer to each other in a circle are an error in CMake.
const MOST_REFERENCES: usize = 256;

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct PresetsFile<'a> {
    include: Vec<String>,
    #[serde(borrow)]
    configure_presets: Vec<&'a RawValue>,
    build_presets: Vec<Value>,
}

/// The members of a JSON object, each with its own text.
type Members = IndexMap<String, Word>;

/// One preset as it is written.
struct WrittenPreset {
    text: Word,
    members: Members,
    is_personal: bool,
}

#[derive(Default)]
pub(crate) struct Presets {
    folder: PathBuf,
    written: IndexMap<String, WrittenPreset>,
    build_presets: Vec<Value>,
    pub files: Vec<Arc<Source>>,
}

/// One preset with all that it inherits. Each value is still JSON.
pub(crate) struct Preset<'a> {
    name: &'a str,
    folder: &'a Path,
    own: &'a WrittenPreset,
    members: Members,
    cache: Members,
    environment: Members,
    context: Context<'a>,
}

fn members_of(object: &Word) -> Members {
    let members: IndexMap<String, &RawValue> = serde_json::from_str(object).unwrap_or_default();
    let located = members
        .into_iter()
        .map(|(name, value)| (name, object.part(value.get())));
    located.collect()
}

fn parsed(json: Option<&Word>) -> Value {
    json.and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default()
}

/// A cache variable is a value, or an object with its type and its value.
fn without_type(json: &Word) -> Word {
    members_of(json)
        .swap_remove("value")
        .unwrap_or_else(|| json.clone())
}

/// The text of a string or a Boolean. A string with no escapes keeps its place in the file.
fn text_of(json: &Word) -> Option<Word> {
    match parsed(Some(json)) {
        Value::String(text) if text.len() + 2 == json.len() => Some(json.slice(1..json.len() - 1)),
        Value::String(text) => Some(Word::plain(text)),
        Value::Bool(is_on) => Some(Word::plain(if is_on { "TRUE" } else { "FALSE" })),
        _ => None,
    }
}

impl Presets {
    /// The presets of the project in `folder`, from both of its files and those that they include.
    pub(crate) fn read(folder: &Path, context: Context) -> Result<Self> {
        let mut presets = Self {
            folder: folder.to_owned(),
            ..Self::default()
        };
        let mut paths = IndexSet::from(FILE_NAMES.map(|name| folder.join(name)));
        let mut next = 0;
        while let Some(path) = paths.get_index(next).cloned() {
            next += 1;
            let Ok(source) = context.files.read(&path) else {
                continue;
            };
            let text = Word::whole(&source);
            let file: PresetsFile = serde_json::from_str(&text)
                .map_err(|error| Error::damaged(error).in_file(&path))?;
            for name in &file.include {
                let name = name.replace("${sourceDir}", &folder.to_string_lossy());
                paths.insert(resolve(path.parent().unwrap_or(folder), &name));
            }
            for object in file.configure_presets {
                presets.add(text.part(object.get()), path.ends_with(FILE_NAMES[0]));
            }
            presets.build_presets.extend(file.build_presets);
            presets.files.push(source);
        }
        Ok(presets)
    }

    fn add(&mut self, text: Word, is_personal: bool) {
        let members = members_of(&text);
        if let Value::String(name) = parsed(members.get("name")) {
            let preset = WrittenPreset {
                text,
                members,
                is_personal,
            };
            self.written.insert(name, preset);
        }
    }

    fn visible(&self) -> impl Iterator<Item = &str> {
        let visible = self
            .written
            .iter()
            .filter(|(_, preset)| parsed(preset.members.get("hidden")) != true);
        visible.map(|(name, _)| name.as_str())
    }

    /// The presets that a user can choose on this system.
    pub(crate) fn usable<'a>(&'a self, context: Context<'a>) -> impl Iterator<Item = Preset<'a>> {
        const MOST_PRESETS: usize = 256;
        let all = self
            .visible()
            .take(MOST_PRESETS)
            .filter_map(move |name| self.get(name, context).ok());
        all.filter(|preset| preset.holds(&parsed(preset.members.get("condition"))))
    }

    pub(crate) fn get<'a>(&'a self, name: &str, context: Context<'a>) -> Result<Preset<'a>> {
        let Some((name, own)) = self.written.get_key_value(name) else {
            return Err(Error::no_such("configure preset", name, self.visible()));
        };
        let mut preset = Preset {
            name,
            folder: &self.folder,
            own,
            members: Members::new(),
            cache: Members::new(),
            environment: Members::new(),
            context,
        };
        // A preset wins over its parents, and an earlier parent wins over a later one.
        let mut seen = IndexSet::new();
        let mut pending = vec![name.clone()];
        while let Some(name) = pending.pop() {
            let Some(written) = self.written.get(&name) else {
                continue;
            };
            if !seen.insert(name) {
                continue;
            }
            preset.inherit(&written.members);
            let parents = match parsed(written.members.get("inherits")) {
                Value::Array(parents) => parents,
                parent => vec![parent],
            };
            pending.extend(
                parents
                    .iter()
                    .rev()
                    .filter_map(Value::as_str)
                    .map(str::to_owned),
            );
        }
        Ok(preset)
    }

    /// The configurations that the build presets choose for a preset with a multi-configuration generator.
    pub(crate) fn configurations_of(&self, name: &str) -> IndexSet<&str> {
        let own = self
            .build_presets
            .iter()
            .filter(|preset| preset["configurePreset"] == name);
        own.filter_map(|preset| preset["configuration"].as_str())
            .collect()
    }
}

impl<'a> Preset<'a> {
    fn inherit(&mut self, parent: &Members) {
        let inner = |key: &str| parent.get(key).map(members_of).unwrap_or_default();
        for (own, inherited) in [
            (&mut self.cache, inner("cacheVariables")),
            (&mut self.environment, inner("environment")),
            (&mut self.members, parent.clone()),
        ] {
            for (name, value) in inherited {
                own.entry(name).or_insert(value);
            }
        }
    }

    pub(crate) fn name(&self) -> &'a str {
        self.name
    }

    /// Whether it is in `CMakeUserPresets.json`, which a team does not share.
    pub(crate) fn is_personal(&self) -> bool {
        self.own.is_personal
    }

    pub(crate) fn has_several_configurations(&self) -> bool {
        super::is_multi_config(&self.member("generator").unwrap_or_default())
    }

    pub(crate) fn tree(&self) -> Option<PathBuf> {
        Some(resolve(self.folder, &self.member("binaryDir")?))
    }

    pub(crate) fn cache_variables(&self) -> Vec<(&str, Word)> {
        let mut variables = Vec::new();
        variables.extend(
            self.member("toolchainFile")
                .map(|path| ("CMAKE_TOOLCHAIN_FILE", path)),
        );
        for (name, json) in &self.cache {
            if let Some(text) = text_of(&without_type(json)) {
                variables.push((name.as_str(), self.expanded(&text)));
            }
        }
        variables
    }

    /// `None` is a variable that the preset unsets.
    pub(crate) fn environment(&self) -> IndexMap<String, Option<Word>> {
        let mut variables = IndexMap::new();
        for (name, json) in &self.environment {
            variables.insert(name.clone(), text_of(json).map(|text| self.expanded(&text)));
        }
        variables
    }

    fn member(&self, name: &str) -> Option<Word> {
        Some(self.expanded(&text_of(self.members.get(name)?)?))
    }

    fn expanded(&self, text: &Word) -> Word {
        self.expand(text, &mut 0)
    }

    fn expand(&self, text: &Word, references: &mut usize) -> Word {
        let mut result = Traced::default();
        let mut from = 0;
        for found in regex!(r"\$(\w*)\{([^}]*)\}").captures_iter(text) {
            let range = found.get_match().range();
            text.slice(from..range.start).append_to(&mut result);
            from = range.end;
            *references += 1;
            let value = self.macro_value(&found[1], &found[2], references);
            value
                .unwrap_or_else(|| Word::plain(UNKNOWN))
                .append_to(&mut result);
        }
        text.slice(from..text.len()).append_to(&mut result);
        result.into()
    }

    fn macro_value(&self, kind: &str, name: &str, references: &mut usize) -> Option<Word> {
        if *references > MOST_REFERENCES {
            return None;
        }
        let path = |path: &Path| Some(Word::plain(path.to_string_lossy()));
        match (kind, name) {
            ("env", _) if let Some(json) = self.environment.get(name) => {
                Some(self.expand(&text_of(json).unwrap_or_default(), references))
            }
            ("env" | "penv", _) => Some(
                self.context
                    .environment
                    .get(name)
                    .cloned()
                    .unwrap_or_default(),
            ),
            ("", "sourceDir") => path(self.folder),
            ("", "sourceParentDir") => path(self.folder.parent()?),
            ("", "sourceDirName") => path(self.folder.file_name()?.as_ref()),
            ("", "fileDir") => path(self.own.text.span()?.source.path.parent()?),
            ("", "presetName") => Some(Word::plain(self.name)),
            ("", "generator") => text_of(self.members.get("generator")?),
            ("", "hostSystemName") => Some(Word::plain(super::host_system())),
            ("", "dollar") => Some(Word::plain("$")),
            ("", "pathListSep") => Some(Word::plain(if cfg!(windows) { ";" } else { ":" })),
            _ => None,
        }
    }

    /// A condition of a kind that is not modeled is taken to hold.
    fn holds(&self, condition: &Value) -> bool {
        let text = |value: &Value| {
            self.expanded(&Word::plain(value.as_str().unwrap_or_default()))
                .to_string()
        };
        let list = |key: &str| condition[key].as_array().into_iter().flatten();
        match condition["type"].as_str() {
            None => *condition != false,
            Some("const") => condition["value"] != false,
            Some("equals") => text(&condition["lhs"]) == text(&condition["rhs"]),
            Some("notEquals") => text(&condition["lhs"]) != text(&condition["rhs"]),
            Some("inList") => list("list").any(|item| text(item) == text(&condition["string"])),
            Some("notInList") => list("list").all(|item| text(item) != text(&condition["string"])),
            Some("anyOf") => list("conditions").any(|part| self.holds(part)),
            Some("allOf") => list("conditions").all(|part| self.holds(part)),
            Some("not") => !self.holds(&condition["condition"]),
            Some(_) => true,
        }
    }

    fn own_flags(&self) -> Option<Word> {
        let cache = self.own.members.get("cacheVariables")?;
        members_of(cache).get(FLAGS_VARIABLE).map(without_type)
    }

    /// The preset's own CUDA flags, or its name if it has none.
    pub(crate) fn flags_span(&self) -> Option<Span> {
        let cache = self
            .own
            .members
            .get("cacheVariables")
            .map(members_of)
            .unwrap_or_default();
        let misplaced = cache.into_values().find(|json| mentions_line_flag(json));
        let flags = misplaced.or_else(|| self.own_flags());
        flags.as_ref().or(self.own.members.get("name"))?.span()
    }

    /// Where to look if the line flag at `flag` is not wanted. It is right for the preset that has it, if a
    /// user can choose that one too, so the fault is in inheriting from that preset.
    pub(crate) fn cause_of(&self, flag: &Span, presets: &Presets) -> Option<Span> {
        let mut others = presets.visible().filter(|name| *name != self.name);
        let is_in = |name: &str| {
            presets.written[name]
                .text
                .span()
                .is_some_and(|object| object.contains(flag))
        };
        if !others.any(is_in) || !is_line_flag(flag.text()) {
            return None;
        }
        self.own.members.get("inherits")?.span()
    }

    /// The edit that adds `flag` to the preset's own `CMAKE_CUDA_FLAGS`, unless it has a line flag already.
    pub(crate) fn opening(&self, flag: &str) -> Option<Edit> {
        let effective = self
            .cache
            .get(FLAGS_VARIABLE)
            .or(self.environment.get("CUDAFLAGS"));
        if effective.is_some_and(|json| json.split(['"', ' ']).any(is_line_flag)) {
            return None;
        }
        if let Some(json) = self.own_flags() {
            let value = json.span().filter(|span| span.text().ends_with('"'))?;
            let gap = if value.text() == "\"\"" { "" } else { " " };
            let end = value.end - 1;
            return Some(
                value
                    .source
                    .span(end..end)
                    .replaced_by(format!("{gap}{flag}")),
            );
        }
        let inherited = self.cache.get(FLAGS_VARIABLE).map(without_type);
        // CMake reads `CUDAFLAGS` only if the cache has no flags.
        let kept = match parsed(inherited.as_ref()) {
            Value::String(flags) => flags,
            _ => "$env{CUDAFLAGS}".to_owned(),
        };
        let value = Value::from(format!("{kept} {flag}").trim_start());
        let member = format!("\"{FLAGS_VARIABLE}\": {value}");
        match self.own.members.get("cacheVariables") {
            Some(cache) => with_member(&cache.span()?, &member),
            None => with_member(
                &self.own.text.span()?,
                &format!("\"cacheVariables\": {{ {member} }}"),
            ),
        }
    }
}

/// Adds a last member to a JSON object, laid out like its first.
fn with_member(object: &Span, member: &str) -> Option<Edit> {
    let inside = object.text().strip_prefix('{')?.strip_suffix('}')?;
    let end = object.start + 1 + inside.trim_end().len();
    let gap = &inside[..inside.len() - inside.trim_start().len()];
    let text = if inside.trim().is_empty() {
        member.to_owned()
    } else if gap.is_empty() {
        format!(", {member}")
    } else {
        format!(",{gap}{member}")
    };
    Some(object.source.span(end..end).replaced_by(text))
}
