//! A power cut and a full disk, on mounted file systems.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use rustix::process::{Signal, kill_process};

use super::{
    daemon_of,
    load::{audit, crash_under_load},
    phases::Samples,
    record,
    refused_writes::Writer,
    run,
};
use crate::harness::*;

/// A file system on a home's store.
struct Mount<'a>(&'a Home, PathBuf);

impl<'a> Mount<'a> {
    fn new(home: &'a Home, options: &[&str], source: &Path) -> Self {
        let store = home.data.join("store");
        fs::create_dir_all(&store).unwrap();
        run(Command::new("mount").args(options).arg(source).arg(&store));
        Self(home, store)
    }
}

impl Drop for Mount<'_> {
    fn drop(&mut self) {
        self.0.stop_daemon();
        Ran::of(Command::new("umount").arg("--lazy").arg(&self.1));
    }
}

/// A copy of a mounted image holds what was synced, and nothing that was only in the page cache.
#[test]
#[ignore = "needs root"]
fn every_acknowledged_write_survives_a_power_cut() {
    for round in 0..3 {
        let (home, after) = (Home::new(), Home::new());
        let (image, copy) = (home.scratch().join("disk"), after.scratch().join("disk"));
        fs::File::create(&image).unwrap().set_len(192 << 20).unwrap();
        run(Command::new("mkfs.ext4")
            .args(["-q", "-E", "lazy_itable_init=0,lazy_journal_init=0"])
            .arg(&image));
        let _mount = Mount::new(&home, &["-o", "loop,commit=600"], &image);
        let ledger = crash_under_load(&home, round + 2);
        run(Command::new("cp").arg("--sparse=always").arg(&image).arg(&copy));
        let _copy = Mount::new(&after, &["-o", "loop"], &copy);
        audit(&after, &ledger);
    }
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_fails_writes_until_space_is_freed() {
    let home = Home::new();
    let mount = Mount::new(&home, &["-t", "tmpfs", "-o", "size=24m"], Path::new("tmpfs"));
    let filler = mount.1.join("filler");
    fs::write(&filler, vec![1; 14 << 20]).unwrap();
    let mut writer = Writer::new(&home);
    assert_eq!(writer.write_until_refused()["data"]["kind"], "storageFull");
    writer.client.call("store/vacuum", json!({}));
    writer.assert_reads();
    fs::remove_file(filler).unwrap();
    writer.assert_recovers();
}

/// Another program fills the disk after the store has checked that there is room.
#[test]
#[ignore = "needs root"]
fn a_disk_that_fills_in_the_middle_of_a_write_loses_nothing() {
    let home = Home::new();
    let mount = Mount::new(&home, &["-t", "tmpfs", "-o", "size=128m"], Path::new("tmpfs"));
    let (filler, log) = (mount.1.join("filler"), mount.1.join("sled.1/db"));
    let unread = home.connect().thread_of(&["cold"]);
    home.stop_daemon();
    let mut writer = Writer::new(&home);
    writer.write(100_000).unwrap();

    let daemon = daemon_of(&home);
    let size = || fs::metadata(&log).unwrap().len();
    let before = size();
    thread::scope(|scope| {
        scope.spawn(|| {
            eventually("sled is being written", || size() > before);
            kill_process(daemon, Signal::STOP).unwrap();
            fs::write(&filler, vec![0; 128 * MIB]).unwrap_err();
            kill_process(daemon, Signal::CONT).unwrap();
        });
        writer.write(10 * MIB).unwrap();
    });
    // The write-ahead log gives back what that write took, which makes room for some more.
    assert_eq!(writer.write_until_refused()["data"]["kind"], "storageFull");
    writer.assert_reads();
    assert_eq!(writer.client.history(&unread), ["cold?", "cold."]);
    fs::remove_file(filler).unwrap();
    writer.assert_recovers();
}

/// A whole home on a small disk of its own.
struct SmallDisk<'a>(Mount<'a>);

impl<'a> SmallDisk<'a> {
    fn new(home: &'a Home) -> Self {
        run(Command::new("mount")
            .args(["-t", "tmpfs", "-o", "size=48m,mode=700", "tmpfs"])
            .arg(&home.data));
        Self(Mount(home, home.data.clone()))
    }

    fn fill_up_to(&self, left: u64) {
        let filler = fs::File::create(self.0.1.join("filler")).unwrap();
        let bytes = self.free_space().saturating_sub(left).max(1);
        rustix::fs::fallocate(&filler, rustix::fs::FallocateFlags::empty(), 0, bytes).ok();
    }

    fn free_space(&self) -> u64 {
        let disk = rustix::fs::statvfs(&self.0.1).unwrap();
        disk.f_bavail * disk.f_frsize
    }

    fn free(&self) {
        fs::remove_file(self.0.1.join("filler")).unwrap();
    }
}

