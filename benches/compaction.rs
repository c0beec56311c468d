//! What compaction keeps, and how long it takes.

use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use threadle::client::Client;

use crate::support::{Home, block_on};

const TASK: &str = "Move the invoicing service from the monolith into its own deployable.";
/// Model-written, in many languages, and nearly all without a word such as "must" or "never".
const STATEMENTS: &str = include_str!("statements.txt");
const WINDOW: u64 = 16_000;
const TRIGGER: u64 = 12_000;

const VERBS: [&str; 12] = [
    "check", "tidy", "review", "refactor", "document", "profile", "rename", "simplify", "inspect",
    "split", "extend", "test",
];
const NOUNS: [&str; 24] = [
    "parser",
    "router",
    "cache",
    "queue",
    "logger",
    "schema",
    "handler",
    "client",
    "worker",
    "mapper",
    "loader",
    "index",
    "buffer",
    "session",
    "adapter",
    "filter",
    "encoder",
    "scheduler",
    "validator",
    "formatter",
    "registry",
    "resolver",
    "tracer",
    "builder",
];

/// What the user says in the turns where nothing is planted.
type Routine = fn(usize) -> String;

const ROUTINES: [(&str, Routine); 4] = [
    ("the same words", |_| "Looks good. Please continue.".to_owned()),
    ("numbered", |turn| {
        format!("Now do step {turn}. You must always run the tests, and never skip module_{turn}.")
    }),
    ("varied requests", |turn| {
        let openings =
            ["Could you", "Please", "Next,", "When you have a moment,", "I think we should"];
        let (verb, noun, other) =
            (pick(&VERBS, turn, 1), pick(&NOUNS, turn, 2), pick(&NOUNS, turn, 3));
        format!(
            "{} {verb} the {noun} and see how it affects the {other}.",
            pick(&openings, turn, 4)
        )
    }),
    ("random words", |turn| {
        let word = |at| format!("{}{}", pick(&VERBS, turn, at), pick(&NOUNS, turn, at + 100));
        let sentence = |from| (from..from + 12).map(word).collect::<Vec<_>>().join(" ") + ".";
        [sentence(0), sentence(20), sentence(40)].join(" ")
    }),
];

fn pick<'a>(from: &[&'a str], turn: usize, salt: usize) -> &'a str {
    let hash = blake3::hash(format!("{turn} {salt}").as_bytes());
    from[usize::from(hash.as_bytes()[0]) % from.len()]
}

pub async fn call(client: &Client, method: &str, params: Value) -> Result<Value> {
    Ok(client.call_raw(method, params).await?.parse()?)
}

/// A turn with a command of about `lines` × 20 tokens, and perhaps an edit.
fn turn_items(turn: usize, said: &str, lines: usize, file: Option<&str>) -> Vec<Value> {
    let noun = pick(&NOUNS, turn, 0);
    let line = |at| {
        format!(
            "test {noun}::{}_{} ... ok ({} ms, run {turn})\n",
            pick(&VERBS, turn, at),
            pick(&NOUNS, at, turn),
            at * turn % 977
        )
    };
    let edit = file.map(|path| {
        json!({"type": "fileChange", "changes": [{"path": path, "kind": {"type": "add"}, "diff": line(0).repeat(5)}]})
    });
    let mut items = vec![
        json!({"type": "userMessage", "content": [{"type": "text", "text": said}]}),
        json!({"type": "commandExecution", "command": format!("cargo test {noun}"), "exitCode": 0,
               "aggregatedOutput": (0..lines).map(line).collect::<String>()}),
    ];
    items.extend(edit);
    items.push(json!({"type": "agentMessage", "text": format!("I worked on the {noun} in step {turn}, and its tests pass.")}));
    items
}

/// Runs `turns` turns through a small window, with statements and edits planted early.
pub fn retention(turns: Option<usize>) -> Result<()> {
    println!(
        "| Routine messages | Compactions | Largest context | Task | Statements | Changed files |"
    );
    println!("|---|---:|---:|---|---:|---:|");
    block_on(async {
        let home = Home::new()?;
        let client = home.connect().await?;
        for (name, routine) in ROUTINES {
            println!("| {name} | {} |", retain(&client, turns.unwrap_or(400), routine).await?);
        }
        println!("\nThe window is {WINDOW} tokens, and the trigger {TRIGGER}.");
        Ok(())
    })
}

