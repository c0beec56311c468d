//! Everyday questions of a history: when, where, which file, and at what cost.

pub mod lists;
mod search;
pub mod usage;

use crate::harness::*;

/// 2026-03-01 00:00 UTC.
const MARCH: i64 = 1_772_323_200;
const DAY: i64 = 86_400;

/// A session of one turn, as an import gives it. `header` may add to the thread's.
struct Session<'a> {
    name: &'a str,
    cwd: &'a str,
    at: i64,
    items: Vec<Value>,
    header: Value,
    model: &'a str,
    tokens: u64,
}

impl<'a> Session<'a> {
    fn new(name: &'a str, cwd: &'a str, at: i64) -> Self {
        Self {
            name,
            cwd,
            at,
            items: vec![user(name)],
            header: json!({}),
            model: "small",
            tokens: 0,
        }
    }

    fn import(mut self, connection: &mut Connection) -> String {
        let mut changes = vec![
            json!({"settings": {"cwd": self.cwd, "model": self.model}}),
            json!({"turnStarted": {"turnId": "t"}}),
        ];
        for (number, mut item) in self.items.into_iter().enumerate() {
            item["id"] = json!(format!("item-{number}"));
            changes.push(json!({"item": item}));
        }
        changes.push(json!({"usage": {"turnId": "t", "turn": tokens(self.tokens)}}));
        changes.push(json!({"turnEnded": {"turnId": "t", "status": "completed"}}));
        let events: Vec<_> = changes
            .iter()
            .map(|change| json!({"atMs": self.at * 1000, "change": change}))
            .collect();
        self.header["name"] = json!(self.name);
        if self.header["createdAtMs"].is_null() {
            self.header["createdAtMs"] = json!(self.at * 1000);
        }
        let params = json!({"externalId": self.name, "header": self.header, "events": events});
        text(&connection.call("thread/import", params)["threadId"])
    }
}

fn tokens(count: u64) -> Value {
    json!({"inputTokens": count, "totalTokens": count})
}

fn edit(path: &str) -> Value {
    let change =
        json!({"path": path, "kind": {"type": "update"}, "diff": "@@ -1 +1 @@\n-old\n+new\n"});
    json!({"type": "fileChange", "changes": [change], "status": "completed"})
}

fn printed(command: &str, output: &str) -> Value {
    json!({"type": "commandExecution", "command": command, "cwd": "/", "commandActions": [],
           "aggregatedOutput": output, "exitCode": 0, "status": "completed"})
}
