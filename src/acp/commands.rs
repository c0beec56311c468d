//! Slash commands, for what a thread can do and ACP has no method for.

use agent_client_protocol_schema::v1::{
    AvailableCommand, AvailableCommandsUpdate, ContentBlock, SessionUpdate,
};

use super::content::headline;
use crate::{
    client::{Client, Result},
    context::inert::code,
    model::{ItemBody, Seq, ThreadId, Turn, TurnItemsView},
    protocol::*,
};

#[derive(Clone, Copy)]
pub(super) enum SlashCommand {
    Compact,
    Fork,
    Rewind,
}

const ALL: [(SlashCommand, &str, &str); 3] = [
    (SlashCommand::Compact, "compact", "Make the context smaller, and keep the history"),
    (SlashCommand::Fork, "fork", "Copy this session as it is now, to open from the history"),
    (SlashCommand::Rewind, "rewind", "Take back your last message, and the agent's answer"),
];

pub(super) fn available() -> SessionUpdate {
    let commands = ALL.map(|(_, name, description)| AvailableCommand::new(name, description));
    SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands.into()))
}

impl SlashCommand {
    /// The command that is the whole of `prompt`. Anything more is a message to the agent.
    pub fn of(prompt: &[ContentBlock]) -> Option<Self> {
        let [ContentBlock::Text(block)] = prompt else { return None };
        let typed = block.text.trim().strip_prefix('/')?;
        ALL.into_iter().find(|(_, name, _)| *name == typed).map(|(command, ..)| command)
    }

    /// Gives what to tell the user, and the `seq` of a revert that it made.
    pub async fn run(self, client: &Client, thread_id: ThreadId) -> Result<(String, Option<Seq>)> {
        match self {
            Self::Compact => {
                let done = client.call(ThreadCompactParams { thread_id, ..<_>::default() }).await?;
                let (before, after) = (done.tokens_before, done.tokens_after);
                let report = match done.compaction {
                    Some(_) => format!("Compacted the context from {before} tokens to {after}."),
                    None => format!("The context has {before} tokens, and none can be saved."),
                };
                Ok((report, None))
            }
            Self::Fork => {
                let fork =
                    ThreadForkParams { thread_id, exclude_turns: Some(true), ..<_>::default() };
                let thread_id = client.call(fork).await?.thread.id;
                client.call(ThreadUnsubscribeParams { thread_id }).await?;
                Ok((format!("Forked as {thread_id}. Open it from this editor's history."), None))
            }
            Self::Rewind => rewind(client, thread_id).await,
        }
    }
}

async fn rewind(client: &Client, thread_id: ThreadId) -> Result<(String, Option<Seq>)> {
    let mut latest = ThreadTurnsListParams {
        thread_id,
        sort_direction: Some(SortDirection::Desc),
        items_view: Some(TurnItemsView::Summary),
        ..ThreadTurnsListParams::default()
    };
    loop {
        let page = client.call(latest.clone()).await?;
        if let Some((turn, said)) = page.data.iter().find_map(|turn| Some((turn, said_in(turn)?))) {
            let seq = client.call(ThreadRevertParams::new(thread_id, turn.id.clone())).await?.seq;
            let report = format!(
                "Went back to before {}. The agent forgets it and all that followed, which stays \
                 as a branch of the thread. Files are as the agent left them.",
                code(&headline(&said))
            );
            return Ok((report, Some(seq)));
        }
        latest.cursor = page.next_cursor;
        if latest.cursor.is_none() {
            return Ok(("There is no message to take back.".to_owned(), None));
        }
    }
}

fn said_in(turn: &Turn) -> Option<String> {
    turn.items.iter().find_map(|item| match item.body() {
        ItemBody::UserMessage(message) => Some(message.text()),
        _ => None,
    })
}
