//! Evaluates one configuration in MSBuild's order: properties and imports, then item definitions,
//! then items.

use super::conditions::{self, ConditionHost};
use crate::base::{
    self, Budget, Coverage, DECLARED_DEPTH, DECLARED_WORK, Error, Result, Span, Traced, Word,
    resolve,
};
use crate::builds::Context;
use crate::builds::eval::search::matching_files;
use crate::gpu::Version;
use indexmap::{IndexMap, IndexSet};
use regex::regex;
use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The names are in lowercase.
pub(super) type Metadata = IndexMap<String, Setting>;

#[derive(Clone)]
pub(super) struct Setting {
    pub value: Word,
    pub element: Span,
}

pub(super) struct SourceItem {
    pub path: PathBuf,
    pub settings: Metadata,
}

pub(super) struct MsbuildEvaluation<'a> {
    context: Context<'a>,
    folder: &'a Path,
    /// Such as `Release|x64`.
    pub name: String,
    properties: IndexMap<String, Word>,
    /// The settings of all CUDA sources.
    pub definitions: Metadata,
    pub sources: Vec<SourceItem>,
    /// The project's own last group for this configuration alone, and its `CudaCompile` element.
    pub own_group: Option<(Span, Option<Span>)>,
    /// The first `ItemGroup` with a CUDA source.
    pub item_group: Option<Span>,
    /// An import that was not read, and that no later setting overrides.
    pub unread_sheet: Option<Span>,
    pub toolkit: Option<Version>,
    pub coverage: Coverage,
    imported: IndexSet<PathBuf>,
    /// By its file and position, what the first pass decided about an import or a branch of `Choose`.
    decisions: FxHashMap<(PathBuf, usize), Option<bool>>,
    /// By its file and position, the name that an import had in the first pass.
    import_names: FxHashMap<(PathBuf, usize), String>,
    /// The folder that `Exists` starts from.
    condition_folder: PathBuf,
    depth: usize,
    budget: Budget,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Properties,
    Definitions,
    Items,
}

type ProjectFile = Arc<base::Source>;

pub(super) fn parse(file: &ProjectFile) -> Result<Document<'_>> {
    // The parser uses the stack for each level.
    let mut tags = regex!(r"</|/>|<\w").find_iter(&file.text);
    tags.try_fold(0, depth_after).ok_or_else(too_much_work)?;
    Document::parse(&file.text).map_err(|error| {
        Error::damaged(format!("this is not valid XML: {error}")).in_file(&file.path)
    })
}

fn depth_after(depth: usize, tag: regex::Match) -> Option<usize> {
    match tag.as_str() {
        "</" | "/>" => Some(depth.saturating_sub(1)),
        _ => Some(depth + 1).filter(|depth| *depth <= DECLARED_DEPTH),
    }
}

pub(super) fn too_much_work() -> Error {
    Error::limit(
        "evaluating this project",
        format!("{DECLARED_WORK} steps or {DECLARED_DEPTH} levels"),
    )
}

fn is(node: Node, name: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(name)
}

fn children<'d, 'i>(node: Node<'d, 'i>) -> impl Iterator<Item = Node<'d, 'i>> {
    node.children().filter(Node::is_element)
}

/// `text`, with its place in the file if it is written there without escapes.
fn placed(text: &str, node: Node, file: &ProjectFile) -> Word {
    let range = node.range();
    match file.text[range.clone()].find(text) {
        Some(at) if !text.is_empty() => file
            .span(range.start + at..range.start + at + text.len())
            .into(),
        _ => Word::derived(text, &file.span(range.start..range.start + 1).into()),
    }
}

impl<'a> MsbuildEvaluation<'a> {
    pub(super) fn of(
        project: &'a ProjectFile,
        [name, platform]: [&str; 2],
        context: Context<'a>,
        budget: &mut Budget,
    ) -> Result<Self> {
        let folder = project.path.parent().unwrap_or(&project.path);
        let solution = folder
            .ancestors()
            .find(|folder| has_solution(folder, context))
            .unwrap_or(folder);
        let stem = project
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let given = [
            ("configuration", name.to_owned()),
            ("platform", platform.to_owned()),
            ("projectname", stem.to_string()),
            ("msbuildprojectname", stem.to_string()),
            ("projectdir", format!("{}/", folder.display())),
            ("msbuildprojectdirectory", folder.display().to_string()),
            ("solutiondir", format!("{}/", solution.display())),
        ];
        let mut evaluation = Self {
            context,
            folder,
            name: format!("{name}|{platform}"),
            properties: given
                .into_iter()
                .map(|(name, value)| (name.to_owned(), Word::plain(value)))
                .collect(),
            definitions: Metadata::new(),
            sources: Vec::new(),
            own_group: None,
            item_group: None,
            unread_sheet: None,
            toolkit: None,
            coverage: Coverage::default(),
            imported: IndexSet::new(),
            decisions: FxHashMap::default(),
            import_names: FxHashMap::default(),
            condition_folder: folder.to_owned(),
            depth: 0,
            budget: *budget,
        };
        let all = [
            nearest_file(folder, context, "Directory.Build.props"),
            Some(project.path.clone()),
            nearest_file(folder, context, "Directory.Build.targets"),
        ];
        for pass in [Pass::Properties, Pass::Definitions, Pass::Items] {
            evaluation.imported.clear();
            for path in all.iter().flatten() {
                evaluation.file(path, pass, *path == project.path)?;
            }
        }
        *budget = evaluation.budget;
        Ok(evaluation)
    }

