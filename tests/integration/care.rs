//! Redaction, vacuum, backups, and stores that are damaged or newer.

use std::{fs, path::Path};

use crate::harness::*;

const SECRET: &str = "hunter2-Zq81xKp0vTT";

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

#[test]
fn a_redacted_secret_is_unreadable_at_once_and_in_no_file_after_a_vacuum() {
    for by_text in [true, false] {
        let home = Home::new();
        let mut client = home.connect();
        let thread = client.start_thread();
        let mut leak =
            user(&format!("Deploy it. The password is {SECRET} and you must never print it."));
        leak["id"] = json!("leak");
        client.call(
            "turn/record",
            json!({"threadId": thread, "items": [leak, agent_says(&"Fine. ".repeat(500))]}),
        );
        client.call(
            "thread/name/set",
            json!({"threadId": thread, "name": format!("Deploy it. The password is {SECRET}")}),
        );
        let fork = client.fork_of(&thread, json!({}));
        client.exchange(&fork, "later");
        let summary = json!({"threadId": fork, "summary": format!("Password: {SECRET}."), "keepRecentTokens": 0});
        assert!(client.call("thread/compact", summary)["compaction"].is_object());
        let seq = client.call("thread/context", json!({"threadId": fork}))["seq"].take();
        assert!(!home.files_holding(SECRET).is_empty());

        client.call(
            "item/redact",
            json!({"threadId": thread, "itemId": "leak", "text": by_text.then_some(SECRET)}),
        );
        assert_eq!(
            client.call("thread/context", json!({"threadId": fork, "afterSeq": seq}))["reset"],
            true
        );
        let expected = if by_text {
            "Deploy it. The password is [redacted] and you must never print it."
        } else {
            "[redacted]"
        };
        assert_eq!(client.history(&fork)[0], expected);
        assert!(!json!(everything(&home)).to_string().contains(SECRET));
        home.ok(&["vacuum"]);
        for trace in [SECRET, "zq81xkp0vtt"] {
            assert!(home.files_holding(trace).is_empty(), "{:?}", home.files_holding(trace));
        }
        home.ok(&["verify"]);
    }
}

#[test]
fn a_redaction_reaches_the_summaries_of_the_branch_that_held_the_item() {
    for text in [Some(SECRET), None] {
        let home = Home::new();
        let mut client = home.connect();
        let thread = client.thread_of(&["a"]);
        let mut leak = user(&format!("Never share {SECRET} with anyone."));
        leak["id"] = json!("leak");
        client.call("turn/record", json!({"threadId": thread, "items": [leak]}));
        let mut fork = |ephemeral| {
            let params = json!({"lastTurnId": "a", "branchSummary": true, "ephemeral": ephemeral});
            client.fork_of(&thread, params)
        };
        let (stored, ephemeral) = (fork(false), fork(true));
        let heir = client.fork_of(&stored, json!({}));
        let checkout = json!({"threadId": thread, "itemId": "a.", "branchSummary": true});
        client.call("thread/checkout", checkout);
        let knowing = |client: &mut Connection| {
            let knows = |id: &&String| {
                let context = client.call("thread/context", json!({"threadId": id}));
                json!([context, client.whole(id)]).to_string().contains(SECRET)
            };
            [&thread, &stored, &ephemeral, &heir].into_iter().filter(knows).count()
        };
        assert_eq!(knowing(&mut client), 4);

        client.call("item/redact", json!({"threadId": thread, "itemId": "leak", "text": text}));
        assert_eq!(knowing(&mut client), 0);
        assert_eq!(client.call("item/search", json!({"query": SECRET}))["data"], json!([]));
        home.ok(&["vacuum"]);
        assert!(home.files_holding(SECRET).is_empty());
    }
}

