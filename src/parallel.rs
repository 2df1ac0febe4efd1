use std::num::NonZero;
use std::sync::{Arc, LazyLock, mpsc};
use std::{panic, thread};

use parking_lot::Mutex;

static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Runs `work` on consecutive parts of `items`, one part a core, and returns the results in order.
/// No part but the last has fewer than `least` items, so small jobs start no thread.
pub(crate) fn map_chunks<'a, T: Sync, R: Send>(
    items: &'a [T],
    least: usize,
    work: impl Fn(&'a [T]) -> R + Sync,
) -> Vec<R> {
    let mut chunks = items.chunks(items.len().div_ceil(*CORES).max(least).max(1));
    let Some(first) = chunks.next() else { return Vec::new() };
    thread::scope(|scope| {
        let others: Vec<_> = chunks.map(|chunk| scope.spawn(|| work(chunk))).collect();
        let joined = others.into_iter().map(|other| other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        std::iter::once(work(first)).chain(joined).collect()
    })
}

/// Like [`map_chunks`], for items whose work differs much: each core takes the next when it is free.
pub(crate) fn map_each<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let queue = Mutex::new(items.iter().enumerate());
    let take_turns = |_| {
        let taken = std::iter::from_fn(|| queue.lock().next());
        Vec::from_iter(taken.map(|(index, item)| (index, work(item))))
    };
    let mut done = Vec::from_iter(map_chunks(items, 1, take_turns).into_iter().flatten());
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Runs an iterator on a thread of its own, a few items ahead of its caller.
#[cfg(feature = "mirror")]
pub(crate) fn ahead<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    mut items: impl Iterator<Item = T> + Send + 'scope,
) -> mpsc::IntoIter<T> {
    let (sender, receiver) = mpsc::sync_channel(4);
    scope.spawn(move || items.try_for_each(|item| sender.send(item).ok()));
    receiver.into_iter()
}

/// A thread a core, which take jobs in order and end once this is dropped.
pub(crate) struct Workers(mpsc::Sender<Box<dyn FnOnce() + Send>>);

impl Workers {
    pub fn start(name: &str, most: usize) -> Self {
        let (sender, jobs) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        let jobs = Arc::new(Mutex::new(jobs));
        for jobs in std::iter::repeat_n(jobs, most.min(*CORES)) {
            let work = move || {
                let next_job = || jobs.lock().recv().ok();
                while let Some(job) = next_job() {
                    job();
                }
            };
            // With no thread at all, each job's answer is an error.
            let _ = thread::Builder::new().name(name.into()).spawn(work);
        }
        Self(sender)
    }

    pub fn run<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> mpsc::Receiver<T> {
        let (answer, pending) = mpsc::sync_channel(1);
        let _ = self.0.send(Box::new(move || drop(answer.send(job()))));
        pending
    }
}
