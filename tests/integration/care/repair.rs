//! `threadle repair`, after damage to the write-ahead log.

use std::{fs, ops::Range, path::PathBuf, process::Stdio, thread, time::Duration};

use super::{copy_folder, edit_rows, everything, fill};
use crate::harness::*;

fn log(home: &Home) -> PathBuf {
    home.data.join("store/sled.1/wal")
}

/// Where each commit is in the log of a store that sled has had none of.
fn records(home: &Home) -> Vec<Range<usize>> {
    let (log, mut records, mut start) = (fs::read(log(home)).unwrap(), Vec::new(), 0);
    while let Some(length) = log[start..].first_chunk().filter(|length| **length != [0; 4]) {
        let end = start + 8 + u32::from_be_bytes(*length) as usize;
        records.push(start..end);
        start = end;
    }
    // The last one only says that the one before it is whole.
    records.pop();
    records
}

/// A copy of a killed store, with one bit of its log flipped.
fn flipped(sound: &Home, byte: usize) -> Home {
    let home = Home::new();
    copy_folder(&sound.data.join("store"), &home.data.join("store"));
    let mut bytes = fs::read(log(&home)).unwrap();
    bytes[byte] ^= 1;
    fs::write(log(&home), bytes).unwrap();
    home
}

#[test]
fn one_damaged_record_is_noticed_and_a_repair_keeps_every_other_turn() {
    let turns: Vec<_> = (1..20).map(|turn| format!("t{turn}")).collect();
    let sound = Home::new();
    let thread = sound.connect().thread_of(&turns.iter().map(String::as_str).collect::<Vec<_>>());
    sound.kill_daemon();
    let records = records(&sound);
    assert_eq!(records.len(), 20);

    // The thread's creation, a length, a checksum, a body, and the last commit of all.
    for (record, byte) in [(0, 40), (4, 2), (4, 5), (4, 40), (19, 1), (19, 40)] {
        let home = flipped(&sound, records[record].start + byte);
        let damaged = fs::read(log(&home)).unwrap();
        assert!(home.fails(1, &["verify"]).contains("1 of 20 commits cannot be read"));
        assert!(home.fails(1, &["repair"]).contains("19 of 20 commits can be kept"));
        assert!(home.fails(1, &["list"]).contains("`threadle repair`"));

        let report = home.json(&["repair", "--yes"]);
        assert_eq!((&report["lostCommits"], &report["threads"]), (&json!(1), &json!(1)));
        let aside = PathBuf::from(text(&report["setAside"][0]));
        assert_eq!(fs::read(aside.join("wal")).unwrap(), damaged);
        let mut client = home.connect();
        client.exchange(&thread, "after");
        let kept = turns.iter().filter(|turn| **turn != format!("t{record}"));
        let kept: String = kept.map(|turn| format!("{turn}?{turn}.")).collect();
        assert_eq!(client.history(&thread).concat(), kept + "after?after.");
        home.ok(&["verify"]);
        assert!(home.run(&["vacuum"]).stderr.contains("still holds old text"));
    }
}

#[test]
fn whichever_commit_is_lost_a_repair_gives_a_store_that_every_read_accepts() {
    let sound = Home::new();
    fill(&sound);
    sound.kill_daemon();
    for (number, record) in records(&sound).into_iter().enumerate() {
        let home = flipped(&sound, record.end - 1);
        let report = home.json(&["repair", "--yes"]);
        assert_eq!(report["lostCommits"], 1, "commit {number}");
        let verified = home.run(&["verify"]);
        assert_eq!(verified.code, 0, "commit {number}: {verified:?}");
        let (threads, mut client) = (everything(&home), home.connect());
        assert!(json!(threads).to_string().contains("Go on") || report["damaged"] != json!([]));
        for thread in threads {
            client.call("thread/export", json!({"threadId": thread["id"]}));
            client.call("thread/context", json!({"threadId": thread["id"], "format": "anthropic"}));
            client.call("thread/unarchive", json!({"threadId": thread["id"]}));
            client.call("thread/resume", json!({"threadId": thread["id"], "afterSeq": 0}));
        }
    }
}

#[test]
fn a_repair_that_is_killed_can_be_run_again_and_keeps_the_damaged_files() {
    let sound = Home::new();
    let id = sound.connect().thread_of(&["a", "b", "c"]);
    sound.kill_daemon();
    let lost = records(&sound)[2].start;
    // Each waits for a file that only a later stage of the repair makes.
    for stage in ["sled.2", "sled.2/wal", "sled.1/manifest.damaged", "damaged.1"] {
        let home = flipped(&sound, lost);
        let (store, damaged) = (home.data.join("store"), fs::read(log(&home)).unwrap());
        let mut repair = home.command(&["repair", "--yes"]).stdout(Stdio::null()).spawn().unwrap();
        while !store.join(stage).exists() && repair.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(100));
        }
        repair.kill().unwrap();
        repair.wait().unwrap();

        home.ok(&["repair", "--yes"]);
        assert_eq!(home.connect().history(&id).concat(), "a?a.c?c.", "{stage}");
        assert_eq!(fs::read(store.join("damaged.1/wal")).unwrap(), damaged, "{stage}");
    }
}

#[test]
fn a_sound_store_is_left_as_it_is_and_lost_indexes_are_made_anew() {
    let home = Home::new();
    fill(&home);
    let before = everything(&home);
    assert!(home.ok(&["repair", "--yes"]).contains("the store is sound"));
    edit_rows(&home, |rows| {
        for table in ["K", "O", "H"] {
            rows.remove(rows.scan_prefix(table).keys().next().unwrap().unwrap()).unwrap();
        }
    });
    assert!(
        home.ok(&["repair", "--yes"]).contains("No thread that can be found has lost anything")
    );
    assert_eq!(everything(&home), before);
    assert_eq!(home.json(&["repair", "--yes"])["repaired"], false);
}
