//! `threadle import`

mod claude_code;
mod forks;
mod growth;
mod upgrade;

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::Stdio,
};

use crate::{api_rules, harness::*};

pub fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/sessions/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn put(path: &Path, content: &str) -> String {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    path.to_str().unwrap().to_owned()
}

fn copy(name: &str, to: PathBuf) -> String {
    put(&to, &fs::read_to_string(fixture(name)).unwrap())
}

fn append(path: &str, text: &str) {
    fs::OpenOptions::new().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

/// The first thread of the report.
pub fn import(home: &Home, path: &str) -> Value {
    home.json(&["import", path])["threads"][0].take()
}

pub fn read(server: &mut Connection, id: &Value) -> Value {
    server.whole(&text(id))
}

pub fn context(server: &mut Connection, id: &Value, format: &str) -> Value {
    server.call("thread/context", json!({"threadId": id, "format": format}))["items"].take()
}

/// What was said in these items, in order.
pub fn said<'a>(items: impl IntoIterator<Item = &'a Value>) -> Vec<&'a str> {
    let words = |item: &'a Value| {
        [&item["text"], &item["content"][0]["text"], &item["summary"]]
            .into_iter()
            .find_map(Value::as_str)
    };
    items.into_iter().filter_map(words).collect()
}

pub fn history(thread: &Value) -> Vec<&str> {
    said(list(&thread["turns"]).iter().flat_map(|turn| list(&turn["items"])))
}

/// The item with this id, on the thread's path.
fn item<'a>(thread: &'a Value, id: &str) -> &'a Value {
    let mut items = list(&thread["turns"]).iter().flat_map(|turn| list(&turn["items"]));
    items.find(|item| item["id"] == id).unwrap()
}

/// Claude Code's record number `at`, which follows the one before.
fn record(at: usize, role: &str, content: Value) -> String {
    let parent = at.checked_sub(1).map(|parent| format!("r{parent}"));
    let record = json!({
        "type": role, "uuid": format!("r{at}"), "parentUuid": parent, "sessionId": "s",
        "timestamp": 1_772_359_200_000 + at * 1000, "message": {"role": role, "content": content},
    });
    format!("{record}\n")
}

/// A Pi session of these prompts.
fn prompts<T: AsRef<str>>(texts: &[T]) -> String {
    let line = |text: &T| {
        format!(
            "{}\n",
            json!({"type": "message", "message": {"role": "user", "content": text.as_ref()}})
        )
    };
    let header = json!({"type": "session", "id": "s", "timestamp": "2026-03-01T10:00:00Z"});
    format!("{header}\n{}", texts.iter().map(line).collect::<String>())
}

#[test]
fn a_session_keeps_its_times_title_branches_and_compaction() {
    let home = Home::new();
    let imported = import(&home, &fixture("claude-code/branches.jsonl"));
    let (mut server, id) = (home.connect(), &imported["id"]);

    let thread = read(&mut server, id);
    let facts = ["externalId", "originator", "name", "cwd", "model", "createdAt", "updatedAt"]
        .map(|key| &thread[key]);
    assert_eq!(
        json!(facts),
        json!([
            "claude-code:branches-1",
            "claude-code",
            "Paint",
            "/srv/shop",
            "claude-a",
            1772359201,
            1772359216
        ])
    );
    let after = ["The shop is dark red.", "It is darker.", "/review the paint", "It is dry."];
    assert_eq!(
        history(&thread),
        [&["Name the shop", "Cartwheel.", "Make it red", "It is red.", "Darker red"][..], &after]
            .concat()
    );
    assert_eq!(said(list(&context(&mut server, id, "items"))), after);

    server.call("thread/checkout", json!({"threadId": id, "itemId": "a3"}));
    assert_eq!(
        history(&read(&mut server, id)),
        ["Name the shop", "Cartwheel.", "Make it blue", "It is blue."]
    );
}

#[test]
fn every_context_is_a_valid_request() {
    let home = Home::new();
    let report = home.json(&["import", &fixture("")]);
    assert!(list(&report["threads"]).len() >= 27);
    assert_eq!(report["skipped"], json!([]));
    assert_eq!(
        report["unknownRecords"],
        json!({"claude-code": {"hologram": 1}, "codex": {"hologram": 1}})
    );
    check_contexts(&home, &report);
}

