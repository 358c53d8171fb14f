//! Finds what an edit would reach in the branches of a Makefile that the check did not take.
//!
//! It evaluates the Makefile again with the result of some tests fixed. Only the branches that can
//! give the flags to another compiler are tried.

use super::choices::Choices;
use super::gnu::lines;
use super::trace::Trace;
use super::world::World;
use super::{Options, Project, evaluate};
use crate::base::{Source, WORLDS, Word};
use crate::builds::Context;
use crate::builds::variant::{Purpose, Receivers, Role, Route, Selector, Test, Variant};
use crate::builds::{Build, Command};
use crate::toolchain::is_host_compiler;
use indexmap::IndexSet;
use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Tests {
    fixed: FxHashMap<Test, bool>,
    /// The first result of each test that was reached.
    first: FxHashMap<Test, bool>,
    /// The opposite results of the tests that choose between a debug and a release build.
    other_configuration: Route,
}

fn names_configuration(text: &str) -> bool {
    regex!(r"(?i-u)(debug|dbg|release)\b").is_match(text)
}

impl Tests {
    pub(crate) fn is_alternative(&self) -> bool {
        !self.fixed.is_empty()
    }

    /// The result to use for a test whose real result is `holds`.
    pub(crate) fn result(&mut self, operands: &str, holds: bool) -> bool {
        let test = Test::of(operands);
        self.first.entry(test).or_insert_with(|| {
            let opposite = if names_configuration(operands) {
                Some((test, !holds))
            } else {
                None
            };
            self.other_configuration.extend(opposite);
            holds
        });
        self.fixed.get(&test).copied().unwrap_or(holds)
    }
}

impl Project {
    /// `build` is the build of this project. `budget` limits the work.
    pub(super) fn receivers_in_all_branches(
        &self,
        build: &Build,
        context: Context,
        budget: usize,
    ) -> Receivers {
        let mut receivers = Receivers::default();
        let mut work = 0;
        receivers.add(build, &self.trace.shared);
        for (index, route) in self.other_routes(build).iter().enumerate() {
            if index == WORLDS || work > budget {
                receivers.is_partial = true;
                break;
            }
            let (build, trace, spent) = follow(self.options.clone(), route, context);
            receivers.add(&build, &trace.shared);
            work += spent;
        }
        receivers
    }

    /// The commands of the debug build if this is the release build, and the other way around. It is
    /// empty if the Makefile does not tell the two apart.
    pub(super) fn commands_of_other_configuration(&self, context: Context) -> Vec<Command> {
        let mut options = self.options.clone();
        let route = &self.trace.tests.other_configuration;
        let arguments = &mut options.make_arguments;
        arguments.retain(|argument| !names_configuration(argument));
        if route.is_empty() && *arguments == self.options.make_arguments {
            return Vec::new();
        }
        follow(options, route, context).0.commands
    }

    /// The routes into and around each line that chooses a compiler or passes the flags on.
    fn other_routes(&self, build: &Build) -> IndexSet<Route> {
        let trace = &self.trace;
        let marks = build.commands.iter().flat_map(|command| &command.marks);
        let variables: FxHashSet<&str> = marks
            .filter_map(|mark| Some(&*trace.sites.get(mark)?.name))
            .collect();
        let mut routes = Vec::new();
        for source in trace.sources.values() {
            let is_wanted = |line: &str, _: &Route| can_redirect_flags(line, &variables);
            visit_routes(source, is_wanted, |route| {
                routes.push(route.clone());
                for (depth, &(test, result)) in route.iter().enumerate() {
                    routes.push([&route[..depth], &[(test, !result)]].concat());
                }
            });
        }
        self.untaken(routes)
    }

    /// The branches that add `-G`, or that are named for debugging or profiling.
    pub(super) fn branch_variants(&self) -> Vec<Variant> {
        let mut routes = Vec::new();
        for source in self.trace.sources.values() {
            visit_routes(source, may_set_debug_flag, |route| {
                routes.push(route.clone())
            });
        }
        let variant = |route: Route| Variant {
            purpose: purpose_of(&route),
            selector: Selector::Branch(route),
            role: Role::Included,
        };
        self.untaken(routes).into_iter().map(variant).collect()
    }

