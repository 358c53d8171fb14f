//! Runs evaluations in parallel. They recurse deeply, so they cannot use rayon's small stacks.

use super::{Result, STACK_BYTES, isolated};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Each thread reserves a large stack, and can keep a large build.
const MOST_THREADS: usize = 4;

/// The result of `work` for each item, in order. An error or a panic names the item's `path`.
pub(crate) fn in_parallel<'a, T: Sync, R: Send + Sync>(
    items: &'a [T],
    path: impl Fn(&'a T) -> &'a Path + Sync,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<Result<R>> {
    let next = AtomicUsize::new(0);
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let take_items = || {
        while let index = next.fetch_add(1, Relaxed)
            && let Some(item) = items.get(index)
        {
            results[index].get_or_init(|| isolated(path(item), || Ok(work(item))));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..rayon::current_num_threads()
            .min(MOST_THREADS)
            .min(items.len())
        {
            // If a thread cannot start, the others do its share.
            _ = std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, take_items);
        }
        take_items();
    });
    results
        .into_iter()
        .filter_map(OnceLock::into_inner)
        .collect()
}
