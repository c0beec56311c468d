//! `threadle tree`

use std::io::{self, Write};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Context, naming,
    output::{self, BOLD, DIM, GREEN, YELLOW, paint},
};
use crate::{
    model::ThreadId,
    protocol::{ThreadTreeParams, ThreadTreeResponse, TreeBranch, TreeThread},
};

/// Deeper forks are indented no further, and name their source instead.
const MAX_DEPTH: usize = 12;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    thread: naming::Which,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    let thread_id = args.thread.find(context, &client).await?.id;
    let tree = client.call(ThreadTreeParams { thread_id }).await?;
    context.print(&tree, |out| {
        family(&tree, thread_id).iter().try_for_each(|line| writeln!(out, "{line}"))?;
        write_branches(out, &tree.branches)
    })
}

/// The forks, drawn a line each, with a mark on `chosen`.
pub(super) fn family(tree: &ThreadTreeResponse, chosen: ThreadId) -> Vec<String> {
    let living: FxHashSet<_> = tree.threads.iter().map(|node| node.thread.id).collect();
    let mut forks: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for node in &tree.threads {
        let source = node.forked_from_id.filter(|source| living.contains(source));
        forks.entry(source).or_default().push(node);
    }
    // With a stack of its own, as forks can be thousands deep. Each entry holds its depth, and
    // what is drawn before its thread and before that thread's forks.
    let roots = forks.remove(&None).unwrap_or_default();
    let mut stack: Vec<_> =
        roots.into_iter().rev().map(|root| (root, 0, String::new(), String::new())).collect();
    let mut lines = Vec::new();
    while let Some((node, depth, lead, indent)) = stack.pop() {
        lines.push(format!("{}{}", paint(DIM, lead), describe(node, depth, chosen)));
        let forks = forks.remove(&Some(node.thread.id)).unwrap_or_default();
        for (from_last, fork) in forks.into_iter().rev().enumerate() {
            let (lead, below) = match (depth < MAX_DEPTH, from_last) {
                (false, _) => ("┊ ", ""),
                (true, 0) => ("└─", "  "),
                (true, _) => ("├─", "│ "),
            };
            stack.push((fork, depth + 1, format!("{indent}{lead}"), format!("{indent}{below}")));
        }
    }
    lines
}

fn describe(node: &TreeThread, depth: usize, chosen: ThreadId) -> String {
    let thread = &node.thread;
    let mut facts = format!(
        "{}, {}",
        output::count(thread.turn_count, "turn"),
        output::date_time(thread.updated_at)
    );
    if let Some(source) = node.forked_from_id.filter(|_| depth > MAX_DEPTH) {
        facts += &format!(", fork of {}", output::short_id(source));
    }
    let (id, title) = (output::short_id(thread.id), output::title(thread, 48));
    format!("{} {}  {title}  {}", mark(thread.id == chosen), paint(YELLOW, id), paint(DIM, facts))
}

fn mark(is_current: bool) -> String {
    if is_current { paint(GREEN, "●").to_string() } else { "○".to_owned() }
}

fn write_branches(out: &mut impl Write, branches: &[TreeBranch]) -> io::Result<()> {
    if branches.len() < 2 {
        return Ok(());
    }
    writeln!(out, "\n{}", paint(BOLD, "Branches of this thread"))?;
    for branch in branches {
        let mut facts = output::count(branch.item_count, "item");
        if let Some(tip) = &branch.last_item_id {
            facts += &format!(", ending at {}", output::one_line(tip.as_str(), 256));
        }
        let preview = output::one_line(&branch.preview, 48);
        writeln!(out, "{} {preview}  {}", mark(branch.active), paint(DIM, facts))?;
    }
    Ok(())
}
