//! OpenCode's SQLite database. Only the tables `session`, `message` and `part` are read: others
//! hold credentials.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, Row};
use serde::de::DeserializeOwned;

use super::{
    Session,
    records::{Info, Message, Part, SessionInfo, Times},
};
use crate::harness::{
    ReadError,
    reading::{Loose, Source, Time, name_of, parse, parse_document},
};

pub(in crate::harness) fn is_database(path: &Path) -> io::Result<bool> {
    const MAGIC: &[u8] = b"SQLite format 3\0";
    let mut start = Vec::new();
    fs::File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    Ok(start == MAGIC)
}

/// `opencode.db`, and the `opencode-<channel>.db` of each other release channel.
pub(in crate::harness) fn databases_in(folder: &Path) -> Vec<PathBuf> {
    let is_named = |path: &PathBuf| {
        let channel = name_of(path).strip_prefix("opencode").and_then(|it| it.strip_suffix(".db"));
        channel.is_some_and(|channel| channel.is_empty() || channel.starts_with('-'))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut databases: Vec<_> = entries.map(|entry| entry.path()).filter(is_named).collect();
    databases.sort();
    databases
}

/// The write-ahead log, which holds a database's newest rows.
pub(in crate::harness) fn log_of(database: &Path) -> PathBuf {
    beside(database, "-wal")
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut database = open(source.path)?;
    let database = database.transaction()?;
    let mut sessions = database.prepare("SELECT * FROM session ORDER BY time_created, id")?;
    let mut messages = database
        .prepare("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id")?;
    let mut parts = database.prepare("SELECT id, data FROM part WHERE message_id = ?")?;
    for info in sessions.query_map([], session_info)? {
        let info = info?;
        let mut rows = messages.query([info.id.clone()])?;
        let mut session = Session::new(source, info);
        while let Some(row) = rows.next()? {
            let Some((id, info)) = data::<Info>(source, row)? else { continue };
            let mut message = Message { info: Info { id, ..info }, parts: Vec::new() };
            let mut rows = parts.query([&message.info.id])?;
            while let Some(row) = rows.next()? {
                message.parts.extend(data(source, row)?.map(|(id, part)| Part { id, ..part }));
            }
            session.add(message);
        }
        session.finish();
    }
    Ok(())
}

/// Opens the database so that no file is made or changed beside it.
fn open(path: &Path) -> rusqlite::Result<Connection> {
    let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let (has_log, is_in_use) = (log_of(path).exists(), beside(path, "-shm").exists());
    let mode = match (has_log, is_in_use) {
        (false, _) => "immutable=1",
        (true, true) => "readonly_shm=1",
        (true, false) => "vfs=unix-none",
    };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database = Connection::open_with_flags(format!("file:{name}?{mode}"), flags)?;
    if has_log && !is_in_use {
        // In this mode the log's index is kept in memory.
        database.pragma_update(None, "locking_mode", "exclusive")?;
    }
    Ok(database)
}

fn session_info(row: &Row<'_>) -> rusqlite::Result<SessionInfo> {
    // Columns come and go between versions.
    let text = |column| row.get::<_, String>(column).ok();
    Ok(SessionInfo {
        id: row.get("id")?,
        parent_id: text("parent_id"),
        directory: text("directory"),
        title: text("title"),
        time: Times { created: Time::from_ms(row.get("time_created").ok()), ..Times::default() },
        revert: Loose(text("revert").and_then(|json| parse(&json).ok())),
    })
}

/// A row's id and its `data`. A row that cannot be read is reported and left out.
fn data<T: DeserializeOwned>(
    source: &Source<'_>,
    row: &Row<'_>,
) -> Result<Option<(String, T)>, ReadError> {
    let id: String = row.get(0)?;
    let bytes = row.get_ref(1)?.as_bytes().unwrap_or_default();
    source.output.advance(bytes.len() as u64)?;
    let parsed =
        parse_document(bytes).map_err(|error| source.left_out(0, format!("row {id}: {error}")));
    Ok(parsed.ok().map(|data| (id, data)))
}
