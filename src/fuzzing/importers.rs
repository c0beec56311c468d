//! Whatever a file holds, its importer ends, and gives events that the server can read.

use std::{fs, path::Path};

use crate::{
    harness::{Harness, Output, ReadError, Track, read, sniff},
    model::TurnId,
    protocol::{ThreadChange, ThreadEvent, ThreadHeader},
};

/// Imports `bytes` as a session file of whichever tool it looks like.
pub fn importers(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("session");
    fs::write(&file, bytes).unwrap();
    if let Ok(harness) = sniff(&file) {
        import(harness, &file);
    }
    // Cline also keeps a session as a folder of two lists.
    if bytes.starts_with(b"[") {
        for name in ["api_conversation_history.json", "ui_messages.json"] {
            fs::hard_link(&file, folder.path().join(name)).unwrap();
        }
        import(Harness::Cline, folder.path());
    }
}

fn import(harness: Harness, path: &Path) {
    if let Err(error) = read(harness, path, &Checks(harness)) {
        // A damaged zstd stream is an I/O error too, but not one of the system's.
        let is_failure = matches!(&error, ReadError::Io(cause) if cause.raw_os_error().is_some());
        assert!(!is_failure, "{error}");
    }
}

struct Checks(Harness);

struct Thread {
    harness: Harness,
    open_turn: Option<TurnId>,
}

impl Output for Checks {
    fn open(&self, _: &str, _: &ThreadHeader) -> Box<dyn Track + '_> {
        Box::new(Thread { harness: self.0, open_turn: None })
    }

    fn warn(&self, _: u64, _: String) {}

    fn unknown(&self, _: &str) {}

    fn advance(&self, _: u64) -> Result<(), ReadError> {
        Ok(())
    }
}

impl Track for Thread {
    fn push(&mut self, event: ThreadEvent) {
        let sent = serde_json::to_string(&event).unwrap();
        let read: ThreadEvent = serde_json::from_str(&sent).expect(&sent);
        assert_eq!(serde_json::to_string(&read).unwrap(), sent);
        match event.change {
            ThreadChange::TurnStarted { turn_id } => self.open_turn = Some(turn_id),
            ThreadChange::TurnEnded { .. } => self.open_turn = None,
            _ => {}
        }
    }

    fn finish(mut self: Box<Self>, _: ThreadHeader, tail: Vec<ThreadEvent>) {
        tail.into_iter().for_each(|event| self.push(event));
        // An export holds the events as they were, and may have been made in the middle of a turn.
        assert!(self.open_turn.is_none() || self.harness == Harness::Threadle, "a turn is open");
    }
}
