//! `threadle fork`

use std::io::Write;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;

use super::{
    Context, naming,
    output::{self, YELLOW, paint},
};
use crate::{
    client::Client,
    model::{ItemId, ThreadId, TurnId},
    protocol::{Extensible, ThreadForkParams, ThreadForkResponse, ThreadSetNameParams},
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The thread to fork
    thread: String,
    #[command(flatten)]
    point: Point,
    /// A name for the fork
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
}

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
pub(super) struct Point {
    /// End the fork with this turn. `threadle show --ids` gives the ids
    #[arg(long, value_name = "ID")]
    last_turn: Option<TurnId>,
    /// End the fork before this turn
    #[arg(long, value_name = "ID")]
    before_turn: Option<TurnId>,
    /// End the fork with this item
    #[arg(long, value_name = "ID")]
    last_item: Option<ItemId>,
}

impl Point {
    pub fn is_given(&self) -> bool {
        self.last_turn.is_some() || self.before_turn.is_some() || self.last_item.is_some()
    }

    pub async fn fork(self, client: &Client, thread_id: ThreadId) -> Result<ThreadForkResponse> {
        let params = ThreadForkParams {
            thread_id,
            last_turn_id: self.last_turn,
            before_turn_id: self.before_turn,
            last_item_id: self.last_item,
            exclude_turns: Some(true),
            ..Default::default()
        };
        Ok(client.call(params.extended(|ext| ext.keep_pins = Some(true))).await?.base)
    }
}

pub(super) async fn run(Args { thread, point, name }: Args, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    let source = naming::find(&client, &thread).await?;
    let mut fork = point.fork(&client, source.id).await?;
    if let Some(name) = name {
        client
            .call(ThreadSetNameParams { thread_id: fork.thread.id, name, ..Default::default() })
            .await?;
        fork.thread = naming::read(&client, fork.thread.id).await?;
        fork.seq = fork.thread.seq;
    }
    context.print(&fork, |out| {
        let (title, turns) =
            (output::title(&source, 48), output::count(fork.thread.turn_count, "turn"));
        writeln!(out, "Forked \"{title}\", with {turns}, as {}", paint(YELLOW, fork.thread.id))
    })
}
