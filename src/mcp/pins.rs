//! Pinning what the user wants remembered.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ToolError, session::Visit};
use crate::{
    context::item_text,
    model::{ItemBody, ItemId, ThreadId, TurnId},
    protocol::*,
    recall,
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RememberArgs {
    /// What to remember, in a sentence or two, unless the pinned item says it all by itself.
    note: Option<String>,
    /// The item to pin, from a search. Default: the user's latest message.
    #[serde(alias = "item_id")]
    #[schemars(with = "Option<String>")]
    item_id: Option<ItemId>,
    /// The item's turn. Needed only where its id is ambiguous.
    #[serde(alias = "turn_id")]
    #[schemars(with = "Option<String>")]
    turn_id: Option<TurnId>,
    /// Take the pin off `itemId`, when the user says that it no longer holds.
    forget: Option<bool>,
}

impl Visit<'_> {
    pub async fn remember(
        &self,
        thread: ThreadId,
        args: RememberArgs,
    ) -> Result<String, ToolError> {
        let forgets = args.forget == Some(true);
        let (item_id, turn_id) = match args.item_id {
            Some(id) => (id, args.turn_id),
            None if forgets => return Err(ToolError::NoItem),
            None => self.latest_user_message(thread).await?,
        };
        let read = ItemReadParams { turn_id, ..ItemReadParams::new(thread, item_id) };
        let ItemReadResponse { item, turn_id, label, .. } = self.client.call(read).await?;
        // One message may ask for several things, each in a call of its own.
        let is_new = |note: &&str| {
            !item_text(&item).contains(*note) && !label.iter().any(|it| it.contains(*note))
        };
        let note = args.note.as_deref().map(str::trim).filter(is_new);
        let notes: Vec<_> = label.as_deref().into_iter().chain(note).collect();
        let params = ItemAnnotateParams {
            turn_id: Some(turn_id),
            pinned: Some(!forgets),
            label: Some((!forgets).then(|| notes.join("\n"))),
            ..ItemAnnotateParams::new(thread, item.id().clone())
        };
        self.client.call(params).await?;
        let done = match forgets {
            true => "This is no longer pinned:",
            false => "This is pinned, and comes back after every compaction of this session:",
        };
        Ok(format!("{done}\n\n{}", recall::glimpse(&item)))
    }

    async fn latest_user_message(
        &self,
        thread_id: ThreadId,
    ) -> Result<(ItemId, Option<TurnId>), ToolError> {
        let mut cursor = None;
        loop {
            let params = ThreadItemsListParams {
                thread_id,
                cursor,
                sort_direction: Some(SortDirection::Desc),
                ..Default::default()
            };
            let page = self.client.call(params).await?;
            let mut entries = page.data.into_iter();
            if let Some(said) =
                entries.find(|it| matches!(it.item.body(), ItemBody::UserMessage(_)))
            {
                return Ok((said.item.id().clone(), Some(said.turn_id)));
            }
            cursor = Some(ItemCursor::Opaque(page.next_cursor.ok_or(ToolError::NoItem)?));
        }
    }
}
