//! Lanes: runs of entries that one thread writes. A path is a chain of them.

use serde::{Deserialize, Serialize};

use crate::model::{Depth, ThreadId};

/// Names a lane. It outlives its thread for as long as a fork stands on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct LaneId {
    pub thread: ThreadId,
    /// Counts from 0 within the thread.
    pub number: u32,
}

/// Where an entry is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Position {
    pub lane: LaneId,
    pub depth: Depth,
}

/// A lane's place in its family's tree. It never changes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lane {
    /// The entry that the lane's first entry follows.
    pub parent: Option<Position>,
    /// The number of lanes above it.
    pub level: u32,
    /// An ancestor, chosen as in a skew-binary list so that any other is a logarithm away.
    pub jump: Option<Jump>,
}

/// A short cut to an ancestor lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Jump {
    pub lane: LaneId,
    pub level: u32,
    pub first: Depth,
}

/// The entries `first..=last` of one lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Segment {
    pub lane: LaneId,
    pub first: Depth,
    pub last: Depth,
}

impl Lane {
    /// A lane that branches off at `parent`, which is in `above`. `near` is where that one jumps to.
    pub fn child(parent: Position, above: Self, near: Option<Self>) -> Self {
        let mut jump = Jump { lane: parent.lane, level: above.level, first: above.first() };
        if let Some(Self { level, jump: Some(far), .. }) = near
            && above.level - level == level - far.level
        {
            jump = far;
        }
        Self { parent: Some(parent), level: above.level + 1, jump: Some(jump) }
    }

    /// The depth of its first entry.
    pub fn first(&self) -> Depth {
        self.parent.map_or(1, |parent| parent.depth + 1)
    }
}

impl LaneId {
    pub fn at(self, depth: Depth) -> Position {
        Position { lane: self, depth }
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "entry {} of lane {} of thread {}",
            self.depth, self.lane.number, self.lane.thread
        )
    }
}
