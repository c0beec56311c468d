//! Moving a history between sled and PostgreSQL, and taking text out of the database's files.

use std::fs;

use super::{cluster::Cluster, *};

/// All that a client can read of each thread, less what depends on the server's memory.
fn everything(home: &Home) -> Vec<Value> {
    let mut reader = home.connect();
    let listed = reader.call("thread/list", json!({}))["data"].take();
    let ids: Vec<_> = listed.as_array().unwrap().iter().map(|thread| text(&thread["id"])).collect();
    let whole = |id: &String| {
        let mut thread = read(&mut reader, id);
        let hits =
            reader.call("item/search", json!({"threadId": id, "query": "shared"}))["data"].take();
        reader.call("thread/resume", json!({"threadId": id, "afterSeq": 0}));
        let replayed = hear(&mut reader, id, &thread["seq"]);
        thread["status"].take();
        json!([thread, hits[0]["itemId"], replayed])
    };
    ids.iter().map(whole).collect()
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn a_backup_moves_a_history_to_postgres_and_back() {
    let database = Database::new();
    let homes = [Home::new(), node(&database.url), Home::new()];
    let mut writer = homes[0].connect();
    let start = json!({"externalId": "key\0", "metadata": {"z": 1, "a": u64::MAX}});
    let root = text(&writer.call("thread/start", start)["thread"]["id"]);
    record(&mut writer, &root, "Shared \0 by all");
    for name in ["left", "right"] {
        let fork = text(&writer.call("thread/fork", json!({"threadId": root}))["thread"]["id"]);
        record(&mut writer, &fork, &name.repeat(100_000));
        let undone = record(&mut writer, &fork, "Undone")["turn"]["id"].take();
        writer.call("thread/revert", json!({"threadId": fork, "beforeTurnId": undone}));
    }
    let deleted = writer.start_thread();
    record(&mut writer, &deleted, "Shared with an orphan");
    let orphan = text(&writer.call("thread/fork", json!({"threadId": deleted}))["thread"]["id"]);
    record(&mut writer, &orphan, "Alone");
    writer.call("thread/delete", json!({"threadId": deleted}));

    let original = everything(&homes[0]);
    assert_eq!(original.len(), 4);
    for pair in homes.windows(2) {
        let file = pair[0].scratch().join("backup").display().to_string();
        pair[0].ok(&["backup", &file]);
        pair[1].ok(&["restore-backup", &file]);
        pair[1].ok(&["verify"]);
        assert!(everything(&pair[1]) == original, "the history changed on its way");
    }
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn vacuum_takes_deleted_and_redacted_text_out_of_the_tables() {
    let cluster = Cluster::new();
    cluster.start();
    let url = cluster.url("127.0.0.1", "");
    let in_files = || {
        let ran = Ran::of(std::process::Command::new("psql").args([
            "-X",
            "-c",
            "ANALYZE",
            "-c",
            "CHECKPOINT",
            &url,
        ]));
        assert_eq!(ran.code, 0, "{ran:?}");
        let files = walkdir::WalkDir::new(cluster.path("data/base")).into_iter().flatten();
        let bytes: Vec<_> = files.filter_map(|file| fs::read(file.path()).ok()).collect();
        ["zq-deleted", "zq-redacted", "zq-kept"].map(|word| {
            bytes.iter().any(|file| memchr::memmem::find(file, word.as_bytes()).is_some())
        })
    };
    let home = node(&url);
    let mut writer = home.connect();
    let (deleted, redacted) = (writer.start_thread(), writer.start_thread());
    record(&mut writer, &deleted, "zq-deleted");
    let item =
        record(&mut writer, &redacted, "zq-redacted zq-kept")["turn"]["items"][0]["id"].take();
    assert_eq!(in_files(), [true; 3]);

    writer.call("thread/delete", json!({"threadId": deleted}));
    writer
        .call("item/redact", json!({"threadId": redacted, "itemId": item, "text": "zq-redacted"}));
    home.ok(&["vacuum"]);
    assert_eq!(in_files(), [false, false, true]);
}
