//! What a compaction to a quarter keeps of real sessions, beside two other ways to make room.
//!
//! `THREADLE_BENCH_SESSIONS` names a folder of other tools' session files.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use threadle::client::Client;

use crate::{
    compaction::{call, share, strings},
    support::{Home, block_on},
};

/// Measures the sessions whose context has at least `tokens`.
pub fn run(tokens: Option<usize>) -> Result<()> {
    let Ok(folder) = std::env::var("THREADLE_BENCH_SESSIONS") else {
        println!("Skipped: set THREADLE_BENCH_SESSIONS to a folder of session files.");
        return Ok(());
    };
    let home = Home::new()?;
    let imported: Value =
        serde_json::from_slice(&home.command(&["import", "--json", &folder]).output()?.stdout)?;
    println!("| Session | Tokens | Method | Tokens after | User sentences | Changed files |");
    println!("|---|---:|---|---:|---:|---:|");
    block_on(async {
        let client = home.connect().await?;
        for thread in imported["threads"].as_array().context("nothing was imported")? {
            let name = thread["source"].as_str().unwrap_or_default().trim_start_matches(&folder);
            measure(
                &client,
                name.trim_start_matches('/'),
                &thread["id"],
                tokens.unwrap_or(10_000) as u64,
            )
            .await?;
        }
        Ok(())
    })
}

/// Takes the session as it stood before its own first compaction, or else whole.
async fn measure(client: &Client, name: &str, id: &Value, least: u64) -> Result<()> {
    let read = call(client, "thread/read", json!({"threadId": id, "includeTurns": true})).await?;
    let items: Vec<_> =
        list(&read["thread"]["turns"]).flat_map(|turn| list(&turn["items"])).collect();
    let own = items.iter().position(|item| item["type"] == "contextCompaction");
    let earlier = &items[..own.unwrap_or(items.len())];
    let Some(last) = earlier.last() else { return Ok(()) };
    let (fork, whole) = context_at(client, id, last).await?;
    let tokens = whole["tokens"].as_u64().context("no token count")?;
    if tokens < least {
        return Ok(());
    }
    let (sentences, files) = facts(earlier);
    let row = |method: &str, after: &dyn std::fmt::Display, text: &str| {
        let [sentences, files] =
            [&sentences, &files].map(|all| share(all.iter().map(String::as_str), text));
        println!("| {name} | {tokens} | {method} | {after} | {sentences} | {files} |");
    };

    call(client, "thread/compact", json!({"threadId": fork})).await?;
    let compacted = call(client, "thread/context", json!({"threadId": fork})).await?;
    row("threadle", &compacted["tokens"], &strings(&compacted["items"]));
    let text: Vec<_> = strings(&whole["items"]).chars().collect();
    row("the last quarter of the text", &"", &String::from_iter(&text[text.len() / 4 * 3..]));
    if let Some(own) = own.map(|at| items[at]).filter(|own| own["summary"].is_string()) {
        let (_, context) = context_at(client, id, own).await?;
        row("the tool's own", &context["tokens"], &strings(&context["items"]));
    }
    Ok(())
}

/// A fork that ends at `item`, and its context.
async fn context_at(client: &Client, id: &Value, item: &Value) -> Result<(Value, Value)> {
    let params = json!({"threadId": id, "lastItemId": item["id"], "excludeTurns": true});
    let fork = call(client, "thread/fork", params).await?["thread"]["id"].take();
    let context = call(client, "thread/context", json!({"threadId": fork})).await?;
    Ok((fork, context))
}

/// The user's distinct sentences of four words or more, and the names of the files changed.
fn facts(items: &[&Value]) -> (BTreeSet<String>, BTreeSet<String>) {
    let of_type = |r#type: &'static str| items.iter().filter(move |item| item["type"] == r#type);
    let sentences = of_type("userMessage")
        .flat_map(|message| list(&message["content"]).filter_map(|part| part["text"].as_str()))
        .flat_map(|text| text.lines().flat_map(|line| line.split_inclusive(". ")))
        .map(|sentence| sentence.split_whitespace().collect::<Vec<_>>())
        .filter(|words| words.len() >= 4);
    let files = of_type("fileChange")
        .filter(|edit| edit["status"] == "completed")
        .flat_map(|edit| list(&edit["changes"]))
        .filter_map(|change| change["path"].as_str()?.rsplit('/').next());
    (sentences.map(|words| words.join(" ")).collect(), files.map(str::to_owned).collect())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
