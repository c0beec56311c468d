//! Damage is noticed, and the advice that its errors give works.

use std::{fs, path::Path};

use super::edit_rows;
use crate::harness::*;

type Damage = fn(&Path);

/// Each damage, and whether a repair can keep everything.
const DAMAGES: [(Damage, bool); 8] = [
    (|store| fs::remove_file(store.join("sled.1/wal")).unwrap(), true),
    (|store| fs::remove_file(store.join("manifest.json")).unwrap(), true),
    (|store| fs::write(store.join("manifest.json"), "{").unwrap(), true),
    (|store| fs::write(store.join("sled.1/snap.00000000000FFFFF"), noise(0, 64)).unwrap(), true),
    (|store| fs::write(store.join("sled.1/db"), b"").unwrap(), false),
    (|store| fs::write(store.join("sled.1/db"), noise(0, 20_000)).unwrap(), false),
    (|store| fs::remove_dir_all(store.join("sled.1")).unwrap(), false),
    (
        |store| {
            let mut log = fs::read(store.join("sled.1/db")).unwrap();
            let at = memchr::memmem::find(&log, b"middle.").unwrap();
            log[at] ^= 1;
            fs::write(store.join("sled.1/db"), log).unwrap();
        },
        false,
    ),
];

#[test]
fn a_damaged_store_says_so_and_never_reads_as_empty_and_its_advice_works() {
    for (number, (damage, is_all_kept)) in DAMAGES.into_iter().enumerate() {
        let home = Home::new();
        let thread = home.connect().thread_of(&["first", "middle", "last"]);
        let backup = home.scratch().join("backup");
        let backup = backup.to_str().unwrap();
        home.ok(&["backup", backup]);
        home.stop_daemon();
        damage(&home.data.join("store"));
        let complaint = home.fails(1, &["verify"]);
        assert!(
            complaint.contains("damaged")
                && complaint.contains("`threadle repair`")
                && complaint.contains("restore-backup")
                && !complaint.contains("panicked"),
            "{complaint}"
        );

        let report = home.json(&["repair", "--yes"]);
        let is_whole = report["threads"] == 1 && report["damaged"] == json!([]);
        assert_eq!(is_whole, is_all_kept, "{number}: {report}");
        assert!(!is_all_kept || report["lostCommits"] == 0, "{number}: {report}");
        home.ok(&["verify"]);
        let new = Home::new();
        new.ok(&["restore-backup", backup]);
        for home in [Some(&new), is_all_kept.then_some(&home)].into_iter().flatten() {
            assert_eq!(home.connect().history(&thread).len(), 6);
        }
    }
}

#[test]
fn a_repair_keeps_the_threads_of_a_database_that_sled_itself_cannot_open() {
    let home = Home::new();
    let mut client = home.connect();
    let said = |seed| format!("early {seed} {}", noise(seed, 100_000));
    let threads = [0, 1, 2, 3, 4, 5, 6, 7].map(|seed| {
        let thread = client.start_thread();
        client.call("turn/record", json!({"threadId": thread, "items": [agent_says(&said(seed))]}));
        thread
    });
    home.stop_daemon();
    // sled erases whatever follows the damage, so that goes in its last write. A commit or a read
    // of threadle's could move pages of the threads above behind it.
    edit_rows(&home, |rows| drop(rows.insert("~", "latest.").unwrap()));
    // This leaves a snapshot that reaches beyond the damage.
    edit_rows(&home, |_| ());
    let path = home.data.join("store/sled.1/db");
    let mut log = fs::read(&path).unwrap();
    let at = memchr::memmem::find(&log, b"latest.").unwrap();
    log[at] ^= 1;
    fs::write(path, log).unwrap();

    let complaint = home.fails(1, &["verify"]);
    assert!(complaint.contains("sled cannot read") && complaint.contains("`threadle repair`"));
    home.ok(&["repair", "--yes"]);
    let mut client = home.connect();
    for (seed, thread) in threads.iter().enumerate() {
        assert!(client.history(thread) == [said(seed)], "thread {seed}");
    }
    home.ok(&["verify"]);
}

#[test]
fn a_snapshot_that_sled_left_unfinished_is_no_damage() {
    for unfinished in [String::new(), noise(0, 64)] {
        let home = Home::new();
        let thread = home.connect().thread_of(&["a"]);
        home.stop_daemon();
        let snapshot = home.data.join("store/sled.1/snap.00000000000FFFFF.generating");
        fs::write(snapshot, unfinished).unwrap();
        assert_eq!(home.connect().history(&thread), ["a?", "a."]);
    }
}

#[test]
fn verify_names_the_thread_that_points_at_missing_entries_and_no_read_hides_the_gap() {
    let home = Home::new();
    let thread = home.connect().thread_of(&["first", "middle", "last"]);
    let sound = home.connect().thread_of(&["a"]);
    home.stop_daemon();
    edit_rows(&home, |rows| {
        let mut entries = rows.scan_prefix("E").map(Result::unwrap);
        let (key, _) =
            entries.find(|(_, entry)| memchr::memmem::find(entry, b"middle.").is_some()).unwrap();
        rows.remove(key).unwrap();
    });

    let ran = home.run(&["verify"]);
    assert!(ran.code == 1 && ran.stderr.contains("restore-backup"), "{ran:?}");
    assert!(ran.stdout.contains(&thread) && !ran.stdout.contains(&sound), "{ran:?}");
    let mut client = home.connect();
    for method in ["thread/read", "thread/items/list", "thread/context", "thread/export"] {
        let params = json!({"threadId": thread, "includeTurns": true});
        assert_eq!(client.refusal(method, params), "damaged", "{method}");
    }
    assert_eq!(client.history(&sound), ["a?", "a."]);

    assert!(ran.stderr.contains("`threadle repair`"), "{ran:?}");
    assert!(home.fails(1, &["repair"]).contains("`threadle repair --yes`"));
    let said = home.ok(&["repair", "--yes"]);
    assert!(said.contains(&format!("{thread} \"first?\" has lost 1 of its entries")), "{said}");
    assert_eq!(home.connect().history(&thread).concat(), "first?first.middle?last?last.");
    home.ok(&["verify"]);
}
