//! What the servers on a shared store tell each other of live turns. None of it is stored.

use serde::{Deserialize, Serialize};

use super::{Answer, PeerId};
use crate::{
    model::{Json, OwnerId, Seq, ThreadId, TurnId},
    protocol::{
        Agent, BranchSummaryRequest, Result, TokenInfo, TurnStartParams, TurnStartResponse,
    },
    store::{NodeId, Store},
};

#[derive(Serialize, Deserialize)]
pub(crate) enum Signal {
    /// The sender has joined, or has lost touch. It says anew what it has, and so do the others.
    Hello,
    Attached {
        peer: PeerId,
        owner: Option<OwnerId>,
        agent: Agent,
    },
    Detached {
        peer: PeerId,
    },
    /// Something in a turn that the sender runs, as of this change of the thread.
    Live {
        thread: ThreadId,
        turn: TurnId,
        seq: Seq,
        what: Live,
    },
    /// The sender's question has been answered, or withdrawn.
    Resolved {
        question: u64,
    },
    Answer {
        to: NodeId,
        question: u64,
        answer: Answer,
    },
    /// A `turn/start` for the node that has the agent.
    Start {
        to: NodeId,
        call: u64,
        start: Box<Start>,
    },
    Started {
        to: NodeId,
        call: u64,
        outcome: Box<Result<TurnStartResponse>>,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Live {
    Progress { method: String, params: Json },
    Question { id: u64, method: String, params: Json },
}

/// A `turn/start`, and as much of its caller as that needs.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Start {
    pub params: TurnStartParams,
    /// What the thread's guards gave for the branch that it leaves.
    pub summary: Option<BranchSummaryRequest>,
    pub cwd: String,
    pub extended_items: bool,
    pub token: Option<TokenInfo>,
}

impl Signal {
    /// `signal` is called only if another server is there to hear it.
    pub fn send(store: &dyn Store, signal: impl Fn() -> Self) {
        store.signal(&|| Json::of(&signal()).to_string());
    }
}
