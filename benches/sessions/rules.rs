//! How many of twenty rules, spread through real turns, a handover and a small context keep.

use anyhow::Result;
use serde_json::{Value, json};
use threadle::client::Client;

use super::{Session, list};
use crate::compaction::{call, share, strings};

/// Model-written: twenty in English, then twenty in other languages. Many are plain statements.
const RULES: &str = include_str!("rules.txt");
const TURNS: usize = 150;
const WINDOW: u64 = 16_000;

pub async fn run(client: &Client, sessions: &[Session]) -> Result<()> {
    let turns: Vec<_> = sessions.iter().flat_map(|session| &session.turns).take(TURNS).collect();
    let rules: Vec<_> = RULES.lines().collect();
    println!(
        "| Rules among {} turns | A {WINDOW}-token window | A handover | One of 2,500 tokens |",
        turns.len()
    );
    println!("|---|--:|--:|--:|");
    for (language, rules) in ["English", "Other languages"].into_iter().zip(rules.chunks(20)) {
        let cwd = sessions.first().map(|session| &session.cwd);
        let params =
            json!({"ephemeral": true, "cwd": cwd, "compaction": {"contextWindow": WINDOW}});
        let id = call(client, "thread/start", params).await?["thread"]["id"].take();
        let (mut unsaid, mut context) = (rules.iter().enumerate().peekable(), Value::Null);
        for (at, turn) in turns.iter().enumerate() {
            let is_plain = |item: &&Value| {
                item["type"] != "contextCompaction" && item["status"] != "inProgress"
            };
            let mut items: Vec<_> = list(&turn["items"]).filter(is_plain).cloned().collect();
            while let Some((number, rule)) =
                unsaid.next_if(|(number, _)| number * turns.len() / rules.len() <= at)
            {
                // Half are messages of their own, and half end one that the user really sent.
                match items.first_mut().and_then(|item| item.pointer_mut("/content/0/text")) {
                    Some(Value::String(said)) if number % 2 == 1 && !said.starts_with('/') => {
                        *said += &format!("\n\n{rule}")
                    }
                    _ => items.insert(
                        0,
                        json!({"type": "userMessage", "content": [{"type": "text", "text": rule}]}),
                    ),
                }
            }
            if !items.is_empty() {
                call(client, "turn/record", json!({"threadId": id, "items": items})).await?;
                context = call(client, "thread/context", json!({"threadId": id})).await?;
            }
        }
        let handover = |tokens: Option<u64>| {
            call(client, "thread/handover", json!({"threadId": id, "maxTokens": tokens}))
        };
        let views = [context, handover(None).await?, handover(Some(2500)).await?];
        let kept = views.map(|view| share(rules.iter().copied(), &strings(&view)));
        println!("| {language} | {} |", kept.join(" | "));
    }
    println!();
    Ok(())
}
