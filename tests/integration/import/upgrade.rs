//! Sessions that read differently from what is stored: they were rewritten, or an earlier version
//! imported them.

use super::*;

/// Stores what the importer of version 0 made of a session, after some redactions, with its cursor
/// and its ledger. Gives the session's path and its thread.
fn imported_by_version_0(home: &Home, name: &str) -> (String, Value) {
    let content = |end| fs::read_to_string(fixture(&format!("../import-version-0/{name}.{end}")));
    let path = put(&home.scratch().join("s.jsonl"), &content("jsonl").unwrap());
    let batch: Value = serde_json::from_str(&content("stored.json").unwrap()).unwrap();
    let id = home.connect().call("thread/import", batch.clone())["threadId"].take();

    let file = fs::metadata(&path).unwrap();
    let modified = file.modified().unwrap().duration_since(std::time::UNIX_EPOCH).unwrap();
    let cursor = blake3::hash(text(&batch["cursor"]).as_bytes());
    let cursor = u64::from_le_bytes(*cursor.as_bytes().first_chunk().unwrap());
    let known = json!({
        "stamp": {"bytes": file.len(), "modified_ns": modified.as_nanos() as u64},
        "harness": "claude-code",
        "threads": [{"id": id, "externalId": batch["externalId"], "parent": null, "cursor": cursor}],
    });
    put(&home.data.join("imports.json"), &json!({&path: known}).to_string());
    (path, id)
}

fn has_branches(home: &Home, id: &Value) -> bool {
    home.ok(&["export", &text(id)]).contains("rewound")
}

fn pins(home: &Home, id: &Value) -> Vec<String> {
    let path = home.connect().call("thread/export", json!({"threadId": id, "flatten": true}));
    let changes = list(&path["events"]).iter().map(|event| &event["change"]["annotated"]);
    changes.filter(|note| note["pinned"] == true).map(|pin| text(&pin["itemId"])).collect()
}

#[test]
fn a_better_reading_keeps_the_users_turns_title_pins_and_redactions() {
    let home = Home::new();
    let ((path, id), mut server) = (imported_by_version_0(&home, "better"), home.connect());
    server.call("thread/name/set", json!({"threadId": id, "name": "Mine"}));
    server.call("turn/record", json!({"threadId": id, "items": [user("Added here")]}));
    server.call("item/annotate", json!({"threadId": id, "itemId": "a3", "pinned": true}));

    assert_eq!(import(&home, &path)["status"], "updated");
    let thread = read(&mut server, &id);
    assert_eq!(
        history(&thread),
        [
            "/clear",
            "Stock the shop",
            "Stocking.",
            "No felt",
            "The code is [redacted].",
            "Stocked.",
            "All done.",
            "[redacted]",
            "Noted.",
            "Added here"
        ]
    );
    assert_eq!((&thread["name"], pins(&home, &id)), (&json!("Mine"), vec!["a3".to_owned()]));
    let everything = home.ok(&["export", &text(&id)]);
    assert!(!everything.contains("7731-tulip") && !everything.contains("PIN"));

    fs::remove_file(home.data.join("imports.json")).unwrap();
    assert_eq!(import(&home, &path)["status"], "unchanged");
}

#[test]
fn a_session_that_reads_the_same_grows_no_branch() {
    let home = Home::new();
    let ((path, id), mut server) = (imported_by_version_0(&home, "same"), home.connect());
    let before = home.ok(&["export", &text(&id)]);
    import(&home, &path);
    assert_eq!(home.ok(&["export", &text(&id)]), before);

    let reply = record(9, "assistant", json!("It is open."));
    append(&path, &reply.replace("\"r8\"", "\"a-t1\"").replace("\"s\"", "\"same\""));
    import(&home, &path);
    assert_eq!(
        history(&read(&mut server, &id)),
        ["My PIN is [redacted]", "Noted.", "Open up", "It is open."]
    );
    assert!(!has_branches(&home, &id));
}

#[test]
fn what_the_user_did_follows_items_whose_ids_have_shifted() {
    let home = Home::new();
    let path = put(&home.scratch().join("s.jsonl"), &prompts(&["a", "My PIN is 2468", "c"]));
    let (id, mut server) = (&import(&home, &path)["id"], home.connect());
    let ids = |thread: Value| -> Vec<Value> {
        list(&thread["turns"]).iter().map(|turn| turn["items"][0]["id"].clone()).collect()
    };
    let old = ids(read(&mut server, id));
    server.call("item/redact", json!({"threadId": id, "itemId": old[1]}));
    server.call("item/annotate", json!({"threadId": id, "itemId": old[2], "pinned": true}));
    server.call("turn/record", json!({"threadId": id, "items": [user("Added here")]}));

    import(&home, &put(Path::new(&path), &prompts(&["new", "a", "My PIN is 2468", "c", "d"])));
    let thread = read(&mut server, id);
    assert_eq!(history(&thread), ["new", "a", "[redacted]", "c", "Added here", "d"]);
    assert_eq!(pins(&home, id), [text(&ids(thread)[3])]);
}

#[test]
fn a_merge_that_is_killed_loses_none_of_the_users_turns() {
    let home = Home::new();
    let mut texts: Vec<_> = (0..20).map(|n| format!("{n} {}", "word ".repeat(40_000))).collect();
    let path = put(&home.scratch().join("s.jsonl"), &prompts(&texts));
    let (id, mut server) = (&import(&home, &path)["id"], home.connect());
    server.call("turn/record", json!({"threadId": id, "items": [user("Added here")]}));
    let mut cursor =
        || server.call("thread/import", json!({"externalId": "pi:s"}))["cursor"].take();
    let before = cursor();

    texts.insert(0, "new".to_owned());
    put(Path::new(&path), &prompts(&texts));
    let mut killed = home.command(&["import", &path]).stdout(Stdio::null()).spawn().unwrap();
    eventually("a batch is stored", || cursor() != before);
    killed.kill().unwrap();
    killed.wait().unwrap();

    import(&home, &path);
    texts.push("Added here".to_owned());
    assert!(history(&read(&mut server, id)) == texts);
    assert_eq!(home.ok(&["export", &text(id)]).matches("rewound").count(), 1);
}
