//! `threadle hook`, called as Claude Code calls it. `tests/agents` has the real tools.

mod brief;
mod failures;

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use crate::harness::*;

const RULE: &str = "Never touch the billing cron.";

/// A session whose transcript grows as Claude Code's do.
struct Session<'a> {
    home: &'a Home,
    id: String,
    cwd: PathBuf,
    path: PathBuf,
    records: usize,
}

impl<'a> Session<'a> {
    fn new(home: &'a Home, cwd: &Path) -> Self {
        let (id, folder) = (uuid::Uuid::new_v4().to_string(), home.user.join(".claude/projects/a"));
        fs::create_dir_all(&folder).unwrap();
        Self { home, path: folder.join(format!("{id}.jsonl")), id, cwd: cwd.into(), records: 0 }
    }

    fn write(&mut self, mut record: Value) {
        record["uuid"] = json!(format!("u{}", self.records));
        record["parentUuid"] = json!(self.records.checked_sub(1).map(|last| format!("u{last}")));
        (record["sessionId"], record["cwd"]) = (json!(self.id), json!(self.cwd));
        let mut file = File::options().create(true).append(true).open(&self.path).unwrap();
        file.write_all(format!("{record}\n").as_bytes()).unwrap();
        self.records += 1;
    }

    fn message(&mut self, role: &str, content: Value) {
        self.write(json!({"type": role, "message": {"role": role, "content": content}}));
    }

    fn turn(&mut self, prompt: &str) -> &mut Self {
        self.message("user", json!(prompt));
        self.message("assistant", json!([{"type": "text", "text": "Done."}]));
        self
    }

    fn payload(&self, event: &str) -> Value {
        json!({
            "hook_event_name": event, "source": "compact", "session_id": self.id,
            "transcript_path": self.path, "cwd": self.cwd,
        })
    }

    /// What the hook prints. With `--background`, it has recorded by the time that it ends.
    fn hook(&self, event: &str) -> String {
        hook(self.home, &["--background"], self.payload(event).to_string().as_bytes()).stdout
    }

    /// The text that the model gets after a compaction.
    fn brief(&self) -> String {
        let output: Value = serde_json::from_str(&self.hook("SessionStart")).unwrap();
        text(&output["hookSpecificOutput"]["additionalContext"])
    }
}

#[track_caller]
fn hook(home: &Home, flags: &[&str], input: &[u8]) -> Ran {
    let path = home.scratch().join("payload");
    fs::write(&path, input).unwrap();
    let ran = Ran::of(home.command(&["hook"]).args(flags).stdin(File::open(path).unwrap()));
    assert_eq!(ran.code, 0, "{ran:?}");
    ran
}

fn threads(home: &Home) -> Vec<Value> {
    list(&home.json(&["call", "thread/list"])["data"]).to_vec()
}

#[test]
fn each_turn_is_recorded_after_the_hook_has_returned() {
    let home = Home::new();
    let mut session = Session::new(&home, &home.project);
    for (turns, event) in [(1, "Stop"), (2, "SessionEnd")] {
        let payload = format!("\u{feff}{:#}\r\n", session.turn("Go on.").payload(event));
        assert_eq!(hook(&home, &[], payload.as_bytes()).stdout, "");
        eventually("the turn is stored", || {
            threads(&home).iter().any(|it| it["turnCount"] == turns)
        });
    }
    assert_eq!(threads(&home).len(), 1);
}

#[test]
fn an_excluded_folder_is_recorded_by_no_hook_and_no_search_of_the_tools_folders() {
    let home = Home::new();
    let folders = ["private/below", "private-not"].map(|name| home.user.join(name));
    folders.iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    let link = home.scratch().join("link");
    std::os::unix::fs::symlink(&folders[0], &link).unwrap();
    let config = "\u{feff}# Mine\r\nexclude = [\r\n  '~/private/',\r\n]\r\n";
    fs::write(home.data.join("config.toml"), config).unwrap();
    for folder in [&folders[0], &link] {
        let mut session = Session::new(&home, folder);
        session.turn(RULE).cwd.clone_from(&home.project);
        assert_eq!(session.hook("Stop") + &session.hook("SessionStart"), "");
    }
    Session::new(&home, &folders[1]).turn("This one is open.");
    home.ok(&["import", "--all"]);
    let previews: Vec<_> = threads(&home).iter().map(|thread| text(&thread["preview"])).collect();
    assert_eq!(previews, ["This one is open."]);

    let complaint = home.with_env("THREADLE_EXCLUDE", "/srv:private").fails(2, &["list"]);
    assert!(complaint.contains("THREADLE_EXCLUDE must be a list of folders"), "{complaint}");
}

#[test]
fn a_deleted_thread_does_not_come_back() {
    let home = Home::new();
    let mut session = Session::new(&home, &home.project);
    assert!(session.turn(RULE).brief().contains(RULE));
    home.ok(&["delete", "--yes", &session.id]);
    assert_eq!(session.turn("Go on.").hook("Stop") + &session.hook("SessionStart"), "");
    assert_eq!(threads(&home).len(), 0);
}

#[test]
fn a_driven_session_is_not_recorded_and_gets_its_threads_brief() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    client.call("turn/record", json!({"threadId": thread, "items": [user(RULE)]}));
    let mut session = Session::new(&home, &home.project);
    let binding = json!({"tool": "claude-code", "sessionId": session.id, "driven": true});
    client.call("thread/bind", json!({"threadId": thread, "binding": binding}));
    session.turn("Only in the transcript.").hook("Stop");
    assert!(session.brief().contains(RULE));
    assert_eq!(threads(&home).len(), 1);
}

#[test]
fn with_a_servers_address_turns_are_recorded_there_and_the_brief_comes_from_there() {
    let server = Home::new();
    let listener = server.listen(&[]);
    let token = crate::owners::token_of(&mut listener.connect(), "ann", json!({}));
    let laptop =
        Home::new().with_env("THREADLE_URL", &listener.url).with_env("THREADLE_TOKEN", token);
    let mut session = Session::new(&laptop, &laptop.project);
    session.turn(RULE).turn("Go on.").hook("Stop");

    let [thread] = &threads(&server)[..] else { panic!("one session is one thread") };
    assert_eq!((&thread["owner"], &thread["turnCount"]), (&json!("ann"), &json!(2)));
    assert!(session.brief().contains(RULE));
    assert!(!laptop.data.join("store").exists());
}
