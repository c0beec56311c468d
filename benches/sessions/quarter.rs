//! What a compaction to a quarter keeps of real sessions, beside two other ways to make room.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use threadle::client::Client;

use super::{Session, list};
use crate::compaction::{call, share, strings};

/// Measures the sessions whose context has at least `least` tokens.
pub async fn run(client: &Client, sessions: &[Session], least: u64) -> Result<()> {
    println!("| Session | Tokens | Method | Tokens after | User sentences | Changed files |");
    println!("|---|---:|---|---:|---:|---:|");
    for session in sessions {
        measure(client, session, least).await?;
    }
    Ok(())
}

/// Takes the session as it stood before its own first compaction, or else whole.
async fn measure(client: &Client, session: &Session, least: u64) -> Result<()> {
    let Session { name, id, turns, .. } = session;
    let items: Vec<_> = turns.iter().flat_map(|turn| list(&turn["items"])).collect();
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
