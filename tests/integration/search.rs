//! `item/search`, `thread/search` and `threadle search`.

use std::{collections::BTreeSet, fs, path::Path};

use serde_json::{Value, json};

use crate::harness::*;

fn say(client: &mut Connection, thread: &str, id: &str, words: &str) {
    let item = json!({"type": "agentMessage", "id": id, "text": words});
    client.call(
        "turn/record",
        json!({"threadId": thread, "turnId": format!("turn-{id}"), "items": [item]}),
    );
}

fn start(client: &mut Connection, params: Value) -> String {
    text(&client.call("thread/start", params)["thread"]["id"])
}

fn hits(client: &mut Connection, params: Value) -> Vec<Value> {
    client.call("item/search", params)["data"].as_array().unwrap().clone()
}

/// The ids of the items found, sorted.
fn found(client: &mut Connection, params: Value) -> Vec<String> {
    let mut ids: Vec<_> = hits(client, params).iter().map(|hit| text(&hit["itemId"])).collect();
    ids.sort();
    ids
}

/// One field of every entry of every page.
fn paged(client: &mut Connection, method: &str, params: Value, field: &str) -> Vec<String> {
    client
        .all_pages(method, params)
        .iter()
        .map(|entry| text(entry.pointer(field).unwrap()))
        .collect()
}

fn threads(client: &mut Connection, term: &str) -> Vec<String> {
    paged(client, "thread/search", json!({"searchTerm": term}), "/thread/id")
}

fn files(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> {
    fs::read_dir(folder).unwrap().map(|file| file.unwrap().path())
}

const NOTHING: [&str; 0] = [];

#[test]
fn a_fork_finds_what_it_inherited_and_nothing_of_its_siblings() {
    let home = Home::new();
    let mut client = home.connect();
    let source = client.start_thread();
    say(&mut client, &source, "shared", "walrus before the forks");
    let [left, right] = [(); 2].map(|()| client.fork_of(&source, json!({})));
    for (thread, id) in [(&source, "later"), (&left, "left"), (&right, "right")] {
        say(&mut client, thread, id, "another walrus");
    }
    assert_eq!(
        found(&mut client, json!({"query": "walrus", "threadId": left})),
        ["left", "shared"]
    );
    assert_eq!(
        found(&mut client, json!({"query": "walrus"})),
        ["later", "left", "right", "shared"]
    );
    assert_eq!(hits(&mut client, json!({"query": "forks"}))[0]["threadId"], source);
    assert_eq!(threads(&mut client, "before the"), [&*right, &left, &source]);

    client.call("thread/delete", json!({"threadId": source}));
    for is_rebuilt in [false, true] {
        if is_rebuilt {
            home.stop_daemon();
            fs::remove_dir_all(home.data.join("index")).unwrap();
            client = home.connect();
        }
        assert_eq!(found(&mut client, json!({"query": "walrus"})), ["left", "right", "shared"]);
        assert_eq!(hits(&mut client, json!({"query": "forks"}))[0]["threadId"], left);
        assert_eq!(threads(&mut client, "before the"), [&*right, &left]);
    }
    for thread in [left, right] {
        client.call("thread/delete", json!({"threadId": thread}));
    }
    assert_eq!(found(&mut client, json!({"query": "walrus"})), NOTHING);
}

#[test]
fn a_branch_that_was_left_is_found_only_by_a_wider_search() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = start(&mut client, json!({"cwd": "/project"}));
    say(&mut client, &thread, "kept", "first");
    say(&mut client, &thread, "undone", "walrus");
    client.call("thread/revert", json!({"threadId": thread, "beforeTurnId": "turn-undone"}));
    assert_eq!(found(&mut client, json!({"query": "walrus", "threadId": thread})), NOTHING);
    assert_eq!(threads(&mut client, "walrus"), NOTHING);
    for params in [json!({"query": "walrus"}), json!({"query": "walrus", "cwd": "/project"})] {
        assert_eq!(hits(&mut client, params)[0]["inContext"], false);
    }
}

