//! The other builds of a CMake project, and the conditions that keep a line flag out of some of them.

use super::CmakeEvaluator;
use super::targets::{FIND_CUDA_FLAG, GUARDED_FLAG};
use super::value::is_exact;
use crate::base::{DECLARED_WORK, Edit};
use crate::builds::model::{DebugBuilds, Selector, Variant};

const BUILD_TYPES: [&str; 4] = ["Debug", "RelWithDebInfo", "Release", "MinSizeRel"];
const MOST_SETTINGS: usize = 12;

impl CmakeEvaluator<'_> {
    /// `debug_switches` are the options that may pass `-G`.
    pub(super) fn add_variants(
        &mut self,
        has_debug_flag: bool,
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
            variant.is_off_limits = self.request.build_type.is_some();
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
        variants.extend(settings);
        self.reading.variants = variants;
    }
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

    fn negated(self) -> Self {
        Self {
            expression: format!("$<NOT:{}>", self.expression),
            test: format!("NOT {}", self.test),
        }
    }

    /// What is true in a variant. A preset has no condition of its own, but it may choose a build type.
    fn of(variant: &Variant) -> Option<Self> {
        match &variant.selector {
            Selector::BuildType(name) => Some(Self::build_type(name)),
            Selector::Setting(setting) => match setting.strip_prefix("-D")?.split_once('=')? {
                ("CMAKE_BUILD_TYPE", name) => Some(Self::build_type(name)),
                (name, "ON") => Some(Self::option(name)),
                (name, "OFF") => Some(Self::option(name).negated()),
                _ => None,
            },
            Selector::Goal(_) | Selector::Branch(_) => None,
        }
    }
}

/// `edit` adds the line flag. The result adds it only for `build_type`, and not in the `debug` builds.
pub(crate) fn narrowed(edit: &Edit, build_type: Option<&str>, debug: &DebugBuilds) -> Option<Edit> {
    let mut conditions: Vec<CmakeCondition> = build_type
        .map(CmakeCondition::build_type)
        .into_iter()
        .collect();
    for variant in debug
        .variants
        .iter()
        .filter(|variant| !variant.is_off_limits)
    {
        if let Some(condition) = CmakeCondition::of(variant).map(CmakeCondition::negated)
            && conditions.iter().all(|known| known.test != condition.test)
        {
            conditions.push(condition);
        }
    }
    conditions.first()?;
    let joined = |part: fn(&CmakeCondition) -> &str, gap| {
        conditions.iter().map(part).collect::<Vec<_>>().join(gap)
    };
    let text = if edit.text.contains(GUARDED_FLAG) {
        let all = joined(|condition| &condition.expression, ",");
        let flag = format!("$<$<AND:$<COMPILE_LANGUAGE:CUDA>,{all}>:-lineinfo>");
        edit.text.replace(GUARDED_FLAG, &flag)
    } else {
        // The edit is one line, with the line break and the indentation before or after it.
        let (before, after) = edit.text.split_once(FIND_CUDA_FLAG)?;
        let next = format!("{before}{after}");
        let test = joined(|condition| &condition.test, " AND ");
        format!("{before}if({test}){next}  {FIND_CUDA_FLAG}{next}endif(){after}")
    };
    Some(edit.span.clone().replaced_by(text))
}