    pub(super) fn settings_of(&self, source: &SourceItem) -> Metadata {
        self.definitions
            .clone()
            .into_iter()
            .chain(source.settings.clone())
            .collect()
    }

    fn file(&mut self, path: &Path, pass: Pass, is_own: bool) -> Result<()> {
        if !self.imported.insert(path.to_owned()) {
            return Ok(());
        }
        let file = self.context.files.read(path)?;
        self.budget.spend(file.text.len() / 64);
        let folder = Word::plain(format!("{}/", path.parent().unwrap_or(path).display()));
        let outer = self
            .properties
            .insert("msbuildthisfiledirectory".into(), folder);
        self.elements(parse(&file)?.root_element(), &file, pass, is_own, true)?;
        self.properties
            .extend(outer.map(|outer| ("msbuildthisfiledirectory".into(), outer)));
        Ok(())
    }

    /// `None` if the element is switched off. Otherwise whether it certainly applies.
    fn applies(&mut self, node: Node, file: &ProjectFile) -> Option<bool> {
        self.budget.spend(1);
        let condition = placed(node.attribute("Condition").unwrap_or_default(), node, file);
        match conditions::holds(&condition, self) {
            Some(false) => None,
            holds => Some(holds.is_some()),
        }
    }

    /// Like `applies`. MSBuild decides imports and `Choose` once, with the properties at that point.
    fn decide(&mut self, node: Node, file: &ProjectFile) -> Option<bool> {
        let name = node.tag_name().name();
        if !matches!(name, "Import" | "ImportGroup" | "When") {
            return self.applies(node, file);
        }
        let key = (file.path.clone(), node.range().start);
        if let Some(decision) = self.decisions.get(&key) {
            return *decision;
        }
        if name != "When" {
            self.condition_folder = file.path.parent().unwrap_or(self.folder).to_owned();
        }
        let decision = self.applies(node, file);
        self.condition_folder = self.folder.to_owned();
        self.decisions.insert(key, decision);
        decision
    }

