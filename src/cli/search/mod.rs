//! `threadle search`

mod print;

use std::{
    collections::{HashMap, hash_map::Entry},
    io::Write,
    path::PathBuf,
    pin::pin,
};

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::{
    Context, WrongCall,
    filters::{self, FilterArgs},
    naming, output,
};
use crate::{client::Client, model::ItemBody, protocol::*, recall};

/// The most hits from one thread, unless more are asked for.
const PER_THREAD: u32 = 2;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A question, keywords, an identifier or a path. Double quotes inside it make a phrase
    #[arg(required_unless_present_any = ["file", "since", "until"])]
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
    #[command(flatten)]
    filters: FilterArgs,
    /// The most matches from one thread [default: 2, as long as other threads have any]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    per_thread: Option<u32>,
    /// How many matches to show
    #[arg(short = 'n', long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
}

type Found = Extended<ItemSearchResponse>;

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let (query, filters) = (args.query.join(" "), args.filters.resolve(context)?);
    if query.trim().is_empty()
        && filters.file.is_none()
        && filters.since.or(filters.until).is_none()
    {
        return Err(WrongCall("the query is empty; give the words to look for".to_owned()).into());
    }
    let client = context.connect().await?;
    let thread_id = match &args.thread {
        Some(name) => Some(naming::find(&client, name).await?.id),
        None => None,
    };
    let cwd = args.cwd.map(|folder| filters::absolute(context, &folder));
    let params = ItemSearchParams {
        query,
        thread_id,
        cwd: cwd.clone(),
        types: Some(args.types.clone()),
        include_children: Some(args.children),
        ..ItemSearchParams::default()
    };
    let params = params.extended(|ext| {
        (ext.since, ext.until, ext.per_thread) = (filters.since, filters.until, args.per_thread);
        (ext.under, ext.file) = (filters.under.clone(), filters.file.clone());
        (ext.owner, ext.include_threads) = (filters.owner.clone(), Some(true));
    });
    let found = with_progress(&client, spread(&client, params, args.limit)).await?;
    let is_empty = found.base.data.is_empty() && found.ext.thread_ids.is_empty();
    // A client may store items of any type, so one is only wrong where nothing has it.
    if let Some(wrong) = args.types.iter().find(|name| !ItemBody::TYPES.contains(&name.as_str())) {
        let message =
            format!("`{wrong}` is not one of the types of item: {}", ItemBody::TYPES.join(", "));
        if is_empty {
            return Err(WrongCall(message).into());
        } else if found.base.data.iter().all(|hit| hit.r#type != *wrong) {
            output::warn(message);
        }
    }
    if context.json {
        return Ok(output::json(&found)?);
    }
    found.ext.corrections.iter().map(recall::describe_correction).for_each(output::note);
    if is_empty {
        let mistake = filters.mistake(&client, cwd.as_deref()).await?;
        output::note(mistake.as_deref().unwrap_or("Nothing matches."));
        return Ok(());
    }
    let mut threads = HashMap::new();
    for &id in found.base.data.iter().map(|hit| &hit.thread_id).chain(&found.ext.thread_ids) {
        if let Entry::Vacant(unknown) = threads.entry(id) {
            unknown.insert(
                naming::read(&client, id).await.context("cannot read the thread of a match")?,
            );
        }
    }
    let mut out = output::Pager::new();
    print::all(&mut out, &found, &threads)?;
    out.flush()?;
    drop(out);
    if found.base.data.len() >= args.limit as usize {
        output::note("More items may match; raise --limit to see them.");
    }
    Ok(())
}

/// Shows how far the index has got, for as long as `searching` waits for it.
pub(super) async fn with_progress<T>(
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

/// The first `limit` hits. Unless a number for each thread is given, it is the least that fills
/// the list, so that no thread crowds out the others. The edits of a file all count.
async fn spread(
    client: &Client,
    mut params: Extended<ItemSearchParams>,
    limit: u32,
) -> Result<Found> {
    let is_settled = params.ext.per_thread.is_some()
        || params.ext.file.is_some()
        || params.base.thread_id.is_some();
    if is_settled {
        return search(client, params, limit).await;
    }
    let mut each = PER_THREAD;
    loop {
        params.ext.per_thread = Some(each);
        let found = search(client, params.clone(), limit).await?;
        let mut counts = HashMap::<_, u32>::new();
        found.base.data.iter().for_each(|hit| *counts.entry(hit.thread_id).or_default() += 1);
        if found.base.data.len() >= limit as usize || counts.values().all(|count| *count < each) {
            return Ok(found);
        }
        each = each.saturating_mul(2);
    }
}

/// The first `limit` hits, from as many pages as that takes.
async fn search(
    client: &Client,
    mut params: Extended<ItemSearchParams>,
    limit: u32,
) -> Result<Found> {
    params.base.limit = Some(limit);
    let mut found = client.call(params.clone()).await?;
    while found.base.next_cursor.is_some() && found.base.data.len() < limit as usize {
        params.base.cursor = found.base.next_cursor.take();
        params.base.limit = Some(limit - found.base.data.len() as u32);
        let page = client.call(params.clone()).await?;
        found.base.data.extend(page.base.data);
        found.ext.data.extend(page.ext.data);
        found.base.next_cursor = page.base.next_cursor;
    }
    Ok(found)
}
