//! The JSON Schema, and the files that are generated from it.

use std::{fs, path::Path};

use crate::harness::*;

/// Runs a generator, and compares what it wrote with that folder of the checkout.
#[track_caller]
fn assert_committed(generator: &str, folder: &str) {
    let home = Home::new();
    let written = home.json(&["app-server", generator, "--out", "new/folder"]);
    let files = written["files"].as_array().unwrap();
    assert!(!files.is_empty());
    for file in files.iter().map(text) {
        let committed = Path::new(folder).join(file.strip_prefix("new/folder/").unwrap());
        let same = fs::read(Path::new(CHECKOUT).join(&committed)).ok()
            == Some(fs::read(home.project.join(&file)).unwrap());
        assert!(same, "{} is out of date; {REGENERATE}", committed.display());
    }
    assert!(!home.is_owned(), "generating needs no daemon");
}

#[test]
fn the_committed_files_are_what_the_code_generates() {
    assert_committed("generate-json-schema", "schema");
    assert_committed("generate-ts", "clients/typescript/src/generated");
    assert_committed("regenerate", "");
}

#[test]
fn a_folder_that_cannot_be_written_is_named() {
    let home = Home::new();
    fs::write(home.project.join("taken"), "").unwrap();
    let complaint = home.fails(1, &["app-server", "generate-ts", "--out", "taken"]);
    assert!(complaint.contains("cannot write taken/types.ts"), "{complaint}");
}

#[test]
fn an_input_may_leave_out_what_a_stored_item_has() {
    let bare = json!({"type": "commandExecution", "command": "ls"});
    assert_eq!(violation("ItemInput", &bare), None);
    assert!(violation("ThreadItem", &bare).is_some());
    assert!(violation("ThreadItem", &agent_says("no id")).is_some());
}

#[test]
fn the_schema_keeps_the_unknown_and_rejects_the_malformed() {
    for item in [
        json!({"type": "hologram", "id": "a"}),
        json!({"type": "agentMessage", "id": "a", "text": "", "mood": 1, "startedAtMs": 1}),
        json!({"type": "userMessage", "id": "a", "content": [{"type": "video"}]}),
    ] {
        assert_eq!(violation("ThreadItem", &item), None);
    }
    for item in [
        json!({"type": "hologram"}),
        json!({"type": "agentMessage", "id": "a", "text": 1}),
        json!({"type": "userMessage", "id": "a", "content": [{"type": "text"}]}),
    ] {
        assert!(violation("ThreadItem", &item).is_some(), "{item}");
    }
}

#[test]
fn an_envelope_ties_each_method_to_its_params() {
    let request = |method| json!({"id": 1, "method": method, "params": {"query": "harbour"}});
    assert_eq!(violation("ClientRequest", &request("item/search")), None);
    assert!(violation("ClientRequest", &request("thread/read")).is_some());
    assert_eq!(violation("ClientRequest", &json!({"id": "a", "method": "thread/list"})), None);
}
