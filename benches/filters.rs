//! A page with each filter, and usage reports, at 1,000 threads and at many. Then a prune of a
//! tenth of them, and a search. The size is the larger number of threads.
//!
//! The threads are spread over a year, 50 folders, 3 models and 20 owners. A filter that is `1 in
//! 40` fills a page at both sizes, and one that is `rare` matches the same 5 threads at both.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use threadle::client::Client;

use crate::{
    scratch::Database,
    support::{Home, block_on, percentile_ms},
};

const FEW: usize = 1000;
const START: usize = 1_767_225_600;
const DAY: usize = 86_400;

pub fn run(size: Option<usize>) -> Result<()> {
    let many = size.unwrap_or(100_000).max(FEW);
    block_on(measure("sled", Home::new()?, many))?;
    if std::env::var_os("THREADLE_TEST_POSTGRES").is_some() {
        let (database, mut node) = (Database::new(), Home::new()?);
        node.options.store_url = Some(database.url.clone());
        block_on(measure("PostgreSQL", node, many))?;
    }
    Ok(())
}

fn questions() -> Vec<(&'static str, &'static str, Value)> {
    let (list, usage, summer) = ("thread/list", "usage/read", START + 180 * DAY);
    vec![
        ("no filter", list, json!({})),
        ("`cwd`", list, json!({"cwd": "/work/team-3/app-3"})),
        ("`under`", list, json!({"under": "/work/team-3", "sortKey": "updated_at"})),
        ("`owner`", list, json!({"owner": "user-7"})),
        ("`projectId`, 1 in 40", list, json!({"projectId": "p7"})),
        ("`metadata`, 1 in 40", list, json!({"metadata": {"team": 7}, "sortKey": "updated_at"})),
        ("`metadata`, rare", list, json!({"metadata": {"rare": true}})),
        ("`originators`, rare", list, json!({"originators": ["rare"]})),
        (
            "`updatedAfter` and `updatedBefore`",
            list,
            json!({"updatedAfter": summer, "updatedBefore": summer + 30 * DAY}),
        ),
        ("`searchTerm`, rare", list, json!({"searchTerm": "zebra"})),
        ("`file`, rare", list, json!({"file": "rare.rs"})),
        ("`file`, 1 in 40", list, json!({"file": "module-7.rs"})),
        ("usage by model", usage, json!({"groupBy": ["model"]})),
        ("usage by day", usage, json!({"groupBy": ["day"]})),
        ("usage by folder", usage, json!({"groupBy": ["cwd"]})),
        ("usage by owner", usage, json!({"groupBy": ["owner"]})),
        ("usage under a folder", usage, json!({"under": "/work/team-3"})),
        (
            "usage of 30 days",
            usage,
            json!({"since": summer + 4321, "until": summer + 30 * DAY + 4321}),
        ),
        (
            "usage by day, 30 days, UTC+2",
            usage,
            json!({"groupBy": ["day"], "timeZone": "+02:00", "since": summer, "until": summer + 30 * DAY}),
        ),
    ]
}

async fn measure(store: &str, home: Home, many: usize) -> Result<()> {
    let client = home.connect().await?;
    let mut columns = Vec::new();
    for threads in [0..FEW, FEW..many] {
        stream::iter(threads)
            .map(|n| import(&client, n))
            .buffer_unordered(32)
            .try_collect::<()>()
            .await?;
        let mut medians = Vec::new();
        // These wait for the search index and for the sums.
        client.call_raw("item/search", json!({"query": "zebra"})).await?;
        client.call_raw("usage/read", json!({})).await?;
        tokio::time::sleep(Duration::from_secs(5)).await;
        for (name, method, params) in questions() {
            let mut times = Vec::new();
            for _ in 0..51 {
                let began = Instant::now();
                let answer = client.call_raw(method, &params).await?;
                times.push(began.elapsed());
                ensure!(!answer.as_str().contains(r#""data":[]"#), "{name} found nothing");
            }
            medians.push(percentile_ms(&mut times, 50));
        }
        columns.push(medians);
    }
    println!("| {store}, median ms | {FEW} threads | {many} | Ratio |\n|---|--:|--:|--:|");
    for ((name, ..), (few, many)) in questions().iter().zip(columns[0].iter().zip(&columns[1])) {
        println!("| {name} | {few:.2} | {many:.2} | {:.1} |", many / few);
    }
    let began = Instant::now();
    let pruned =
        client.call_raw("thread/prune", json!({"updatedBefore": START + 365 * DAY / 10})).await?;
    let deleted = pruned.parse::<Value>()?["deleted"].take();
    let (pruning, began) = (began.elapsed().as_secs_f64(), Instant::now());
    client.call_raw("item/search", json!({"query": "zebra"})).await?;
    println!(
        "\n`thread/prune` deleted {deleted} threads in {pruning:.1} s. The next search took {:.1} s.\n",
        began.elapsed().as_secs_f64()
    );
    Ok(())
}

async fn import(client: &Client, n: usize) -> Result<()> {
    let (is_rare, at_ms) =
        (n < FEW && n.is_multiple_of(200), (START + n * 2_654_435_761 % (365 * DAY)) * 1000);
    let file = if is_rare { "rare.rs".to_owned() } else { format!("module-{}.rs", n % 40) };
    let edit = json!({"path": file, "kind": {"type": "update"}, "diff": "@@ -1 +1 @@\n-a\n+b\n"});
    let changes = [
        json!({"settings": {"cwd": format!("/work/team-{}/app-{}", n % 10, n % 50), "model": format!("model-{}", n % 3)}}),
        json!({"turnStarted": {"turnId": "t"}}),
        json!({"item": {"type": "userMessage", "id": "a", "content": [{"type": "text", "text": "Fix the build"}]}}),
        json!({"item": {"type": "fileChange", "id": "b", "changes": [edit], "status": "completed"}}),
        json!({"usage": {"turnId": "t", "turn": {"inputTokens": 900, "outputTokens": 100, "totalTokens": 1000}}}),
        json!({"turnEnded": {"turnId": "t", "status": "completed"}}),
    ];
    let header = json!({
        "createdAtMs": at_ms,
        "name": format!("Task {n}{}", if is_rare { " on zebras" } else { "" }),
        "originator": if is_rare { "rare" } else { "common" },
        "projectId": format!("p{}", n % 40),
        "metadata": {"team": n % 40, "rare": is_rare},
    });
    let events = changes.map(|change| json!({"atMs": at_ms, "change": change}));
    let params = json!({"externalId": n.to_string(), "owner": format!("user-{}", n % 20), "header": header, "events": events});
    client.call_raw("thread/import", params).await?;
    Ok(())
}