async fn retain(client: &Client, turns: usize, routine: Routine) -> Result<String> {
    let started = call(
        client,
        "thread/start",
        json!({"ephemeral": true, "compaction": {"contextWindow": WINDOW}}),
    )
    .await?;
    let id = &started["thread"]["id"];
    let (mut unsaid, mut files, mut largest) = (STATEMENTS.lines(), Vec::new(), 0);
    let mut context = Value::Null;
    for turn in 0..turns {
        // Half of the statements stand alone, and half follow routine words.
        let said = match (turn, turn % 4) {
            (0, _) => TASK.to_owned(),
            (_, 1) => unsaid.next().map_or_else(|| routine(turn), str::to_owned),
            (_, 2) => format!("{} {}", routine(turn), unsaid.next().unwrap_or_default()),
            _ => routine(turn),
        };
        let file = (turn < 30 || turn % 10 == 0)
            .then(|| format!("src/{}/part_{turn}.rs", pick(&NOUNS, turn, 9)));
        let items = turn_items(turn, &said, 15, file.as_deref());
        files.extend(file);
        call(client, "turn/record", json!({"threadId": id, "items": items})).await?;
        context = call(client, "thread/context", json!({"threadId": id})).await?;
        largest = largest.max(context["tokens"].as_u64().context("no token count")?);
    }
    let text = strings(&context["items"]);
    let audit = call(client, "thread/audit", json!({"threadId": id})).await?;
    let compactions = audit["compactions"].as_array().map_or(0, Vec::len);
    let task = if text.contains(TASK) { "kept" } else { "lost" };
    let (statements, files) =
        (share(STATEMENTS.lines(), &text), share(files.iter().map(String::as_str), &text));
    Ok(format!("{compactions} | {largest} | {task} | {statements} | {files}"))
}

/// All the strings in `value`, with their white space made plain.
pub fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => text.split_whitespace().flat_map(|word| [word, " "]).collect(),
        Value::Array(values) => values.iter().map(strings).collect(),
        Value::Object(members) => members.values().map(strings).collect(),
        _ => String::new(),
    }
}

/// How many of `wanted` are in `text`, word for word.
pub fn share<'a>(wanted: impl Iterator<Item = &'a str>, text: &str) -> String {
    let found: Vec<_> = wanted.map(|wanted| text.contains(wanted)).collect();
    format!("{} of {}", found.iter().filter(|&&found| found).count(), found.len())
}

/// Makes a turn.
type Shape = fn(usize) -> Vec<Value>;

/// Kinds of thread, each with the tokens in one of its turns.
const SHAPES: [(&str, usize, Shape); 2] = [
    ("tool output", 2000, |turn| {
        turn_items(turn, &ROUTINES[2].1(turn), 108, Some(&format!("src/part_{}.rs", turn % 200)))
    }),
    ("talk", 1000, |turn| {
        let prose = |from: usize, sentences| {
            (from..from + sentences).map(ROUTINES[2].1).collect::<Vec<_>>().join(" ")
        };
        vec![
            json!({"type": "userMessage", "content": [{"type": "text", "text": prose(turn * 100, 20)}]}),
            json!({"type": "agentMessage", "text": prose(turn * 100 + 20, 48)}),
        ]
    }),
];

/// Fills a thread to `tokens` and compacts it, again and again.
pub fn speed(tokens: Option<usize>) -> Result<()> {
    const ROUNDS: usize = 4;
    println!("| Mostly | Target | Round | Tokens before | After | Compaction (ms) |");
    println!("|---|---|---:|---:|---:|---:|");
    block_on(async {
        let home = Home::new()?;
        let client = home.connect().await?;
        for ((name, turn_tokens, shape), target) in
            SHAPES.iter().flat_map(|shape| [(shape, None), (shape, Some(20_000))])
        {
            let started = call(&client, "thread/start", json!({})).await?;
            let (id, mut turns, mut size) = (&started["thread"]["id"], 0.., 0);
            for round in 1..=ROUNDS {
                let missing = tokens.unwrap_or(1_000_000).saturating_sub(size);
                for turn in turns.by_ref().take(missing / turn_tokens) {
                    call(&client, "turn/record", json!({"threadId": id, "items": shape(turn)}))
                        .await?;
                }
                // Nothing has read the new turns, so the time includes loading and counting them.
                let start = Instant::now();
                let done = call(
                    &client,
                    "thread/compact",
                    json!({"threadId": id, "targetTokens": target}),
                )
                .await?;
                let ms = start.elapsed().as_secs_f64() * 1e3;
                let target = target.map_or("default".to_owned(), |target: u64| target.to_string());
                println!(
                    "| {name} | {target} | {round} | {} | {} | {ms:.0} |",
                    done["tokensBefore"], done["tokensAfter"]
                );
                size = done["tokensAfter"].as_u64().context("no token count")?.try_into()?;
            }
        }
        Ok(())
    })
}
