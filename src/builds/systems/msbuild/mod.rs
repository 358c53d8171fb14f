//! Evaluates a Visual Studio project for each of its configurations. The defaults are those of
//! NVIDIA's `CUDA X.Y.props`.

mod conditions;
mod evaluation;
mod openings;

use crate::base::{Budget, DECLARED_WORK, Edit, Error, Result, Skip, UNKNOWN, Word};
use crate::builds::Context;
use crate::builds::eval::flags::{DeclaredFlag, relevant};
use crate::builds::eval::reader::{Reader, Request};
use crate::builds::eval::reading::{Compile, Placement, Reading};
use crate::builds::variant::{Exclusions, Role, Selector, Variant};
use crate::shell::double_quoted_words;
use evaluation::{Metadata, MsbuildEvaluation, SourceItem, parse};
use std::sync::Arc;

pub(super) struct MsbuildReader;

impl Reader for MsbuildReader {
    fn read(&self, request: &Request, context: Context) -> Result<Reading> {
        read(request, context)
    }

    fn narrowed(&self, edit: &Edit, request: &Request, _: &Exclusions) -> Option<Edit> {
        openings::narrowed(edit, request.build_type.as_deref())
    }
}

/// Each configuration with its platform.
fn listed_in<'d>(document: &'d roxmltree::Document) -> Vec<(&'d str, &'d str)> {
    let listed = document
        .descendants()
        .filter(|node| node.has_tag_name("ProjectConfiguration"));
    listed
        .filter_map(|node| node.attribute("Include")?.split_once('|'))
        .collect()
}

/// The names of the configurations of the project at `path`.
pub(crate) fn configurations(
    path: &std::path::Path,
    context: Context,
) -> indexmap::IndexSet<String> {
    let Ok(source) = context.files.read(path) else {
        return Default::default();
    };
    let document = parse(&source);
    document
        .iter()
        .flat_map(listed_in)
        .map(|(name, _)| name.to_owned())
        .collect()
}

fn read(request: &Request, context: Context) -> Result<Reading> {
    let source = context.files.read(&request.path)?;
    let document = parse(&source)?;
    let mut all = listed_in(&document);
    if all.is_empty() {
        all.push((request.build_type.as_deref().unwrap_or("Release"), "x64"));
    }
    let mut reading = Reading::default();
    let mut budget = Budget::new(DECLARED_WORK);
    let is_wanted = |name: &str| {
        request
            .build_type
            .as_ref()
            .is_none_or(|wanted| wanted.eq_ignore_ascii_case(name))
    };
    if !all.iter().any(|(name, _)| is_wanted(name)) {
        let asked = request.build_type.as_deref().unwrap_or_default();
        let names = all.iter().map(|(name, _)| *name);
        return Err(Error::no_such("build type", asked, names));
    }
    for (name, platform) in all {
        if !is_wanted(name) {
            reading
                .coverage
                .skip(request.path.join(name), Skip::OtherConfiguration);
            let variant = Variant {
                role: Role::OffLimits,
                ..Variant::named(Selector::BuildType, name)
            };
            if !reading.variants.contains(&variant) {
                reading.variants.push(variant);
            }
            continue;
        }
        let evaluation = MsbuildEvaluation::of(&source, [name, platform], context, &mut budget)?;
        let shared = Arc::new(openings::placement(&evaluation, None, &source));
        for item in &evaluation.sources {
            let settings = evaluation.settings_of(item);
            let is_debug = name.eq_ignore_ascii_case("Debug");
            if is_true(&settings, "excludedfrombuild") == Some(true) {
                continue;
            }
            let own = if item.settings.contains_key("generatelineinfo") {
                Some(Arc::new(openings::placement(
                    &evaluation,
                    Some(item),
                    &source,
                )))
            } else {
                None
            };
            let compile = compile(
                item,
                &settings,
                is_debug,
                own.unwrap_or_else(|| shared.clone()),
                &evaluation,
            );
            budget.spend(32 + settings.len() + 4 * compile.flags.len());
            reading.compiles.push(compile);
            if budget.is_exhausted() {
                return Err(evaluation::too_much_work());
            }
        }
        reading.toolkit = evaluation.toolkit;
        reading.coverage.absorb(evaluation.coverage);
    }
    Ok(reading)
}

/// `None` if the value is unknown.
fn is_true(settings: &Metadata, name: &str) -> Option<bool> {
    let value = settings.get(name).map(|setting| &setting.value);
    value.map_or(Some(false), |value| {
        if value.is_known() {
            Some(value.trim().eq_ignore_ascii_case("true"))
        } else {
            None
        }
    })
}

fn compile(
    item: &SourceItem,
    settings: &Metadata,
    is_debug: bool,
    place: Arc<Placement>,
    evaluation: &MsbuildEvaluation,
) -> Compile {
    let mut flags = switch_flags(settings, is_debug, &place, evaluation);
    let options = double_quoted_words(&setting_value(settings, "additionaloptions"));
    let may_have_targets = options
        .iter()
        .any(|word| !word.is_known() || regex::regex!("arch|code").is_match(word));
    flags.extend(relevant(options.into_iter().map(certain_flag)));
    let targets = setting_value(settings, "codegeneration");
    let pairs: Vec<_> = targets.pieces(|c| c == ';' || c.is_whitespace()).collect();
    let has_targets = !pairs.is_empty()
        && !may_have_targets
        && pairs
            .iter()
            .all(|pair| pair.is_known() && pair.contains(','));
    if has_targets {
        for pair in pairs.iter() {
            let (virtual_name, real) = pair.split_once(',').unwrap_or_default();
            flags.push(certain_flag(Word::derived(
                &format!("-gencode=arch={virtual_name},code=[{real},{virtual_name}]"),
                pair,
            )));
        }
    }
    let unread = evaluation
        .unread_sheet
        .iter()
        .map(|span| crate::base::Traced::unknown(Some(span.clone())));
    flags.extend(unread.map(|text| DeclaredFlag {
        word: text.into(),
        is_certain: false,
    }));
    let name = item.path.to_string_lossy();
    Compile {
        sources: vec![if name.contains(UNKNOWN) {
            place.span.source.path.clone()
        } else {
            item.path.clone()
        }],
        flags,
        has_targets,
        place,
    }
}

/// The flags for the `GenerateLineInfo` and `GPUDebugInfo` settings.
fn switch_flags(
    settings: &Metadata,
    is_debug: bool,
    place: &Placement,
    evaluation: &MsbuildEvaluation,
) -> Vec<DeclaredFlag> {
    let mut flags = Vec::new();
    for (name, flag, default) in [
        ("generatelineinfo", "-lineinfo", false),
        ("gpudebuginfo", "-G", is_debug),
    ] {
        let (holds, cause) = match settings.get(name) {
            Some(setting) => (is_true(settings, name), setting.element.clone()),
            None => (
                Some(default),
                evaluation
                    .own_group
                    .as_ref()
                    .map_or(&place.span, |(group, _)| group)
                    .clone(),
            ),
        };
        let word = Word::derived(flag, &cause.into());
        if holds != Some(false) {
            flags.push(DeclaredFlag {
                word,
                is_certain: holds.is_some(),
            });
        }
    }
    flags
}

fn setting_value(settings: &Metadata, name: &str) -> Word {
    settings
        .get(name)
        .map(|setting| setting.value.clone())
        .unwrap_or_default()
}

fn certain_flag(word: Word) -> DeclaredFlag {
    DeclaredFlag {
        word,
        is_certain: true,
    }
}
