//! OpenCode's database and folder, made from the rows of its export.

use std::{fs, path::Path};

use rusqlite::Connection;
use serde_json::Value;

use super::{fixtures, outline, write};

fn export() -> (Value, String) {
    let path = fixtures().join("opencode/export.json");
    (serde_json::from_slice(&fs::read(&path).unwrap()).unwrap(), outline(&path).unwrap())
}

fn rows(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn id(row: &Value) -> &str {
    row["id"].as_str().unwrap()
}

fn contents(folder: &Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
fn the_folder_reads_as_the_export() {
    let ((export, expected), storage) = (export(), tempfile::tempdir().unwrap());
    let put = |folder: String, row: &Value| {
        write(&storage.path().join(folder).join(format!("{}.json", id(row))), row.to_string())
    };
    put("session/global".into(), &export["info"]);
    for message in rows(&export["messages"]) {
        put("message/ses_1".into(), &message["info"]);
        rows(&message["parts"])
            .for_each(|part| put(format!("part/{}", id(&message["info"])), part));
    }
    assert_eq!(outline(storage.path()).unwrap(), expected);
}

#[test]
fn the_database_reads_as_the_export_with_or_without_its_log_and_is_left_alone() {
    let ((export, expected), folder) = (export(), tempfile::tempdir().unwrap());
    let path = folder.path().join("open code?.db");
    let database = Connection::open(&path).unwrap();
    database
        .execute_batch(
            r#"PRAGMA journal_mode = wal;
            CREATE TABLE credential (key); INSERT INTO credential VALUES ('sk-secret');
            CREATE TABLE session (id, parent_id, directory, title, revert, time_created);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, data);
            INSERT INTO session VALUES ('ses_1', NULL, '/srv/shop', 'Hats', '{"messageID":"m7"}', 1);"#,
        )
        .unwrap();
    for message in rows(&export["messages"]) {
        let info = &message["info"];
        let row = (id(info), info["time"]["created"].as_i64(), info.to_string());
        database.execute("INSERT INTO message VALUES (?, 'ses_1', ?, ?)", row).unwrap();
        for part in rows(&message["parts"]) {
            database
                .execute(
                    "INSERT INTO part VALUES (?, ?, ?)",
                    (id(part), id(info), part.to_string()),
                )
                .unwrap();
        }
    }
    assert_eq!(outline(&path).unwrap(), expected, "while OpenCode runs");

    let copy = tempfile::tempdir().unwrap();
    for name in ["open code?.db", "open code?.db-wal"] {
        fs::copy(folder.path().join(name), copy.path().join(name)).unwrap();
    }
    database.close().unwrap();
    for folder in [copy.path(), folder.path()] {
        let before = contents(folder);
        assert_eq!(outline(&folder.join("open code?.db")).unwrap(), expected);
        assert!(contents(folder) == before, "the files were changed");
    }
}
