//! What servers that share a store need of each other.

use super::{NodeId, ThreadRecord};
use crate::model::{OwnerId, Seq, ThreadId, ThreadStartReason};

/// What one server at a time may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SharedLock {
    /// Read this thread and commit to it.
    Write(ThreadId),
    /// Read entries and give them new bodies.
    Redact,
}

/// What other servers must not sweep.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Hold {
    Family(ThreadId),
    Everything,
}

/// A lock or a hold, which lasts until this is dropped. The default stands for none.
#[derive(Default)]
pub(crate) struct Claim {
    _kept: Option<Box<dyn Send + Sync>>,
    /// With a thread's lock, that thread as the store had it once the lock was held.
    pub thread: Option<ThreadRecord>,
}

impl Claim {
    pub fn new(kept: impl Send + Sync + 'static) -> Self {
        Self { _kept: Some(Box::new(kept)), thread: None }
    }
}

/// A write by any server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Written {
    pub node: NodeId,
    pub thread: ThreadId,
    pub forked_from: Option<ThreadId>,
    /// Given for a deletion, after which the store no longer says.
    pub owner: Option<OwnerId>,
    pub seq_before: Seq,
    pub seq: Seq,
    pub kind: WriteKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WriteKind {
    Created(ThreadStartReason),
    /// It only added entries, which is news for the thread's subscribers alone.
    Extended,
    Changed,
    Deleted,
}

/// What comes from the other servers without being stored.
#[derive(Debug)]
pub(crate) enum Heard {
    Message(NodeId, Vec<u8>),
    /// This server has just joined, or messages to or from it may have been lost.
    Gap,
}
