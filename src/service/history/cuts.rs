//! Where a path is cut for a fork, a revert or a checkout. Cuts fall between messages.

use super::History;
use crate::{
    model::{Depth, TurnId},
    protocol::Result,
    store::{Direction, EntryKind},
};

impl History {
    /// The history up to the turn, without it.
    pub async fn before_turn(&self, id: &TurnId) -> Result<Self> {
        self.up_to(self.require_turn(id).await? - 1).await
    }

    /// The history up to the turn's end, or all there is of it if it is open.
    pub async fn through_turn(&self, id: &TurnId) -> Result<Self> {
        let span = self.span(self.require_turn(id).await?).await?;
        self.up_to(if span.marks.turn_is_open() {
            span.last
        } else {
            span.marks.turn_end.max(span.marks.item)
        })
        .await
    }

    /// The history up to the message at `depth`, without it. That leaves no turn empty.
    pub async fn before_message(&self, depth: Depth) -> Result<Self> {
        let before = self.up_to(depth - 1).await?;
        if before.marks.item > before.marks.turn {
            Ok(before)
        } else {
            self.up_to(before.marks.turn - 1).await
        }
    }

    /// The history up to the message at `depth`, with the results that directly follow it, and
    /// with the end of its turn if no other item comes first.
    pub async fn through_message(&self, depth: Depth) -> Result<Self> {
        let mut last = depth;
        let mut scan = self.trail.scan(depth + 1..=self.depth(), Direction::Forward);
        while let Some((next, entry)) = scan.next().await? {
            match entry.kind {
                _ if entry.marks.item > depth || entry.marks.turn > depth => break,
                EntryKind::TurnClosed { .. } => return self.up_to(next).await,
                EntryKind::Message(_) | EntryKind::Usage { .. } => last = next,
                _ => {}
            }
        }
        self.up_to(last).await
    }

    /// The depth of the last entry that both paths hold.
    pub async fn shared_depth(&self, other: &Self) -> Result<Depth> {
        let (mut shared, mut apart) = (0, self.depth().min(other.depth()) + 1);
        while shared + 1 < apart {
            let probe = shared.midpoint(apart);
            if other.trail.contains(self.trail.position(probe).await?).await? {
                shared = probe;
            } else {
                apart = probe;
            }
        }
        Ok(shared)
    }
}
