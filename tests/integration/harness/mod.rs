//! A scratch home, the real binary, and blocking connections to it.
//!
//! ```ignore
//! let home = Home::new();
//! let mut agent = home.connect();
//! let thread = agent.start_thread();
//! agent.call("turn/record", json!({"threadId": thread, "items": [user("Hi"), agent_says("Hello")]}));
//! home.kill_daemon();
//! assert_eq!(home.json(&["show", &thread])["thread"]["turnCount"], 1);
//! ```

mod connection;
mod database;
mod home;
mod listener;
mod schema;
mod threads;

use std::{
    thread,
    time::{Duration, Instant},
};

pub use serde_json::{Value, json};

pub use self::{connection::*, database::*, home::*, listener::*, schema::*, threads::*};

/// How long anything may take before a test gives up on it.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const MIB: usize = 1 << 20;

/// Waits until `holds` is true.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A `userMessage` item.
pub fn user(text: &str) -> Value {
    json!({"type": "userMessage", "content": [{"type": "text", "text": text}]})
}

/// An `agentMessage` item.
pub fn agent_says(text: &str) -> Value {
    json!({"type": "agentMessage", "text": text})
}

/// A JSON string's text.
#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}")).to_owned()
}
