//! What must stay bounded, in order or right as threads, stores and requests grow.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::harness::*;

#[test]
fn instructions_are_stored_once_however_often_other_settings_change() {
    let home = Home::new();
    let mut client = home.connect();
    let instructions = noise(1, 100_000);
    let started = client.call("thread/start", json!({"baseInstructions": instructions}));
    let thread = text(&started["thread"]["id"]);
    for round in 0..30 {
        let change = json!({"threadId": thread, "effort": round.to_string(), "developerInstructions": noise(round / 10, 300)});
        client.call("thread/settings/update", change);
    }
    let fork = client.fork_of(&thread, json!({"effort": "high"}));
    client.call("thread/delete", json!({"threadId": thread}));
    home.ok(&["vacuum"]);
    let backup = home.json(&["backup", "all"]);
    assert!(backup["bytes"].as_u64().unwrap() < 100_000, "{backup}");
    home.stop_daemon();

    let mut client = home.connect();
    let sent = client.call("thread/context", json!({"threadId": fork}))["instructions"].take();
    assert!(text(&sent).starts_with(&instructions) && text(&sent).ends_with(&noise(2, 300)));
    let exported = client.call("thread/export", json!({"threadId": fork}));
    assert!(
        list(&exported["events"])
            .iter()
            .all(|event| event["change"]["settings"]["baseInstructions"] == instructions)
    );
    home.ok(&["verify"]);
}

#[test]
fn what_every_list_returns_has_a_limit() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    for (method, pointer) in [
        ("thread/start", "cwd"),
        ("thread/start", "threadSource"),
        ("thread/fork", "modelProvider"),
        ("thread/resume", "model"),
        ("thread/settings/update", "effort"),
        ("thread/metadata/update", "projectId"),
        ("agent/attach", "name"),
    ] {
        let params = |bytes: usize| json!({"threadId": thread, pointer: format!("/{}", "x".repeat(bytes - 1))});
        client.call(method, params(4096));
        let error = client.call_err(method, params(4097));
        assert_eq!(error["data"]["kind"], "tooLarge");
        assert!(text(&error["message"]).starts_with(pointer), "{error}");
    }
}

#[test]
fn metadata_is_measured_without_its_spaces_and_escapes_and_ends_a_page_early() {
    let home = Home::new();
    let mut client = home.connect();
    let value = format!(r"\u00e9{}", "x".repeat(MIB - 10));
    for id in 1000..1018 {
        let request = format!(
            r#"{{"id":{id},"method":"thread/start","params":{{"metadata":{{"k": "{value}"}}}}}}"#
        );
        client.send_raw(format!("{request}\n").as_bytes());
        assert!(client.reply(id)["error"].is_null());
    }
    assert_eq!(list(&client.call("thread/list", json!({"limit": 100}))["data"]).len(), 16);
    assert_eq!(client.all_pages("thread/list", json!({"limit": 100})).len(), 18);
}

#[test]
fn whatever_is_nested_to_the_limit_can_be_exported_and_imported() {
    let (home, other) = (Home::new(), Home::new());
    let mut client = home.connect();
    let nested = |levels| (0..levels).fold(json!("core"), |inner, _| json!({"in": inner}));
    let thread = text(&client.call("thread/start", json!({"config": nested(118)}))["thread"]["id"]);
    let item = json!({"type": "custom", "kind": "k", "data": nested(116)});
    client.call("turn/record", json!({"threadId": thread, "items": [item]}));
    let file = other.project.join("deep.jsonl");
    std::fs::write(&file, home.ok(&["export", &thread])).unwrap();
    let copy = text(&other.json(&["import", "deep.jsonl"])["threads"][0]["id"]);
    assert_eq!(other.connect().whole(&copy)["turns"][0]["items"][0]["data"], nested(116));
}

#[test]
fn batches_of_an_import_that_are_sent_together_apply_in_order() {
    let home = Home::new();
    let mut client = home.connect();
    let requests: Vec<_> = (0..40_usize)
        .map(|batch| {
            let item = json!({"type": "agentMessage", "id": batch.to_string(), "text": noise(batch, 40_000 >> (batch % 8))});
            let events = [json!({"atMs": 1, "change": {"injected": item}})];
            let before = batch.checked_sub(1).map(|before| before.to_string());
            let params = json!({"externalId": "k", "events": events, "expectedCursor": before, "cursor": batch.to_string()});
            client.request("thread/import", params)
        })
        .collect();
    for request in requests {
        assert_eq!(client.reply(request)["error"], Value::Null);
    }
}

#[test]
fn a_time_that_is_still_to_come_does_not_keep_a_thread_first() {
    let home = Home::new();
    let mut client = home.connect();
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    let events =
        json!([{"atMs": (now() + 1_000_000) * 1000, "change": {"turnStarted": {"turnId": "t"}}}]);
    client.call("thread/import", json!({"externalId": "k", "events": events}));
    let later = client.thread_of(&["a", "b"]);
    let threads = client.all_pages("thread/list", json!({"sortKey": "updated_at"}));
    assert_eq!(threads[0]["id"], later);
    assert!(threads[1]["updatedAt"].as_u64().unwrap() <= now());
}

