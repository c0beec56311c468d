//! What the user says to start or steer a turn.

use serde::Serialize;

use crate::{
    model::{ItemId, Json, Seq, ThreadItem, Turn, TurnItemsView, UserMessage},
    protocol::Result,
    service::{
        connections::Caller,
        error::{conflict, invalid},
        history::{Incoming, ThreadSnapshot, check_visible},
        thread::{Draft, Repeats},
    },
    store::Key,
};

/// What the user said, as the item that stores it.
pub(crate) struct Prompt<'a> {
    input: &'a [Json],
    item: ThreadItem,
    receipt: Option<Key>,
}

/// The members of a user's message that its sender decides.
#[derive(Serialize, serde::Deserialize)]
struct Content {
    content: Json,
}

impl<'a> Prompt<'a> {
    pub fn new(caller: &Caller, input: &'a [Json], client_id: Option<&str>) -> Result<Self> {
        let empty = ThreadItem::new(
            ItemId::generate(),
            UserMessage { content: Vec::new(), client_id: client_id.map(str::to_owned) },
        );
        let item = empty
            .patched(&Content { content: Json::of(input) })
            .map_err(|cause| invalid(format!("input: {cause}")))?;
        check_visible(&item, caller.peer().extended_items())?;
        Ok(Self { input, item, receipt: client_id.map(Key::client_message) })
    }

    /// The turn that already holds this message, if its `clientUserMessageId` was sent before.
    pub async fn earlier_turn(&self, snapshot: &ThreadSnapshot) -> Result<Option<Turn>> {
        let Some(key) = self.receipt else { return Ok(None) };
        let Some(depth) = snapshot.history.ancestry.find(key, Some(0)).await?.pop() else {
            return Ok(None);
        };
        let entry = snapshot.history.ancestry.entry(depth).await?;
        if !entry.body.parse::<Content>()?.content.same_value(&Json::of(self.input)) {
            return Err(conflict(
                "this clientUserMessageId was used before with other input; give a new message a new id",
            ));
        }
        Ok(Some(
            snapshot
                .history
                .turn(
                    &snapshot.history.span(entry.marks.turn).await?,
                    TurnItemsView::NotLoaded,
                    false,
                )
                .await?,
        ))
    }

    pub async fn append_to(&self, draft: &mut Draft) -> Result<()> {
        if !self.input.is_empty() {
            draft
                .append(
                    vec![Incoming::Item { item: self.item.clone(), named: false }],
                    Repeats::AreNew,
                    self.receipt,
                )
                .await?;
        }
        Ok(())
    }

    /// Adds it to the running turn, and tells the owner.
    pub async fn steer(self, caller: &Caller, mut draft: Draft) -> Result<Seq> {
        if self.input.is_empty() {
            return Err(invalid("input must not be empty"));
        }
        self.append_to(&mut draft).await?;
        Ok(draft
            .commit_joining(caller, false, |draft| draft.thread().steer(self.input.to_vec()))
            .await?
            .seq())
    }
}
