//! How long `thread/context` takes, for each pair of recorded and requested format.

use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};
use threadle::client::Client;

use crate::support::{Home, block_on, percentile_ms};

const FORMATS: [&str; 4] = ["items", "openaiResponses", "openaiChat", "anthropic"];
const MESSAGES_PER_TURN: usize = 4;
const READS: usize = 21;

pub fn run(size: Option<usize>) -> Result<()> {
    block_on(measure(size.unwrap_or(1000)))
}

async fn measure(messages: usize) -> Result<()> {
    let home = Home::new()?;
    let client = home.connect().await?;
    println!("Median round trip in ms, for {messages} messages of 2 kB on average.\n");
    println!("| Recorded as | {} |\n|---|{}", FORMATS.join(" | "), "--:|".repeat(FORMATS.len()));
    for recorded in FORMATS {
        let thread = record(&client, recorded, messages / MESSAGES_PER_TURN).await?;
        print!("| {recorded} |");
        for format in FORMATS {
            let mut times = Vec::new();
            for _ in 0..READS {
                let began = Instant::now();
                let params = json!({"threadId": thread, "format": format});
                client.call_raw("thread/context", params).await?;
                times.push(began.elapsed());
            }
            print!(" {:.1} |", percentile_ms(&mut times, 50));
        }
        println!();
    }
    Ok(())
}

async fn record(client: &Client, format: &str, turns: usize) -> Result<Value> {
    let mut started: Value = client.call_raw("thread/start", json!({})).await?.parse()?;
    let thread = started["thread"]["id"].take();
    client.call_raw("thread/unsubscribe", json!({"threadId": thread})).await?;
    for number in 0..turns {
        let params = json!({"threadId": thread, "format": format, "items": turn(format, number)});
        client.call_raw("turn/record", params).await?;
    }
    Ok(thread)
}

/// A question, a call, its result and an answer.
fn turn(format: &str, number: usize) -> Value {
    let id = format!("call_{number}");
    let said = format!("Step {number} reads the file and says what is in it. ").repeat(20);
    let output = format!("    let line_{number} = \"a line of source code\";\n").repeat(140);
    let says = |role, content: Value| json!({"role": role, "content": content});
    let (question, answer) = (says("user", json!(said)), says("assistant", json!(said)));
    match format {
        "items" => json!([
            {"type": "userMessage", "content": [{"type": "text", "text": said}]},
            {"type": "commandExecution", "id": id, "command": "cat a", "status": "inProgress"},
            {"type": "commandExecution", "id": id, "command": "cat a", "aggregatedOutput": output},
            {"type": "agentMessage", "text": said},
        ]),
        "openaiResponses" => json!([
            question,
            {"type": "function_call", "call_id": id, "name": "read", "arguments": "{}"},
            {"type": "function_call_output", "call_id": id, "output": output},
            answer,
        ]),
        "openaiChat" => json!([
            question,
            {"role": "assistant", "tool_calls": [
                {"id": id, "type": "function", "function": {"name": "read", "arguments": "{}"}},
            ]},
            {"role": "tool", "tool_call_id": id, "content": output},
            answer,
        ]),
        _ => json!([
            question,
            says("assistant", json!([{"type": "tool_use", "id": id, "name": "read", "input": {}}])),
            says("user", json!([{"type": "tool_result", "tool_use_id": id, "content": output}])),
            answer,
        ]),
    }
}
