//! Turns: where they start and end, and how they look to a client.

use tokio_util::task::AbortOnDropHandle;

use super::{History, items::begins_items, mismarked};
use crate::{
    model::{Depth, ItemBody, ThreadItem, Turn, TurnId, TurnItemsView, TurnStatus, seconds},
    protocol::Result,
    service::{error::no_turn, tasks::crashed},
    store::{Direction, Entry, EntryKind, ItemRole, Key, Marks},
};

/// How far from either end of a turn a summary looks for its messages, in entries.
const SUMMARY_REACH: Depth = 256;

/// The length of a path, in entries, from which a second task pays.
const WORTH_SPLITTING: Depth = 256;

/// The entries from a turn's opening up to the next turn's.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Span {
    pub opened: Depth,
    pub last: Depth,
    /// Those of the last entry.
    pub marks: Marks,
}

impl History {
    /// Where the turn of this id was opened.
    pub async fn find_turn(&self, id: &TurnId) -> Result<Option<Depth>> {
        Ok(self.ancestry.find(Key::turn(id), Some(0)).await?.pop())
    }

    pub async fn require_turn(&self, id: &TurnId) -> Result<Depth> {
        self.find_turn(id).await?.ok_or_else(|| no_turn(id))
    }

    /// The span of the latest turn.
    pub fn last_span(&self) -> Option<Span> {
        (self.marks.turn != 0).then_some(Span {
            opened: self.marks.turn,
            last: self.depth(),
            marks: self.marks,
        })
    }

    /// The span of the turn opened at `opened`. For 0, the entries before the first turn.
    pub async fn span(&self, opened: Depth) -> Result<Span> {
        if opened == self.marks.turn {
            return Ok(Span { opened, last: self.depth(), marks: self.marks });
        }
        // Gallops ahead and then halves, so that a long turn costs a logarithm.
        let (mut inside, mut outside, mut stride) = (opened.max(1), self.marks.turn, 2);
        while inside + 1 < outside {
            let probe = (inside + stride).min(inside.midpoint(outside));
            let marks = self.ancestry.entry(probe).await?.marks;
            if marks.turn == opened {
                (inside, stride) = (probe, stride * 2);
            } else {
                outside = marks.turn.min(probe);
            }
        }
        Ok(Span { opened, last: inside, marks: self.ancestry.entry(inside).await?.marks })
    }

    /// The span of the next turn in `direction`.
    pub async fn span_beyond(&self, span: &Span, direction: Direction) -> Result<Option<Span>> {
        match direction {
            Direction::Forward if span.last >= self.depth() => Ok(None),
            Direction::Forward => Ok(Some(self.span(span.last + 1).await?)),
            Direction::Backward => {
                let last = span.opened.saturating_sub(1);
                let marks = self
                    .marked(last)
                    .await?
                    .map(|entry| entry.marks)
                    .filter(|marks| marks.turn != 0);
                Ok(marks.map(|marks| Span { opened: marks.turn, last, marks }))
            }
        }
    }

    /// One turn. Without `extended`, its items are only those of the types that Codex has.
    pub async fn turn(&self, span: &Span, view: TurnItemsView, extended: bool) -> Result<Turn> {
        if view == TurnItemsView::Full {
            return self
                .turns(span.opened, span.last, extended)
                .await?
                .pop()
                .ok_or_else(|| mismarked(span.opened));
        }
        let opening = self.ancestry.entry(span.opened).await?;
        let mut turn = opened_turn(&opening).ok_or_else(|| mismarked(span.opened))?;
        if let Some(closing) = self.marked(span.marks.turn_end).await? {
            apply(&mut turn, opening.at_ms, &closing)?;
        }
        if span.marks.usage > span.opened {
            turn.usage = self.usage_at(span.marks.usage).await?.map(|usage| usage.turn);
        }
        turn.items_view = view;
        if view == TurnItemsView::Summary {
            turn.items.extend(self.edge_message(span, &turn.id, ItemRole::UserMessage).await?);
            turn.items.extend(self.edge_message(span, &turn.id, ItemRole::AgentMessage).await?);
        }
        Ok(turn)
    }