#[test]
fn an_ephemeral_thread_is_searched_by_id_and_never_reaches_the_index() {
    let home = Home::new();
    let mut client = home.connect();
    let stored = client.start_thread();
    say(&mut client, &stored, "stored", "walrus");
    assert_eq!(found(&mut client, json!({"query": "walrus"})), ["stored"]);
    let index = || {
        files(&home.data.join("index")).map(|file| fs::read(file).unwrap()).collect::<BTreeSet<_>>()
    };
    let before = index();
    let ephemeral = client.fork_of(&stored, json!({"ephemeral": true, "excludeTurns": true}));
    say(&mut client, &ephemeral, "own", "walrus zqxjkvbn");
    assert_eq!(
        found(&mut client, json!({"query": "walrus", "threadId": ephemeral})),
        ["own", "stored"]
    );
    assert_eq!(found(&mut client, json!({"query": "walrus zqxjkvbn"})), ["stored"]);
    assert_eq!(threads(&mut client, "zqxjkvbn"), NOTHING);
    assert_eq!(index(), before);
}

#[test]
fn a_search_sees_every_acknowledged_write_whatever_became_of_the_index() {
    let home = Home::new();
    let (index, old) = (home.data.join("index"), home.scratch().join("old-index"));
    let mut client = home.connect();
    let thread = client.start_thread();
    let accidents: [&dyn Fn(); 6] = [
        &|| {},
        &|| fs::rename(&index, &old).unwrap(),
        &|| fs::remove_dir_all(&index).and_then(|()| fs::rename(&old, &index)).unwrap(),
        &|| files(&index).for_each(|file| fs::write(file, "rubbish").unwrap()),
        &|| {
            files(&index)
                .filter(|file| file.extension() == Some("idx".as_ref()))
                .for_each(|file| fs::write(file, "").unwrap())
        },
        &|| fs::remove_dir_all(&index).and_then(|()| fs::write(&index, "a file")).unwrap(),
    ];
    for (round, accident) in accidents.into_iter().enumerate() {
        say(&mut client, &thread, &format!("searched-{round}"), "walrus");
        assert_eq!(found(&mut client, json!({"query": "walrus"})).len(), 2 * round + 1);
        say(&mut client, &thread, &format!("last-{round}"), "walrus");
        home.kill_daemon();
        accident();
        client = home.connect();
        assert_eq!(
            found(&mut client, json!({"query": "walrus"})).len(),
            2 * round + 2,
            "round {round}"
        );
    }
    fs::remove_dir_all(&index).unwrap();
    say(&mut client, &thread, "while-running", "narwhal");
    assert_eq!(found(&mut client, json!({"query": "narwhal"})), ["while-running"]);
}

#[test]
fn the_index_of_another_store_is_not_trusted() {
    let [ours, theirs] = ["walrus", "narwhal"].map(|word| {
        let home = Home::new();
        let mut client = home.connect();
        let thread = client.start_thread();
        say(&mut client, &thread, word, word);
        assert_eq!(found(&mut client, json!({"query": word})), [word]);
        home.stop_daemon();
        home
    });
    fs::remove_dir_all(ours.data.join("index")).unwrap();
    fs::rename(theirs.data.join("index"), ours.data.join("index")).unwrap();
    assert_eq!(found(&mut ours.connect(), json!({"query": "walrus narwhal"})), ["walrus"]);
}

