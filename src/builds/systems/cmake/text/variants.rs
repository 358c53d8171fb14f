//! The other builds of a CMake project, and the conditions that keep a line flag out of some of them.

use super::CmakeEvaluator;
use super::targets::{FIND_CUDA_FLAG, GUARDED_FLAG};
use super::value::{constant, is_exact};
use crate::base::{DECLARED_WORK, Edit};
use crate::builds::variant::{Exclusions, Role, Selector, Variant, plain_setting};

const BUILD_TYPES: [&str; 4] = ["Debug", "RelWithDebInfo", "Release", "MinSizeRel"];
const MOST_SETTINGS: usize = 12;

impl CmakeEvaluator<'_> {
    /// `debug_switches` are the options that may pass `-G`. That may depend on the build type too.
    pub(super) fn add_variants(
        &mut self,
        has_debug_flag: bool,
        depends_on_type: bool,
        debug_switches: Vec<String>,
        presets: Vec<String>,
    ) {
        let own_type = self.value("CMAKE_BUILD_TYPE");
        let has_type = !own_type.is_empty() && is_exact(&own_type);
        let mut variants = Vec::new();
        for name in BUILD_TYPES {
            if name.eq_ignore_ascii_case(&own_type) || !has_type && !has_debug_flag {
                continue;
            }
            let mut variant = Variant::named(Selector::BuildType, name);
            if self.request.build_type.is_some() {
                variant.role = Role::OffLimits;
            }
            // With no type of its own, the build that was asked for stands for all types.
            if !has_type {
                variant.purpose = None;
            }
            variants.push(variant);
        }
        let settings = debug_switches.iter().chain(&presets);
        let settings = settings.filter(|setting| !self.request.settings.contains(setting));
        let affordable = MOST_SETTINGS.min(self.budget.repeats_within(DECLARED_WORK));
        let settings = settings
            .take(affordable)
            .map(|setting| Variant::named(Selector::Setting, setting));
        let together = combinations(&variants, &debug_switches, depends_on_type);
        variants.extend(settings);
        variants.extend(together.into_iter().take(affordable));
        self.reading.variants = variants;
    }
}

/// The builds in which only several settings together pass `-G`. `types` are the other build types.
fn combinations(
    types: &[Variant],
    debug_switches: &[String],
    depends_on_type: bool,
) -> Vec<Variant> {
    let mut options: Vec<Vec<Selector>> = Vec::new();
    for switch in debug_switches {
        if !switch.starts_with("-DCMAKE_BUILD_TYPE") {
            options.push(vec![Selector::Setting(switch.clone())]);
        }
    }
    let mut all = Vec::new();
    if options.len() > 1 {
        let every_option = options.concat();
        all.push(Variant::together(every_option.clone()));
        options.push(every_option);
    }
    if !depends_on_type {
        return all;
    }
    // A fix for one build type reaches no other, whatever the options are.
    for build_type in types
        .iter()
        .filter(|variant| variant.role != Role::OffLimits)
    {
        for parts in &options {
            let mut parts = parts.clone();
            parts.push(build_type.selector.clone());
            all.push(Variant::together(parts));
        }
    }
    all
}

/// One condition, as a generator expression and as the argument of `if`.
struct CmakeCondition {
    expression: String,
    test: String,
}

impl CmakeCondition {
    fn build_type(name: &str) -> Self {
        Self {
            expression: format!("$<CONFIG:{name}>"),
            test: format!("CMAKE_BUILD_TYPE STREQUAL \"{name}\""),
        }
    }

    fn option(name: &str) -> Self {
        Self {
            expression: format!("$<BOOL:${{{name}}}>"),
            test: name.to_owned(),
        }
    }

    fn equality(reference: &str, value: &str) -> Self {
        Self {
            expression: format!("$<STREQUAL:{reference},{value}>"),
            test: format!("\"{reference}\" STREQUAL \"{value}\""),
        }
    }

