//! Decoding on other threads, with the results in order.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

/// More would hold more frames in memory, and only wait for the tracker.
const MAX_THREADS: usize = 4;

/// Threads for decoding. They are not the caller's own, since the caller waits for them.
#[derive(Clone, Default)]
pub struct Workers(Option<Arc<ThreadPool>>);

impl Workers {
    /// As many as rayon's current pool has. With one, or if none can be started, the caller does the work.
    pub fn new() -> Self {
        let threads = rayon::current_num_threads().min(MAX_THREADS);
        let pool = (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build().ok());
        Self(pool.flatten().map(Arc::new))
    }
}

/// A queue of jobs under way.
pub struct Ahead<T> {
    workers: Workers,
    results: VecDeque<Receiver<T>>,
}

impl<T: Send + 'static> Ahead<T> {
    pub fn new(workers: Workers) -> Self {
        Self { workers, results: VecDeque::new() }
    }

    pub fn has_room(&self) -> bool {
        self.results.len() <= self.workers.0.as_ref().map_or(0, |pool| pool.current_num_threads())
    }

    pub fn push(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        let (sender, receiver) = sync_channel(1);
        let job = move || drop(sender.send(job()));
        match &self.workers.0 {
            Some(pool) => pool.spawn_fifo(job),
            None => job(),
        }
        self.results.push_back(receiver);
    }

    /// Waits for the oldest job.
    pub fn pop(&mut self) -> Option<T> {
        self.results.pop_front()?.recv().ok()
    }
}