/// `.ci/steps` names the folder, where there is one.
#[test]
#[ignore = "needs a folder of real sessions, named by THREADLE_SAMPLES"]
fn every_samples_context_is_a_valid_request() {
    let home = Home::new();
    check_contexts(&home, &home.json(&["import", &std::env::var("THREADLE_SAMPLES").unwrap()]));
}

fn check_contexts(home: &Home, report: &Value) {
    let mut server = home.connect();
    for thread in list(&report["threads"]) {
        for format in ["openaiResponses", "openaiChat", "anthropic"] {
            println!("{} as {format}", thread["source"]);
            api_rules::check(format, &context(&mut server, &thread["id"], format));
        }
    }
}

#[test]
fn a_file_imported_as_it_grows_equals_one_imported_whole() {
    let names = [
        "claude-code/parallel",
        "claude-code/branches",
        "claude-code/queued",
        "claude-code/background",
        "codex/envelope",
        "codex/compactions",
        "pi/tree",
        "gemini-cli/journal",
        "copilot-cli/events",
    ];
    let (growing, whole) = (Home::new(), Home::new());
    let (mut one, mut other) = (growing.connect(), whole.connect());
    for name in names.map(|name| format!("{name}.jsonl")) {
        let path = put(&growing.scratch().join(&name), "");
        for line in fs::read_to_string(fixture(&name)).unwrap().split_inclusive('\n') {
            append(&path, line);
            let ran = growing.run(&["import", &path]);
            assert!(!ran.stderr.contains("events["), "{name}: {}", ran.stderr);
        }
        let (grown, expected) =
            (&import(&growing, &path)["id"], &import(&whole, &fixture(&name))["id"]);
        assert_eq!(read(&mut one, grown)["turns"], read(&mut other, expected)["turns"], "{name}");
        assert_eq!(
            context(&mut one, grown, "openaiChat"),
            context(&mut other, expected, "openaiChat"),
            "{name}"
        );
    }
}

#[test]
fn importing_again_adds_only_what_is_new_and_keeps_what_was_done_since() {
    let home = Home::new();
    let path = put(&home.scratch().join("s.jsonl"), &prompts(&["My key is hunter2"]));
    let (id, mut server) = (&import(&home, &path)["id"], home.connect());
    server.call("thread/name/set", json!({"threadId": id, "name": "Mine"}));
    server.call("turn/record", json!({"threadId": id, "items": [user("Added here")]}));
    let seq = read(&mut server, id)["seq"].take();

    put(Path::new(&path), &prompts(&["My key is hunter2"]));
    assert_eq!(import(&home, &path)["status"], "unchanged");
    assert_eq!(read(&mut server, id)["seq"], seq);

    put(Path::new(&path), &prompts(&["My key is hunter2", "Second"]));
    assert_eq!(import(&home, &path)["status"], "updated");
    let thread = read(&mut server, id);
    assert_eq!(
        (history(&thread), &thread["name"]),
        (vec!["My key is hunter2", "Added here", "Second"], &json!("Mine"))
    );
}

#[test]
fn an_unchanged_file_is_not_read_unless_its_thread_is_gone() {
    let home = Home::new();
    let path = put(&home.scratch().join("s.jsonl"), &prompts(&["old"]));
    let (id, mut server) = (&import(&home, &path)["id"], home.connect());
    // Only reading would notice this change.
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    put(Path::new(&path), &prompts(&["new"]));
    fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(import(&home, &path)["status"], "unchanged");

    server.call("thread/delete", json!({"threadId": id}));
    assert_eq!(history(&read(&mut server, &import(&home, &path)["id"])), ["new"]);
}

#[test]
fn a_rewritten_file_becomes_a_branch_and_an_older_copy_changes_nothing() {
    let home = Home::new();
    let path = put(&home.scratch().join("s.jsonl"), &prompts(&["a", "b", "c"]));
    let (id, mut server) = (&import(&home, &path)["id"], home.connect());
    put(Path::new(&path), &prompts(&["a", "x", "y"]));
    import(&home, &path);
    assert_eq!(history(&read(&mut server, id)), ["a", "x", "y"]);
    let export = home.ok(&["export", &text(id)]);
    assert_eq!(["\"a\"", "\"c\""].map(|prompt| export.matches(prompt).count()), [1, 1]);

    let older = put(&home.scratch().join("older.jsonl"), &prompts(&["a"]));
    assert!(home.run(&["import", &older]).stderr.contains("a later copy"));
    assert_eq!(history(&read(&mut server, id)), ["a", "x", "y"]);
}