    fn elements(
        &mut self,
        parent: Node,
        file: &ProjectFile,
        pass: Pass,
        is_own: bool,
        is_certain: bool,
    ) -> Result<()> {
        self.depth += 1;
        // Set after a `When` that applies or may apply.
        let mut chosen = None;
        for node in children(parent) {
            if self.budget.is_exhausted() || self.depth > DECLARED_DEPTH {
                return Err(too_much_work());
            }
            let Some(applies) = self.decide(node, file) else {
                continue;
            };
            if chosen == Some(true) {
                continue;
            }
            let is_certain = is_certain && applies && chosen.is_none();
            if is(node, "When") {
                chosen = chosen.max(Some(applies));
            }
            match (node.tag_name().name(), pass) {
                ("ImportGroup" | "Choose" | "When" | "Otherwise", _) => {
                    self.elements(node, file, pass, is_own, is_certain)?
                }
                ("Import", _) => self.import(node, file, pass, is_certain)?,
                ("PropertyGroup", Pass::Properties) => {
                    _ = self.settings(node, file, is_certain, None)
                }
                ("ItemDefinitionGroup", Pass::Definitions) => {
                    self.define(node, file, is_own && applies, is_certain)
                }
                ("ItemGroup", Pass::Items) => self.items(node, file, is_own, is_certain),
                _ => {}
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn import(
        &mut self,
        node: Node,
        file: &ProjectFile,
        pass: Pass,
        is_certain: bool,
    ) -> Result<()> {
        let written = node.attribute("Project").unwrap_or_default();
        let key = (file.path.clone(), node.range().start);
        let name = match self.import_names.get(&key) {
            Some(name) => name.clone(),
            None => self.expand(&placed(written, node, file)).replace('\\', "/"),
        };
        self.import_names.insert(key, name.clone());
        if let Some(found) =
            regex!(r"(?i)(?:^|/)CUDA (?:(\d+\.\d+)|\W[^/]*)\.(props|targets)$").captures(&name)
        {
            self.toolkit = found
                .get(1)
                .and_then(|version| version.as_str().parse().ok())
                .or(self.toolkit);
            // NVIDIA's file gives each setting its default, whatever was set before.
            if pass == Pass::Definitions && found[2].eq_ignore_ascii_case("props") {
                self.definitions.clear();
            }
            return Ok(());
        }
        let is_of_tools = regex!(
            r"(?i)\$\((VCTargetsPath|UserRootDir|MSBuild\w*Path|CUDAPropsPath|CUDA_PATH)\w*\)|CUDA ?(\d|\$).*\.(props|targets)|[\\/]packages[\\/]"
        );
        let path = resolve(file.path.parent().unwrap_or(self.folder), &name);
        let found = matching_files(&path, self.context.files, &mut self.budget);
        let affects_cuda = |path: &PathBuf| {
            self.context
                .files
                .read(path)
                .is_ok_and(|file| file.text.contains("CudaCompile"))
        };
        let is_unread = if found.is_empty() {
            !name.contains('*') && node.attribute("Condition").is_none()
        } else {
            !is_certain && found.iter().any(affects_cuda)
        };
        if found.is_empty() && is_of_tools.is_match(written) {
            return Ok(());
        }
        if is_unread {
            self.unread_sheet = Some(file.span(node.range()));
            return Ok(());
        }
        found
            .iter()
            .try_for_each(|path| self.file(path, pass, false))
    }

    /// Evaluates the children of `node` as metadata on top of `earlier`, or else as properties.
    fn settings(
        &mut self,
        node: Node,
        file: &ProjectFile,
        is_certain: bool,
        earlier: Option<&Metadata>,
    ) -> Metadata {
        let mut set = Metadata::new();
        let mut attributes = Vec::new();
        if earlier.is_some() {
            attributes.extend(node.attributes());
        }
        let attributes = attributes
            .into_iter()
            .filter(|one| !matches!(one.name(), "Include" | "Update" | "Exclude" | "Condition"));
        let attributes = attributes.map(|one| (one.name(), one.value(), None, one.range()));
        let elements = children(node).map(|one| {
            (
                one.tag_name().name(),
                one.text().unwrap_or_default(),
                Some(one),
                one.range(),
            )
        });
        for (name, text, element, range) in attributes.chain(elements) {
            let Some(applies) = element.map_or(Some(true), |element| self.applies(element, file))
            else {
                continue;
            };
            if self.budget.is_exhausted() {
                continue;
            }
            let name = name.to_ascii_lowercase();
            let text = self.expand(&placed(text, element.unwrap_or(node), file));
            let mut value = self.replaced(&text, regex!(r"%\((?:\w+\.)?(\w+)\)"), |_, name| {
                let known = set
                    .get(name)
                    .or(earlier.and_then(|earlier| earlier.get(name)));
                Some(
                    known
                        .map(|setting| setting.value.clone())
                        .unwrap_or_default(),
                )
            });
            let element = file.span(range);
            if !is_certain || !applies {
                value = Traced::unknown(Some(element.clone())).into();
            }
            match earlier {
                Some(_) => _ = set.insert(name, Setting { value, element }),
                None if matches!(name.as_str(), "configuration" | "platform") => {}
                None => _ = self.properties.insert(name, value),
            }
        }
        set
    }

    fn define(&mut self, group: Node, file: &ProjectFile, is_own: bool, is_certain: bool) {
        let is_for_one =
            regex!(r"(?i)^\s*'\$\(Configuration\)(\|\$\(Platform\))?'\s*==\s*'[^']*'\s*$");
        let is_for_one = is_own
            && group
                .attribute("Condition")
                .is_some_and(|text| is_for_one.is_match(text));
        if is_for_one
            && self
                .own_group
                .as_ref()
                .is_none_or(|(_, element)| element.is_none())
        {
            self.own_group = Some((file.span(group.range()), None));
        }
        for node in children(group).filter(|node| is(*node, "CudaCompile")) {
            if let Some(applies) = self.applies(node, file) {
                let mut all = std::mem::take(&mut self.definitions);
                all.extend(self.settings(node, file, is_certain && applies, Some(&all)));
                self.definitions = all;
                if is_for_one {
                    self.own_group =
                        Some((file.span(group.range()), Some(file.span(node.range()))));
                }
            }
        }
    }

    fn items(&mut self, group: Node, file: &ProjectFile, is_own: bool, is_certain: bool) {
        for node in children(group) {
            if children(node).any(runs_nvcc) {
                let message = "this custom build step runs nvcc, and its command is not read; run `msbuild -t:Rebuild -v:normal > build.log`, and check that log";
                self.coverage.cannot_check(
                    Error::hidden(message)
                        .at(Some(file.span(node.range())))
                        .not_settled_by_run(),
                );
            }
            if !is(node, "CudaCompile")
                || self.budget.is_exhausted()
                || self.applies(node, file).is_none()
            {
                continue;
            }
            let [included, excluded, removed, updated] =
                ["Include", "Exclude", "Remove", "Update"].map(|name| self.paths(name, node, file));
            self.budget.spend(self.definitions.len());
            if included.is_empty() {
                self.budget.spend(self.sources.len());
            }
            if is_own {
                self.item_group
                    .get_or_insert_with(|| file.span(group.range()));
            }
            let settings = self.settings(
                node,
                file,
                is_certain || !included.is_empty(),
                Some(&self.definitions.clone()),
            );
            self.budget.spend(included.len() * (1 + settings.len()));
            if included.is_empty() {
                self.sources
                    .retain(|source| !(is_certain && removed.contains(&source.path)));
                let changed = self
                    .sources
                    .iter_mut()
                    .filter(|source| updated.contains(&source.path));
                for source in changed {
                    source.settings.extend(settings.clone());
                }
            } else if !self.budget.is_exhausted() {
                let added = included.difference(&excluded).cloned();
                self.sources.extend(added.map(|path| SourceItem {
                    path,
                    settings: settings.clone(),
                }));
            }
        }
    }

    fn paths(&mut self, attribute: &str, node: Node, file: &ProjectFile) -> IndexSet<PathBuf> {
        let names = self
            .expand(&placed(
                node.attribute(attribute).unwrap_or_default(),
                node,
                file,
            ))
            .replace('\\', "/");
        let paths = names
            .split(';')
            .map(str::trim)
            .filter(|name| !name.is_empty());
        let files = |name: &str| match resolve(self.folder, name) {
            pattern if name.contains('*') => {
                matching_files(&pattern, self.context.files, &mut self.budget)
            }
            path => vec![path],
        };
        paths.flat_map(files).collect()
    }

    /// Replaces each match of `reference`. It is unknown if `value` has nothing for its first group.
    fn replaced(
        &mut self,
        text: &Word,
        reference: &regex::Regex,
        value: impl Fn(&Self, &str) -> Option<Word>,
    ) -> Word {
        let mut out = Traced::default();
        let mut from = 0;
        for found in reference.captures_iter(text) {
            let whole = found.get_match().range();
            let known = found
                .get(1)
                .and_then(|name| value(self, &name.as_str().to_ascii_lowercase()));
            let known =
                known.unwrap_or_else(|| Traced::unknown(text.slice(whole.clone()).span()).into());
            self.budget.spend(1 + known.memory() / 16);
            if self.budget.is_exhausted() {
                break;
            }
            text.slice(from..whole.start).append_to(&mut out);
            known.append_to(&mut out);
            from = whole.end;
        }
        text.slice(from..text.len()).append_to(&mut out);
        out.into()
    }
}

fn has_solution(folder: &Path, context: Context) -> bool {
    context
        .files
        .list(folder)
        .iter()
        .any(|name| name.ends_with(".sln") || name.ends_with(".slnx"))
}

fn nearest_file(folder: &Path, context: Context, name: &str) -> Option<PathBuf> {
    folder
        .ancestors()
        .map(|folder| folder.join(name))
        .find(|path| context.files.exists(path))
}

fn runs_nvcc(child: Node) -> bool {
    is(child, "Command") && child.text().is_some_and(|text| text.contains("nvcc"))
}

impl ConditionHost for MsbuildEvaluation<'_> {
    /// A property that nothing sets is empty, unless it looks like one of the toolset's.
    fn expand(&mut self, text: &Word) -> Word {
        self.replaced(text, regex!(r"\$\((\w+)\)|\$\((?:[^()]|\([^()]*\))*\)"), |this, name| {
            let set = this.properties.get(name).or_else(|| this.context.environment.get(&name.to_ascii_uppercase()));
            let is_of_tools = regex!("^(vc|msbuild|visualstudio|windows|platform|cudatoolkit|user|out|int|target)|(dir|path|root|version)$");
            match set {
                Some(value) => Some(value.clone()),
                None if is_of_tools.is_match(name) => None,
                None => Some(Word::default()),
            }
        })
    }

    fn exists(&self, name: &str) -> bool {
        !name.is_empty()
            && self
                .context
                .files
                .exists(&resolve(&self.condition_folder, &name.replace('\\', "/")))
    }
}
