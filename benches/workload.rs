//! The writes and reads that the store's benchmarks are made of.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use threadle::{
    client::Client,
    model::{Json, ThreadId, TurnId},
    protocol::*,
};

use crate::support::percentile_ms;

/// Seeded words with a Zipf-like spread, so that the text neither repeats nor is noise.
pub struct Prose {
    words: Vec<String>,
    state: u64,
    /// The bytes of JSON handed out so far.
    pub written: usize,
}

impl Prose {
    pub fn new(seed: u64) -> Self {
        const LETTERS: &[u8] = b"eeetttaaoooiinnsshrrdlcumwfgypbvk";
        let mut prose = Self { words: Vec::new(), state: 0, written: 0 };
        for _ in 0..20_000 {
            let length = 3 + prose.below(7);
            let word =
                (0..length).map(|_| char::from(LETTERS[prose.below(LETTERS.len())])).collect();
            prose.words.push(word);
        }
        Self { state: seed, ..prose }
    }

    /// Uniform in `0..1`, from the top bits of a linear congruential generator.
    fn fraction(&mut self) -> f64 {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.fraction() * bound as f64) as usize
    }

    pub fn word(&mut self) -> &str {
        let rank = (self.words.len() as f64).powf(self.fraction()) as usize;
        &self.words[rank - 1]
    }

    /// An `agentMessage` of about 2 KB.
    pub fn item(&mut self) -> Json {
        let mut text = String::with_capacity(2048);
        while text.len() < 2000 {
            text.push_str(self.word());
            text.push(' ');
        }
        let item = Json::of(&json!({"type": "agentMessage", "text": text}));
        self.written += item.as_str().len();
        item
    }
}

/// A thread that the client is not subscribed to, so that it is not sent its own items back.
pub async fn start_thread(client: &Client) -> Result<ThreadId> {
    let thread_id = client.call(ThreadStartParams::default()).await?.thread.id;
    client.call(ThreadUnsubscribeParams { thread_id }).await?;
    Ok(thread_id)
}

pub async fn open_turn(client: &Client, thread_id: ThreadId) -> Result<TurnId> {
    Ok(client.call(TurnOpenParams { thread_id, ..Default::default() }).await?.turn.id)
}

/// Records `count` items, in turns of up to a hundred.
pub async fn fill(
    client: &Client,
    thread_id: ThreadId,
    prose: &mut Prose,
    count: usize,
) -> Result<()> {
    for first in (0..count).step_by(100) {
        let turn_id = open_turn(client, thread_id).await?;
        let items = (first..count.min(first + 100)).map(|_| prose.item()).collect();
        client.call(ItemAppendParams::new(thread_id, turn_id.clone(), items)).await?;
        client.call(TurnCloseParams::new(thread_id, turn_id)).await?;
    }
    Ok(())
}

/// The median time of `runs` calls, in milliseconds.
pub async fn median_ms<T>(runs: usize, mut call: impl AsyncFnMut() -> Result<T>) -> Result<f64> {
    let mut times = Vec::with_capacity(runs);
    for _ in 0..runs {
        times.push(timed(call()).await?);
    }
    Ok(percentile_ms(&mut times, 50))
}

pub async fn timed<T>(call: impl Future<Output = Result<T>>) -> Result<Duration> {
    let began = Instant::now();
    call.await?;
    Ok(began.elapsed())
}

/// The medians of append, fork, resume, the last page of items and a list of threads, as cells.
pub async fn costs(client: &Client, thread_id: ThreadId, prose: &mut Prose) -> Result<String> {
    const RUNS: usize = 201;
    let page = ThreadItemsListParams {
        thread_id,
        limit: Some(20),
        sort_direction: Some(SortDirection::Desc),
        ..Default::default()
    };
    let page = median_ms(RUNS, async || Ok(client.call(page.clone()).await?)).await?;
    let fork = ThreadForkParams { thread_id, exclude_turns: Some(true), ..Default::default() };
    let fork = median_ms(RUNS, async || Ok(client.call(fork.clone()).await?)).await?;
    let list = ThreadListParams { limit: Some(50), ..Default::default() };
    let list = median_ms(RUNS, async || Ok(client.call(list.clone()).await?)).await?;

    let turn_id = open_turn(client, thread_id).await?;
    let mut items: Vec<_> = (0..RUNS).map(|_| prose.item()).collect();
    let mut next =
        || ItemAppendParams::new(thread_id, turn_id.clone(), items.pop().into_iter().collect());
    let append = median_ms(RUNS, async || Ok(client.call(next()).await?)).await?;
    client.call(TurnCloseParams::new(thread_id, turn_id)).await?;

    let resume = ThreadResumeParams { thread_id, exclude_turns: Some(true), ..Default::default() };
    let resume = median_ms(RUNS, async || Ok(client.call(resume.clone()).await?)).await?;
    Ok(format!("{append:.2} | {fork:.2} | {resume:.2} | {page:.2} | {list:.2}"))
}

pub const COST_COLUMNS: &str =
    "Append, ms | Fork, ms | Resume, ms | Last 20 items, ms | List 50, ms";
