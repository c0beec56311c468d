//! A search that waits for the index: what it needs indexed, and who is told how far that has got.

use std::{collections::HashSet, time::Duration};

use tokio::time::Instant;

use crate::{
    model::ThreadId,
    protocol::SearchProgressNotification,
    search::Scope,
    service::connections::{Notice, Peer},
};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(300);

/// The default needs every thread, and tells nobody.
#[derive(Clone, Default)]
pub(super) struct Waiter<'a> {
    /// The threads whose entries are searched. None stands for all.
    writers: Option<HashSet<ThreadId>>,
    /// Who is searching, and when they last heard anything.
    listener: Option<(&'a Peer, Instant)>,
}

impl<'a> Waiter<'a> {
    pub fn new(scope: &Scope, peer: Option<&'a Peer>) -> Self {
        let writers = match scope {
            Scope::Everything => None,
            Scope::Some { lanes, writers } => {
                Some(lanes.keys().map(|lane| lane.thread).chain(writers.iter().copied()).collect())
            }
        };
        // How many threads are waiting is no owner's business.
        let peer = peer.filter(|peer| peer.owner().is_none() || writers.is_some());
        Self { writers, listener: peer.map(|peer| (peer, Instant::now())) }
    }

    pub fn needs(&self, thread: &ThreadId) -> bool {
        self.writers.as_ref().is_none_or(|writers| writers.contains(thread))
    }

    pub fn report(&mut self, left: usize, total: usize) {
        if let Some((peer, told)) = &mut self.listener
            && left > 0
            && told.elapsed() >= PROGRESS_INTERVAL
        {
            *told = Instant::now();
            let progress = SearchProgressNotification {
                indexed_threads: (total - left) as u64,
                total_threads: total as u64,
            };
            peer.send(&Notice::new(&progress).extended());
        }
    }
}
