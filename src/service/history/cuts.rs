//! Where a path is cut for a fork, a revert or a checkout. Cuts fall between messages.

use indexmap::IndexMap;

use super::{Cursor, History, snapshot::ThreadSnapshot};
use crate::{
    model::{Depth, ThreadItem, TurnId},
    protocol::{Result, ThreadCheckoutParams, ThreadForkParams},
    service::error::{conflict, invalid},
    store::{Direction, EntryKind},
};

/// How far before a cut the calls are looked for that were still running at it, in entries.
const CALLS_REACH: Depth = 256;

/// Where a path is cut.
pub(crate) struct CutPoint {
    /// What stays.
    pub history: History,
    /// The calls that stay and whose results came after the cut, as they finished. Calls run in
    /// parallel, so another may have begun before the result of one.
    pub finished_later: Vec<ThreadItem>,
}

impl From<History> for CutPoint {
    fn from(history: History) -> Self {
        Self { history, finished_later: Vec::new() }
    }
}

impl History {
    /// The cut of this path that leaves `kept`.
    pub async fn cut_at(&self, kept: Self) -> Result<CutPoint> {
        let mut running = IndexMap::new();
        if kept.marks.turn_is_open() {
            let first = kept.marks.turn.max(kept.depth().saturating_sub(CALLS_REACH));
            let mut scan = kept.ancestry.scan(first..=kept.depth(), Direction::Forward);
            while let Some((depth, entry)) = scan.next().await? {
                for item in entry.items().iter().filter(|_| !entry.is_injected()) {
                    match (item.open, item.finishes) {
                        (true, None) => drop(running.insert(item.id.clone(), depth)),
                        (true, Some(_)) => {}
                        (false, _) => drop(running.shift_remove(&item.id)),
                    }
                }
            }
        }
        let mut finished_later = Vec::new();
        for (id, begun) in running {
            let item = self.item_begun_at(begun, &id).await?.item;
            finished_later.extend(Some(item).filter(|item| !item.is_in_progress()));
        }
        Ok(CutPoint { history: kept, finished_later })
    }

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
        if before.marks.item > before.marks.turn || self.ancestry.entry(depth).await?.is_injected()
        {
            Ok(before)
        } else {
            self.up_to(before.marks.turn.checked_sub(1).unwrap_or(before.depth())).await
        }
    }

    /// The history up to the message at `depth`, with the results that directly follow it, and
    /// with the end of its turn if no other item comes first.
    pub async fn through_message(&self, depth: Depth) -> Result<Self> {
        let mut last = depth;
        let mut scan = self.ancestry.scan(depth + 1..=self.depth(), Direction::Forward);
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
            if other.ancestry.contains(self.ancestry.position(probe).await?).await? {
                shared = probe;
            } else {
                apart = probe;
            }
        }
        Ok(shared)
    }
}

impl ThreadSnapshot {
    /// Where a checkout takes this thread.
    pub async fn checkout_point(
        &self,
        params: &ThreadCheckoutParams,
        before_message: Option<&str>,
    ) -> Result<CutPoint> {
        let (item, included) = match (&params.item_id, &params.before_item_id, before_message) {
            (Some(item), None, None) => (item, true),
            (None, Some(item), None) => (item, false),
            (None, None, Some(id)) => {
                let depth = Cursor::item(id, self).await?.depth;
                return Ok(self.history.before_message(depth).await?.into());
            }
            _ => {
                return Err(invalid("give either itemId or beforeItemId, or else beforeMessageId"));
            }
        };
        let (found, branch) = self.find_item_anywhere(item, params.turn_id.as_ref()).await?;
        match found.spot.depth {
            // Before an item, calls stay open, for a caller that takes back and appends their results.
            depth if !included => Ok(branch.before_message(depth).await?.into()),
            // A branch's last item brings the branch back whole, with the pins and goal set after it.
            depth if depth == branch.marks.item => branch.cut_at(branch.clone()).await,
            depth => branch.cut_at(branch.through_message(depth).await?).await,
        }
    }

    /// What a fork of this thread inherits.
    pub async fn fork_point(&self, params: &ThreadForkParams) -> Result<CutPoint> {
        match (&params.last_turn_id, &params.before_turn_id, &params.last_item_id) {
            (None, None, None) => Ok(self.history.clone().into()),
            (Some(turn), None, None) if self.running_turn() == Some(turn) => {
                Err(conflict(format!(
                    "turn {turn} is still running; wait for it, or fork at one of its items with lastItemId"
                )))
            }
            (Some(turn), None, None) => Ok(self.history.through_turn(turn).await?.into()),
            (None, Some(turn), None) => Ok(self.history.before_turn(turn).await?.into()),
            (turn, None, Some(item)) => {
                let (found, branch) = self
                    .find_item_anywhere(item, params.turn_id.as_ref().or(turn.as_ref()))
                    .await?;
                branch.cut_at(branch.through_message(found.spot.depth).await?).await
            }
            _ => Err(invalid(
                "beforeTurnId cannot be combined with lastTurnId or lastItemId; give one branch point",
            )),
        }
    }
}
