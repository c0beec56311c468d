//! Pi's adapter reports a model's error as the end of a turn. Only Pi's own session tells.

use std::fs;

use serde_json::Value;

use crate::harness::{Harness, Places};

/// The error of the session's last message, if it has one.
pub(super) fn last_error(places: &Places, session: &str) -> Option<String> {
    let name = format!("_{session}.jsonl");
    let mut files = places.sources(Harness::Pi).into_iter();
    let file =
        fs::read_to_string(files.find(|path| path.to_string_lossy().ends_with(&name))?).ok()?;
    let mut entries =
        file.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let last = entries.find(|entry| entry["type"] == "message")?["message"].take();
    (last["stopReason"] == "error")
        .then(|| last["errorMessage"].as_str().unwrap_or("the model failed").to_owned())
}
