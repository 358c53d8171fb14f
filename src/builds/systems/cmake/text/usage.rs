//! Works out the options and sources that each target gets from the libraries that it links.

use super::CmakeEvaluator;
use super::targets::{Conditional, ListedSource, ProjectTargets};
use super::value::{options, possibly};
use crate::base::Word;
use crate::builds::eval::flags::relevant;
use rustc_hash::FxHashSet;

/// What one target gets from its libraries.
#[derive(Default, Clone)]
pub(super) struct Inherited {
    pub options: Vec<Conditional>,
    pub sources: Vec<ListedSource>,
}

/// A target that links a library.
#[derive(Clone)]
struct Link {
    user: usize,
    /// `None` if the link is only possible.
    branches: Option<Vec<usize>>,
}

/// For each library, the targets that use it themselves, and those that pass it on.
struct Users {
    direct: Vec<Vec<Link>>,
    passing: Vec<Vec<Link>>,
}

/// The branches that must run for both `one` and `other`. `None` if no single branch implies both.
fn both(one: Option<&Vec<usize>>, other: Option<&Vec<usize>>) -> Option<Vec<usize>> {
    let (one, other) = one.zip(other)?;
    if one.starts_with(other) {
        return Some(one.clone());
    }
    if other.starts_with(one) {
        Some(other.clone())
    } else {
        None
    }
}

/// What travels along links. Each distinct one visits a target once, so the work grows with the number of links.
#[derive(PartialEq, Eq, Hash, Clone)]
enum UsageRequirement {
    Options(String),
    Source(ListedSource),
}

impl CmakeEvaluator<'_> {
    /// One entry for each target. Options that no rule judges are left out.
    pub(super) fn inherited(&mut self, project: &ProjectTargets) -> Vec<Inherited> {
        let users = Users {
            direct: self.users(project, |at| &project.targets[at].own.links),
            passing: self.users(project, |at| &project.targets[at].passed_on.links),
        };
        let mut all = vec![Inherited::default(); project.targets.len()];
        let mut visited = FxHashSet::default();
        for (library, target) in project.targets.iter().enumerate() {
            for given in &target.passed_on.options {
                if relevant(options(&self.generate(&given.value, "CUDA"))).is_empty() {
                    continue;
                }
                let key = UsageRequirement::Options(given.value.as_str().to_owned());
                for link in self.reached_from(
                    library,
                    Some(given.branches.clone()),
                    &users,
                    &key,
                    &mut visited,
                ) {
                    all[link.user]
                        .options
                        .push(under(&given.value, link.branches));
                }
            }
            for source in target
                .passed_on
                .sources
                .iter()
                .filter(|source| project.may_be_cuda(&source.path))
            {
                let key = UsageRequirement::Source(source.clone());
                for link in self.reached_from(library, Some(Vec::new()), &users, &key, &mut visited)
                {
                    all[link.user].sources.push(source.clone());
                }
            }
        }
        all
    }

    fn users<'p>(
        &mut self,
        project: &'p ProjectTargets,
        links_of: impl Fn(usize) -> &'p Vec<Conditional>,
    ) -> Vec<Vec<Link>> {
        let mut users = vec![Vec::new(); project.targets.len()];
        for user in 0..project.targets.len() {
            for names in links_of(user) {
                for name in options(&self.generate(&names.value, "CUDA")) {
                    for &library in project
                        .by_name
                        .get(name.word.as_str())
                        .into_iter()
                        .flatten()
                    {
                        self.budget.spend(1);
                        let branches = if name.is_certain {
                            Some(names.branches.clone())
                        } else {
                            None
                        };
                        users[library].push(Link { user, branches });
                    }
                    if self.budget.is_exhausted() {
                        return users;
                    }
                }
            }
        }
        users
    }

    /// The targets that get a requirement of `library`, and have not got the same one from another.
    fn reached_from(
        &mut self,
        library: usize,
        branches: Option<Vec<usize>>,
        users: &Users,
        key: &UsageRequirement,
        visited: &mut FxHashSet<(usize, Option<Vec<usize>>, UsageRequirement)>,
    ) -> Vec<Link> {
        let mut reached = Vec::new();
        let mut pending = vec![Link {
            user: library,
            branches,
        }];
        while let Some(Link {
            user: library,
            branches,
        }) = pending.pop()
            && !self.budget.is_exhausted()
        {
            if !visited.insert((library, branches.clone(), key.clone())) {
                continue;
            }
            for (links, found) in [
                (&users.direct, &mut reached),
                (&users.passing, &mut pending),
            ] {
                self.budget.spend(8 * (1 + links[library].len()));
                found.extend(links[library].iter().map(|link| Link {
                    user: link.user,
                    branches: both(branches.as_ref(), link.branches.as_ref()),
                }));
            }
        }
        reached
    }
}

fn under(value: &Word, branches: Option<Vec<usize>>) -> Conditional {
    match branches {
        Some(branches) => Conditional {
            value: value.clone(),
            branches,
        },
        None => Conditional {
            value: possibly(value),
            branches: Vec::new(),
        },
    }
}
