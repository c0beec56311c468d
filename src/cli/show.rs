//! `threadle show`

use std::io::{self, Write};

use anstyle::Style;
use anyhow::Result;

use super::{
    Context, naming,
    output::{self, BOLD, CYAN, DIM, GREEN, RED, YELLOW, paint},
};
use crate::{
    client::Client,
    context::Content,
    model::{ItemBody, ItemStatus, Thread, ThreadItem, Turn, TurnItemsView, TurnStatus},
    protocol::{
        Extensible, ItemReadParams, SortDirection, ThreadReadResponse, ThreadTreeParams,
        ThreadTurnsListParams, TreeBranch,
    },
};

/// The lines, and the columns of each, that are shown of whatever is not a message.
const GLIMPSE: (usize, usize) = (4, 88);
const LABEL_WIDTH: usize = 9;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    thread: naming::Which,
    /// Only the last N turns
    #[arg(short = 'n', long, value_name = "N")]
    last: Option<u32>,
    /// Only this item, whole, among its neighbours. A search prints the id of each match
    #[arg(long, value_name = "ITEM", conflicts_with = "last", allow_hyphen_values = true)]
    around: Option<String>,
    /// With --around, the item's turn, where several have an item of that id
    #[arg(long, value_name = "TURN", requires = "around", allow_hyphen_values = true)]
    turn: Option<String>,
    /// With --around, how many items to show on each side
    #[arg(short = 'C', long, value_name = "N", default_value_t = 4, requires = "around")]
    context: u32,
    /// All of each tool call, its output, and the reasoning
    #[arg(long)]
    full: bool,
    /// The ids of turns and items, which `threadle fork` takes
    #[arg(long)]
    ids: bool,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    let mut thread = args.thread.find(context, &client).await?;
    if let Some(item) = &args.around {
        return args.show_around(context, &client, &thread, item).await;
    }
    let mut pages = Pages::new(&client, &thread, args.last);
    if context.json {
        while let Some(turns) = pages.next().await? {
            thread.turns.extend(turns);
        }
        return Ok(output::json(&ThreadReadResponse { thread })?);
    }
    let mut out = output::Pager::new();
    write_header(&mut out, &thread)?;
    let mut number = args.last.map_or(0, |last| thread.turn_count.saturating_sub(last.into()));
    while let Some(turns) = pages.next().await? {
        for turn in &turns {
            number += 1;
            args.write_turn(&mut out, number, turn)?;
        }
    }
    let own =
        ThreadTreeParams { thread_id: thread.id }.extended(|ext| ext.exclude_threads = Some(true));
    write_other_branches(&mut out, &thread, &client.call(own).await?.base.branches)?;
    Ok(out.flush()?)
}

/// Says that the turns above are not all the work that the thread holds.
fn write_other_branches(
    out: &mut impl Write,
    thread: &Thread,
    branches: &[TreeBranch],
) -> io::Result<()> {
    let place = match branches.iter().filter(|it| !it.active && it.item_count > 0).count() {
        0 => return Ok(()),
        1 => "another branch".to_owned(),
        many => format!("{} other branches", output::number(many as u64)),
    };
    let id = output::short_id(thread.id);
    let note = format!("More work lies on {place}: see `threadle tree {id}`.");
    writeln!(out, "\n{}", paint(DIM, note))
}

/// A thread's turns, oldest first, in pages that can be printed as they come.
struct Pages<'a> {
    client: &'a Client,
    /// None after the last page.
    params: Option<ThreadTurnsListParams>,
    last: Option<u32>,
}

impl<'a> Pages<'a> {
    fn new(client: &'a Client, thread: &Thread, last: Option<u32>) -> Self {
        let direction = if last.is_some() { SortDirection::Desc } else { SortDirection::Asc };
        let params = ThreadTurnsListParams {
            thread_id: thread.id,
            cursor: None,
            limit: Some(last.unwrap_or(u32::MAX).clamp(1, 100)),
            sort_direction: Some(direction),
            items_view: Some(TurnItemsView::Full),
        };
        Self { client, params: Some(params), last }
    }

