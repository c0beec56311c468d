//! The writes that are still to be taken in, in a queue for each thread.

use std::{
    collections::{HashMap, VecDeque},
    mem,
};

use crate::{model::ThreadId, store::Written};

#[derive(Default)]
pub(super) struct Backlog {
    /// A thread is here from its first write until it is finished with none left.
    queues: HashMap<ThreadId, Vec<Written>>,
    /// Those that have writes, and are not started.
    ready: VecDeque<ThreadId>,
    /// The length of all queues together.
    pub writes: usize,
}

impl Backlog {
    pub fn push(&mut self, write: Written) {
        if !self.queues.contains_key(&write.thread) {
            self.ready.push_back(write.thread);
        }
        self.queues.entry(write.thread).or_default().push(write);
        self.writes += 1;
    }

    /// The writes of the thread that has waited longest. Its later ones wait for `finish`.
    pub fn start(&mut self) -> Option<(ThreadId, Vec<Written>)> {
        let thread = self.ready.pop_front()?;
        let writes = mem::take(self.queues.get_mut(&thread)?);
        self.writes -= writes.len();
        Some((thread, writes))
    }

    pub fn finish(&mut self, thread: ThreadId) {
        if self.queues.get(&thread).is_some_and(Vec::is_empty) {
            self.queues.remove(&thread);
        } else {
            self.ready.push_back(thread);
        }
    }
}
