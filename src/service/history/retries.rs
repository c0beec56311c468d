//! Telling a write that is sent again from a new one, so that a retry is safe.

use super::{History, incoming::Incoming, turns::Span};
use crate::{
    model::{Depth, ItemId, TurnId},
    protocol::Result,
    service::error::conflict,
    store::{Beginning, Direction, Entry, EntryKind, Key},
};

pub(crate) fn ids_of(entry: &Entry) -> Vec<ItemId> {
    entry.items().iter().map(|item| item.id.clone()).collect()
}

/// An `appendId` counts within its turn.
pub(crate) fn append_key(turn: &TurnId, append_id: &str) -> Key {
    Key::append(&format!("{}:{turn}{append_id}", turn.as_str().len()))
}

/// The latest version of an item.
pub(crate) struct Latest {
    pub origin: Beginning,
    pub open: bool,
}

/// The ids of the items that a provider gave one id: `id`, then `id~2`, `id~3` and so on.
pub(crate) fn aliases(id: &ItemId) -> impl Iterator<Item = ItemId> + Send {
    std::iter::once(id.clone())
        .chain((2_u64..).map(move |count| ItemId::adopt(&format!("{id}~{count}"))))
}

fn is_message(entry: &Entry) -> bool {
    matches!(&entry.kind, EntryKind::Message(head) if !head.injected)
}

impl History {
    /// The stored copy of a message that carries a unique id, in the turn opened at `turn`.
    pub async fn copy_of(&self, message: &Incoming, turn: Depth) -> Result<Option<(Depth, Entry)>> {
        let Some(id) = message.unique_id() else { return Ok(None) };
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
        let may_be_reused = |message: &Incoming| message.own_id() != message.unique_id();
        if receipt.is_none()
            && batch.iter().any(may_be_reused)
            && let Some(ids) = self.repeated_last_append(batch, turn).await?
        {
            return Ok(Some(ids));
        }
        // Without a receipt, the first message that has an id tells where the others would be.
        let Some(index) = batch.iter().position(|message| message.unique_id().is_some()) else {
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

    /// An id that comes again tells nothing, so such messages are a retry only where the turn ends
    /// with them, and no call is waiting for the same result.
    async fn repeated_last_append(
        &self,
        batch: &[Incoming],
        turn: Depth,
    ) -> Result<Option<Vec<ItemId>>> {
        let mut scan = self.ancestry.scan(turn..=self.span(turn).await?.last, Direction::Backward);
        let mut stored = Vec::new();
        while stored.len() < batch.len()
            && let Some((_, entry)) = scan.next().await?
        {
            if is_message(&entry) {
                stored.push(entry);
            }
        }
        stored.reverse();
        let Some(ids) = self.match_run(batch, &stored, turn).await? else { return Ok(None) };
        let answered: Option<Vec<_>> = batch.iter().map(Incoming::answered_calls).collect();
        for call in answered.into_iter().flatten().flatten() {
            if self.awaits_result(call, turn).await? {
                return Ok(None);
            }
        }
        Ok(Some(ids))
    }

    /// Whether a call that its provider gave this id is unanswered in the turn opened at `turn`.
    async fn awaits_result(&self, call: &ItemId, turn: Depth) -> Result<bool> {
        for alias in aliases(call) {
            match self.latest_version(&alias, Some(turn)).await? {
                Some(latest) if !latest.open => {}
                latest => return Ok(latest.is_some()),
            }
        }
        Ok(false)
    }

    /// The item of this id in the turn opened at `turn`, or the last one on the whole path.
    pub async fn latest_version(&self, id: &ItemId, turn: Option<Depth>) -> Result<Option<Latest>> {
        let Some(depth) = self.ancestry.find(Key::item(id), turn).await?.pop() else {
            return Ok(None);
        };
        let entry = self.ancestry.entry(depth).await?;
        let begun_here = Beginning { depth, turn: entry.marks.turn };
        let items = entry.items();
        Ok(items
            .iter()
            .rfind(|item| item.id == *id)
            .map(|item| Latest { origin: item.finishes.unwrap_or(begun_here), open: item.open }))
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
            if is_message(&entry) {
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