    async fn next(&mut self) -> Result<Option<Vec<Turn>>> {
        let Some(last) = self.last.take() else { return self.fetch().await };
        let mut turns = Vec::new();
        while turns.len() < last as usize
            && let Some(earlier) = self.fetch().await?
        {
            turns.extend(earlier);
        }
        self.params = None;
        turns.truncate(last as usize);
        turns.reverse();
        Ok(Some(turns))
    }

    async fn fetch(&mut self) -> Result<Option<Vec<Turn>>> {
        let Some(params) = self.params.take() else { return Ok(None) };
        let page = self.client.call(params.clone()).await?;
        self.params =
            page.next_cursor.map(|at| ThreadTurnsListParams { cursor: Some(at), ..params });
        Ok(Some(page.data))
    }
}

fn write_header(out: &mut impl Write, thread: &Thread) -> io::Result<()> {
    writeln!(out, "{}", paint(BOLD, output::title(thread, 100)))?;
    let facts = [
        Some(output::count(thread.turn_count, "turn")),
        Some(format!("updated {}", output::date_time(thread.updated_at))),
        thread.originator.as_ref().map(|name| format!("from {name}")),
        thread.model.clone().filter(|model| model != "none"),
        thread.forked_from_id.map(|id| format!("fork of {}", output::short_id(id))),
        thread.parent_thread_id.map(|id| format!("sub-agent of {}", output::short_id(id))),
        thread.archived.then(|| "archived".to_owned()),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    writeln!(out, "{}  {}", paint(YELLOW, thread.id), output::one_line(&thread.cwd, 200))?;
    writeln!(out, "{}", paint(DIM, output::one_line(&facts, 200)))
}

impl Args {
    async fn show_around(
        &self,
        context: &Context,
        client: &Client,
        thread: &Thread,
        item: &str,
    ) -> Result<()> {
        let params = ItemReadParams {
            turn_id: self.turn.as_deref().map(str::parse).transpose()?,
            before: Some(self.context),
            after: Some(self.context),
            ..ItemReadParams::new(thread.id, item.parse()?)
        };
        let read = client.call(params).await?;
        context.page(&read, |out| {
            write_header(out, thread)?;
            writeln!(out)?;
            read.before.iter().try_for_each(|item| self.write_item(out, item, self.full))?;
            let place = if read.on_path { "" } else { ", on a branch that the thread has left" };
            let name = output::one_line(read.item.id().as_str(), 256);
            writeln!(out, "{}", paint(YELLOW, format_args!("── {name}{place} ──")))?;
            self.write_item(out, &read.item, true)?;
            writeln!(out, "{}", paint(YELLOW, "──"))?;
            read.after.iter().try_for_each(|item| self.write_item(out, item, self.full))
        })
    }

    fn write_turn(&self, out: &mut impl Write, number: u64, turn: &Turn) -> io::Result<()> {
        let status = match turn.status {
            TurnStatus::Completed => None,
            TurnStatus::InProgress => Some("running"),
            TurnStatus::Interrupted => Some("interrupted"),
            TurnStatus::Failed => Some("failed"),
        };
        let facts = [
            Some(format!("turn {number}")),
            turn.started_at.map(output::date_time),
            status.map(str::to_owned),
            self.ids.then(|| output::one_line(turn.id.as_str(), 256)),
        ];
        let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        writeln!(out, "\n{}", paint(DIM, format_args!("── {facts} ──")))?;
        for item in &turn.items {
            self.write_item(out, item, self.full)?;
        }
        match &turn.error {
            Some(error) => write_block(out, ("error", RED), whole(&error.message)),
            None => Ok(()),
        }
    }

    fn write_item(
        &self,
        out: &mut impl Write,
        item: &ThreadItem,
        is_whole: bool,
    ) -> io::Result<()> {
        let content = Content::of(item);
        let is_message =
            matches!(item.body(), ItemBody::UserMessage(_) | ItemBody::AgentMessage(_));
        let shown = |text: &str| if is_whole || is_message { whole(text) } else { glimpse(text) };
        let is_call =
            matches!(item.body(), ItemBody::McpToolCall(_) | ItemBody::DynamicToolCall(_));
        let question = item.in_reply_to().and_then(|call| call.question).unwrap_or_default();
        let mut lines: Vec<_> = whole(&question)
            .iter()
            .map(|line| paint(DIM, format_args!("> {line}")).to_string())
            .collect();
        lines.extend(shown(&content.said.join(if is_call { " " } else { "\n" })));

        let mut asides = shown(&content.output.join("\n"));
        let media = content.said_media + content.output_media;
        asides.extend((media > 0).then(|| format!("[{}]", output::count(media, "attachment"))));
        lines.extend(asides.iter().map(|line| paint(DIM, format_args!("│ {line}")).to_string()));
        lines.extend(mishap(item).map(|what| paint(RED, what).to_string()));
        if self.ids {
            lines.push(paint(YELLOW, output::one_line(item.id().as_str(), 256)).to_string());
        }
        if lines.is_empty() && matches!(item.body(), ItemBody::Reasoning(_)) {
            return Ok(());
        }
        write_block(out, label(item.body()), lines)
    }
}

fn label(body: &ItemBody) -> (&str, Style) {
    match body {
        ItemBody::UserMessage(_) => ("user", CYAN.bold()),
        ItemBody::AgentMessage(_) => ("agent", GREEN.bold()),
        ItemBody::Reasoning(_) => ("thinking", DIM),
        ItemBody::HookPrompt(_) => ("context", DIM),
        ItemBody::CommandExecution(_) => ("ran", BOLD),
        ItemBody::FileChange(_) => ("edited", BOLD),
        ItemBody::WebSearch(_) => ("searched", BOLD),
        ItemBody::McpToolCall(_) | ItemBody::DynamicToolCall(_) => ("called", BOLD),
        ItemBody::FunctionCallOutput(_) => ("result", BOLD),
        ItemBody::CollabAgentToolCall(_) | ItemBody::SubAgentActivity(_) => ("sub-agent", BOLD),
        ItemBody::ImageView(_) | ItemBody::ImageGeneration(_) => ("image", BOLD),
        ItemBody::EnteredReviewMode(_) | ItemBody::ExitedReviewMode(_) => ("review", BOLD),
        ItemBody::ContextCompaction(_) => ("compacted", YELLOW),
        ItemBody::BranchSummary(_) => ("branched", YELLOW),
        other => (other.type_name(), DIM),
    }
}

/// How a call ended, unless it ended well.
fn mishap(item: &ThreadItem) -> Option<String> {
    let status = match item.body() {
        ItemBody::CommandExecution(run) => match run.exit_code {
            Some(code) if code != 0 => return Some(format!("exit code {code}")),
            _ => run.status,
        },
        ItemBody::FileChange(call) => call.status,
        ItemBody::McpToolCall(call) => call.status,
        ItemBody::DynamicToolCall(call) => call.status,
        ItemBody::CollabAgentToolCall(call) => call.status,
        _ => return None,
    };
    let word = match status {
        ItemStatus::Completed => return None,
        ItemStatus::InProgress if item.process_id().is_some() => "left running",
        ItemStatus::InProgress => "no result",
        ItemStatus::Declined => "declined",
        ItemStatus::Interrupted => "interrupted",
        ItemStatus::Failed => "failed",
    };
    Some(word.to_owned())
}

fn whole(text: &str) -> Vec<String> {
    output::safe(text).trim_end().lines().map(str::to_owned).collect()
}

fn glimpse(text: &str) -> Vec<String> {
    let (height, width) = GLIMPSE;
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let mut shown: Vec<_> =
        lines.by_ref().take(height).map(|line| output::one_line(line, width)).collect();
    let hidden = lines.count() as u64;
    shown.extend((hidden > 0).then(|| format!("… {}", output::count(hidden, "more line"))));
    shown
}

fn write_block(out: &mut impl Write, label: (&str, Style), lines: Vec<String>) -> io::Result<()> {
    let (name, style) = (output::one_line(label.0, LABEL_WIDTH), label.1);
    let body = lines.join(&format!("\n{:LABEL_WIDTH$}  ", ""));
    writeln!(out, "{:>LABEL_WIDTH$}  {body}", paint(style, name))
}