#[test]
#[ignore = "needs root"]
fn on_a_full_disk_the_daemon_starts_reads_searches_deletes_and_vacuums() {
    for stop in [Home::stop_daemon, Home::kill_daemon] {
        let home = Home::new();
        let disk = SmallDisk::new(&home);
        let mut client = home.connect();
        let (kept, doomed) = (client.thread_of(&["aardvark"]), client.thread_of(&["b"]));
        home.ok(&["search", "aardvark"]);
        client.exchange(&kept, "zebra");
        client.call("thread/unsubscribe", json!({"threadId": doomed}));
        record(&mut client, &doomed, &noise(0, 6 * MIB)).unwrap();
        client.call("turn/open", json!({"threadId": doomed, "detached": true}));
        stop(&home);

        for _ in 0..3 {
            disk.fill_up_to(0);
            assert_eq!(list(&home.json(&["list"])["data"]).len(), 2);
            let free = disk.free_space();
            for word in ["aardvark", "zebra"] {
                assert!(home.ok(&["search", word]).contains(&format!("{word}?")));
            }
            assert_eq!(disk.free_space(), free);
            stop(&home);
        }
        disk.fill_up_to(0);
        let complaint = home.fails(1, &["call", "thread/start"]);
        assert!(complaint.contains("delete threads and run `threadle vacuum`"), "{complaint}");
        home.ok(&["delete", "--yes", &doomed]);
        home.ok(&["vacuum"]);
        let mut client = home.connect();
        client.exchange(&kept, "c");
        assert_eq!(client.history(&kept).concat(), "aardvark?aardvark.zebra?zebra.c?c.");
        home.ok(&["verify"]);
    }
}

#[test]
#[ignore = "needs root"]
fn a_store_that_has_filled_its_disk_makes_room_by_following_the_advice() {
    let home = Home::new();
    let _disk = SmallDisk::new(&home);
    let mut client = home.connect();
    let mut threads = Vec::new();
    while let Ok(started) = reply(&mut client, "thread/start") {
        let thread = text(&started["thread"]["id"]);
        client.call("thread/unsubscribe", json!({"threadId": thread}));
        let said = noise(threads.len(), 500_000);
        let recorded = record(&mut client, &thread, &said);
        threads.push((thread, said));
        if recorded.is_err() {
            break;
        }
    }
    let stored = threads.len();
    while let Err(error) = reply(&mut client, "store/vacuum") {
        assert!(text(&error["message"]).contains("delete more of them"), "{error}");
        for (thread, _) in threads.split_off(threads.len() * 3 / 4) {
            client.call("thread/delete", json!({"threadId": thread}));
        }
    }
    assert!(threads.len() > stored / 8, "{} of {stored} are left", threads.len());
    Writer::new(&home).assert_recovers();
    let mut client = home.connect();
    assert!(threads.into_iter().all(|(thread, said)| client.history(&thread) == [said]));
}

fn reply(client: &mut Connection, method: &str) -> Result<Value, Value> {
    let request = client.request(method, json!({}));
    let mut reply = client.reply(request);
    reply.get("error").cloned().map_or_else(|| Ok(reply["result"].take()), Err)
}

/// Each phase meets a disk with little room or none, and no reserve. It may fail, and then says why.
#[test]
#[ignore = "needs root"]
fn a_full_disk_in_any_phase_loses_nothing() {
    let samples = Samples::new();
    let backup = samples.backup.to_str().unwrap();
    for (round, left) in
        [0, 8 << 10, 300 << 10, 700 << 10, 1500 << 10, 3 << 20].into_iter().enumerate()
    {
        let home = Home::new();
        let disk = SmallDisk::new(&home);
        let on_full_disk = |args: &[&str]| {
            let reserve = fs::File::options().write(true).open(home.data.join("store/reserve"));
            reserve.iter().for_each(|reserve| reserve.set_len(0).unwrap());
            disk.fill_up_to(left);
            let ran = home.run(args);
            let says_why = ran.stderr.contains("is full") || ran.stderr.contains("no room");
            assert!(ran.code == 0 || says_why, "{args:?} with {left} bytes left: {ran:?}");
            disk.free();
        };
        on_full_disk(&["list"]);
        let mut ledger = crash_under_load(&home, round);
        on_full_disk(&["list"]);
        audit(&home, &ledger);
        for args in [&["vacuum"][..], &["restore-backup", backup], &["daemon", "stop"], &["list"]] {
            on_full_disk(args);
            if args[0] == "vacuum" {
                home.ok(&["list"]);
            }
        }
        home.ok(&["restore-backup", backup]);
        ledger.extend(samples.ledger.clone());
        audit(&home, &ledger);

        home.stop_daemon();
        samples.put_format_1_in(&home);
        on_full_disk(&["list"]);
        audit(&home, &samples.ledger);
    }
}
