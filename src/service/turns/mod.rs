//! Live turns: an editor asks, and an attached agent or the built-in runner answers.

mod agents;
mod answered;
mod compact;
mod nodes;
mod prompt;
mod relay;
mod runner;
mod running;
mod start;

use std::sync::Arc;

use self::{agents::Agents, nodes::Nodes, relay::Awaited};
pub(crate) use self::{compact::compact_in_turn, prompt::Prompt, running::RunningTurn};
use crate::service::{
    compaction::Compactor, connections::PeerId, indexing::Indexer, tasks::Tasks, thread::Threads,
};

/// Hands each turn to whoever answers it, and carries what passes between that owner and the
/// thread's subscribers.
pub(crate) struct Broker {
    pub agents: Agents,
    awaited: Awaited,
    nodes: Nodes,
    threads: Arc<Threads>,
    compactor: Compactor,
    indexer: Arc<Indexer>,
    tasks: Tasks,
}

impl Broker {
    pub fn new(
        threads: Arc<Threads>,
        compactor: Compactor,
        indexer: Arc<Indexer>,
        tasks: Tasks,
    ) -> Self {
        let (agents, (awaited, nodes)) =
            (Agents::new(Arc::clone(&threads.store)), Default::default());
        Self { agents, awaited, nodes, threads, compactor, indexer, tasks }
    }

    /// Forgets a connection that has ended.
    pub fn forget(&self, peer: PeerId) {
        self.agents.remove(peer);
        self.awaited.forget_agent(peer);
    }
}

/// Why a turn was interrupted, when its agent has gone.
pub(super) const AGENT_LEFT: &str = "the agent disconnected before it had ended the turn";
