//! Telling a write that is sent again from a new one, so that a retry is safe.

use super::{History, incoming::Incoming, turns::Span};
use crate::{
    model::{Depth, ItemId, TurnId},
    protocol::Result,
    service::error::conflict,
    store::{Direction, Entry, EntryKind, Key},
};

pub(crate) fn ids_of(entry: &Entry) -> Vec<ItemId> {
    entry.items().iter().map(|item| item.id.clone()).collect()
}

/// An `appendId` counts within its turn.
pub(crate) fn append_key(turn: &TurnId, append_id: &str) -> Key {
    Key::append(&format!("{}:{turn}{append_id}", turn.as_str().len()))
}

impl History {
    /// The stored copy of a message that carries its own id, in the turn opened at `turn`.
    pub async fn copy_of(&self, message: &Incoming, turn: Depth) -> Result<Option<(Depth, Entry)>> {
        let Some(id) = message.own_id() else { return Ok(None) };
        for depth in self.ancestry.find(Key::item(id), Some(turn)).await? {
            let entry = self.ancestry.entry(depth).await?;
            if message.is(&entry)? {
                return Ok(Some((depth, entry)));
            }
        }
        Ok(None)
    }

    /// If this append was made before, the ids that it gave.
    pub async fn repeated_append(
        &self,
        batch: &[Incoming],
        turn: Depth,
        receipt: Option<Key>,
    ) -> Result<Option<Vec<ItemId>>> {
        if let Some(key) = receipt
            && let Some(first) = self.ancestry.find(key, Some(0)).await?.pop()
        {
            let EntryKind::Message(head) = self.ancestry.entry(first).await?.kind else {
                return Ok(None);
            };
            let count = head
                .receipts
                .iter()
                .find(|receipt| receipt.key == key)
                .map_or(1, |receipt| receipt.messages);
            let stored = self.messages(first, first + Depth::from(count) - 1).await?;
            let reused = || {
                conflict(
                    "this appendId was used before with other items; give new items a new appendId",
                )
            };
            return self.match_run(batch, &stored, turn).await?.ok_or_else(reused).map(Some);
        }
        // Without a receipt, the first message that has an id tells where the others would be.
        let Some(index) = batch.iter().position(|message| message.own_id().is_some()) else {
            return Ok(None);
        };
        let Some((depth, _)) = self.copy_of(&batch[index], turn).await? else { return Ok(None) };
        if let Some(ids) = self.match_run(batch, &[], turn).await? {
            return Ok(Some(ids));
        }
        let first = depth.saturating_sub(index as Depth).max(turn);
        let stored = self.messages(first, first + batch.len() as Depth - 1).await?;
        if receipt.is_some() { Ok(None) } else { self.match_run(batch, &stored, turn).await }
    }

    /// Whether the turn's messages are exactly `batch`.
    pub async fn turn_holds(&self, span: &Span, batch: &[Incoming]) -> Result<bool> {
        let stored = self.messages(span.opened, span.last).await?;
        Ok(self.match_run(batch, &stored, span.opened).await?.is_some())
    }

    async fn messages(&self, first: Depth, last: Depth) -> Result<Vec<Entry>> {
        let (mut messages, mut scan) =
            (Vec::new(), self.ancestry.scan(first..=last, Direction::Forward));
        while let Some((_, entry)) = scan.next().await? {
            if matches!(&entry.kind, EntryKind::Message(head) if !head.injected) {
                messages.push(entry);
            }
        }
        Ok(messages)
    }

    /// The ids, if storing `batch` is what made `stored`: each message is the next of those, or
    /// was passed over because the turn already had it.
    async fn match_run(
        &self,
        batch: &[Incoming],
        stored: &[Entry],
        turn: Depth,
    ) -> Result<Option<Vec<ItemId>>> {
        let (mut ids, mut rest) = (Vec::new(), stored);
        for message in batch {
            if let [next, later @ ..] = rest
                && message.is(next)?
            {
                ids.extend(ids_of(next));
                rest = later;
            } else if let Some((_, copy)) = self.copy_of(message, turn).await? {
                ids.extend(ids_of(&copy));
            } else {
                return Ok(None);
            }
        }
        Ok(rest.is_empty().then_some(ids))
    }
}
