use serde_json::{Value, json};

use super::{calls::effects, *};
use crate::model::{ItemInput, Json, UserMessage};

fn item(json: Value) -> ThreadItem {
    ItemInput(Json::of(&json)).complete("/").unwrap().0
}

fn call(tool: &str, arguments: Value) -> ThreadItem {
    item(json!({"type": "dynamicToolCall", "tool": tool, "arguments": arguments}))
}

fn paths(item: &ThreadItem) -> Vec<String> {
    effects(item).files.into_iter().map(|(path, _)| path).collect()
}

#[test]
fn sentences_end_at_stops_and_lines_but_not_at_abbreviations() {
    let text = "Use v1.2, e.g. the LTS. Why?\n1. Keep it.\n\n保持只读。不要改";
    let expected = ["Use v1.2, e.g. the LTS.", "Why?", "1. Keep it.", "保持只读。", "不要改"];
    assert_eq!(sentences::split(text).collect::<Vec<_>>(), expected);
    assert_eq!(sentences::split(&"é".repeat(1000)).collect::<String>(), "é".repeat(1000));
}

#[test]
fn changed_files_come_from_any_harnesss_tools() {
    let patch = "*** Begin Patch\n*** Update File: a.rs\n@@\n*** End Patch";
    for edit in [
        call("Edit", json!({"file_path": "a.rs"})),
        call("write_to_file", json!({"path": "a.rs"})),
        call("str_replace_editor", json!({"command": "create", "path": "a.rs"})),
        call("apply_patch", json!({"input": patch})),
        call("apply_patch", json!(patch)),
        call("shell", json!({"command": ["bash", "-lc", "cat > a.rs <<EOF\nif x > y\nEOF"]})),
        call("Bash", json!({"command": "sed -i 's/a b/c/' a.rs 2> /dev/null"})),
    ] {
        assert_eq!(paths(&edit), ["a.rs"], "{edit:?}");
    }
    for other in [
        call("Read", json!({"file_path": "a.rs"})),
        call("str_replace_editor", json!({"command": "view", "path": "a.rs"})),
        call("Bash", json!({"command": "grep 'a > b' a.rs"})),
        item(
            json!({"type": "dynamicToolCall", "tool": "Edit", "arguments": {"path": "a.rs"}, "status": "failed"}),
        ),
    ] {
        assert_eq!(paths(&other), [""; 0], "{other:?}");
    }
}

#[test]
fn an_exit_code_is_read_from_the_output_if_need_be() {
    let output = [json!({"type": "inputText", "text": "Exit code: 2\nerror: no tests"})];
    let ran = json!({"type": "dynamicToolCall", "tool": "sh", "arguments": {"cmd": "cd x && npm test"}, "contentItems": output});
    let run = effects(&item(ran)).run.unwrap();
    assert_eq!(
        (run.exit, run.failed, run.checks, run.outcome.as_str()),
        (Some(2), true, true, "error: no tests")
    );
}

#[test]
fn a_check_that_is_piped_proves_nothing() {
    let run = |command| effects(&call("Bash", json!({"command": command}))).run.unwrap();
    assert!(run("cd x && CI=1 npm test | head").doubtful);
    assert!(!run("yes | npm test").doubtful);
    assert!(run("set -e\ngo test ./...").checks);
    assert!(!run("git commit -m 'Fix\nmake it so'").checks);
}

#[test]
fn a_rare_sentence_outranks_routine_rules_even_after_they_are_pruned() {
    let statement = "Laskut lähetetään verkkolaskuina.";
    let mut record = Record::default();
    for depth in 0..300 {
        let said = if depth == 200 {
            statement.into()
        } else {
            format!("You must never skip step {depth}.")
        };
        let part = Part::Begin(ThreadItem::new(ItemId::generate(), UserMessage::from_text(said)));
        record = take(record, [&Arc::new(Step::new(depth, None, vec![part], None))], &[]);
        rank::prune(&mut record, 300);
    }
    assert_eq!(record.said.len(), 2);
    assert_eq!(record.said[rank::ranked(&record)[0].0].note.text, statement);
}
