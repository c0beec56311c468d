//! Adding messages: giving their items ids, and pairing results with calls.

use super::Draft;
use crate::{
    model::{Format, ItemBody, ItemId, ItemStatus, Json, Projected, ThreadItem, ToolResult},
    protocol::{Error, Result},
    service::{
        error::conflict,
        history::{Incoming, Latest, aliases, ids_of, is_unique, role_of},
    },
    store::{Beginning, EntryKind, ItemEffect, ItemRole, Key, MessageHead, Receipt},
};

/// What it means when a provider's message uses an id that its turn already has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeats {
    /// The same content is a retry, and other content is a conflict, if the id looks unique.
    AreRetries,
    /// The message is new, and its item gets another id. Some model servers number their calls
    /// from 0 in every response.
    AreNew,
}

impl Draft {
    /// Appends one item to the open turn, or completes the one in progress that has its id.
    pub async fn append_item(&mut self, item: ThreadItem) -> Result<()> {
        self.append(vec![item.into()], Repeats::AreRetries, None).await.map(drop)
    }

    /// Appends messages to the open turn, and returns the ids of the items that they touch. The
    /// first one stored is given `receipt`, by which a retry finds it.
    pub async fn append(
        &mut self,
        batch: Vec<Incoming>,
        repeats: Repeats,
        receipt: Option<Key>,
    ) -> Result<Vec<ItemId>> {
        if !self.history().marks.turn_is_open() {
            return Err(conflict(format!(
                "thread {} has no open turn; open one with turn/open",
                self.id()
            )));
        }
        let (mut ids, first) = (Vec::new(), self.history().depth() + 1);
        for message in batch {
            let may_be_retry =
                repeats == Repeats::AreRetries || matches!(message, Incoming::Item { .. });
            if may_be_retry
                && let Some((depth, copy)) = self.history().copy_of(&message, self.history().marks.turn).await?
                // A provider's message that comes twice in one batch was said twice.
                && (depth < first || matches!(message, Incoming::Item { .. }))
            {
                ids.extend(ids_of(&copy));
                continue;
            }
            let (head, json) = self.head_for(message, repeats).await?;
            ids.extend(head.items.iter().map(|item| item.id.clone()));
            self.push(EntryKind::Message(head), Some(&json)).await?;
        }
        if let Some(key) = receipt.filter(|_| self.history().depth() >= first) {
            let messages = u32::try_from(self.history().depth() + 1 - first).unwrap_or(u32::MAX);
            let position = self.history().head().lane.at(first);
            self.snapshot.history.ancestry.stage_receipt(position, Receipt { key, messages });
        }
        Ok(ids)
    }

    /// Adds messages to the context without adding them to any turn.
    pub async fn inject(&mut self, batch: Vec<Incoming>) -> Result<()> {
        for message in batch {
            let (head, json) = self.head_for(message, Repeats::AreNew).await?;
            self.push(EntryKind::Message(MessageHead { injected: true, ..head }), Some(&json))
                .await?;
        }
        Ok(())
    }

    pub(super) async fn head_for(
        &self,
        message: Incoming,
        repeats: Repeats,
    ) -> Result<(MessageHead, Json)> {
        let (message, projected) = match message {
            Incoming::Item { item, named } => {
                let items = vec![self.reference_to(&item, named).await?];
                return Ok((
                    MessageHead { format: Format::Items, items, ..MessageHead::default() },
                    item.json().clone(),
                ));
            }
            Incoming::Provider { message, projected } => (message, projected),
        };
        let mut items = Vec::with_capacity(projected.len());
        for projected in projected {
            items.push(match projected {
                Projected::Item { id, body } => self.beginning(id, &body, repeats, &items).await?,
                Projected::Result(result) => self.answer(&result, repeats, &items).await?,
            });
        }
        Ok((
            MessageHead {
                format: message.format,
                items,
                model: message.model,
                ..MessageHead::default()
            },
            message.json,
        ))
    }

    async fn reference_to(&self, item: &ThreadItem, named: bool) -> Result<ItemEffect> {
        let earlier = if named {
            self.history().latest_version(item.id(), Some(self.history().marks.turn)).await?
        } else {
            None
        };
        let finishes = match earlier {
            Some(Latest { open: false, .. }) => return Err(taken(item.id())),
            earlier => earlier.map(|earlier| earlier.origin),
        };
        Ok(ItemEffect {
            id: item.id().clone(),
            role: role_of(item.body()),
            open: item.is_in_progress(),
            finishes,
        })
    }

    async fn beginning(
        &self,
        id: Option<ItemId>,
        body: &ItemBody,
        repeats: Repeats,
        siblings: &[ItemEffect],
    ) -> Result<ItemEffect> {
        let open = matches!(body, ItemBody::DynamicToolCall(call) if call.status == ItemStatus::InProgress);
        let begin = |id| ItemEffect { id, role: role_of(body), open, finishes: None };
        let Some(id) = id else { return Ok(begin(ItemId::generate())) };
        let must_differ = repeats == Repeats::AreRetries && is_unique(&id);
        for alias in
            aliases(&id).filter(|alias| siblings.iter().all(|sibling| sibling.id != *alias))
        {
            match self.history().latest_version(&alias, Some(self.history().marks.turn)).await? {
                None => return Ok(begin(alias)),
                // A call may reuse the id of one that has been answered.
                Some(earlier) if must_differ && (earlier.open || !open) => break,
                // Only a call is found again by its id, so nothing else needs an alias.
                Some(_) if !open => return Ok(begin(ItemId::generate())),
                Some(_) => {}
            }
        }
        Err(taken(&id))
    }

    async fn answer(
        &self,
        result: &ToolResult,
        repeats: Repeats,
        siblings: &[ItemEffect],
    ) -> Result<ItemEffect> {
        let (call, is_running) = (&result.call_id, result.status == ItemStatus::InProgress);
        let answer = |id, finishes: Option<Beginning>| {
            let open = is_running && finishes.is_some();
            ItemEffect { id, role: ItemRole::Other, open, finishes }
        };
        let unanswered = |id: &ItemId, latest: &Latest| {
            latest.open && siblings.iter().all(|sibling| sibling.id != *id)
        };
        let mut answered = false;
        for alias in aliases(call) {
            match self.history().latest_version(&alias, Some(self.history().marks.turn)).await? {
                Some(latest) if unanswered(&alias, &latest) => {
                    return Ok(answer(alias, Some(latest.origin)));
                }
                Some(_) => answered = true,
                None => break,
            }
        }
        if answered && repeats == Repeats::AreRetries {
            return Err(conflict(format!("call {call} already has another result")));
        }
        // A late result answers a call of an earlier turn. Any other stands alone.
        Ok(match self.history().latest_version(call, None).await? {
            Some(latest) if unanswered(call, &latest) => answer(call.clone(), Some(latest.origin)),
            _ => answer(ItemId::generate(), None),
        })
    }
}

fn taken(id: &ItemId) -> Error {
    conflict(format!(
        "item {id} is already in this turn with other content; give the new item another id"
    ))
}