    /// Every turn, whole. A long path is read in two halves at once, since most of the work is
    /// unpacking its items.
    pub async fn all_turns(&self, extended: bool) -> Result<Vec<Turn>> {
        if self.depth() < WORTH_SPLITTING {
            return self.turns(1, self.depth(), extended).await;
        }
        let middle = self.ancestry.entry(self.depth() / 2).await?.marks.turn.max(1);
        let history = self.clone();
        let later = async move { history.turns(middle, history.depth(), extended).await };
        let later = AbortOnDropHandle::new(tokio::spawn(later));
        // A task that has just been spawned stays on this thread until this one yields.
        tokio::task::yield_now().await;
        let mut turns = self.turns(1, middle - 1, extended).await?;
        turns.extend(later.await.map_err(crashed)??);
        Ok(turns)
    }

    /// The whole turns that open between two depths, in one pass.
    async fn turns(&self, first: Depth, last: Depth, extended: bool) -> Result<Vec<Turn>> {
        let (mut turns, mut opened_at_ms) = (Vec::new(), 0);
        let mut scan = self.ancestry.scan(first..=last, Direction::Forward);
        while let Some((depth, entry)) = scan.next().await? {
            if let Some(turn) = opened_turn(&entry) {
                turns.push(turn);
                opened_at_ms = entry.at_ms;
            }
            let Some(turn) = turns.last_mut() else { continue };
            apply(turn, opened_at_ms, &entry)?;
            if begins_items(&entry) {
                let items = self
                    .begun_by(depth, &entry, &turn.id)
                    .await?
                    .into_iter()
                    .map(|found| found.item);
                turn.items.extend(items.filter(|item| extended || !item.body().is_extended()));
            }
        }
        Ok(turns)
    }

    /// A turn's first user message, or its last agent message.
    pub async fn edge_message(
        &self,
        span: &Span,
        id: &TurnId,
        role: ItemRole,
    ) -> Result<Option<ThreadItem>> {
        let mut scan = match role {
            ItemRole::UserMessage => self
                .ancestry
                .scan(span.opened..=span.last.min(span.opened + SUMMARY_REACH), Direction::Forward),
            _ => self.ancestry.scan(
                span.opened.max(span.last.saturating_sub(SUMMARY_REACH))..=span.last,
                Direction::Backward,
            ),
        };
        while let Some((depth, entry)) = scan.next().await? {
            if begins_items(&entry) && entry.items().iter().any(|item| item.role == role) {
                let mut items =
                    self.begun_by(depth, &entry, id).await?.into_iter().map(|found| found.item);
                return Ok(match role {
                    ItemRole::UserMessage => {
                        items.find(|item| matches!(item.body(), ItemBody::UserMessage(_)))
                    }
                    _ => items.rfind(|item| matches!(item.body(), ItemBody::AgentMessage(_))),
                });
            }
        }
        Ok(None)
    }
}

fn opened_turn(entry: &Entry) -> Option<Turn> {
    let EntryKind::TurnOpened { id } = &entry.kind else { return None };
    Some(Turn {
        id: id.clone(),
        items: Vec::new(),
        items_view: TurnItemsView::Full,
        status: TurnStatus::InProgress,
        error: None,
        started_at: Some(seconds(entry.at_ms)),
        completed_at: None,
        duration_ms: None,
        usage: None,
    })
}

/// Takes in what a later entry of the turn says about the turn itself.
fn apply(turn: &mut Turn, opened_at_ms: i64, entry: &Entry) -> Result<()> {
    match entry.kind {
        EntryKind::TurnContinued => {
            (turn.status, turn.error) = (TurnStatus::InProgress, None);
            (turn.completed_at, turn.duration_ms) = (None, None);
        }
        EntryKind::TurnClosed { status, timed } => {
            (turn.status, turn.error) = (status, entry.body.parse()?);
            turn.completed_at = timed.then(|| seconds(entry.at_ms));
            turn.duration_ms = timed.then(|| entry.at_ms.saturating_sub(opened_at_ms).max(0));
        }
        EntryKind::Usage { turn: usage, .. } => turn.usage = Some(usage),
        _ => {}
    }
    Ok(())
}
