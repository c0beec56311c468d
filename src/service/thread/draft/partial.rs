//! Keeping a reply that was cut off.

use super::Draft;
use crate::{
    model::{AgentMessage, MessagePhase, ThreadItem},
    protocol::Result,
    service::thread::loaded::TurnOwner,
};

impl Draft {
    /// Stores what the built-in runner has streamed of its reply, under the ids that subscribers
    /// know. Any other owner records its own items, and may yet do so in a continued turn.
    pub(super) async fn keep_partial_reply(&mut self) -> Result<()> {
        if !matches!(self.thread.turn_owner(), Some(TurnOwner::Task(_))) {
            return Ok(());
        }
        for (id, text) in self.thread.streamed_messages() {
            let message = AgentMessage { text, phase: Some(MessagePhase::PartialAnswer) };
            self.append_item(ThreadItem::new(id, message)).await?;
        }
        Ok(())
    }
}