#[test]
fn importers_that_race_or_are_killed_store_each_prompt_once() {
    let home = Home::new();
    let texts: Vec<_> = (0..40).map(|n| format!("{n} {}", "word ".repeat(40_000))).collect();
    let path = put(&home.scratch().join("s.jsonl"), &prompts(&texts));
    let start = || home.command(&["import", &path]).stdout(Stdio::null()).spawn().unwrap();
    let mut server = home.connect();

    let mut killed = start();
    eventually("a batch is stored", || {
        !server.call("thread/import", json!({"externalId": "pi:s"}))["cursor"].is_null()
    });
    killed.kill().unwrap();
    killed.wait().unwrap();
    for mut racer in [start(), start(), start()] {
        assert!(racer.wait().unwrap().success());
    }
    assert!(history(&read(&mut server, &import(&home, &path)["id"])) == texts);
}

#[test]
fn all_finds_each_tools_folder_and_honours_overrides() {
    let home = Home::new();
    let codex = home.scratch().join("elsewhere");
    let home = home.with_env("CODEX_HOME", &codex);
    copy("codex/envelope.jsonl", codex.join("sessions/2026/03/01/rollout.jsonl"));
    put(&codex.join("session_index.jsonl"), r#"{"id":"fork-1","thread_name":"Totals"}"#);
    copy("codex/unwrapped.jsonl", home.user.join(".codex/sessions/rollout.jsonl"));
    copy("aider/history.md", home.project.join(".aider.chat.history.md"));
    for (name, place) in [
        ("claude-code/parallel.jsonl", ".claude/projects/-srv-shop/a.jsonl"),
        ("pi/tree.jsonl", ".pi/agent/sessions/--srv-shop--/2026_tree-1.jsonl"),
        ("gemini-cli/document.json", ".gemini/tmp/shop/chats/session-a.json"),
        ("copilot-cli/events.jsonl", ".copilot/session-state/tree-1/events.jsonl"),
        ("cline/cli-1.messages.json", ".cline/data/sessions/cli-1/cli-1.messages.json"),
        ("cursor/chat-1.jsonl", ".cursor/projects/srv-shop/agent-transcripts/a/a.jsonl"),
    ] {
        copy(name, home.user.join(place));
    }
    put(&home.user.join(".gemini/tmp/shop/logs.json"), "[]");
    let tools = |args: &[&str]| {
        let report = home.json(&[&["import"], args].concat());
        assert_eq!(report["skipped"], json!([]));
        list(&report["threads"])
            .iter()
            .map(|thread| text(&thread["harness"]))
            .collect::<Vec<_>>()
            .join(" ")
    };

    assert_eq!(tools(&["--all", "--harness", "pi"]), "pi");
    assert_eq!(
        tools(&["--all"]),
        "codex claude-code pi gemini-cli copilot-cli copilot-cli cline aider aider cursor"
    );
    assert_eq!(home.json(&["show", "Totals"])["thread"]["externalId"], "codex:fork-1");
    assert!(home.fails(2, &["import", "tree-1"]).contains("--harness"));
    assert_eq!(tools(&["tree-1", "--harness", "pi"]), "pi");
}

#[test]
fn harness_settles_an_id_that_two_tools_share() {
    let home = Home::new();
    let codex =
        fs::read_to_string(fixture("codex/unwrapped.jsonl")).unwrap().replace("old-1", "tree-1");
    home.ok(&["import", &fixture("pi/tree.jsonl"), &put(&home.scratch().join("a.jsonl"), &codex)]);

    assert!(home.fails(1, &["show", "tree-1"]).contains("codex:tree-1"));
    assert_eq!(home.json(&["show", "tree-1", "--harness", "pi"])["thread"]["name"], "Hats");
    let listed = home.json(&["list", "--harness", "codex"]);
    assert_eq!(
        (list(&listed["data"]).len(), &listed["data"][0]["originator"]),
        (1, &json!("codex"))
    );
}

#[test]
fn a_cline_task_is_found_from_inside_its_folder() {
    let home = Home::new();
    let mut command = home.command(&["import", "ui_messages.json"]);
    let ran = Ran::of(command.current_dir(fixture("cline/1772359200000")));
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    assert_eq!(home.json(&["list"])["data"][0]["externalId"], "cline:1772359200000");
}

#[test]
fn a_sub_agent_is_a_child_thread_whichever_comes_first() {
    let home = Home::new();
    let parent = home.scratch().join("parallel-1.jsonl");
    let sidechain = fs::read_to_string(fixture("claude-code/parallel.jsonl"))
        .unwrap()
        .replace(r#""isSidechain":false"#, r#""isSidechain":true,"agentId":"7""#);
    let child = &import(
        &home,
        &put(&home.scratch().join("parallel-1/subagents/agent-7.jsonl"), &sidechain),
    )["id"];
    let parent = &import(&home, &copy("claude-code/parallel.jsonl", parent))["id"];

    let children = home.connect().call("thread/list", json!({"parentThreadId": parent}));
    assert_eq!(
        list(&children["data"]).iter().map(|thread| &thread["id"]).collect::<Vec<_>>(),
        [child]
    );
}

#[test]
fn a_bad_file_is_named_and_does_not_stop_the_others() {
    let home = Home::new();
    let bad = put(&home.project.join("a.json"), "{\n\"sessionId\": oops");
    put(&home.project.join("b.jsonl"), &prompts(&["fine"]).replace("\n{", "\nnot json\n{"));
    let report = home.json(&["import", home.project.to_str().unwrap()]);
    assert_eq!(list(&report["threads"]).len(), 1);
    assert_eq!(
        report["skipped"],
        json!([{"source": bad, "reason": "line 2: expected value at column 14"}])
    );
    assert_eq!(report["warnings"][0]["line"], 2);

    assert!(home.fails(1, &["import", &bad]).contains("a.json: line 2"));
    assert!(home.fails(1, &["import", "nowhere.jsonl"]).contains("nowhere.jsonl"));
    let pi = fixture("pi/tree.jsonl");
    assert!(home.fails(1, &["import", &pi, "--harness", "codex"]).contains("--harness"));
    home.fails(2, &["import"]);
}

#[test]
fn follow_keeps_up_with_a_live_session() {
    let home = Home::new();
    let mut follower = home
        .command(&["import", "--all", "--follow", "--json"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut reports = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut next = || {
        serde_json::from_str::<Value>(&reports.next().unwrap().unwrap()).unwrap()["threads"].take()
    };
    assert_eq!(next(), json!([]));

    let whole = prompts(&["one", "two"]);
    let (start, rest) = whole.split_at(whole.len() - 10);
    let path = put(&home.user.join(".pi/agent/sessions/a/s.jsonl"), start);
    let (id, mut server) = (&next()[0]["id"], home.connect());
    assert_eq!(history(&read(&mut server, id)), ["one"]);
    append(&path, rest);
    assert_eq!(next()[0]["status"], "updated");
    assert_eq!(history(&read(&mut server, id)), ["one", "two"]);

    home.kill_daemon();
    assert_eq!(follower.wait().unwrap().code(), Some(1));
}

#[test]
fn a_batch_is_atomic_and_applies_once() {
    let home = Home::new();
    let mut server = home.connect();
    let started = json!({"atMs": 1, "change": {"turnStarted": {"turnId": "t"}}});
    let bad = json!({"atMs": 2, "change": {"headMoved": {"itemId": "nowhere"}}});
    let refused =
        server.call_err("thread/import", json!({"externalId": "k", "events": [started, bad]}));
    assert!(text(&refused["message"]).starts_with("events[1]: item not found"), "{refused}");
    assert_eq!(server.call("thread/import", json!({"externalId": "k"}))["threadId"], Value::Null);

    let batch = json!({"externalId": "k", "events": [started], "cursor": "1"});
    let done = server.call("thread/import", batch.clone());
    assert_eq!((&done["cursor"], &done["seq"]), (&json!("1"), &json!(0)));
    assert_eq!(server.call_err("thread/import", batch)["data"]["kind"], "conflict");
}
