//! A search that waits for the index: what it needs indexed, and who is told how far that has got.

use std::{collections::HashSet, pin::pin, time::Duration};

use tokio::time::{Instant, timeout_at};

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

    /// Waits for a step of indexing, and tells meanwhile how many threads were `left` before it.
    pub async fn during<T>(
        &mut self,
        left: usize,
        total: usize,
        step: impl Future<Output = T>,
    ) -> T {
        let Some((peer, told)) = &mut self.listener else { return step.await };
        let progress = SearchProgressNotification {
            indexed_threads: (total - left) as u64,
            total_threads: total as u64,
        };
        let mut step = pin!(step);
        loop {
            match timeout_at(*told + PROGRESS_INTERVAL, &mut step).await {
                Ok(done) => return done,
                Err(_) => peer.send(&Notice::new(&progress).extended()),
            }
            *told = Instant::now();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{config::ClientConfig, service::Identity};

    #[tokio::test]
    async fn progress_is_told_while_a_step_is_still_under_way() {
        let peer = Peer::new(ClientConfig::default(), None);
        peer.identify(Identity { extended_items: true, ..Default::default() });
        let mut waiter = Waiter::new(&Scope::Everything, Some(&peer));

        let told = waiter.during(3, 5, peer.outbox().next_batch()).await;

        let told: serde_json::Value = serde_json::from_slice(told[0].bytes()).unwrap();
        assert_eq!(told["params"], serde_json::json!({"indexedThreads": 2, "totalThreads": 5}));
    }
}