#[test]
fn a_late_joiner_gets_the_latest_progress_however_much_came_before() {
    let home = Home::new();
    let mut agent = home.connect();
    let thread = agent.start_thread();
    agent.call("turn/open", json!({"threadId": thread, "turnId": "t"}));
    agent.call("thread/unsubscribe", json!({"threadId": thread}));
    let padding = "x".repeat(200_000);
    for round in 0..100 {
        let diff = json!({"threadId": thread, "turnId": "t", "diff": format!("{round} {padding}")});
        agent.notify("turn/diff/updated", diff);
    }
    for item in 0..100 {
        let delta = json!({"threadId": thread, "turnId": "t", "itemId": item.to_string(), "delta": "a", "extra": padding});
        agent.notify("item/agentMessage/delta", delta);
    }
    agent.call("thread/read", json!({"threadId": thread}));

    let mut editor = home.connect();
    editor.call("thread/resume", json!({"threadId": thread}));
    assert!(text(&editor.wait_for("turn/diff/updated")["diff"]).starts_with("99 "));
    let remembered =
        editor.drain().iter().filter(|sent| sent["method"] == "item/agentMessage/delta").count();
    assert!((50..=16 * MIB / padding.len()).contains(&remembered), "{remembered}");
}

#[test]
fn a_long_thread_that_is_written_while_it_is_resumed_is_seen_whole_and_once() {
    let home = Home::new();
    let mut writer = home.connect();
    let thread = writer.start_thread();
    writer.call("thread/unsubscribe", json!({"threadId": thread}));
    writer
        .call("turn/record", json!({"threadId": thread, "items": vec![agent_says("Old."); 3000]}));
    let mut editor = home.connect();
    let resume = editor.request("thread/resume", json!({"threadId": thread}));
    for turn in 0..20 {
        writer.exchange(&thread, &turn.to_string());
    }
    let resumed = editor.reply(resume)["result"].take();
    editor.call("thread/goal/get", json!({"threadId": thread}));
    let heard = editor.drain();
    let read = list(&resumed["thread"]["turns"]).iter().flat_map(|turn| list(&turn["items"]));
    let completed = heard.iter().filter(|sent| sent["method"] == "item/completed");
    let seen: Vec<_> =
        read.chain(completed.map(|sent| &sent["params"]["item"])).map(gist).collect();
    assert_eq!(seen, writer.history(&thread));
    let numbers = heard.iter().filter_map(|sent| sent["params"]["seq"].as_u64());
    assert!(
        numbers
            .eq(resumed["seq"].as_u64().unwrap() + 1
                ..=writer.whole(&thread)["seq"].as_u64().unwrap())
    );
}

#[test]
fn a_backup_with_a_block_left_out_restores_no_part_of_a_thread() {
    use base64::{Engine, prelude::BASE64_STANDARD};

    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    client
        .call("turn/record", json!({"threadId": thread, "items": vec![agent_says("More."); 3500]}));
    let (mut blocks, mut cursor) = (Vec::new(), Value::Null);
    while blocks.is_empty() || !cursor.is_null() {
        let mut page = client.call("store/backup", json!({"cursor": cursor}));
        blocks.push(text(&page["block"]));
        cursor = page["nextCursor"].take();
    }
    // Format 1 has no record that numbers a block. That is the two bytes after the count of records.
    let unnumbered = |block: &String| {
        let bytes = BASE64_STANDARD.decode(block).unwrap();
        let ((_, count), rest) = postcard::take_from_bytes::<(u32, u64)>(&bytes).unwrap();
        BASE64_STANDARD
            .encode([&postcard::to_stdvec(&(1_u32, count - 1)).unwrap(), &rest[2..]].concat())
    };
    for blocks in [blocks.iter().map(unnumbered).collect(), blocks] {
        let other = Home::new();
        let mut client = other.connect();
        client.call("store/restore", json!({"block": blocks[0]}));
        let error = client.call_err("store/restore", json!({"block": blocks[2]}));
        assert!(text(&error["message"]).contains("missing"), "{error}");
        assert_eq!(client.refusal("store/restore", json!({"block": blocks[3]})), "invalidParams");
        assert_eq!(client.call("thread/list", json!({}))["data"], json!([]));

        for block in &blocks {
            client.call("store/restore", json!({"block": block}));
        }
        assert_eq!(client.history(&thread).len(), 3500);
        other.ok(&["verify"]);
    }
}

#[test]
fn a_search_of_one_thread_does_not_wait_for_the_others_and_leaves_them_to_the_next() {
    let home = Home::new();
    let mut client = home.connect();
    let (large, small) = (client.start_thread(), client.thread_of(&["quokka"]));
    client.call("thread/unsubscribe", json!({"threadId": large}));
    let items: Vec<_> = (0..60)
        .map(|seed| {
            agent_says(&(0..600).fold("wombat".to_owned(), |text, word| {
                format!("{text} {}", &noise(seed * 600 + word, 1)[..12])
            }))
        })
        .collect();
    client.call("turn/record", json!({"threadId": large, "items": items}));
    // A daemon indexes unasked only after a write of its own.
    home.stop_daemon();
    let index = home.data.join("index");
    drop(std::fs::remove_dir_all(&index));
    let mut client = home.connect();
    let mut search = |params| {
        let hits = list(&client.call("item/search", params)["data"]).len();
        let files = walkdir::WalkDir::new(&index).into_iter().flatten();
        (hits, files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>())
    };
    let (hits, bytes) = search(json!({"query": "quokka", "threadId": small}));
    let (all_hits, all_bytes) = search(json!({"query": "wombat", "limit": 100}));
    assert_eq!((hits, all_hits), (2, 60));
    assert!(bytes * 4 < all_bytes, "{bytes} and {all_bytes}");
}
