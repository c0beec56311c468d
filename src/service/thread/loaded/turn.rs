//! The open turn, as far as it lives in memory.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::{LoadedThread, requests::OpenRequest, stream::Stream};
use crate::{
    model::{Json, ThreadId, TurnId},
    protocol::{AgentInterruptParams, AgentSteerParams, ServerRequest},
    service::connections::{Hub, Notice, Peer, PeerId},
};

/// Who may write to an open turn.
#[derive(Clone)]
pub(crate) enum TurnOwner {
    /// Anyone: the turn is detached.
    Nobody,
    /// A connection that runs its own loop.
    Recorder(Arc<Peer>),
    /// An attached agent, which is told of steering and interrupts.
    Agent(Arc<Peer>),
    /// A task of this server.
    Task(Arc<Control>),
    /// Someone on another server, whose progress and questions are mirrored here.
    Elsewhere,
}

/// How a task that runs a turn is reached.
#[derive(Default)]
pub(crate) struct Control {
    /// Cancelled once the turn is no longer the task's.
    pub ended: CancellationToken,
    steered: AtomicBool,
    wake: Notify,
}

pub(super) struct ActiveTurn {
    pub id: TurnId,
    pub owner: TurnOwner,
    pub stream: Stream,
    pub requests: Vec<OpenRequest>,
}

impl TurnOwner {
    pub(super) fn peer(&self) -> Option<&Arc<Peer>> {
        match self {
            Self::Recorder(peer) | Self::Agent(peer) => Some(peer),
            Self::Nobody | Self::Task(_) | Self::Elsewhere => None,
        }
    }

    /// Whether it is a connection or a task of this server.
    pub fn is_here(&self) -> bool {
        !matches!(self, Self::Nobody | Self::Elsewhere)
    }

    pub(super) fn is_present(&self, hub: &Hub) -> bool {
        match self {
            Self::Task(control) => !control.ended.is_cancelled(),
            Self::Elsewhere => false,
            _ => self.peer().is_none_or(|peer| hub.is_connected(peer.id())),
        }
    }
}

impl Control {
    /// Whether the user has said more since this was last asked.
    pub fn take_steer(&self) -> bool {
        self.steered.swap(false, Ordering::AcqRel)
    }

    /// Waits until [`take_steer`](Self::take_steer) would say yes.
    pub async fn steered(&self) {
        while !self.steered.load(Ordering::Acquire) {
            self.wake.notified().await;
        }
    }
}

impl ActiveTurn {
    pub fn new(id: TurnId, owner: TurnOwner) -> Self {
        Self { id, owner, stream: Stream::default(), requests: Vec::new() }
    }

    /// Whether it would be lost with the server's memory.
    pub fn needs_memory(&self) -> bool {
        self.owner.is_here() || !self.requests.is_empty()
    }

    /// Whether `peer` may stream to it and ask on its behalf.
    pub fn admits(&self, peer: PeerId) -> bool {
        matches!(self.owner, TurnOwner::Nobody)
            || self.owner.peer().is_some_and(|owner| owner.id() == peer)
    }

    /// Lets the owner know that the turn is no longer theirs.
    pub fn dismiss_owner(&self, thread_id: ThreadId, hub: &Hub, interrupted: bool) {
        match &self.owner {
            TurnOwner::Task(control) => control.ended.cancel(),
            TurnOwner::Agent(agent) if interrupted => {
                tell(agent, hub, &AgentInterruptParams { thread_id, turn_id: self.id.clone() });
            }
            _ => {}
        }
    }
}

impl LoadedThread {
    pub fn turn_owner(&self) -> Option<TurnOwner> {
        self.state.lock().turn.as_ref().map(|turn| turn.owner.clone())
    }

    pub fn is_owned_by(&self, peer: PeerId) -> bool {
        self.turn_owner().is_some_and(|owner| owner.peer().is_some_and(|owner| owner.id() == peer))
    }

    /// Tells the open turn's owner that the user has said more.
    pub fn steer(&self, input: Vec<Json>) {
        let state = self.state.lock();
        let Some(turn) = &state.turn else { return };
        match &turn.owner {
            TurnOwner::Task(control) => {
                control.steered.store(true, Ordering::Release);
                control.wake.notify_one();
            }
            TurnOwner::Agent(agent) => {
                let (turn_id, expected_turn_id) = (turn.id.clone(), turn.id.clone());
                tell(
                    agent,
                    &self.hub,
                    &AgentSteerParams { thread_id: self.id, turn_id, expected_turn_id, input },
                );
            }
            TurnOwner::Nobody | TurnOwner::Recorder(_) | TurnOwner::Elsewhere => {}
        }
    }
}

/// Sends a request whose answer changes nothing.
fn tell<R: ServerRequest>(agent: &Peer, hub: &Hub, request: &R) {
    agent.send(&Notice::request(hub.request_id(), R::METHOD, request));
}