#[test]
fn every_sort_of_item_is_found_once_and_filters_narrow_it() {
    let home = Home::new();
    let mut client = home.connect();
    let parent = start(&mut client, json!({"cwd": "/one"}));
    let child = start(&mut client, json!({"cwd": "/two", "parentThreadId": parent}));
    let change = json!({"path": "a.rs", "kind": {"type": "add"}, "diff": "+walrus"});
    let items = json!([
        {"type": "reasoning", "id": "a", "summary": ["a walrus?"]},
        {"type": "commandExecution", "id": "b", "command": "ls", "aggregatedOutput": "x\nwalrus.txt"},
        {"type": "fileChange", "id": "c", "changes": [change]},
        {"type": "custom", "id": "d", "kind": "note", "data": "walrus"},
        {"type": "mcpToolCall", "server": "threadle", "tool": "search_session", "arguments": {"query": "walrus"}},
    ]);
    client.call("turn/record", json!({"threadId": parent, "items": items}));
    let call =
        json!({"type": "tool_use", "id": "e", "name": "grep", "input": {"for": "x\nwalrus"}});
    let result = json!({"type": "tool_result", "tool_use_id": "e", "content": "a narwhal"});
    let items =
        json!([{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]);
    client.call("turn/record", json!({"threadId": child, "format": "anthropic", "items": items}));

    for (mut params, expected) in [
        (json!({}), "abcde"),
        (json!({"threadId": parent}), "abcd"),
        (json!({"threadId": parent, "includeChildren": true}), "abcde"),
        (json!({"cwd": "/two"}), "e"),
        (json!({"cwd": "/two", "threadId": parent}), ""),
        (json!({"types": ["reasoning", "dynamicToolCall"]}), "ae"),
    ] {
        params["query"] = json!("walrus");
        assert_eq!(found(&mut client, params.clone()).concat(), expected, "{params}");
    }
    assert_eq!(found(&mut client, json!({"query": "narwhal"})), ["e"]);
    assert_eq!(
        found(&mut home.open().initialized_with(json!({})), json!({"query": "walrus"})).concat(),
        "abce"
    );
    assert_eq!(threads(&mut client, "walrus"), NOTHING);
}

#[test]
fn no_query_is_a_syntax_error() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    say(&mut client, &thread, "it", "walrus");
    for junk in
        ["\"", "AND OR NOT", "(a:[1 TO", "^~*?", "\\", "\"\"", "- +", "\0", &"long ".repeat(9000)]
    {
        assert_eq!(
            found(&mut client, json!({"query": format!("walrus {junk}")})),
            ["it"],
            "{junk}"
        );
        assert_eq!(found(&mut client, json!({"query": junk})), NOTHING, "{junk}");
    }
    let error = client.call_err("item/search", json!({"query": "walrus", "cursor": "?"}));
    assert_eq!(error["data"]["kind"], "invalidParams");
}

#[test]
fn pages_hold_every_match_once() {
    let home = Home::new();
    let mut client = home.connect();
    let mut all = Vec::new();
    for number in 0..140 {
        let thread = client.start_thread();
        let words = if number % 20 == 0 { "The Walrus-Keeper said" } else { "the walrus slept" };
        say(&mut client, &thread, &format!("item-{number}"), words);
        all.insert(0, thread);
    }
    assert_eq!(threads(&mut client, "ALRU"), all);
    let few: Vec<_> = all.iter().rev().step_by(20).cloned().collect();
    let ascending = json!({"searchTerm": "us-keep", "limit": 2, "sortDirection": "asc"});
    assert_eq!(paged(&mut client, "thread/search", ascending, "/thread/id"), few);
    assert_eq!(
        client.call("thread/search", json!({"searchTerm": "keeper"}))["data"][0]["snippet"],
        "The Walrus-Keeper said"
    );
    assert_eq!(threads(&mut client, "walrus keeper"), NOTHING);
    assert_eq!(client.call_err("thread/search", json!({"searchTerm": " "}))["code"], -32600);

    let mut by_item =
        paged(&mut client, "item/search", json!({"query": "walrus", "limit": 35}), "/threadId");
    by_item.sort_by(|a, b| b.cmp(a));
    assert_eq!(by_item, all);

    client.call("thread/archive", json!({"threadId": few[0]}));
    assert_eq!(threads(&mut client, "keeper").len(), few.len() - 1);
    assert_eq!(
        paged(
            &mut client,
            "thread/search",
            json!({"searchTerm": "keeper", "archived": true}),
            "/thread/id"
        ),
        few[..1]
    );
}

#[test]
fn the_command_highlights_what_matched() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    say(&mut client, &thread, "it", "call parseConfig\u{1b}[2J first");
    assert_eq!(
        home.json(&["search", "parse", "config", "--thread", &thread])["data"][0]["itemId"],
        "it"
    );
    let shown = Ran::of(home.command(&["search", "config"]).env("CLICOLOR_FORCE", "1")).stdout;
    assert!(shown.contains("call parse\u{1b}[1m\u{1b}[33mConfig\u{1b}[0m first"), "{shown:?}");
    assert_eq!(home.ok(&["search", "narwhal"]), "");
    assert!(home.fails(2, &["search", " "]).contains("empty"));
}

