//! The `storage` folder of OpenCode 1.0, which has a file for each session, message and part.

use std::path::Path;

use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::{
    Session,
    records::{Info, Message, SessionInfo},
};
use crate::harness::{ReadError, reading::Source};

pub(in crate::harness) fn is_storage(folder: &Path) -> bool {
    folder.join("session").is_dir() && folder.join("message").is_dir()
}

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut sessions: Vec<SessionInfo> = documents(source, &source.path.join("session"))?;
    sessions.sort_by_key(|info| info.time.created.0);
    for info in sessions {
        let mut messages: Vec<Info> = rows_of(source, "message", &info.id)?;
        messages.sort_by_key(|info| info.time.created.0);
        let mut session = Session::new(source, info);
        for info in messages {
            session.add(Message { parts: rows_of(source, "part", &info.id)?, info });
        }
        session.finish();
    }
    Ok(())
}

/// The messages of a session, or the parts of a message.
fn rows_of<T: DeserializeOwned>(
    source: &Source<'_>,
    table: &str,
    owner: &str,
) -> Result<Vec<T>, ReadError> {
    // An id is one name, and never leads out of the folder.
    match Path::new(owner).file_name() {
        Some(name) => documents(source, &source.path.join(table).join(name)),
        None => Ok(Vec::new()),
    }
}

/// The JSON files under a folder, by name. One that cannot be read is reported and left out.
fn documents<T: DeserializeOwned>(source: &Source<'_>, folder: &Path) -> Result<Vec<T>, ReadError> {
    let mut documents = Vec::new();
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_map(Result::ok);
    for entry in entries.filter(|entry| entry.path().extension().is_some_and(|it| it == "json")) {
        match source.document(entry.path()) {
            Ok(document) => documents.push(document),
            Err(ReadError::Stopped) => return Err(ReadError::Stopped),
            Err(error) => source.left_out(0, format!("{}: {error}", entry.path().display())),
        }
    }
    Ok(documents)
}
