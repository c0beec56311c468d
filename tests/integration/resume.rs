//! `threadle resume`, and sessions that are bound to a thread. `tests/agents` has the real tools.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
};

use crate::harness::*;

/// A session of Claude Code's that threadle wrote, and that grows as if the tool went on with it.
struct Session {
    id: String,
    path: PathBuf,
}

impl Session {
    fn resume(home: &Home, thread: &str, flags: &[&str]) -> (Self, String) {
        let written = home.json(&[&["resume", thread, "--in", "claude-code"], flags].concat());
        let thread = text(&written["threadId"]);
        let bound = home.connect().call("thread/bindings/list", json!({"threadId": thread}));
        let id = text(&written["sessionId"]);
        assert_eq!(written["argv"], json!(["claude", "--resume", id]));
        (Self { id, path: text(&bound["data"][0]["path"]).into() }, thread)
    }

    fn export(home: &Home, thread: &str, name: &str) -> Self {
        let path = home.scratch().join(name);
        home.ok(&["export", thread, "--format", "claude-code", "--out", path.to_str().unwrap()]);
        Self { id: thread.to_owned(), path }
    }

    fn messages(&self) -> Vec<Value> {
        let lines = fs::read_to_string(&self.path).unwrap();
        let records = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        records.filter(|record| record["message"].is_object()).collect()
    }

    /// Adds a turn after the last message that holds `after`.
    fn say_after(&self, after: &str, prompt: &str) -> &Self {
        let found =
            self.messages().into_iter().rfind(|it| it["message"].to_string().contains(after));
        let mut parent = found.unwrap()["uuid"].take();
        std::thread::sleep(std::time::Duration::from_millis(2));
        for (role, said) in [("user", prompt.to_owned()), ("assistant", format!("On {prompt}."))] {
            let uuid = json!(uuid::Uuid::new_v4());
            let record = json!({
                "type": role, "uuid": uuid, "parentUuid": parent, "sessionId": self.id, "cwd": "/moved",
                "timestamp": jiff::Timestamp::now().to_string(),
                "message": {"role": role, "content": [{"type": "text", "text": said}]},
            });
            writeln!(File::options().append(true).open(&self.path).unwrap(), "{record}").unwrap();
            parent = uuid;
        }
        self
    }

    fn say(&self, prompt: &str) -> &Self {
        self.say_after("", prompt)
    }

    fn import(&self, home: &Home) -> Value {
        home.json(&["import", self.path.to_str().unwrap()])["threads"][0].take()
    }
}

/// A thread in a provider's format, whose every reply is the same.
fn thread(home: &Home, prompts: &[&str]) -> String {
    let id = home.connect().start_thread();
    prompts.iter().for_each(|prompt| record(home, &id, prompt));
    id
}

fn record(home: &Home, id: &str, prompt: &str) {
    let items =
        json!([{"role": "user", "content": prompt}, {"role": "assistant", "content": "Done."}]);
    home.connect()
        .call("turn/record", json!({"threadId": id, "format": "openaiChat", "items": items}));
}

/// The first message of each turn that has one.
fn prompts(home: &Home, id: &str) -> Vec<String> {
    let whole = home.connect().call("thread/read", json!({"threadId": id, "includeTurns": true}));
    list(&whole["thread"]["turns"])
        .iter()
        .filter_map(|turn| Some(turn["items"][0]["content"][0]["text"].as_str()?.to_owned()))
        .collect()
}

fn thread_count(home: &Home) -> usize {
    list(&home.connect().call("thread/list", json!({}))["data"]).len()
}

#[test]
fn what_is_said_comes_back_once_and_a_session_with_nothing_new_changes_nothing() {
    let home = Home::new();
    let id = thread(&home, &["one", "two"]);
    let mut server = home.connect();
    server.call("thread/name/set", json!({"threadId": id, "name": "Mine"}));
    server.call("thread/settings/update", json!({"threadId": id, "approvalPolicy": "never"}));
    let before = server.whole(&id);
    let (session, _) = Session::resume(&home, &id, &[]);
    assert!(session.messages()[0]["message"].to_string().contains("not rewound"));
    assert_eq!(session.import(&home)["status"], "unchanged");
    assert_eq!(server.whole(&id), before);

    assert_eq!(session.say("three").import(&home)["id"], id);
    session.say("four");
    for _ in 0..2 {
        fs::remove_file(home.data.join("imports.json")).unwrap();
        home.ok(&["import", "--all"]);
    }
    assert_eq!(prompts(&home, &id), ["one", "two", "three", "four"]);
    let now = server.call("thread/resume", json!({"threadId": id}));
    assert_eq!((&now["thread"]["name"], &now["approvalPolicy"]), (&json!("Mine"), &json!("never")));
    assert_eq!(thread_count(&home), 1);
}

