//! Messages on their way in: checked, and compared with what is stored so that a retry is safe.

use super::{History, Peer, Span, conflict, invalid};
use crate::{
    model::*,
    protocol::{Error, ErrorKind, Result},
    provider,
    store::{Direction, Entry, EntryKind, ItemRole, Key},
};

/// The most messages that one call may record.
pub(crate) const MAX_ITEMS_PER_CALL: usize = 100_000;

/// A message that is known to be well-formed.
pub(crate) enum Incoming {
    Item {
        item: ThreadItem,
        /// Whether the client chose the id.
        named: bool,
    },
    Provider {
        message: Message,
        projected: Vec<Projected>,
    },
}

impl Incoming {
    /// Checks a request's `items`. An error names the one at fault.
    pub fn from_client(
        items: Vec<Json>,
        format: Format,
        settings: &Settings,
        peer: &Peer,
    ) -> Result<Vec<Self>> {
        if items.len() > MAX_ITEMS_PER_CALL {
            let message = format!(
                "{} items in one call is over the limit of {MAX_ITEMS_PER_CALL}; send them in parts",
                items.len()
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let check = |json| match format {
            Format::Items => {
                Self::from_input(&ItemInput(json), &settings.cwd, peer.extended_items())
            }
            _ => Self::from_message(Message { format, json, model: settings.model.clone() }),
        };
        let name = |index, error: Error| {
            Error::new(error.kind, format!("items[{index}]: {}", error.message))
        };
        items
            .into_iter()
            .enumerate()
            .map(|(index, json)| check(json).map_err(|error| name(index, error)))
            .collect()
    }

    fn from_input(input: &ItemInput, cwd: &str, extended: bool) -> Result<Self> {
        let (item, named) = input.complete(cwd)?;
        check_visible(&item, extended)?;
        Ok(Self::Item { item, named })
    }

    pub fn from_message(message: Message) -> Result<Self> {
        let projected = provider::project(message.format, message.json.as_str())
            .map_err(|cause| invalid(cause.to_string()))?;
        Ok(Self::Provider { message, projected })
    }

    /// The first id that the sender put in it.
    fn own_id(&self) -> Option<&ItemId> {
        match self {
            Self::Item { item, named } => named.then(|| item.id()),
            Self::Provider { projected, .. } => {
                projected.iter().find_map(|projected| match projected {
                    Projected::Item { id, .. } => id.as_ref(),
                    Projected::Result(result) => Some(&result.call_id),
                })
            }
        }
    }

    /// Whether `entry` is this message, stored.
    fn is(&self, entry: &Entry) -> Result<bool> {
        let EntryKind::Message(head) = &entry.kind else { return Ok(false) };
        let json = match (self, head.format, head.items.first()) {
            (Self::Item { item, named: true }, Format::Items, _) => item.json().clone(),
            (Self::Item { item, named: false }, Format::Items, Some(stored)) => {
                item.patched(&serde_json::json!({ "id": stored.id }))?.json().clone()
            }
            (Self::Provider { message, .. }, format, _) if message.format == format => {
                message.json.clone()
            }
            _ => return Ok(false),
        };
        Ok(json.same_value(&entry.body.unpack()?))
    }
}

impl From<ThreadItem> for Incoming {
    fn from(item: ThreadItem) -> Self {
        Self::Item { item, named: true }
    }
}

/// Fails for an item that its writer could not read back.
pub(super) fn check_visible(item: &ThreadItem, extended: bool) -> Result<()> {
    if extended || !item.body().is_extended() {
        return Ok(());
    }
    let what = match item.body() {
        ItemBody::UserMessage(_) | ItemBody::DynamicToolCall(_) => "a part's type".to_owned(),
        body => format!("item type `{}`", body.type_name()),
    };
    Err(invalid(format!(
        "{what} is not one of Codex's; initialize with capabilities.extendedItems: true to write it"
    )))
}

pub(super) fn role_of(body: &ItemBody) -> ItemRole {
    match body {
        ItemBody::UserMessage(_) => ItemRole::UserMessage,
        ItemBody::AgentMessage(_) => ItemRole::AgentMessage,
        _ if body.is_extended() => ItemRole::Extended,
        _ => ItemRole::Other,
    }
}

pub(super) fn ids_of(entry: &Entry) -> Vec<ItemId> {
    entry.items().iter().map(|item| item.id.clone()).collect()
}

/// An `appendId` counts within its turn.
pub(crate) fn append_key(turn: &TurnId, append_id: &str) -> Key {
    Key::append(&format!("{}:{turn}{append_id}", turn.as_str().len()))
}

impl History {
    /// The stored copy of a message that carries its own id, in the turn opened at `turn`.
    pub(super) async fn copy_of(
        &self,
        message: &Incoming,
        turn: Depth,
    ) -> Result<Option<(Depth, Entry)>> {
        let Some(id) = message.own_id() else { return Ok(None) };
        for depth in self.trail.find(Key::item(id), Some(turn)).await? {
            let entry = self.trail.entry(depth).await?;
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
            && let Some(first) = self.trail.find(key, Some(0)).await?.pop()
        {
            let EntryKind::Message(head) = self.trail.entry(first).await?.kind else {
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
            (Vec::new(), self.trail.scan(first..=last, Direction::Forward));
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
