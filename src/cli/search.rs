//! `threadle search`

use std::{
    collections::{HashMap, hash_map::Entry},
    io::{self, Write},
    path::PathBuf,
    pin::pin,
};

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::{
    Context, WrongCall, naming,
    output::{self, BOLD, CYAN, DIM, YELLOW, paint},
};
use crate::{
    client::Client,
    model::Thread,
    protocol::{ItemSearchHit, ItemSearchParams, ItemSearchResponse, SearchProgressNotification},
    search::Query,
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A question, keywords, an identifier or a path. Double quotes inside it make a phrase
    #[arg(required = true)]
    query: Vec<String>,
    /// Only this thread, with what it inherited and what was compacted
    #[arg(long, value_name = "THREAD")]
    thread: Option<String>,
    /// With --thread, its sub-agents' threads too
    #[arg(long, requires = "thread", alias = "include-children")]
    children: bool,
    /// Only the threads of this folder
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Only items of these types, such as userMessage or commandExecution
    #[arg(long = "type", alias = "types", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// How many matches to show
    #[arg(short = 'n', long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let query = args.query.join(" ");
    if query.trim().is_empty() {
        return Err(WrongCall("the query is empty; give the words to look for".to_owned()).into());
    }
    let client = context.connect().await?;
    let thread_id = match &args.thread {
        Some(name) => Some(naming::find(&client, name).await?.id),
        None => None,
    };
    // A folder that no longer exists still names its threads.
    let cwd = args
        .cwd
        .map(|folder| folder.canonicalize().unwrap_or_else(|_| context.options.cwd.join(folder)));
    let params = ItemSearchParams {
        query: query.clone(),
        thread_id,
        cwd: cwd.map(|folder| folder.to_string_lossy().into_owned()),
        types: Some(args.types),
        include_children: Some(args.children),
        ..ItemSearchParams::default()
    };
    let found = with_progress(&client, search(&client, params, args.limit)).await?;
    if context.json {
        return Ok(output::json(&found)?);
    }
    let (mut out, mut threads, query) = (output::stdout(), HashMap::new(), Query::parse(&query));
    for hit in &found.data {
        let thread = match threads.entry(hit.thread_id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let read = naming::read(&client, hit.thread_id).await;
                unknown.insert(read.context("cannot read the thread of a match")?)
            }
        };
        show(&mut out, hit, thread, &query)?;
    }
    out.flush()?;
    match (found.data.is_empty(), found.next_cursor) {
        (true, _) => output::note(
            "Nothing matches. `threadle import --all` brings in other tools' sessions.",
        ),
        (false, Some(_)) => output::note("More items match; raise --limit to see them."),
        (false, None) => {}
    }
    Ok(())
}

/// Shows how far the index has got, for as long as `searching` waits for it.
async fn with_progress<T>(
    client: &Client,
    searching: impl Future<Output = Result<T>>,
) -> Result<T> {
    let style = ProgressStyle::with_template("Indexing {bar:30} {pos} of {len} threads {spinner}")?;
    let (bar, mut events) = (ProgressBar::no_length().with_style(style), client.events());
    let mut searching = pin!(searching);
    loop {
        tokio::select! {
            biased;
            found = &mut searching => {
                bar.finish_and_clear();
                return found;
            }
            Ok(progress) = events.wait_for::<SearchProgressNotification>() => {
                if bar.is_hidden() && bar.length().is_none() {
                    output::note("Waiting for the index to take in what is new.");
                }
                bar.set_length(progress.total_threads);
                bar.set_position(progress.indexed_threads);
            }
        }
    }
}

/// The first `limit` hits, from as many pages as that takes.
async fn search(
    client: &Client,
    mut params: ItemSearchParams,
    limit: u32,
) -> Result<ItemSearchResponse> {
    let mut data = Vec::new();
    loop {
        params.limit = Some(limit - data.len() as u32);
        let page = client.call(params.clone()).await?;
        data.extend(page.data);
        params.cursor = page.next_cursor;
        if params.cursor.is_none() || data.len() >= limit as usize {
            return Ok(ItemSearchResponse { data, next_cursor: params.cursor });
        }
    }
}

fn show(
    out: &mut impl Write,
    hit: &ItemSearchHit,
    thread: &Thread,
    query: &Query,
) -> io::Result<()> {
    let (id, title) = (output::short_id(thread.id), output::title(thread, 60));
    writeln!(
        out,
        "{}  {}  {}",
        paint(CYAN, id),
        paint(BOLD, title),
        paint(DIM, output::ago(thread.updated_at))
    )?;
    let state = if hit.in_context { "" } else { ", not in context" };
    let item = output::one_line(&format!("{} {}{state}", hit.r#type, hit.item_id), 200);
    write!(out, "  {}\n  ", paint(DIM, item))?;
    let (snippet, mut shown) = (output::safe(&hit.snippet), 0);
    for span in query.highlights(&snippet) {
        write!(
            out,
            "{}{}",
            &snippet[shown..span.start],
            paint(YELLOW.bold(), &snippet[span.clone()])
        )?;
        shown = span.end;
    }
    writeln!(out, "{}\n", &snippet[shown..])
}