    fn negated(self) -> Self {
        Self {
            expression: format!("$<NOT:{}>", self.expression),
            test: format!("NOT {}", self.test),
        }
    }

    /// The arguments of an "and".
    fn all(conditions: &[Self]) -> Self {
        let expressions: Vec<&str> = conditions.iter().map(|one| &*one.expression).collect();
        let tests: Vec<&str> = conditions.iter().map(|one| &*one.test).collect();
        Self {
            expression: expressions.join(","),
            test: tests.join(" AND "),
        }
    }

    /// What is true in a variant. A preset has no condition of its own, but it may choose a build type.
    fn of(selector: &Selector) -> Option<Self> {
        match selector {
            Selector::Together(parts) => {
                let all = Self::all(&parts.iter().map(Self::of).collect::<Option<Vec<_>>>()?);
                Some(Self {
                    expression: format!("$<AND:{}>", all.expression),
                    test: format!("({})", all.test),
                })
            }
            Selector::BuildType(name) => Some(Self::build_type(name)),
            Selector::Setting(setting) => match setting.strip_prefix("-D")?.split_once('=')? {
                ("CMAKE_BUILD_TYPE", name) => Some(Self::build_type(name)),
                (name, value) => Some(match constant(value) {
                    Some(true) => Self::option(name),
                    Some(false) => Self::option(name).negated(),
                    None => Self::equality(&format!("${{{name}}}"), value),
                }),
            },
            Selector::Environment(setting) => {
                let (name, value) = plain_setting(setting)?;
                Some(Self::equality(&format!("$ENV{{{name}}}"), value))
            }
            Selector::Default | Selector::Goal(_) | Selector::Branch(_) => None,
        }
    }
}

/// `edit` adds the line flag. The result adds it only for `build_type`, and not in the `excluded` builds.
pub(crate) fn narrowed(
    edit: &Edit,
    build_type: Option<&str>,
    excluded: &Exclusions,
) -> Option<Edit> {
    let mut conditions: Vec<CmakeCondition> = build_type
        .map(CmakeCondition::build_type)
        .into_iter()
        .collect();
    for distinction in &excluded.distinctions {
        let mut condition = CmakeCondition::of(&distinction.selector)?;
        if !distinction.is_own {
            condition = condition.negated();
        }
        if conditions.iter().all(|known| known.test != condition.test) {
            conditions.push(condition);
        }
    }
    for variant in excluded
        .variants
        .iter()
        .filter(|variant| variant.role != Role::OffLimits)
    {
        if !is_implied(&variant.selector, excluded)
            && let Some(condition) =
                CmakeCondition::of(&variant.selector).map(CmakeCondition::negated)
            && conditions.iter().all(|known| known.test != condition.test)
        {
            conditions.push(condition);
        }
    }
    conditions.first()?;
    let CmakeCondition { expression, test } = CmakeCondition::all(&conditions);
    let text = if edit.text.contains(GUARDED_FLAG) {
        let flag = format!("$<$<AND:$<COMPILE_LANGUAGE:CUDA>,{expression}>:-lineinfo>");
        edit.text.replace(GUARDED_FLAG, &flag)
    } else {
        // The edit is one line, with the line break and the indentation before or after it.
        let (before, after) = edit.text.split_once(FIND_CUDA_FLAG)?;
        let next = format!("{before}{after}");
        format!("{before}if({test}){next}  {FIND_CUDA_FLAG}{next}endif(){after}")
    };
    Some(edit.span.clone().replaced_by(text))
}

/// Whether `selector` is a combination of which a part already has `-G`.
fn is_implied(selector: &Selector, excluded: &Exclusions) -> bool {
    let Selector::Together(parts) = selector else {
        return false;
    };
    excluded.variants.iter().any(|other| match &other.selector {
        Selector::Together(fewer) => {
            fewer.len() < parts.len() && fewer.iter().all(|part| parts.contains(part))
        }
        single => parts.contains(single),
    })
}
