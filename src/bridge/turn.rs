//! The thread's side of a running turn.

use futures_util::{FutureExt, future::BoxFuture};
use serde::Serialize;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::{
    client::{Client, Result},
    model::{Json, Seq, ThreadId, ThreadItem, TokenUsage, TurnId, now_ms},
    protocol::{ItemAppendParams, ItemStartedNotification},
};

pub(super) struct Turn {
    pub client: Client,
    pub thread_id: ThreadId,
    pub id: TurnId,
    /// What the user adds meanwhile.
    pub steers: mpsc::Receiver<Vec<Json>>,
    /// How many of those the agent has been given.
    pub delivered: usize,
    /// Once this is cancelled the turn has ended, and takes nothing more.
    pub interrupt: CancellationToken,
    /// The thread's `seq` after this turn's latest write.
    pub seq: Seq,
}

/// How a turn ended that did not fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Completed,
    Interrupted,
}

impl Turn {
    pub fn new(
        client: Client,
        thread_id: ThreadId,
        id: TurnId,
        steers: mpsc::Receiver<Vec<Json>>,
        interrupt: CancellationToken,
    ) -> Self {
        Self { client, thread_id, id, steers, delivered: 0, interrupt, seq: 0 }
    }

    /// Shows an item that is not stored yet.
    pub async fn show(&self, item: ThreadItem) -> Result<()> {
        let (thread_id, turn_id) = (self.thread_id, self.id.clone());
        let started_at_ms = now_ms();
        let started =
            ItemStartedNotification { thread_id, turn_id, item, started_at_ms, seq: None };
        self.client.notify(started).await
    }

    pub async fn store(&mut self, item: &ThreadItem) -> Result<()> {
        self.append(vec![item.json().clone()], None).await
    }

    /// Counts one model call's tokens.
    pub async fn count(&mut self, usage: TokenUsage) -> Result<()> {
        self.append(Vec::new(), Some(Json::of(&usage))).await
    }

    async fn append(&mut self, items: Vec<Json>, usage: Option<Json>) -> Result<()> {
        let params = ItemAppendParams::new(self.thread_id, self.id.clone(), items);
        self.seq = self.client.call(ItemAppendParams { usage, ..params }).await?.seq;
        Ok(())
    }

    /// Puts a request to the thread's subscribers. There is no answer if the turn ends first.
    pub fn ask(&self, method: &str, params: impl Serialize) -> BoxFuture<'static, Option<Json>> {
        let (client, method, params) = (self.client.clone(), method.to_owned(), Json::of(&params));
        async move { client.call_raw(&method, params).await.ok() }.boxed()
    }
}
