//! Search over many items, with ripgrep over the same text, and what indexing costs a writer.
//!
//! The size is the number of items. A tenth of them are in one thread, the rest in threads of 1,000.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::json;
use threadle::{
    client::Client,
    model::ThreadId,
    protocol::{ItemSearchParams, ThreadSearchParams},
};

use crate::{
    support::{Home, block_on, memory_mb, percentile_ms},
    workload::{Prose, start_thread},
};

const WORDS_AN_ITEM: usize = 30;
const QUERIES: usize = 101;
const WRITING: Duration = Duration::from_secs(10);

pub fn run(size: Option<usize>) -> Result<()> {
    block_on(measure(size.unwrap_or(1_000_000).max(10_000)))
}

/// An item's text: some words, then an identifier.
fn sentence(prose: &mut Prose) -> String {
    let words: Vec<_> = (0..WORDS_AN_ITEM).map(|_| prose.word().to_owned()).collect();
    format!("{} err_{}", words.join(" "), prose.below(100_000))
}

/// A thread, and the texts of some of its items to draw queries from.
struct Sample {
    thread: ThreadId,
    texts: Vec<String>,
}

async fn record(client: &Client, thread: ThreadId, texts: &[String]) -> Result<()> {
    let items: Vec<_> =
        texts.iter().map(|text| json!({"type": "agentMessage", "text": text})).collect();
    client.call_raw("turn/record", json!({"threadId": thread, "items": items})).await?;
    Ok(())
}

async fn fill(
    client: &Client,
    prose: &mut Prose,
    items: usize,
    copy: &mut impl Write,
) -> Result<Sample> {
    let thread = start_thread(client).await?;
    let mut sample = Sample { thread, texts: Vec::new() };
    for _ in 0..items / 100 {
        let texts: Vec<_> = (0..100).map(|_| sentence(prose)).collect();
        record(client, thread, &texts).await?;
        writeln!(copy, "{}", texts.join("\n"))?;
        sample.texts.extend(texts.into_iter().take(QUERIES.saturating_sub(sample.texts.len())));
    }
    Ok(sample)
}

async fn measure(items: usize) -> Result<()> {
    let (home, mut prose) = (Home::new()?, Prose::new(1));
    let client = home.connect().await?;
    let (index, text) = (home.options.home.join("index"), home.options.home.join("same-text.txt"));
    let mut copy = BufWriter::new(File::create(&text)?);
    let long = fill(&client, &mut prose, items / 10, &mut copy).await?;
    let mut short = fill(&client, &mut prose, 1000, &mut copy).await?;
    for _ in 1..(items - items / 10) / 1000 {
        short = fill(&client, &mut prose, 1000, &mut copy).await?;
    }
    copy.flush()?;

    home.stop_daemon()?;
    remove(&index)?;
    let (client, began) = (home.connect().await?, Instant::now());
    client.call(ItemSearchParams { query: "err_1".into(), ..Default::default() }).await?;
    let rebuild = began.elapsed().as_secs_f64();
    let peak = memory_mb(home.daemon_pid()?, "VmHWM")?;
    // The last merges end, and leave only the files that count.
    tokio::time::sleep(began.elapsed() / 4).await;
    let index_bytes: u64 =
        fs::read_dir(&index)?.filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum();
    let (text_mb, index_mb) = (fs::metadata(&text)?.len() as f64 / 1e6, index_bytes as f64 / 1e6);
    println!("{items} items hold {text_mb:.0} MB of text. The index takes {index_mb:.0} MB.");
    println!(
        "Building it from nothing takes {rebuild:.1} s, with a peak of {peak:.0} MB of memory.\n"
    );

    searches(&client, &long, &short, &text).await?;
    home.stop_daemon()?;
    remove(&index)?;
    writes(&home.connect().await?, &mut prose, &index).await
}