#[test]
fn what_a_compaction_removed_is_found_out_of_context() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    let padding = "and so on ".repeat(300);
    client.call("turn/record", json!({"threadId": thread, "items": [user("Begin")]}));
    for id in ["dropped", "pinned", "old", "older"] {
        say(&mut client, &thread, id, &format!("walrus {padding}"));
    }
    client.call("item/annotate", json!({"threadId": thread, "itemId": "pinned", "pinned": true}));
    let before = client.fork_of(&thread, json!({}));
    let recent = json!({"type": "agentMessage", "id": "recent", "text": "walrus"});
    client.call("turn/record", json!({"threadId": thread, "items": [user("Go on"), recent]}));
    let compacted = client.call(
        "thread/compact",
        json!({"threadId": thread, "summary": "A walrus.", "keepRecentTokens": 50}),
    );

    let mut in_context = |thread: &str, id: &Value| {
        let hits = hits(&mut client, json!({"query": "walrus", "threadId": thread}));
        hits.iter().find(|hit| hit["itemId"] == *id).unwrap()["inContext"] == true
    };
    assert!(!in_context(&thread, &json!("dropped")));
    assert!(in_context(&before, &json!("dropped")));
    for kept in [&json!("pinned"), &json!("recent"), &compacted["compaction"]["id"]] {
        assert!(in_context(&thread, kept), "{kept}");
    }
}

#[test]
fn clipped_output_is_out_of_context_while_its_command_is_in() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    let output = format!("{0} walrus {0}", "line of output\n".repeat(1000));
    let run =
        json!({"type": "commandExecution", "command": "make narwhal", "aggregatedOutput": output});
    client.call("turn/record", json!({"threadId": thread, "items": [user("Build"), run]}));
    client.call(
        "turn/record",
        json!({"threadId": thread, "items": [user("Go on"), agent_says("Done")]}),
    );
    client.call("thread/compact", json!({"threadId": thread}));
    let mut in_context = |query| {
        hits(&mut client, json!({"query": query, "threadId": thread}))[0]["inContext"] == true
    };
    assert_eq!((in_context("walrus"), in_context("narwhal")), (false, true));
}

#[test]
fn text_that_a_fork_redacts_is_found_nowhere_and_the_rest_still_is() {
    let home = Home::new();
    let mut client = home.connect();
    let source = client.start_thread();
    for id in ["before", "leak", "after"] {
        say(
            &mut client,
            &source,
            id,
            if id == "leak" { "the walrus knows hunter2" } else { "walrus" },
        );
    }
    assert_eq!(found(&mut client, json!({"query": "hunter2"})), ["leak"]);
    let thread = client.fork_of(&source, json!({}));
    client.call("item/redact", json!({"threadId": thread, "itemId": "leak", "text": "hunter2"}));
    assert_eq!(found(&mut client, json!({"query": "hunter2"})), NOTHING);
    assert_eq!(threads(&mut client, "hunter"), NOTHING);
    assert_eq!(
        found(&mut client, json!({"query": "walrus", "threadId": source})),
        ["after", "before", "leak"]
    );
}

#[test]
fn a_backlog_of_several_batches_is_indexed_once() {
    let home = Home::new();
    let mut client = home.connect();
    let (thread, padding) = (client.start_thread(), " ".repeat(8 << 10));
    let items: Vec<_> =
        (0..300).map(|number| agent_says(&format!("walrus{padding}{number}"))).collect();
    for _ in 0..2 {
        client.call("turn/record", json!({"threadId": thread, "items": items}));
    }
    assert_eq!(found(&mut client, json!({"query": "0 255 256 299"})).len(), 8);
}

#[test]
fn a_deletion_does_not_cost_a_rebuild() {
    let home = Home::new();
    let mut client = home.connect();
    let [kept, deleted] = [(); 2].map(|()| client.start_thread());
    say(&mut client, &kept, "kept", "walrus");
    say(&mut client, &deleted, "deleted", "walrus");
    assert_eq!(found(&mut client, json!({"query": "walrus"})).len(), 2);
    let witness = home.data.join("index/witness");
    fs::write(&witness, "").unwrap();
    client.call("thread/delete", json!({"threadId": deleted}));
    for _ in 0..3 {
        assert_eq!(found(&mut client, json!({"query": "walrus"})), ["kept"]);
    }
    assert!(witness.exists());
}
