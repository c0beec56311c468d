//! Durable appends of 2 KB items, beside a plain file and SQLite. The size is the number of items
//! that 64 writers append together.
//!
//! threadle is measured through its socket. The file and SQLite are in this process, and sync once
//! for each item.

use std::{
    fs::File,
    io::Write,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use futures_util::future::try_join_all;
use threadle::{model::Json, protocol::ItemAppendParams};

use crate::{
    support::{Home, block_on, percentile_ms},
    workload::*,
};

type Times = (Vec<Duration>, Duration);

pub fn run(size: Option<usize>) -> Result<()> {
    println!(
        "| Store | Writers | Median, ms | 99th percentile, ms | Items a second |\n|---|---|---|---|---|"
    );
    let mut prose = Prose::new(1);
    for (writers, count) in [(1, 3000), (64, size.unwrap_or(64_000))] {
        let work: Vec<Vec<_>> =
            (0..writers).map(|_| (0..count / writers).map(|_| prose.item()).collect()).collect();
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let (log, database) = (folder.path().join("log"), folder.path().join("sqlite"));
        sqlite(&database)?.execute("CREATE TABLE items (id INTEGER PRIMARY KEY, body TEXT)", [])?;
        for (name, (mut times, whole)) in [
            ("File and `fdatasync`", in_threads(&work, || appender(&log))?),
            ("SQLite, WAL, `synchronous=FULL`", in_threads(&work, || inserter(&database))?),
            ("threadle", block_on(threadle(&work))?),
        ] {
            let (median, slow) = (percentile_ms(&mut times, 50), percentile_ms(&mut times, 99));
            println!(
                "| {name} | {writers} | {median:.2} | {slow:.2} | {:.0} |",
                times.len() as f64 / whole.as_secs_f64()
            );
        }
    }
    Ok(())
}

async fn threadle(work: &[Vec<Json>]) -> Result<Times> {
    let (home, mut writers) = (Home::new()?, Vec::new());
    for items in work {
        let client = home.connect().await?;
        let thread_id = start_thread(&client).await?;
        let turn_id = open_turn(&client, thread_id).await?;
        writers.push(async move {
            let mut times = Vec::new();
            for item in items {
                let append = ItemAppendParams::new(thread_id, turn_id.clone(), vec![item.clone()]);
                times.push(timed(async { Ok(client.call(append).await?) }).await?);
            }
            anyhow::Ok(times)
        });
    }
    let began = Instant::now();
    Ok((try_join_all(writers).await?.concat(), began.elapsed()))
}

fn in_threads<W: FnMut(&Json) -> Result<()> + Send>(
    work: &[Vec<Json>],
    open: impl Fn() -> Result<W>,
) -> Result<Times> {
    let writers = work.iter().map(|items| Ok((open()?, items))).collect::<Result<Vec<_>>>()?;
    let began = Instant::now();
    let times = thread::scope(|scope| {
        let run = |(mut write, items): (W, &Vec<Json>)| {
            let time = |item| {
                let began = Instant::now();
                write(item).map(|()| began.elapsed())
            };
            items.iter().map(time).collect::<Result<Vec<_>>>()
        };
        let running: Vec<_> =
            writers.into_iter().map(|writer| scope.spawn(move || run(writer))).collect();
        running
            .into_iter()
            .map(|writer| writer.join().map_err(|_| anyhow!("a writer panicked"))?)
            .collect::<Result<Vec<_>>>()
    })?;
    Ok((times.concat(), began.elapsed()))
}

fn appender(path: &Path) -> Result<impl FnMut(&Json) -> Result<()> + use<>> {
    let mut file = File::options().create(true).append(true).open(path)?;
    Ok(move |item: &Json| {
        file.write_all(item.as_str().as_bytes())?;
        Ok(file.sync_data()?)
    })
}

fn sqlite(path: &Path) -> Result<rusqlite::Connection> {
    let database = rusqlite::Connection::open(path)?;
    database.busy_timeout(Duration::from_secs(600))?;
    database.pragma_update(None, "journal_mode", "WAL")?;
    database.pragma_update(None, "synchronous", "FULL")?;
    Ok(database)
}

fn inserter(path: &Path) -> Result<impl FnMut(&Json) -> Result<()> + use<>> {
    let database = sqlite(path)?;
    Ok(move |item: &Json| {
        database
            .prepare_cached("INSERT INTO items (body) VALUES (?1)")?
            .execute([item.as_str()])?;
        Ok(())
    })
}
