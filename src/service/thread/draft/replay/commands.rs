//! Commands that outlive their calls, and so may end in a later turn.

use serde_json::json;

use crate::{
    model::{Format, ItemBody, ItemId, ItemStatus, ThreadItem},
    protocol::Result,
    service::{
        history::Found,
        thread::{draft::Draft, loaded::TurnOwner},
    },
    store::{Beginning, EntryKind, ItemEffect, ItemRole, Key, MessageHead},
};

impl Draft {
    /// Appends an item. An export gives each update of such a command as the whole item.
    pub(super) async fn replay_item(&mut self, item: ThreadItem) -> Result<()> {
        if let Some(process_id) = item.process_id()
            && let Some(begun) = self.running_command(item.id()).await?
            && begun.item.process_id() == Some(process_id)
        {
            return self.add_version(&begun, item).await;
        }
        self.append_item(item).await
    }

    pub(super) async fn update_command(
        &mut self,
        id: &ItemId,
        status: ItemStatus,
        exit_code: Option<i64>,
        output: Option<String>,
    ) -> Result<()> {
        let Some(begun) = self.running_command(id).await? else { return Ok(()) };
        let ItemBody::CommandExecution(command) = begun.item.body() else { return Ok(()) };
        let mut whole = command.aggregated_output.clone().unwrap_or_default();
        if output.is_some() && !whole.is_empty() && !whole.ends_with('\n') {
            whole.push('\n');
        }
        whole.extend(output);
        let mut ending = json!({"status": status, "aggregatedOutput": whole});
        if let Some(code) = exit_code {
            ending["exitCode"] = code.into();
        }
        self.add_version(&begun, begun.item.patched(&ending)?).await
    }

    /// The path's latest item with this id, if it is a command in progress.
    async fn running_command(&self, id: &ItemId) -> Result<Option<Found>> {
        let history = self.history();
        let Some(depth) = history.ancestry.find(Key::item(id), None).await?.pop() else {
            return Ok(None);
        };
        let entry = history.ancestry.entry(depth).await?;
        let open = entry.items().iter().find(|item| item.id == *id && item.open).cloned();
        let Some(open) = open.filter(|_| !entry.is_injected()) else { return Ok(None) };
        let begun = open.finishes.map_or(depth, |origin| origin.depth);
        let found = history.item_begun_at(begun, id).await?;
        Ok(matches!(found.item.body(), ItemBody::CommandExecution(_)).then_some(found))
    }

    /// Between turns, the last one is opened for this, and then ends as it had.
    async fn add_version(&mut self, begun: &Found, item: ThreadItem) -> Result<()> {
        let (history, depth) = (self.history(), begun.spot.depth);
        let origin = Beginning { depth, turn: history.ancestry.entry(depth).await?.marks.turn };
        let ending = match history.marks.turn_end {
            0 => None,
            depth => Some(history.ancestry.entry(depth).await?),
        };
        if ending.is_some() {
            self.continue_turn(TurnOwner::Nobody).await?;
        }
        let (id, open) = (item.id().clone(), item.is_in_progress());
        let items = vec![ItemEffect { id, role: ItemRole::Other, open, finishes: Some(origin) }];
        let head = MessageHead { format: Format::Items, items, ..MessageHead::default() };
        self.push(EntryKind::Message(head), Some(item.json())).await?;
        match ending {
            Some(ending) => self.end_turn_again(ending).await,
            None => Ok(()),
        }
    }
}