    /// The distinct routes that lead away from the build that was checked.
    fn untaken(&self, routes: Vec<Route>) -> IndexSet<Route> {
        let first = &self.trace.tests.first;
        let mut untaken = IndexSet::new();
        for mut route in routes {
            route.retain(|(test, result)| first.get(test) != Some(result));
            // A route that starts at a test that was never reached changes nothing.
            if route
                .first()
                .is_some_and(|(test, _)| first.contains_key(test))
            {
                untaken.insert(route);
            }
        }
        untaken
    }
}

fn may_set_debug_flag(line: &str, route: &Route) -> bool {
    regex!(r"(^|[\s=,])(-G|--device-debug)\b").is_match(line)
        || purpose_of(route).is_some() && regex!(r"(?i)flag|opt").is_match(line)
}

/// What the innermost condition of `route` is named for, if the route takes its first branch.
fn purpose_of(route: &Route) -> Option<Purpose> {
    match route.last()? {
        (test, true) => test.purpose,
        (_, false) => None,
    }
}

/// Evaluates the build once along `route`, and also returns the work. It never runs a command,
/// because the user has not asked for these branches.
pub(super) fn follow(
    mut options: Options,
    route: &Route,
    context: Context,
) -> (Build, Trace, usize) {
    options.run_shell = false;
    let mut trace = Trace::default();
    trace.tests.fixed.extend(route.iter().copied());
    let mut world = World::new(&options, context, Choices::default(), &mut trace);
    // What was reached before an error still counts.
    _ = evaluate(&mut world);
    let build = world.collector.build;
    let work = world.budget.spent();
    (build, trace, work)
}

/// Whether a line includes a file, names a compiler, or uses one of `variables`.
fn can_redirect_flags(line: &str, variables: &FxHashSet<&str>) -> bool {
    let compiler_pattern =
        regex!(r"(?-u)^\s*[-s]?include\s|(CC|CXX|\bLD|LINK|LINKER|COMPILER)\s*[:?)}=]|nvcc\b");
    let mut references = regex!(r"(?-u)\$[({]([\w.-]+)").captures_iter(line);
    let mut words = line.split([' ', '\t', '=', ',', ')']);
    !regex!(r"(?-u)^\s*(\$[({](info|warning|error)|@?echo) ").is_match(line)
        && (compiler_pattern.is_match(line)
            || words.any(|word| !word.starts_with('-') && is_host_compiler(word))
            || references.any(|reference| variables.contains(&reference[1])))
}

/// Calls `visit` with the route to each conditional line that is wanted.
fn visit_routes(
    source: &Arc<Source>,
    is_wanted: impl Fn(&str, &Route) -> bool,
    mut visit: impl FnMut(&Route),
) {
    const MOST_TESTS: usize = 64;
    // `starts` has the position in `route` of each open conditional.
    let mut route = Route::new();
    let mut starts = Vec::new();
    for raw in lines::logical(&Word::whole(source)) {
        let line = lines::without_comment(&lines::collapsed(&raw));
        match (lines::split_word(&line), route_step(&line)) {
            (_, Some(step)) => {
                starts.push(route.len());
                route.push(step);
            }
            (("else", rest), _) => {
                route.last_mut().into_iter().for_each(|last| last.1 ^= true);
                route.extend(route_step(&rest));
            }
            (("endif", _), _) => route.truncate(starts.pop().unwrap_or(0)),
            _ if route.len() > MOST_TESTS => {}
            _ if route.is_empty() && !line.contains("$(if ") => {}
            _ if is_wanted(&line, &route) => {
                visit(&route);
                for rest in line.split("$(if ").skip(1).take(MOST_TESTS) {
                    let condition = &rest[..lines::find(rest, b",").unwrap_or(0)];
                    visit(&[&route[..], &[(Test::of(condition), true)]].concat());
                }
            }
            _ => {}
        }
    }
}

fn route_step(line: &Word) -> Option<(Test, bool)> {
    let (directive, operands) = lines::split_word(line);
    if lines::opens_conditional(directive) {
        Some((Test::of(&operands), !directive.starts_with("ifn")))
    } else {
        None
    }
}
