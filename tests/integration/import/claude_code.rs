//! What Claude Code's records become in the store.

use super::*;

#[test]
fn a_background_command_ends_in_a_later_turn_and_an_export_keeps_that() {
    let home = Home::new();
    let id = &import(&home, &fixture("claude-code/background.jsonl"))["id"];
    let mut server = home.connect();
    let thread = read(&mut server, id);
    let ending = |id| json!([item(&thread, id)["status"], item(&thread, id)["exitCode"]]);
    assert_eq!(
        ["t0", "t1", "t2"].map(ending),
        [json!(["failed", 3]), json!(["completed", 0]), json!(["failed", null])]
    );
    assert_eq!(thread["turns"][0]["items"][1]["id"], "t0");

    let export = put(&home.scratch().join("export.jsonl"), &home.ok(&["export", &text(id)]));
    assert_eq!(read(&mut server, &import(&home, &export)["id"])["turns"], thread["turns"]);
}

#[test]
fn a_cleared_context_leaves_the_history_on_the_path() {
    let home = Home::new();
    let (id, mut server) =
        (&import(&home, &fixture("claude-code/cleared.jsonl"))["id"], home.connect());
    assert_eq!(history(&read(&mut server, id))[..2], ["Plan a sale", "Here is a plan."]);
    assert!(said(list(&context(&mut server, id, "items"))).ends_with(&["/clear", "Shut the shop"]));
    assert!(!context(&mut server, id, "items").to_string().contains("Mop"));
}

#[test]
fn a_queued_prompt_that_ends_the_file_is_stored_once_it_has_joined_the_turn() {
    let home = Home::new();
    let operation = |name| json!({"type": "queue-operation", "operation": name, "content": "Wool"});
    let start = format!("{}{}\n", record(0, "user", json!("Knit")), operation("enqueue"));
    let path = put(&home.scratch().join("s.jsonl"), &start);
    assert!(home.run(&["import", &path]).stderr.contains("line 2: a queued prompt has not"));

    append(&path, &operation("remove").to_string());
    assert_eq!(history(&read(&mut home.connect(), &import(&home, &path)["id"])), ["Knit", "Wool"]);
}

#[test]
fn a_preview_is_the_first_request_even_if_that_comes_later() {
    let home = Home::new();
    let path = put(&home.scratch().join("s.jsonl"), &prompts(&["/model opus"]));
    let (id, mut server) = (&import(&home, &path)["id"], home.connect());
    assert_eq!(read(&mut server, id)["preview"], "");
    let plan = "Implement the following plan:\n\n# Hold a sale\n\n1. Signs";
    import(&home, &put(Path::new(&path), &prompts(&["/model opus", plan])));
    assert_eq!(read(&mut server, id)["preview"], "Hold a sale");
}

#[test]
fn a_large_output_is_read_from_beside_the_transcript_and_from_nowhere_else() {
    let home = Home::new();
    let there = home.scratch().join("s/tool-results/one.txt");
    let elsewhere = home.project.join("other/tool-results/two.txt");
    put(&there, "1\n2\nthe last line");
    put(&elsewhere, "private");
    let preview = |file: &Path| {
        let file = file.display();
        format!("<persisted-output>\nOutput too large. Full output saved to: {file}\n\n1\n...")
    };
    let moved = Path::new("/another/machine/s/tool-results/one.txt");
    let mut session = record(0, "user", json!("Count"));
    for (at, id, file) in [(1, "t1", moved), (3, "t2", &elsewhere)] {
        let call =
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "seq"}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": preview(file)});
        session +=
            &(record(at, "assistant", json!([call])) + &record(at + 1, "user", json!([result])));
    }
    let report = home.json(&["import", &put(&home.scratch().join("s.jsonl"), &session)]);

    let thread = read(&mut home.connect(), &report["threads"][0]["id"]);
    assert_eq!(item(&thread, "t1")["aggregatedOutput"], "1\n2\nthe last line");
    assert_eq!(item(&thread, "t1")["outputPreview"], preview(moved));
    assert_eq!(item(&thread, "t2")["aggregatedOutput"], preview(&elsewhere));
    assert_eq!(
        report["warnings"][0]["message"],
        "only a preview of tool-results/two.txt is kept: it is missing"
    );
}
