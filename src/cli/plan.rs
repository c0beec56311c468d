//! `threadle plan`: how full each thread is, and how best to take it up again.

use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use serde::Serialize;

use super::{
    Context, audit, naming,
    output::{self, BOLD, CYAN, count, number, paint},
};
use crate::{
    client::Client,
    model::{Thread, ThreadId, TurnItemsView, TurnStatus},
    protocol::{
        SortDirection, ThreadCompactPreviewParams, ThreadCompactPreviewResponse, ThreadListParams,
        ThreadSortKey, ThreadTurnsListParams,
    },
};

const LISTED_FACTS: usize = 3;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The threads. Default: the latest ones, in any folder
    #[arg(value_name = "THREAD")]
    threads: Vec<String>,
    /// Only threads that work in this folder
    #[arg(long, conflicts_with = "threads")]
    here: bool,
    /// How many of the latest threads
    #[arg(long, value_name = "N", default_value_t = 20, conflicts_with = "threads")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    limit: usize,
    /// The window to assume, in tokens, for a thread whose policy names none
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u64).range(1..))]
    context_window: Option<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Plan {
    id: ThreadId,
    title: String,
    cwd: String,
    #[serde(flatten)]
    context: ThreadCompactPreviewResponse,
    open_turn: bool,
    missing_folder: bool,
    ready: bool,
    recommendation: Recommendation,
    reason: &'static str,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
enum Recommendation {
    Resume,
    Fork,
    Rebuild,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    let mut threads = Vec::new();
    for name in &args.threads {
        threads.push(naming::find(&client, name).await?);
    }
    if threads.is_empty() {
        let latest = ThreadListParams {
            cwd: args.here.then(|| context.here()),
            sort_key: Some(ThreadSortKey::UpdatedAt),
            ..Default::default()
        };
        threads = naming::list(&client, latest, args.limit, |_| true).await?;
    }
    let mut plans = Vec::new();
    for thread in threads {
        plans.push(Plan::of(&client, thread, args.context_window).await?);
    }
    context.print(&serde_json::json!({ "threads": plans }), |out| {
        if plans.is_empty() {
            writeln!(out, "No threads. `threadle import` brings in other tools' sessions.")?;
        }
        plans.iter().try_for_each(|plan| plan.write(out))
    })
}

impl Plan {
    async fn of(client: &Client, thread: Thread, context_window: Option<u64>) -> Result<Self> {
        let context = client
            .call(ThreadCompactPreviewParams { thread_id: thread.id, context_window })
            .await?;
        let last_turn = ThreadTurnsListParams {
            thread_id: thread.id,
            cursor: None,
            limit: Some(1),
            sort_direction: Some(SortDirection::Desc),
            items_view: Some(TurnItemsView::NotLoaded),
        };
        let last_turn = client.call(last_turn).await?.data.pop();
        let open_turn = last_turn.is_some_and(|turn| turn.status == TurnStatus::InProgress);
        let missing_folder = !Path::new(&thread.cwd).is_dir();
        let is_pending = !context.pending_tool_calls.is_empty();
        let passes_limit = |tokens| context.limit_tokens.is_some_and(|limit| tokens > limit);
        let (recommendation, reason) = if passes_limit(context.tokens_after) {
            (
                Recommendation::Rebuild,
                "what must be kept does not fit the window; use `handover`, then `restore`",
            )
        } else if missing_folder {
            (Recommendation::Rebuild, "its folder is gone; use `handover`, then `restore --cwd`")
        } else if open_turn {
            (Recommendation::Fork, "a turn is open, and a fork leaves it to its owner")
        } else if is_pending {
            (Recommendation::Resume, "first check what its unanswered calls did")
        } else if passes_limit(context.tokens) {
            (Recommendation::Resume, "it fits once it is compacted")
        } else {
            (Recommendation::Resume, "nothing is in the way")
        };
        let (id, title, ready) =
            (thread.id, output::title(&thread, 60), !(open_turn || missing_folder || is_pending));
        Ok(Self {
            id,
            title,
            cwd: thread.cwd,
            context,
            open_turn,
            missing_folder,
            ready,
            recommendation,
            reason,
        })
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let context = &self.context;
        writeln!(out, "{}  {}", paint(CYAN, output::short_id(self.id)), paint(BOLD, &self.title))?;
        let share = context.context_window.map_or("no window known".to_owned(), |window| {
            format!("{}% of {}", context.tokens.saturating_mul(100) / window.max(1), number(window))
        });
        writeln!(out, "  Context     {} tokens, {share}", number(context.tokens))?;
        if context.tokens_after < context.tokens {
            let (after, folded) =
                (number(context.tokens_after), count(context.folded_items, "item"));
            let dropped = count(context.dropped.len() as u64, "fact");
            writeln!(
                out,
                "  Compaction  would leave {after} tokens, fold {folded} and drop {dropped}"
            )?;
            audit::write_facts(out, context.dropped.iter(), LISTED_FACTS)?;
        } else {
            writeln!(out, "  Compaction  would change nothing")?;
        }
        let pending = context.pending_tool_calls.len() as u64;
        let obstacles = [
            self.open_turn.then(|| "a turn is open".to_owned()),
            (pending > 0).then(|| count(pending, "pending tool call")),
            self.missing_folder
                .then(|| format!("the folder {} is missing", output::safe(&self.cwd))),
        ];
        match obstacles.into_iter().flatten().collect::<Vec<_>>().join("; ").as_str() {
            "" => writeln!(out, "  Ready       yes")?,
            obstacles => writeln!(out, "  Ready       no: {obstacles}")?,
        }
        let verb = output::wire_name(self.recommendation);
        writeln!(out, "  Next        {}: {}\n", paint(BOLD, verb), self.reason)
    }
}
