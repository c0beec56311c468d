//! How much of what an agent needs next survives a compaction or a handover.
//!
//! Each session is cut at a half and at three quarters of its turns. A name, of code or of a file,
//! is needed if it occurred before the cut, and the agent wrote it after the cut before anything
//! showed it again.

use std::{collections::BTreeSet, sync::LazyLock};

use anyhow::Result;
use regex::Regex;
use serde_json::{Value, json};
use threadle::client::Client;

use super::{Session, list};
use crate::compaction::call;

const CONTEXT_TOKENS: usize = 8000;
const HANDOVER_TOKENS: usize = 2500;
const ITEMS_AHEAD: usize = 80;
/// A cut with a smaller context, or with fewer needed names, tests nothing.
const LEAST_TOKENS: u64 = 40_000;
const FEWEST_NAMES: usize = 5;

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"\b(?:[A-Za-z]*[a-z][A-Z][A-Za-z0-9]{3,}|[a-z]+(?:_[a-z0-9]+)+|[\w-]+\.(?:go|md|rs|ts|py|toml|json|yml))\b";
    Regex::new(name).expect("the pattern is valid")
});

pub async fn run(client: &Client, sessions: &[Session]) -> Result<()> {
    let (mut all, mut kept) = (0, [0; 4]);
    for Session { id, turns, .. } in sessions {
        for cut in BTreeSet::from([turns.len() / 2, turns.len() * 3 / 4]).range(1..).copied() {
            let needed = needed(turns, cut);
            let params =
                json!({"threadId": id, "lastTurnId": turns[cut - 1]["id"], "excludeTurns": true});
            let fork = call(client, "thread/fork", params).await?["thread"]["id"].take();
            let context =
                || call(client, "thread/context", json!({"threadId": fork, "format": "anthropic"}));
            let whole = context().await?;
            if whole["tokens"].as_u64() < Some(LEAST_TOKENS) || needed.len() < FEWEST_NAMES {
                continue;
            }
            let params = json!({"threadId": fork, "targetTokens": CONTEXT_TOKENS});
            call(client, "thread/compact", params).await?;
            let params = json!({"threadId": fork, "maxTokens": HANDOVER_TOKENS});
            let text: Vec<_> = texts(&whole["items"]).join("\n").chars().collect();
            // These sessions average three and a half characters to a token.
            let latest = |tokens: usize| {
                String::from_iter(&text[text.len().saturating_sub(tokens * 7 / 2)..])
            };
            let views = [
                context().await?["items"].take(),
                latest(CONTEXT_TOKENS).into(),
                call(client, "thread/handover", params).await?["handover"].take(),
                latest(HANDOVER_TOKENS).into(),
            ];
            all += needed.len();
            for (kept, view) in kept.iter_mut().zip(&views) {
                *kept += names(view).intersection(&needed).count();
            }
        }
    }
    let [context, last_context, handover, last_handover] = kept.map(|it| it as f64 / all as f64);
    println!("| Share of {all} needed names | threadle | The latest text alone |\n|---|--:|--:|");
    println!("| A context of {CONTEXT_TOKENS} tokens | {context:.2} | {last_context:.2} |");
    println!("| A handover of {HANDOVER_TOKENS} tokens | {handover:.2} | {last_handover:.2} |\n");
    Ok(())
}

fn needed(turns: &[Value], cut: usize) -> BTreeSet<&str> {
    let known: BTreeSet<_> = turns[..cut].iter().flat_map(|turn| names(&turn["items"])).collect();
    let (mut shown, mut needed) = (BTreeSet::new(), BTreeSet::new());
    for item in turns[cut..].iter().flat_map(|turn| list(&turn["items"])).take(ITEMS_AHEAD) {
        let written = match item["type"].as_str().unwrap_or_default() {
            "commandExecution" => names(&item["command"]),
            "dynamicToolCall" | "mcpToolCall" => names(&item["arguments"]),
            "agentMessage" => names(&item["text"]),
            "fileChange" => list(&item["changes"]).flat_map(|it| names(&it["path"])).collect(),
            _ => BTreeSet::new(),
        };
        needed.extend(written.intersection(&known).filter(|name| !shown.contains(*name)));
        shown.extend(names(item));
    }
    needed
}

fn names(value: &Value) -> BTreeSet<&str> {
    let found = texts(value).into_iter().flat_map(|text| NAME.find_iter(text));
    found.map(|name| name.as_str()).filter(|name| name.len() >= 8).collect()
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(values) => values.iter().flat_map(texts).collect(),
        Value::Object(members) => {
            let is_content = |key: &str| !["id", "type", "opaque", "status"].contains(&key);
            members
                .iter()
                .filter(|(key, _)| is_content(key))
                .flat_map(|(_, it)| texts(it))
                .collect()
        }
        _ => Vec::new(),
    }
}
