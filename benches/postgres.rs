//! Throughput and latency on PostgreSQL beside sled's. The size is the number of writes a row.
//!
//! `THREADLE_TEST_POSTGRES` names the database. Each write is a `turn/record` of two short items.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::try_join_all;
use serde_json::json;
use threadle::{client::Client, model::ThreadId, protocol::*};
use tokio_postgres::NoTls;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    scratch::Database,
    support::{Home, block_on, percentile_ms},
};

const WRITERS: usize = 12;

pub fn run(size: Option<usize>) -> Result<()> {
    if std::env::var_os("THREADLE_TEST_POSTGRES").is_none() {
        println!("Not run: THREADLE_TEST_POSTGRES names no database.");
        return Ok(());
    }
    let writes = size.unwrap_or(3000).max(WRITERS);
    println!("| Store | Work | Per second | p50 ms | p99 ms |\n|---|---|--:|--:|--:|");
    block_on(measure("sled", &[Home::new()?], writes))?;
    for (name, count) in [("PostgreSQL, 1 node", 1), ("PostgreSQL, 3 nodes", 3)] {
        let database = Database::new();
        let mut nodes = (0..count).map(|_| Home::new()).collect::<Result<Vec<_>>>()?;
        nodes.iter_mut().for_each(|node| node.options.store_url = Some(database.url.clone()));
        block_on(measure(name, &nodes, writes))?;
        if let [node] = &nodes[..] {
            block_on(plain_inserts(&database.url, writes))?;
            block_on(measure_beside_waiters(name, node, &database.url, writes / WRITERS))?;
        }
    }
    Ok(())
}

/// The rows of one write, as one prepared statement: four entries and changes, three keys, a line
/// for the journal, and the thread's new state. The tables are copies, with the same indexes.
const PLAIN: &str = "
    WITH e AS (INSERT INTO plain_entries SELECT THREAD, 0, $1::bigint * 4 + n, $2 FROM generate_series(0, 3) n),
         c AS (INSERT INTO plain_changes SELECT THREAD, $1 * 4 + n, 'change' FROM generate_series(0, 3) n),
         k AS (INSERT INTO plain_keys SELECT THREAD, 0, $1 * 4 + n, $1, THREAD, uuid_send(gen_random_uuid()) FROM generate_series(0, 2) n),
         j AS (INSERT INTO plain_inbox (token, node, thread, seq_before, seq, deed) VALUES (THREAD, THREAD, THREAD, $1, $1, 'extended'))
    UPDATE plain_threads SET state = int8send($1), updated_at_ms = $1 WHERE id = THREAD";

/// What the database does by itself, from this process, with no daemon between.
async fn plain_inserts(url: &str, writes: usize) -> Result<()> {
    let mut writers = Vec::new();
    for _ in 0..=WRITERS {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
        writers.push((client, AbortOnDropHandle::new(tokio::spawn(connection))));
    }
    let first = &writers[0].0;
    for table in ["entries", "changes", "keys", "inbox", "threads"] {
        first
            .batch_execute(&format!(
                "CREATE TABLE plain_{table} (LIKE threadle_{table} INCLUDING ALL)"
            ))
            .await?;
    }
    let threads = first
        .query("INSERT INTO plain_threads SELECT * FROM threadle_threads RETURNING id::text", &[])
        .await?;
    let mut work = Vec::new();
    for ((client, _), thread) in writers.iter().zip(&threads) {
        let sql = PLAIN.replace("THREAD", &format!("'{}'::uuid", thread.get::<_, &str>(0)));
        let statement = client.prepare(&sql).await?;
        let mut numbers = 0_i64..;
        work.push(async move || {
            Ok(client.execute(&statement, &[&numbers.next(), &&[7_u8; 160][..]]).await.map(drop)?)
        });
    }
    let name = "PostgreSQL, plain inserts";
    row(name, "1 writer", work.pop().map(|write| repeat(writes, write))).await?;
    let each = work.into_iter().map(|write| repeat(writes / WRITERS, write));
    row(name, &format!("{WRITERS} writers, a thread each"), each).await
}