fn remove(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

/// Makes a query from the words of an item, so that common words are as common in queries.
type MakeQuery = fn(&[&str]) -> String;

const KINDS: [(&str, MakeQuery); 4] = [
    ("an identifier", |words| words[WORDS_AN_ITEM].to_owned()),
    ("two keywords", |words| format!("{} {}", words[3], words[17])),
    ("a question with five keywords", |words| {
        format!("why did the {} of {}?", words[..3].join(" "), words[20..22].join(" "))
    }),
    ("a phrase of three words", |words| format!("\"{}\"", words[8..11].join(" "))),
];

async fn searches(client: &Client, long: &Sample, short: &Sample, text: &Path) -> Result<()> {
    println!(
        "| Query, median ms (95th percentile) | All threads | The long thread | A thread of 1,000 | ripgrep, unranked |"
    );
    println!("|---|---|---|---|---|");
    for (kind, make) in KINDS {
        let queries = |sample: &Sample| -> Vec<String> {
            sample.texts.iter().map(|text| make(&text.split(' ').collect::<Vec<_>>())).collect()
        };
        print!("| {kind} |");
        for (thread_id, sample) in
            [(None, long), (Some(long.thread), long), (Some(short.thread), short)]
        {
            let mut times = Vec::new();
            for query in queries(sample) {
                let began = Instant::now();
                let found = client
                    .call(ItemSearchParams { query, thread_id, ..Default::default() })
                    .await?;
                times.push(began.elapsed());
                ensure!(!found.data.is_empty(), "a search for {kind} found nothing");
            }
            print!(" {} |", spread(&mut times));
        }
        let times: Option<Vec<_>> =
            queries(long).iter().take(9).map(|query| ripgrep(query, text)).collect();
        println!(
            " {} |",
            times.map_or("rg is not installed".to_owned(), |mut times| spread(&mut times))
        );
    }
    let mut times = Vec::new();
    for text in &long.texts {
        let (began, search_term) = (Instant::now(), text[text.len() - 20..].to_owned());
        let found = client.call(ThreadSearchParams { search_term, ..Default::default() }).await?;
        times.push(began.elapsed());
        ensure!(!found.data.is_empty(), "thread/search found nothing");
    }
    println!("| `thread/search` for 20 characters | {} | | | |\n", spread(&mut times));
    Ok(())
}

fn spread(times: &mut [Duration]) -> String {
    format!("{:.2} ({:.2})", percentile_ms(times, 50), percentile_ms(times, 95))
}

/// How long ripgrep takes to count the lines with the phrase, or with any keyword.
fn ripgrep(query: &str, text: &Path) -> Option<Duration> {
    let patterns: Vec<&str> = match query.strip_prefix('"') {
        Some(phrase) => vec![phrase.trim_end_matches('"')],
        None => query
            .split([' ', '?'])
            .filter(|word| !["why", "did", "the", "of", ""].contains(word))
            .collect(),
    };
    let mut command = Command::new("rg");
    command.args(["--count", "--ignore-case", "--fixed-strings"]).stdout(Stdio::null());
    command.args(patterns.into_iter().flat_map(|pattern| ["-e", pattern])).arg(text);
    let began = Instant::now();
    command.status().ok()?.success().then(|| began.elapsed())
}

/// Writes without a pause, to a store whose index is missing: the most work that indexing can have.
async fn writes(client: &Client, prose: &mut Prose, index: &Path) -> Result<()> {
    let thread = start_thread(client).await?;
    let mut write_for = async |length: Duration| -> Result<Vec<Duration>> {
        let (start, mut times) = (Instant::now(), Vec::new());
        while start.elapsed() < length {
            let (texts, began) = ([sentence(prose)], Instant::now());
            record(client, thread, &texts).await?;
            times.push(began.elapsed());
        }
        Ok(times)
    };
    let alone = write_for(WRITING).await?;
    ensure!(!index.exists(), "indexing began too soon to measure writes without it");
    while !index.exists() {
        write_for(Duration::from_millis(100)).await?;
    }
    let beside = write_for(WRITING).await?;
    println!("| Acknowledged writes | A second | Median ms (95th percentile) |\n|---|---|---|");
    for (when, mut times) in [("before indexing starts", alone), ("while it runs", beside)] {
        println!(
            "| {when} | {:.0} | {} |",
            times.len() as f64 / WRITING.as_secs_f64(),
            spread(&mut times)
        );
    }
    Ok(())
}
