use serde_json::{Value, json};

use super::{
    calls::{Touch, effects},
    *,
};
use crate::model::{ItemInput, Json, Run, UserMessage};

fn item(json: Value) -> ThreadItem {
    ItemInput(Json::of(&json)).complete("/").unwrap().0
}

fn call(tool: &str, arguments: Value) -> ThreadItem {
    item(json!({"type": "dynamicToolCall", "tool": tool, "arguments": arguments}))
}

fn paths(item: &ThreadItem) -> Vec<String> {
    let files = effects(item, Folder("/shop")).files.into_iter();
    files.filter(|(_, touch)| *touch != Touch::Read).map(|(path, _)| path).collect()
}

fn shell(command: &str) -> ThreadItem {
    call("Bash", json!({"command": command}))
}

fn run(command: &str, exit: Option<i64>, output: &str) -> Option<Run> {
    let ran = json!({"type": "commandExecution", "command": command, "exitCode": exit, "aggregatedOutput": output, "cwd": "/shop"});
    effects(&item(ran), Folder("/shop")).run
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
    let run = effects(&item(ran), Folder("/")).run.unwrap();
    assert_eq!(
        (run.exit, run.failed, run.checks, run.outcome.as_str()),
        (Some(2), true, true, "error: no tests")
    );
}

#[test]
fn only_the_files_of_a_shell_script_are_files() {
    for (command, files) in [
        (r"sed -i '' 's/if len(a\.b) > 2 {$/x.y/' a.go b.go", &["a.go", "b.go"][..]),
        ("sed -i.bak -e 's|a.b|c.d|' -e s/e/f.g/ a.go", &["a.go"]),
        ("perl -pi -e 's/a.b/c/' a.go && echo 'x > y.z'", &["a.go"]),
        (
            "git commit -m \"$(cat <<'EOF'\nSend a \" (> b.c\nEOF\n)\"; date | tee -a a.md",
            &["a.md"],
        ),
        (
            "cat <<EOF >a.py\nif a > b.c:\nEOF\ncd sub && echo 1 >> b.py",
            &["a.py", "/shop/sub/b.py"],
        ),
        ("make > build.log 2>&1; [[ a > b.c ]]; ls > $out.txt; # > c.d", &[]),
    ] {
        assert_eq!(paths(&shell(command)), files, "{command}");
    }
    assert_eq!(paths(&shell(&"\"$(".repeat(100_000))), [""; 0]);
}

#[test]
fn a_check_is_judged_by_its_own_exit_code_or_by_its_runners_words() {
    const GO_OK: &str = "ok  \tshop/hats\t0.4s";
    for (command, exit, output, verdict) in [
        ("cd x && CI=1 npm test | head", None, "", "unverified"),
        ("yes | npm test", None, "", "passed"),
        ("set -e\ngo test ./...", None, "", "passed"),
        (
            "cargo test",
            Some(0),
            "error: as expected\n1\n2\n3\ntest result: ok. 1 passed; 0 failed;",
            "passed",
        ),
        ("pytest; echo done", Some(0), "=== 2 failed, 3 passed in 0.1s ===\ndone", "failed"),
        ("pytest || true", Some(0), "collected 3 items", "unverified"),
        ("uv run pytest -q 2>&1 | tail -1", Some(0), "3 passed in 0.1s", "passed"),
        ("npx jest | tail", None, "Tests:       1 failed, 4 passed, 5 total", "failed"),
        ("go test ./... 2>&1 | tail -5", None, GO_OK, "passed"),
        ("go test ./... 2>&1 | tail -5", None, "ok  \tshop/hats\t0.4s\nFAIL", "failed"),
        ("go test ./... | head -1", None, GO_OK, "unverified"),
        ("go test ./... | grep ok", None, GO_OK, "unverified"),
        ("go test ./... | grep -E 'ok|FAIL'", None, GO_OK, "passed"),
        ("go build ./... 2>&1 | head", None, "", "passed"),
        ("go build ./... 2>&1 | head", None, "./a.go:1:2: undefined: b", "failed"),
        ("golangci-lint run | tail", None, "2 issues:\n* wrapcheck: 2", "failed"),
        ("cargo test && git push", Some(128), "fatal: no remote", "unverified"),
        ("set -o pipefail; make test | tee out", Some(2), "", "failed"),
        ("cargo test", None, "Command running in background with ID: b1", "unverified"),
        ("npm test > out 2>&1 &", Some(0), "", "unverified"),
    ] {
        let run = run(command, exit, output).unwrap();
        let found = if run.failed {
            "failed"
        } else if run.doubtful {
            "unverified"
        } else {
            "passed"
        };
        assert_eq!((run.checks, found), (true, verdict), "{command}: {output}");
    }
    for other in
        ["git commit -m 'Fix\nmake test pass'", "pytest --version", "npm i vitest", "make clean"]
    {
        assert_eq!(run(other, Some(0), ""), None, "{other}");
    }
}

#[test]
fn a_rule_is_told_from_a_report_that_has_its_words() {
    for rule in [
        "Never push to main.",
        "ok, and please don’t touch the lockfile",
        "From now on, commit messages are in German.",
        "Every endpoint must check the tenant.",
        "Run the linter before every commit.",
        "Nunca borres las migraciones.",
        "必ず日本語で答えてください。",
    ] {
        assert!(is_rule(rule), "{rule}");
    }
    for other in [
        "Also I never saw that line",
        "I don't think this is working",
        "it always fails on the second run",
        "Don't commit yet.",
        "Must we keep the old flag?",
        "only do the rewording",
        "it climbs to 27 but never gets past that",
    ] {
        assert!(!is_rule(other), "{other}");
    }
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
        record = take(
            record,
            [&Arc::new(Step::new(depth, None, vec![part], None))],
            &[],
            Folder::default(),
        );
        rank::prune(&mut record, 300);
    }
    assert_eq!(record.said.len(), 2);
    assert_eq!(record.said[rank::ranked(&record).order[0].0].note.text, statement);
}

#[test]
fn a_record_of_the_first_release_is_read_and_known_to_be_older() {
    let note = json!({"text": "Use SQLite.", "item": "a"});
    let stored = json!({
        "objective": note, "messages": 1, "decisions": [note], "todo": [note], "summaries": [note],
        "said": [{"note": note, "place": [1, 0], "weight": 220, "rule": false, "times": 1}],
        "files": [{"note": note, "deleted": false}],
        "commands": [{"note": note, "exit": 0, "failed": false, "checks": true, "doubtful": false, "outcome": "", "stale": true}],
    });
    let record: Record = Json::of(&stored).parse().unwrap();
    assert!(record.version < Record::VERSION);
    assert_eq!([&record.decisions[0].note, &record.todo[0].note], [&record.summaries[0]; 2]);
}
