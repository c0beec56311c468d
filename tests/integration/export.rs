//! `threadle export`

use crate::{
    harness::*,
    import::{context, fixture, history, import, read, said},
};

/// Exports a thread, and imports that into `to`.
fn carry(from: &Home, id: &Value, format: &str, to: &Home) -> Value {
    let saved = from.json(&[
        "export",
        &text(id),
        "--format",
        format,
        "--out",
        from.project.to_str().unwrap(),
    ]);
    import(to, &text(&saved["path"]))["id"].take()
}

fn assert_equal_copy(from: &Home, id: &Value, to: &Home) {
    let copy = carry(from, id, "threadle", to);
    let (mut one, mut other) = (from.connect(), to.connect());
    let (original, copied) = (read(&mut one, id), read(&mut other, &copy));
    for key in [
        "turns",
        "name",
        "cwd",
        "model",
        "preview",
        "createdAt",
        "metadata",
        "gitInfo",
        "originator",
    ] {
        assert_eq!(original[key], copied[key], "{key} of {}", original["externalId"]);
    }
    for format in ["items", "openaiResponses", "anthropic"] {
        assert_eq!(context(&mut one, id, format), context(&mut other, &copy, format));
    }
    // The events hold the other branches too. The first bears the time of the thread's creation.
    let [original, copied] =
        [(from, id), (to, &copy)].map(|(home, id)| home.ok(&["export", &text(id)]));
    assert_eq!(original.lines().count(), copied.lines().count());
    original.lines().zip(copied.lines()).skip(2).for_each(|(one, other)| assert_eq!(one, other));
}

#[test]
fn an_imported_session_comes_back_equal() {
    let (from, to) = (Home::new(), Home::new());
    for name in [
        "pi/tree.jsonl",
        "claude-code/branches.jsonl",
        "codex/compactions.jsonl",
        "codex/envelope.jsonl",
    ] {
        assert_equal_copy(&from, &import(&from, &fixture(name))["id"], &to);
    }
}

#[test]
fn a_recorded_thread_comes_back_equal_with_its_branches_pins_and_messages() {
    let (from, to) = (Home::new(), Home::new());
    let mut server = from.connect();
    let source = server.start_thread();
    let record = |id: &str, format: &str, items: Value| {
        let params = json!({"threadId": id, "format": format, "items": items, "usage": {"inputTokens": 5, "input_tokens": 5, "output_tokens": 1}});
        from.connect().call("turn/record", params)["turn"]["items"].take()
    };
    let call = json!({"role": "assistant", "content": [{"type": "text", "text": "Looking."}, {"type": "tool_use", "id": "t1", "name": "ls", "input": {}}]});
    let result = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "hats ".repeat(1_000_000)}]});
    let first =
        record(&source, "anthropic", json!([{"role": "user", "content": "List"}, call, result]));
    let id = server.call("thread/fork", json!({"threadId": source}))["thread"]["id"].take();
    let second = record(
        &text(&id),
        "items",
        json!([user("Price them"), {"type": "future", "big": u64::MAX}, agent_says("Nine.")]),
    );
    server.call(
        "thread/checkout",
        json!({"threadId": id, "itemId": first[1]["id"], "branchSummary": "Too dear."}),
    );
    record(&text(&id), "items", json!([user("Give them away")]));
    server.call("thread/checkout", json!({"threadId": id, "itemId": second[2]["id"]}));
    server.call(
        "item/annotate",
        json!({"threadId": id, "itemId": second[0]["id"], "pinned": true, "label": "price"}),
    );
    server.call("thread/goal/set", json!({"threadId": id, "objective": "Sell hats"}));
    server.call("thread/name/set", json!({"threadId": id, "name": "Hats"}));
    record(&text(&id), "items", json!([user("Thanks")]));
    server.call("thread/compact", json!({"threadId": id, "summary": "Hats cost nine."}));
    assert_equal_copy(&from, &id, &to);
}

#[test]
fn a_session_moves_to_claude_code_codex_and_pi() {
    let home = Home::new();
    let mut server = home.connect();
    let calls = |thread: &Value| {
        let items = list(&thread["turns"]).iter().flat_map(|turn| list(&turn["items"]));
        items
            .filter_map(|item| Some(json!([item["command"].as_str()?, item["aggregatedOutput"]])))
            .collect::<Vec<_>>()
    };
    for name in [
        "claude-code/parallel.jsonl",
        "claude-code/branches.jsonl",
        "pi/version-1.jsonl",
        "opencode/export.json",
    ] {
        let id = &import(&home, &fixture(name))["id"];
        let original = read(&mut server, id);
        for format in ["claude-code", "codex", "pi"] {
            let elsewhere = Home::new();
            let (moved, mut there) = (&carry(&home, id, format, &elsewhere), elsewhere.connect());
            let thread = read(&mut there, moved);
            let [mut told, mut expected] = [history(&thread), history(&original)];
            // Claude Code's summary stands before the tail that it keeps.
            if format == "claude-code" {
                told.sort();
                expected.sort();
            }
            assert_eq!((told, calls(&thread)), (expected, calls(&original)), "{name} as {format}");
            let [mut seen, mut expected] =
                [(&mut there, moved), (&mut server, id)].map(|(server, id)| {
                    said(list(&context(server, id, "items")))
                        .iter()
                        .map(|text| text.to_string())
                        .collect::<Vec<_>>()
                });
            // Codex puts a summary after the messages that it keeps.
            seen.sort();
            expected.sort();
            assert_eq!(seen, expected, "{name} as {format}");
        }
    }
}

#[test]
fn markdown_reads_as_the_conversation() {
    let home = Home::new();
    let id = text(&import(&home, &fixture("codex/envelope.jsonl"))["id"]);
    insta::assert_snapshot!(home.ok(&["export", &id, "--format", "markdown"]).replace(&id, "ID"));
    assert!(home.fails(1, &["export", "nobody"]).contains("no thread matches"));
    home.fails(2, &["export", &id, "--format", "pdf"]);
}

#[test]
fn a_tool_keeps_its_name_for_people_and_gets_a_plain_one_for_models() {
    let home = Home::new();
    let mut server = home.connect();
    let id = server.start_thread();
    let call = json!({"type": "dynamicToolCall", "tool": "café.order", "arguments": {}});
    server.call("turn/record", json!({"threadId": id, "items": [user("Tea"), call]}));
    for (format, name) in
        [("markdown", "café.order"), ("codex", "caf__order"), ("pi", "caf__order")]
    {
        assert!(home.ok(&["export", &id, "--format", format]).contains(name), "{format}");
    }
}