#[test]
fn an_earlier_point_goes_on_in_a_fork() {
    let home = Home::new();
    let id = thread(&home, &["one", "two"]);
    let second = text(&home.connect().whole(&id)["turns"][1]["id"]);
    let (session, fork) = Session::resume(&home, &id, &["--before-turn", &second]);
    assert!(!json!(session.messages()).to_string().contains("two"));
    session.say("instead").import(&home);
    assert_eq!(prompts(&home, &fork), ["one", "instead"]);
    assert_eq!(prompts(&home, &id), ["one", "two"]);
}

#[test]
fn a_rewind_into_the_written_part_is_a_branch_of_the_thread() {
    let home = Home::new();
    let id = thread(&home, &["one", "two", "three"]);
    let (session, _) = Session::resume(&home, &id, &[]);
    // The second reply reads as the others do, so only its time tells which it is.
    let second_reply = session.messages()[4]["uuid"].take();
    let lines = fs::read_to_string(&session.path).unwrap();
    let marked = |line: &str| match line.contains(&format!("\"uuid\":{second_reply}")) {
        true => line.replace("end_turn", "stop_sequence") + "\n",
        false => format!("{line}\n"),
    };
    fs::write(&session.path, lines.lines().map(marked).collect::<String>()).unwrap();
    session.say("four").import(&home);
    session.say_after("stop_sequence", "again").import(&home);
    assert_eq!(prompts(&home, &id), ["one", "two", "again"]);
    assert!(home.ok(&["export", &id]).contains("four"));
}

#[test]
fn a_rewritten_session_keeps_the_thread_that_it_came_from() {
    let home = Home::new();
    let id = thread(&home, &["one"]);
    let (session, _) = Session::resume(&home, &id, &[]);
    session.say("teh typo").import(&home);
    let mended = fs::read_to_string(&session.path).unwrap().replace("teh typo", "the word");
    fs::write(&session.path, mended).unwrap();
    session.import(&home);
    assert_eq!(prompts(&home, &id), ["one", "the word"]);
}

#[test]
fn each_version_of_an_export_brings_back_only_what_was_added_to_it() {
    let home = Home::new();
    let id = thread(&home, &["one"]);
    let early = Session::export(&home, &id, "early.jsonl");
    early.say("in the early one");
    // It is moved, so the next export cannot import it first.
    let moved = Session { id: id.clone(), path: home.scratch().join("moved.jsonl") };
    fs::rename(&early.path, &moved.path).unwrap();
    record(&home, &id, "two");
    let late = Session::export(&home, &id, "late.jsonl");
    late.say("in the late one");
    for session in [&moved, &late, &moved, &late] {
        session.import(&home);
    }
    assert_eq!(prompts(&home, &id), ["one", "two", "in the early one", "in the late one"]);

    // What is about to be replaced is imported first.
    late.say("not yet imported");
    let again = Session::export(&home, &id, "late.jsonl");
    again.say("last").import(&home);
    assert_eq!(prompts(&home, &id)[4..], ["not yet imported", "last"]);
    // A file that has become something else is left alone.
    fs::write(&again.path, home.ok(&["export", &id])).unwrap();
    Session::export(&home, &id, "another.jsonl");
    assert_eq!(thread_count(&home), 1);
}

#[test]
fn a_long_session_is_read_from_its_bookmark_and_still_knows_its_seed() {
    let home = Home::new();
    let id = thread(&home, &["one", "two"]);
    let (session, _) = Session::resume(&home, &id, &[]);
    for seed in 0..20 {
        session.say(&noise(seed, 10_000));
    }
    session.import(&home);
    assert_eq!(fs::read_dir(home.data.join("imports")).unwrap().count(), 1);
    session.say("more").import(&home);
    assert_eq!(prompts(&home, &id).len(), 23);
    session.say_after("Done.", "again").import(&home);
    assert_eq!(prompts(&home, &id), ["one", "two", "again"]);
}