/// Another node has hung with the locks of some threads, and a writer here waits for each.
async fn measure_beside_waiters(store: &str, node: &Home, url: &str, count: usize) -> Result<()> {
    let (hung, connection) = tokio_postgres::connect(url, NoTls).await?;
    let connection = AbortOnDropHandle::new(tokio::spawn(connection));
    let (client, mut waiters) = (node.connect().await?, Vec::new());
    let free = client.call(ThreadStartParams::default()).await?.thread.id;
    client.call(ThreadUnsubscribeParams { thread_id: free }).await?;
    for _ in 0..WRITERS {
        let writer = node.connect().await?;
        let id = writer.call(ThreadStartParams::default()).await?.thread.id;
        hung.batch_execute(&format!("SELECT pg_advisory_lock(uuid_hash_extended('{id}', 0))"))
            .await?;
        waiters.push((writer, id));
    }
    let locked = json!({"threadId": waiters[0].1});
    let others = async {
        let read = async || Ok(client.call_raw("thread/read", &locked).await.map(drop)?);
        let write = async || record(&client, free).await;
        row(store, &format!("1 writer, while {WRITERS} wait for locks"), [repeat(count, write)])
            .await?;
        row(store, "Read a thread whose writer waits", [repeat(count, read)]).await?;
        drop(connection);
        Ok(())
    };
    let waiting = try_join_all(waiters.iter().map(|(writer, id)| record(writer, *id)));
    tokio::try_join!(waiting, others).map(drop)
}

async fn measure(store: &str, nodes: &[Home], writes: usize) -> Result<()> {
    let mut clients = Vec::new();
    for node in nodes.iter().cycle().take(WRITERS) {
        clients.push(node.connect().await?);
    }
    // Writers are not subscribers, as the connection that starts a thread would be.
    let starter = nodes[0].connect().await?;
    let mut threads = Vec::new();
    for _ in 0..WRITERS + 3 {
        let thread_id = starter.call(ThreadStartParams::default()).await?.thread.id;
        starter.call(ThreadUnsubscribeParams { thread_id }).await?;
        threads.push(thread_id);
    }
    let (alone, shared, watched) = (threads[WRITERS], threads[WRITERS + 1], threads[WRITERS + 2]);
    let (first, each) = (&clients[0], writes / WRITERS);

    row(store, "1 writer", [repeat(writes, async || record(first, alone).await)]).await?;
    let own = clients
        .iter()
        .zip(threads)
        .map(|(client, id)| repeat(each, async move || record(client, id).await));
    row(store, &format!("{WRITERS} writers, a thread each"), own).await?;
    let same =
        clients.iter().map(|client| repeat(each, async move || record(client, shared).await));
    row(store, &format!("{WRITERS} writers, one thread"), same).await?;

    let page = json!({"threadId": alone, "limit": 50});
    let read = async || Ok(first.call_raw("thread/items/list", &page).await.map(drop)?);
    row(store, "Read a page of 50 items", [repeat(each, read)]).await?;

    let subscriber = nodes[nodes.len() - 1].connect().await?;
    let mut events = subscriber.events();
    subscriber.call(ThreadResumeParams { thread_id: watched, ..Default::default() }).await?;
    let deliver = async || {
        record(first, watched).await?;
        Ok(events.wait_for::<TurnCompletedNotification>().await.map(drop)?)
    };
    row(store, "Write, until a subscriber on the last node hears", [repeat(each, deliver)]).await
}

async fn record(client: &Client, thread: ThreadId) -> Result<()> {
    let text = "Please look at the failing test in the parser, and say what you would change. ";
    let items = json!([
        {"type": "userMessage", "content": [{"type": "text", "text": text}]},
        {"type": "agentMessage", "text": text.repeat(4)},
    ]);
    client.call_raw("turn/record", json!({"threadId": thread, "items": items})).await?;
    Ok(())
}

async fn repeat(count: usize, mut work: impl AsyncFnMut() -> Result<()>) -> Result<Vec<Duration>> {
    let mut times = Vec::with_capacity(count);
    for _ in 0..count {
        let began = Instant::now();
        work().await?;
        times.push(began.elapsed());
    }
    Ok(times)
}

async fn row(
    store: &str,
    work: &str,
    workers: impl IntoIterator<Item = impl Future<Output = Result<Vec<Duration>>>>,
) -> Result<()> {
    let began = Instant::now();
    let mut times = try_join_all(workers).await?.concat();
    let rate = times.len() as f64 / began.elapsed().as_secs_f64();
    let (p50, p99) = (percentile_ms(&mut times, 50), percentile_ms(&mut times, 99));
    println!("| {store} | {work} | {rate:.0} | {p50:.2} | {p99:.2} |");
    Ok(())
}
