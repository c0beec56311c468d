//! Backups, and restoring them.

use std::fs;

use super::{everything, fill};
use crate::harness::*;

#[test]
fn a_restored_backup_gives_equal_threads_and_overwrites_nothing() {
    let (home, other) = (Home::new(), Home::new());
    fill(&home);
    let file = home.scratch().join("all.backup");
    let file = file.to_str().unwrap();
    assert_eq!(home.json(&["backup", file])["threads"], 2);
    assert_eq!(list(&other.json(&["restore-backup", file])["restored"]).len(), 2);
    assert_eq!(everything(&other), everything(&home));
    other.ok(&["verify"]);
    assert_eq!(list(&other.json(&["restore-backup", file])["unchanged"]).len(), 2);

    let [changed, deleted] = [0, 1].map(|index| everything(&home)[index]["id"].clone());
    home.connect().call("thread/name/set", json!({"threadId": changed, "name": "Newer"}));
    let before = everything(&home);
    home.connect().call("thread/delete", json!({"threadId": deleted}));
    assert!(home.fails(1, &["restore-backup", file]).contains("changed since"));
    assert_eq!(everything(&home), before);
}

#[test]
fn a_backup_holds_the_store_as_it_was_when_it_began() {
    let (home, other) = (Home::new(), Home::new());
    let mut client = home.connect();
    let large = client.start_thread();
    client
        .call("turn/record", json!({"threadId": large, "items": [agent_says(&noise(0, 3 << 20))]}));
    let (grows, goes) = (client.thread_of(&["a"]), client.thread_of(&["b"]));
    let mut page = client.call("store/backup", json!({}));
    assert!(page["nextCursor"].is_string());
    client.exchange(&grows, "later");
    client.call("thread/delete", json!({"threadId": goes}));

    let mut restorer = other.connect();
    loop {
        restorer.call("store/restore", json!({"block": page["block"]}));
        if page["nextCursor"].is_null() {
            break;
        }
        page = client.call("store/backup", json!({"cursor": page["nextCursor"]}));
    }
    assert_eq!([grows, goes].map(|thread| restorer.history(&thread).concat()), ["a?a.", "b?b."]);
    other.ok(&["verify"]);
}

#[test]
fn a_damaged_backup_changes_nothing() {
    let (home, other) = (Home::new(), Home::new());
    home.connect().thread_of(&["a"]);
    let file = home.scratch().join("backup");
    let name = file.to_str().unwrap();
    home.ok(&["backup", name]);
    let good = fs::read(&file).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for (bytes, cause) in [
        (&good[..good.len() - 8], "cut short"),
        (&flipped, "checksum"),
        (b"hello", "no threadle backup"),
    ] {
        fs::write(&file, bytes).unwrap();
        assert!(other.fails(1, &["restore-backup", name]).contains(cause));
    }
    assert!(everything(&other).is_empty());
    assert!(home.fails(1, &["backup", name]).contains("is no backup"));
}