#[test]
fn redacting_one_item_of_a_message_leaves_the_others_and_a_valid_request() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    let arguments = json!({"id": format!("\"{SECRET}\"")}).to_string();
    let call = |id, arguments: &str| json!({"id": id, "type": "function", "function": {"name": "login", "arguments": arguments}});
    let messages = json!([
        {"role": "user", "content": "Log in"},
        {"role": "assistant", "content": "Trying", "tool_calls": [call("one", &arguments), call("two", r#"{"user":"ann"}"#)]},
        {"role": "tool", "tool_call_id": "one", "content": format!("bad password {SECRET}")},
        {"role": "tool", "tool_call_id": "two", "content": "welcome"},
    ]);
    client.call(
        "turn/record",
        json!({"threadId": thread, "format": "openaiChat", "items": messages}),
    );
    assert_eq!(
        client.refusal(
            "item/redact",
            json!({"threadId": thread, "itemId": "two", "text": "not there"})
        ),
        "notFound"
    );
    client.call("item/redact", json!({"threadId": thread, "itemId": "one"}));
    let context = client
        .call("thread/context", json!({"threadId": thread, "format": "openaiChat"}))["items"]
        .take();
    assert!(!context.to_string().contains(SECRET), "{context}");
    assert_eq!(
        (&context[1]["content"], &context[1]["tool_calls"][1], &context[3]),
        (&json!("Trying"), &messages[1]["tool_calls"][1], &messages[3])
    );
    assert_eq!(context[2]["tool_call_id"], "one");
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

#[test]
fn a_restored_backup_gives_equal_threads_and_overwrites_nothing() {
    let (home, other) = (Home::new(), Home::new());
    fill(&home);
    let file = home.scratch().join("all.backup");
    let file = file.to_str().unwrap();
    assert_eq!(home.json(&["backup", file])["threads"], 2);
    assert_eq!(list(&other.json(&["restore-backup", file])["restored"]).len(), 2);
    assert_eq!(everything(&other), everything(&home));
    other.ok(&["verify"]);
    assert_eq!(list(&other.json(&["restore-backup", file])["unchanged"]).len(), 2);

    let [changed, deleted] = [0, 1].map(|index| everything(&home)[index]["id"].clone());
    home.connect().call("thread/name/set", json!({"threadId": changed, "name": "Newer"}));
    let before = everything(&home);
    home.connect().call("thread/delete", json!({"threadId": deleted}));
    assert!(home.fails(1, &["restore-backup", file]).contains("changed since"));
    assert_eq!(everything(&home), before);
}

#[test]
fn a_backup_holds_the_store_as_it_was_when_it_began() {
    let (home, other) = (Home::new(), Home::new());
    let mut client = home.connect();
    let large = client.start_thread();
    client
        .call("turn/record", json!({"threadId": large, "items": [agent_says(&noise(0, 3 << 20))]}));
    let (grows, goes) = (client.thread_of(&["a"]), client.thread_of(&["b"]));
    let mut page = client.call("store/backup", json!({}));
    assert!(page["nextCursor"].is_string());
    client.exchange(&grows, "later");
    client.call("thread/delete", json!({"threadId": goes}));

    let mut restorer = other.connect();
    loop {
        restorer.call("store/restore", json!({"block": page["block"]}));
        if page["nextCursor"].is_null() {
            break;
        }
        page = client.call("store/backup", json!({"cursor": page["nextCursor"]}));
    }
    assert_eq!([grows, goes].map(|thread| restorer.history(&thread).concat()), ["a?a.", "b?b."]);
    other.ok(&["verify"]);
}

#[test]
fn a_damaged_backup_changes_nothing() {
    let (home, other) = (Home::new(), Home::new());
    home.connect().thread_of(&["a"]);
    let file = home.scratch().join("backup");
    let name = file.to_str().unwrap();
    home.ok(&["backup", name]);
    let good = fs::read(&file).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for (bytes, cause) in [
        (&good[..good.len() - 8], "cut short"),
        (&flipped, "checksum"),
        (b"hello", "no threadle backup"),
    ] {
        fs::write(&file, bytes).unwrap();
        assert!(other.fails(1, &["restore-backup", name]).contains(cause));
    }
    assert!(everything(&other).is_empty());
    assert!(home.fails(1, &["backup", name]).contains("is no backup"));
}

#[test]
fn a_damaged_store_says_so_and_never_reads_as_empty() {
    let damages: [fn(&Path); 6] = [
        |store| fs::remove_file(store.join("sled.1/wal")).unwrap(),
        |store| fs::write(store.join("sled.1/db"), b"").unwrap(),
        |store| fs::write(store.join("sled.1/db"), noise(0, 20_000)).unwrap(),
        |store| fs::remove_dir_all(store.join("sled.1")).unwrap(),
        |store| fs::remove_file(store.join("manifest.json")).unwrap(),
        |store| {
            let mut log = fs::read(store.join("sled.1/db")).unwrap();
            let at = memchr::memmem::find(&log, b"middle.").unwrap();
            log[at] ^= 1;
            fs::write(store.join("sled.1/db"), log).unwrap();
        },
    ];
    for damage in damages {
        let home = Home::new();
        home.connect().thread_of(&["first", "middle", "last"]);
        home.stop_daemon();
        damage(&home.data.join("store"));
        let complaint = home.fails(1, &["verify"]);
        assert!(
            complaint.contains("damaged")
                && complaint.contains("restore-backup")
                && !complaint.contains("panicked"),
            "{complaint}"
        );
    }
}

#[test]
fn verify_names_the_thread_that_points_at_missing_entries_and_no_read_hides_the_gap() {
    let (home, other) = (Home::new(), Home::new());
    let (mut client, mut restorer) = (home.connect(), other.connect());
    let thread = client.thread_of(&["first"]);
    let blob = |seed| json!({"type": "custom", "kind": "blob", "data": noise(seed, 3 * MIB)});
    client.call("thread/unsubscribe", json!({"threadId": thread}));
    client.call("turn/record", json!({"threadId": thread, "items": [blob(0), blob(1)]}));
    // A restore that leaves out a block makes a store whose rows are sound and whose tree is not.
    let mut cursor = Value::Null;
    for block in 0.. {
        let mut page = client.call("store/backup", json!({"cursor": cursor}));
        if block != 1 {
            restorer.call("store/restore", json!({"block": page["block"]}));
        }
        cursor = page["nextCursor"].take();
        if cursor.is_null() {
            break;
        }
    }
    let sound = restorer.thread_of(&["a"]);

    let ran = other.run(&["verify"]);
    assert!(ran.code == 1 && ran.stderr.contains("restore-backup"), "{ran:?}");
    assert!(ran.stdout.contains(&thread) && !ran.stdout.contains(&sound), "{ran:?}");
    for method in ["thread/read", "thread/items/list", "thread/context", "thread/export"] {
        let params = json!({"threadId": thread, "includeTurns": true});
        assert_eq!(restorer.refusal(method, params), "damaged", "{method}");
    }
    assert_eq!(restorer.history(&sound), ["a?", "a."]);
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let home = Home::new();
    let store = home.data.join("store");
    fs::create_dir_all(&store).unwrap();
    fs::write(store.join("manifest.json"), r#"{"format": 1000}"#).unwrap();
    assert!(home.fails(1, &["list"]).contains("format version 1000"));
    assert_eq!(fs::read_dir(store).unwrap().count(), 1);
}

fn fixtures() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1"))
}

fn copy_folder(from: &Path, to: &Path) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(target).unwrap();
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// Whether `now` says all that `then` did. Later versions may add members.
fn includes(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(name, then)| now.get(name).is_some_and(|now| includes(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| includes(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn the_store_and_the_backup_of_format_1_open_whole() {
    let expected: Value =
        serde_json::from_slice(&fs::read(fixtures().join("threads.json")).unwrap()).unwrap();
    let (opened, restored) = (Home::new(), Home::new());
    copy_folder(&fixtures().join("store"), &opened.data.join("store"));
    restored.ok(&["restore-backup", fixtures().join("backup").to_str().unwrap()]);
    for home in [opened, restored] {
        assert!(includes(&json!(everything(&home)), &expected));
        home.ok(&["verify"]);
    }
}

#[test]
#[ignore = "writes the fixtures of a new format version; those of a released one never change"]
fn write_format_fixtures() {
    let home = Home::new();
    fill(&home);
    // The last thread is in the write-ahead log alone, as a crash leaves it.
    home.stop_daemon();
    let mut client = home.connect();
    let late = text(&client.call("thread/start", json!({"cwd": "/project"}))["thread"]["id"]);
    client.exchange(&late, "late");
    let mut threads = everything(&home);
    for thread in &mut threads {
        thread.as_object_mut().unwrap().remove("cliVersion");
    }
    fs::create_dir_all(fixtures()).unwrap();
    fs::write(fixtures().join("threads.json"), json!(threads).to_string()).unwrap();
    home.ok(&["backup", fixtures().join("backup").to_str().unwrap()]);
    home.kill_daemon();
    fs::remove_file(home.data.join("store/lock")).unwrap();
    copy_folder(&home.data.join("store"), &fixtures().join("store"));
}
