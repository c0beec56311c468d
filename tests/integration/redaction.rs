//! `store/redact`, and what every redaction promises: that it is total, and stays so.

use std::{collections::BTreeSet, fs, process::Stdio};

use proptest::{prelude::*, test_runner::RngSeed};
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::*;

const SECRET: &str = "sk-zq81xkp0vtt";

/// Each method that stores text, with `§` in every string that it takes but for the ids.
fn writes() -> Vec<(&'static str, Value)> {
    let settings = json!({
        "cwd": "/§", "model": "§", "modelProvider": "§", "serviceTier": "§", "effort": "§",
        "baseInstructions": format!("{}§", "Be brief. ".repeat(40)), "developerInstructions": "§",
        "config": {"§": "§"}, "sandboxPolicy": {"type": "workspaceWrite", "writableRoots": ["/§"]},
        "dynamicTools": [{"name": "§", "description": "§", "inputSchema": {"title": "§"}}],
        "compaction": {"prompt": "§"}, "metadata": {"§": "§", "id": "§", "type": "§"},
        "projectId": "§", "threadSource": "§",
    });
    let items = json!([
        {"type": "userMessage", "id": "first", "clientId": "§", "content": [
            {"type": "text", "text": "Never print §."}, {"type": "mention", "name": "§", "path": "§"},
            {"type": "image", "url": "https://example.com/§"}]},
        {"type": "agentMessage", "text": "§", "source": "§", "detail": "§", "§": {"id": "§", "kind": "§"}},
        {"type": "reasoning", "summary": ["§"], "content": ["§"]},
        {"type": "plan", "text": "§"},
        {"type": "hookPrompt", "fragments": [{"text": "§", "hookRunId": "§"}]},
        {"type": "commandExecution", "command": "§", "cwd": "/§", "aggregatedOutput": "§", "status": "failed"},
        {"type": "fileChange", "changes": [{"path": "§", "diff": "+§", "kind": {"type": "add"}}]},
        {"type": "mcpToolCall", "server": "§", "tool": "§", "arguments": {"§": "§"}, "error": {"message": "§"}},
        {"type": "dynamicToolCall", "tool": "§", "arguments": ["§"], "contentItems": [{"type": "inputText", "text": "§"}]},
        {"type": "webSearch", "query": "§"},
        {"type": "custom", "kind": "§", "data": {"source": "§", "role": "§"}},
        {"type": "§", "format": "§", "status": "§"},
    ]);
    let chat = json!([
        {"role": "user", "name": "§", "content": "§"},
        {"role": "assistant", "content": "§", "reasoning_content": "§", "tool_calls": [
            {"id": "call_1", "type": "function", "function": {"name": "§", "arguments": "{\"a\":\"§§\"}"}}]},
        {"role": "tool", "tool_call_id": "call_1", "content": "{\"key\":\"§§\"}"},
    ]);
    let anthropic = json!([
        {"role": "user", "content": [{"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "§"}}]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "§", "signature": "§"}, {"type": "text", "text": "§"}]},
    ]);
    let said = json!([{"type": "text", "text": "§"}]);
    let import = json!({
        "externalId": "imported", "cursor": "§",
        "header": {"name": "§", "originator": "§", "metadata": {"k": "§"}},
        "events": [{"atMs": 1, "change": {"injected": {"type": "agentMessage", "id": "i", "text": "§"}}}],
    });
    vec![
        ("thread/start", settings),
        (
            "turn/record",
            json!({"items": items, "error": {"message": "§", "additionalDetails": "§"}}),
        ),
        ("turn/record", json!({"format": "openaiChat", "items": chat})),
        ("thread/settings/update", json!({"effort": "§ more", "personality": "§"})),
        ("turn/record", json!({"turnId": "left", "format": "anthropic", "items": anthropic})),
        ("thread/inject_items", json!({"items": [{"role": "developer", "content": "§"}]})),
        ("thread/goal/set", json!({"objective": "§"})),
        ("thread/name/set", json!({"name": "About §"})),
        (
            "thread/metadata/update",
            json!({"gitInfo": {"sha": "§", "branch": "§", "originUrl": "§"}}),
        ),
        ("item/annotate", json!({"itemId": "first", "label": "§"})),
        (
            "turn/record",
            json!({"items": [agent_says(&"Fine. ".repeat(3000)), agent_says("Done.")]}),
        ),
        ("thread/compact", json!({"keepRecentTokens": 0})),
        ("thread/checkout", json!({"itemId": "first", "branchSummary": "It said §."})),
        ("turn/open", json!({"turnId": "open"})),
        ("item/append", json!({"turnId": "open", "appendId": "§", "items": [agent_says("§")]})),
        (
            "turn/steer",
            json!({"expectedTurnId": "open", "input": said, "clientUserMessageId": "§"}),
        ),
        ("turn/close", json!({"turnId": "open", "error": {"message": "§"}})),
        ("thread/resume", json!({"developerInstructions": "Now §"})),
        ("thread/fork", json!({"ephemeral": true, "branchSummary": "§", "beforeTurnId": "open"})),
        ("thread/fork", json!({"model": "§ too", "metadata": {"k": "§"}})),
        ("thread/import", import),
        ("thread/restore", json!({"handover": null})),
    ]
}

/// `value` with the secret for each `§`, and the secret as it reads inside JSON for each `§§`.
fn planted(value: &Value, secret: &str) -> Value {
    let escaped = |text: &str| {
        let quoted = json!(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let text =
        value.to_string().replace("§§", &escaped(&escaped(secret))).replace('§', &escaped(secret));
    serde_json::from_str(&text).unwrap()
}

fn thread_ids(client: &mut Connection) -> BTreeSet<String> {
    let stored = client.all_pages("thread/list", json!({}));
    let loaded = client.call("thread/loaded/list", json!({}));
    stored.iter().map(|thread| &thread["id"]).chain(list(&loaded["data"])).map(text).collect()
}

/// All that any method shows of any thread.
fn shown(client: &mut Connection) -> String {
    let mut all = vec![json!(client.all_pages("thread/list", json!({})))];
    for id in thread_ids(client) {
        for (method, mut params) in [
            ("thread/read", json!({"includeTurns": true})),
            ("thread/items/list", json!({"limit": 100})),
            ("thread/tree", json!({})),
            ("thread/export", json!({})),
            ("thread/goal/get", json!({})),
            ("thread/audit", json!({})),
            ("thread/compact/preview", json!({})),
            ("thread/handover", json!({"format": "json"})),
            ("thread/context", json!({})),
            ("thread/context", json!({"format": "anthropic"})),
            ("thread/context", json!({"format": "openaiChat"})),
            ("thread/resume", json!({"afterSeq": 0})),
        ] {
            params["threadId"] = json!(id);
            all.push(client.call(method, params));
        }
    }
    all.extend(client.drain());
    json!(all).to_string()
}

fn index_has_term(home: &Home, wanted: &str) -> bool {
    let files = walkdir::WalkDir::new(home.data.join("index")).into_iter().flatten();
    let meta = files.map(walkdir::DirEntry::into_path).find(|path| path.ends_with("meta.json"));
    let index = tantivy::Index::open_in_dir(meta.unwrap().parent().unwrap()).unwrap();
    let (schema, searcher) = (index.schema(), index.reader().unwrap().searcher());
    let mut fields = schema.fields().filter(|(_, entry)| entry.is_indexed());
    fields.any(|(field, _)| {
        searcher.segment_readers().iter().any(|segment| {
            let terms = segment.inverted_index(field).unwrap();
            let mut terms = terms.terms().stream().unwrap();
            while terms.advance() {
                if memchr::memmem::find(terms.key(), wanted.as_bytes()).is_some() {
                    return true;
                }
            }
            false
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_text_in_every_string_of_every_write_leaves_no_trace(word in "zq[0-9]{8}x", rest in "[\"\\\\é+=]{2}[0-9]{3}") {
        let (home, secret) = (Home::new(), format!("{word}-{rest}"));
        let mut client = home.connect();
        let mut thread = Value::Null;
        for (method, params) in writes() {
            let mut params = planted(&params, &secret);
            match method {
                "thread/start" | "thread/import" => {}
                "thread/restore" => {
                    params = client.call("thread/handover", json!({"threadId": thread, "format": "json"}));
                }
                _ => params["threadId"] = thread.clone(),
            }
            let mut result = client.call(method, params);
            if thread.is_null() {
                thread = result["thread"]["id"].take();
            }
        }
        client.call("item/search", json!({"query": word}));
        prop_assert!(index_has_term(&home, &word) && !home.files_holding(&word).is_empty());
        let found = client.call("store/redact", json!({"text": secret, "dryRun": true}));
        prop_assert_eq!(list(&found["threadIds"]).len(), 5);
        prop_assert!(shown(&mut client).contains(&word));

        let removed = client.call("store/redact", json!({"text": secret}));
        prop_assert_eq!(&removed["remainingThreadIds"], &json!([]));
        client.drain();
        let shown = shown(&mut client);
        let around = |at: usize| String::from_utf8_lossy(&shown.as_bytes()[at.saturating_sub(200)..at]);
        prop_assert_eq!(shown.find(&word).map(around), None);
        prop_assert_eq!(&client.call("item/search", json!({"query": word}))["data"], &json!([]));
        home.ok(&["vacuum"]);
        // A backup has every row whole, where the store's files may split one.
        home.ok(&["backup", home.data.join("rows").to_str().unwrap()]);
        prop_assert_eq!(home.files_holding(&word), Vec::<std::path::PathBuf>::new());
        prop_assert!(!index_has_term(&home, &word));
        home.ok(&["verify"]);
    }
}

#[test]
fn the_command_reads_the_text_from_its_input_and_keeps_to_the_thread_that_it_is_given() {
    let home = Home::new();
    let mut client = home.connect();
    let (named, other) = (client.start_thread(), client.start_thread());
    let child =
        text(&client.call("thread/start", json!({"parentThreadId": named}))["thread"]["id"]);
    for thread in [&named, &child, &other] {
        client.call("turn/record", json!({"threadId": thread, "items": [user(SECRET)]}));
    }
    assert!(home.ok(&["redact", SECRET, "--dry-run"]).starts_with("The text is in 3 threads"));
    let input = home.scratch().join("secret.txt");
    fs::write(&input, format!("\u{feff}{SECRET}\r\n")).unwrap();
    let ran = Ran::of(
        home.command(&["redact", "-", &named]).stdin(Stdio::from(fs::File::open(input).unwrap())),
    );
    assert!(ran.stdout.starts_with("Removed the text from 2 threads"), "{ran:?}");
    assert_eq!(
        [named, child, other].map(|thread| client.history(&thread).concat()),
        ["[redacted]", "[redacted]", SECRET]
    );
    assert!(home.fails(1, &["redact", "sk"]).contains("4 characters"));
}

#[test]
fn a_text_in_an_id_is_reported_and_goes_with_its_thread() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.thread_of(&[SECRET]);
    client.call("thread/start", json!({"externalId": SECRET}));
    client.thread_of(&["clean"]);
    let complaint = home.fails(1, &["redact", SECRET]);
    assert_eq!(client.history(&thread), ["[redacted]?", "[redacted]."]);

    let advice: Vec<_> = complaint.split('`').nth(1).unwrap().split(' ').skip(1).collect();
    home.ok(&[&advice[..], &["--yes"]].concat());
    home.ok(&["vacuum"]);
    assert!(home.files_holding(SECRET).is_empty());
    assert_eq!(client.all_pages("thread/list", json!({})).len(), 1);
}

#[test]
fn a_whole_item_loses_the_members_whose_names_are_also_those_of_keywords() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    let item = json!({
        "type": "commandExecution", "id": "leak", "command": "ls", "source": "userShell",
        "detail": SECRET, "more": {"source": SECRET, "id": SECRET, "name": SECRET},
    });
    client.call("turn/record", json!({"threadId": thread, "items": [item]}));
    client.call("item/redact", json!({"threadId": thread, "itemId": "leak"}));
    let item = client.whole(&thread)["turns"][0]["items"][0].take();
    assert!(!item.to_string().contains(SECRET), "{item}");
    assert_eq!((&item["source"], &item["status"]), (&json!("userShell"), &json!("completed")));
}

/// Imports a turn of these items as a new branch, as an importer does with a file that was rewritten.
fn import(client: &mut Connection, key: &str, texts: [&str; 2]) -> String {
    let known = client.call("thread/import", json!({"externalId": key}));
    let item = |id, text| json!({"item": {"type": "agentMessage", "id": id, "text": text}});
    let changes = [
        json!({"headMoved": {"itemId": null}}),
        json!({"turnStarted": {"turnId": "t"}}),
        item("leak", texts[0]),
        item("other", texts[1]),
        json!({"turnEnded": {"turnId": "t", "status": "completed"}}),
    ];
    let events = changes.map(|change| json!({"atMs": 1, "change": change}));
    let batch = json!({"externalId": key, "events": events, "cursor": "c", "expectedCursor": known["cursor"]});
    text(&client.call("thread/import", batch)["threadId"])
}

#[test]
fn no_later_import_brings_back_what_was_redacted() {
    let said = format!("Use {SECRET} now.");
    for (method, params, expected, elsewhere) in [
        ("store/redact", json!({"text": SECRET}), "Use [redacted] now.", said.as_str()),
        ("item/redact", json!({"itemId": "leak", "text": SECRET}), "Use [redacted] now.", &said),
        ("item/redact", json!({"itemId": "leak"}), "[redacted]", &said),
        (
            "store/redact",
            json!({"text": SECRET, "threadId": null}),
            "Use [redacted] now.",
            "Use [redacted] now.",
        ),
    ] {
        let (home, mut params) = (Home::new(), params);
        let mut client = home.connect();
        let thread = import(&mut client, "session", [&said, "Fine."]);
        params.as_object_mut().unwrap().entry("threadId").or_insert(json!(thread));
        client.call(method, params);
        home.ok(&["vacuum"]);
        assert!(home.files_holding(SECRET).is_empty());

        // The memory of it moves with a backup, and outlasts the thread.
        let (moved, backup) = (Home::new(), home.scratch().join("backup"));
        home.ok(&["backup", backup.to_str().unwrap()]);
        moved.ok(&["restore-backup", backup.to_str().unwrap()]);
        moved.ok(&["delete", "--yes", &thread]);
        for mut client in [client, moved.connect()] {
            let thread = import(&mut client, "session", [&said, "Changed."]);
            assert_eq!(client.history(&thread), [expected, "Changed."]);
            let other = import(&mut client, "another session", [&said, "Fine."]);
            assert_eq!(client.history(&other)[0], elsewhere);
        }
    }
}

/// A thread whose first message is the secret, and its forks.
fn leaking_family(client: &mut Connection, forks: usize) -> (String, Vec<String>) {
    let thread = client.start_thread();
    let mut leak = user(SECRET);
    leak["id"] = json!("leak");
    client.call("turn/record", json!({"threadId": thread, "items": [leak]}));
    let forks =
        (0..forks).map(|_| client.fork_of(&thread, json!({"excludeTurns": true}))).collect();
    (thread, forks)
}

#[test]
fn a_redaction_that_is_killed_is_finished_at_the_next_start() {
    for (method, heard) in [("item/redact", "item/redacted"), ("store/redact", "thread/redacted")] {
        let home = Home::new();
        let mut client = home.connect();
        let (thread, forks) = leaking_family(&mut client, 200);
        let name = json!({"threadId": forks[199], "name": format!("About {SECRET}")});
        client.call("thread/name/set", name);
        let daemon = home.daemon_pid().and_then(Pid::from_raw).unwrap();
        client.request(method, json!({"threadId": thread, "itemId": "leak", "text": SECRET}));
        client.wait_for(heard);
        kill_process(daemon, Signal::KILL).unwrap();
        eventually("the daemon is dead", || !home.is_owned());

        let threads = home.connect().all_pages("thread/list", json!({"limit": 100}));
        assert_eq!(threads.iter().filter(|thread| thread["preview"] == "[redacted]").count(), 201);
        assert!(!json!(threads).to_string().contains(SECRET));
    }
}

#[test]
fn a_thread_that_is_being_deleted_is_whole_or_not_found_and_never_damaged() {
    let home = Home::new();
    let (mut client, mut deleter) = (home.connect(), home.connect());
    for method in ["item/redact", "thread/context", "thread/handover", "thread/export"] {
        let (thread, forks) = leaking_family(&mut client, 1);
        let items = vec![agent_says("More."); 3000];
        client.call("turn/record", json!({"threadId": forks[0], "items": items}));
        client.call("thread/unsubscribe", json!({"threadId": forks[0]}));
        let subject = if method == "item/redact" { &thread } else { &forks[0] };
        let request = client.request(method, json!({"threadId": subject, "itemId": "leak"}));
        deleter.call("thread/delete", json!({"threadId": forks[0]}));
        let error = client.reply(request)["error"].take();
        assert!(
            error.is_null() || (subject != &thread && error["data"]["kind"] == "notFound"),
            "{method}: {error}"
        );
        client.drain();
    }
}
