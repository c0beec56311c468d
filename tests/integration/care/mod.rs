//! Redaction, vacuum, backups, repair, and stores that are damaged, older or newer.

mod backups;
mod damage;
mod formats;
mod redaction;
mod repair;

use std::{fs, path::Path};

use crate::harness::*;

fn everything(home: &Home) -> Vec<Value> {
    let mut client = home.connect();
    let mut threads = Vec::new();
    for archived in [false, true] {
        for listed in client.all_pages("thread/list", json!({"archived": archived})) {
            let id = json!({"threadId": listed["id"]});
            let mut thread = client.whole(&text(&listed["id"]));
            thread["status"].take();
            thread["context"] = client.call("thread/context", id.clone())["items"].take();
            thread["goal"] = client.call("thread/goal/get", id.clone());
            thread["branches"] = client.call("thread/tree", id)["branches"].take();
            threads.push(thread);
        }
    }
    threads
}

/// A little of everything that a store can hold.
fn fill(home: &Home) {
    let mut client = home.connect();
    let root = text(&client.call("thread/start", json!({"cwd": "/project"}))["thread"]["id"]);
    for turn in ["a", "b", "gone"] {
        client.exchange(&root, turn);
    }
    let thread = client
        .fork_of(&root, json!({"lastTurnId": "b", "externalId": "key", "metadata": {"k": 1}}));
    let mut call = |method, mut params: Value| {
        params["threadId"] = json!(thread);
        client.call(method, params)
    };
    let messages = json!([
        {"role": "user", "content": "Never touch the vendor folder."},
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "Hm.", "signature": "sig"},
            {"type": "tool_use", "id": "call", "name": "read", "input": {"path": "a"}},
        ]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call", "content": "line ".repeat(4000)}]},
    ]);
    call("thread/goal/set", json!({"objective": "Ship"}));
    call(
        "turn/record",
        json!({"format": "anthropic", "items": messages, "usage": {"input_tokens": 4100, "output_tokens": 9}}),
    );
    call("turn/record", json!({"turnId": "left", "items": [agent_says(&noise(1, 70_000))]}));
    call("thread/revert", json!({"beforeTurnId": "left"}));
    call("item/annotate", json!({"itemId": "b.", "pinned": true, "label": "keep"}));
    call(
        "turn/record",
        json!({"items": [user("Go on"), {"type": "custom", "kind": "todo", "data": [1]}], "error": {"message": "no"}}),
    );
    assert!(call("thread/compact", json!({"targetTokens": 400}))["compaction"].is_object());
    call("item/redact", json!({"itemId": "a."}));
    call("thread/name/set", json!({"name": "Everything"}));
    call("turn/open", json!({"turnId": "open", "detached": true}));
    call(
        "item/append",
        json!({"turnId": "open", "appendId": "1", "items": [agent_says("working")]}),
    );
    client.call("thread/delete", json!({"threadId": root}));
    let archived = client
        .call("thread/start", json!({"cwd": "/project", "parentThreadId": thread}))["thread"]["id"]
        .take();
    client.call("thread/archive", json!({"threadId": archived}));
}

pub fn copy_folder(from: &Path, to: &Path) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(target).unwrap();
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// Changes the rows of a stopped store, behind threadle's back.
pub fn edit_rows(home: &Home, edit: impl FnOnce(&sled::Db)) {
    let config = sled::Config::new().path(home.data.join("store/sled.1")).flush_every_ms(None);
    let rows = config.open().unwrap();
    edit(&rows);
    rows.flush().unwrap();
    drop(rows);
    // A process that another test is starting may hold a copy of sled's lock for a moment.
    let log = fs::File::open(home.data.join("store/sled.1/db")).unwrap();
    log.lock().unwrap();
    log.unlock().unwrap();
}

/// Makes a stopped store one of format 1, whose journal kept every one of `commits`.
pub fn downgrade(home: &Home, commits: u64) {
    edit_rows(home, |rows| {
        rows.remove(b"V").unwrap();
        for commit in 1..=commits {
            let key = [b"J", &commit.to_be_bytes()[2..]].concat();
            rows.compare_and_swap(key, None::<&[u8]>, Some(&[][..])).unwrap().ok();
        }
    });
    let path = home.data.join("store/manifest.json");
    let mut manifest: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    (manifest["format"], manifest["commits"]) = (json!(1), json!(commits));
    fs::write(path, manifest.to_string()).unwrap();
}

#[test]
fn vacuum_gives_space_back() {
    let home = Home::new();
    let mut client = home.connect();
    let (kept, doomed) = (client.thread_of(&["a"]), client.start_thread());
    client.call("thread/unsubscribe", json!({"threadId": doomed}));
    client.call("turn/record", json!({"threadId": doomed, "items": [{"type": "custom", "kind": "blob", "data": noise(0, 6 << 20)}]}));
    client.call("thread/delete", json!({"threadId": doomed}));
    let sizes = home.json(&["vacuum"]);
    assert!(
        sizes["bytesAfter"].as_u64().unwrap() * 3 < sizes["bytesBefore"].as_u64().unwrap(),
        "{sizes}"
    );
    client.exchange(&kept, "b");
    assert_eq!(client.history(&kept).concat(), "a?a.b?b.");
}