#[test]
fn a_context_that_would_not_fit_is_compacted_first() {
    let home = Home::new();
    let id = thread(&home, &["Never touch the billing cron."]);
    for seed in 0..30 {
        let items = json!([user("Go on."), agent_says(&noise(seed, 2_000))]);
        home.connect().call("turn/record", json!({"threadId": id, "items": items}));
    }
    let ran = home.run(&["resume", "--context-window=10000", &id, "--in", "claude-code", "--json"]);
    assert!(ran.stderr.contains("Compacted the context"), "{ran:?}");
    let (session, _) = Session::resume(&home, &id, &[]);
    let written = json!(session.messages()).to_string();
    assert!(written.contains("billing cron") && !written.contains(&noise(3, 2_000)));
    assert_eq!(prompts(&home, &id).len(), 31);
}

#[test]
fn the_tool_is_started_in_the_folder_and_its_turns_are_imported_when_it_ends() {
    let bin = tempfile::tempdir().unwrap();
    let home = Home::new().with_env("PATH", bin.path());
    let id = thread(&home, &["one"]);
    let missing = home.fails(1, &["resume", &id, "--in", "pi"]);
    assert!(missing.contains("`pi` is not on the PATH") && missing.contains("pi --session"));

    let turn = json!({
        "type": "message", "id": "abcd1234", "parentId": "00000003", "timestamp": "2099-01-01T00:00:00Z",
        "message": {"role": "user", "content": "in FOLDER"},
    });
    let (start, end) =
        turn.to_string().split_once("FOLDER").map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap();
    let script = format!("#!/bin/sh\necho '{start}'\"$(pwd -P)\"'{end}' >> \"$2\"\n");
    fs::write(bin.path().join("pi"), script).unwrap();
    fs::set_permissions(bin.path().join("pi"), fs::Permissions::from_mode(0o755)).unwrap();
    let folder = home.scratch().canonicalize().unwrap();
    let ran = home.run(&["resume", &id, "--in", "pi", "--cwd", folder.to_str().unwrap()]);
    assert!(ran.code == 0 && ran.stderr.contains("Files on disk are not rewound"), "{ran:?}");
    assert_eq!(prompts(&home, &id), ["one".to_owned(), format!("in {}", folder.display())]);
}

#[test]
fn a_folder_that_is_gone_is_named() {
    let home = Home::new();
    let id =
        text(&home.connect().call("thread/start", json!({"cwd": "/long/gone"}))["thread"]["id"]);
    let error = home.fails(1, &["resume", &id, "--in", "codex"]);
    assert!(error.contains("/long/gone is gone") && error.contains("--cwd"), "{error}");
    assert!(
        home.fails(1, &["resume", &id, "--in", "codex", "--cwd", "nope"]).contains("nope is not")
    );
    assert!(home.fails(2, &["resume", &id, "--in", "aider"]).contains("gemini-cli"));
}

#[test]
fn a_redaction_and_a_deletion_name_the_files_that_they_do_not_reach() {
    let home = Home::new();
    let id = thread(&home, &["the key is hunter2hunter2"]);
    let (session, _) = Session::resume(&home, &id, &[]);
    let path = session.path.to_str().unwrap();
    assert!(home.ok(&["redact", "hunter2hunter2", &id]).contains(path));
    session.say("still hunter2hunter2").import(&home);
    assert_eq!(prompts(&home, &id).len(), 2);
    assert!(!home.ok(&["export", &id]).contains("hunter2"));
    assert!(home.ok(&["delete", "--yes", &id]).contains(path));
}

#[test]
fn a_binding_is_in_a_backup_and_belongs_to_one_thread() {
    let (home, restored) = (Home::new(), Home::new());
    let (id, other) = (thread(&home, &["one"]), thread(&home, &[]));
    let (session, _) = Session::resume(&home, &id, &[]);
    let binding = json!({"tool": "claude-code", "sessionId": session.id});
    let taken =
        home.connect().refusal("thread/bind", json!({"threadId": other, "binding": binding}));
    assert_eq!(taken, "conflict");
    session.say("two").import(&home);
    let backup = home.scratch().join("backup");
    home.ok(&["backup", backup.to_str().unwrap()]);
    restored.ok(&["restore-backup", backup.to_str().unwrap()]);
    session.say("three").import(&restored);
    assert_eq!(prompts(&restored, &id), ["one", "two", "three"]);
}

#[test]
fn a_session_that_a_client_drives_is_never_imported() {
    let home = Home::new();
    let id = thread(&home, &["one"]);
    let (session, _) = Session::resume(&home, &id, &[]);
    let binding = json!({"tool": "claude-code", "sessionId": session.id, "driven": true});
    home.connect().call("thread/bind", json!({"threadId": id, "binding": binding}));
    session.say("two");
    home.ok(&["import", "--all"]);
    assert_eq!((prompts(&home, &id), thread_count(&home)), (vec!["one".to_owned()], 1));
}
