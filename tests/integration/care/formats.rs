//! Stores and backups of other formats than this version's.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::Stdio,
};

use super::{copy_folder, downgrade, edit_rows, everything, fill};
use crate::harness::*;

#[test]
fn a_newer_store_is_refused_untouched() {
    let home = Home::new();
    let store = home.data.join("store");
    fs::create_dir_all(&store).unwrap();
    fs::write(store.join("manifest.json"), r#"{"format": 1000}"#).unwrap();
    assert!(home.fails(1, &["list"]).contains("format version 1000"));
    assert_eq!(fs::read_dir(store).unwrap().count(), 1);
}

fn fixtures(format: impl std::fmt::Display) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{format}"))
}

/// Whether `now` says all that `then` did. Later versions may add members.
fn includes(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(name, then)| now.get(name).is_some_and(|now| includes(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| includes(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn the_store_and_the_backup_of_each_format_open_whole() {
    for format in 1..=2 {
        let fixtures = || fixtures(format);
        let expected: Value =
            serde_json::from_slice(&fs::read(fixtures().join("threads.json")).unwrap()).unwrap();
        let (opened, restored) = (Home::new(), Home::new());
        copy_folder(&fixtures().join("store"), &opened.data.join("store"));
        restored.ok(&["restore-backup", fixtures().join("backup").to_str().unwrap()]);
        for home in [opened, restored] {
            assert!(includes(&json!(everything(&home)), &expected));
            crate::answers::lists::assert_every_thread_is_indexed(&home);
            home.ok(&["verify"]);
        }
    }
}

#[test]
fn a_migration_cuts_the_journal_and_keeps_every_thread_and_its_search() {
    let home = Home::new();
    fill(&home);
    let before = everything(&home);
    home.stop_daemon();
    downgrade(&home, 36_000);
    assert_eq!(everything(&home), before);
    assert!(home.ok(&["search", "vendor"]).contains("Never touch"));
    home.stop_daemon();
    let log = fs::read_to_string(home.data.join("daemon.log")).unwrap();
    assert!(log.contains("upgrading the store to format 2"), "{log}");
    let manifest = fs::read_to_string(home.data.join("store/manifest.json")).unwrap();
    assert!(!manifest.contains(r#""format":1,"#), "{manifest}");
    edit_rows(&home, |rows| assert!((32_768..33_100).contains(&rows.scan_prefix("J").count())));
}

#[test]
fn a_command_that_waits_for_a_migration_says_how_far_it_has_got() {
    let home = Home::new();
    let lock = fs::File::create(home.data.join("owner.lock")).unwrap();
    lock.lock().unwrap();
    let note = |done: u64| {
        let migration = json!({"format": 2, "done": done, "total": 100});
        let note = json!({"pid": 1, "daemon": true, "opening": true, "migration": migration});
        fs::write(home.data.join("owner.lock"), note.to_string()).unwrap();
    };
    note(0);
    let mut command = home.command(&["list"]);
    let mut waiting = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let stderr = BufReader::new(waiting.stderr.take().unwrap());
    let said = std::thread::spawn(|| stderr.lines().next().unwrap().unwrap());
    let mut done = (1..100).cycle();
    eventually("it has said something", || {
        note(done.next().unwrap());
        said.is_finished()
    });
    let said = said.join().unwrap();
    assert!(said.starts_with("upgrading the store to format 2: ") && said.ends_with('%'), "{said}");
    lock.unlock().unwrap();
    assert!(waiting.wait().unwrap().success());
}

#[test]
#[ignore = "writes the fixtures of a new format version; those of a released one never change"]
fn write_format_fixtures() {
    let home = Home::new();
    fill(&home);
    // The last thread is in the write-ahead log alone, as a crash leaves it.
    home.stop_daemon();
    let mut client = home.connect();
    let late = text(&client.call("thread/start", json!({"cwd": "/project"}))["thread"]["id"]);
    client.exchange(&late, "late");
    let mut threads = everything(&home);
    for thread in &mut threads {
        thread.as_object_mut().unwrap().remove("cliVersion");
    }
    let manifest = fs::read(home.data.join("store/manifest.json")).unwrap();
    let format = serde_json::from_slice::<Value>(&manifest).unwrap()["format"].take();
    let fixtures = || fixtures(&format);
    fs::create_dir(fixtures()).expect("this format has no fixtures yet");
    fs::write(fixtures().join("threads.json"), json!(threads).to_string()).unwrap();
    home.ok(&["backup", fixtures().join("backup").to_str().unwrap()]);
    home.kill_daemon();
    for file in ["store/lock", "store/reserve"] {
        fs::remove_file(home.data.join(file)).unwrap();
    }
    copy_folder(&home.data.join("store"), &fixtures().join("store"));
}
