//! Many users on one server: owners, tokens, retention, HTTP and a team's shared history.

mod http;
pub mod isolation;
mod operations;
pub mod prune;
mod remote;
mod tokens;

use crate::harness::*;

/// A new token of this owner, with any other params.
pub fn token_of(operator: &mut Connection, owner: &str, mut more: Value) -> String {
    (more["name"], more["owner"]) = (json!(uuid::Uuid::new_v4()), json!(owner));
    text(&operator.call("token/create", more)["token"])
}

/// A listener, with an operator's connection.
struct Server {
    listener: Listener,
    operator: Connection,
    home: Home,
}

impl Server {
    fn new() -> Self {
        let home = Home::new();
        let listener = home.listen(&[]);
        Self { operator: listener.connect(), listener, home }
    }

    fn token(&mut self, owner: &str, more: Value) -> String {
        token_of(&mut self.operator, owner, more)
    }

    fn user(&mut self, owner: &str) -> Connection {
        let token = self.token(owner, json!({}));
        self.listener.connect_with(&token)
    }
}

fn say(thread: &str) -> Value {
    json!({"threadId": thread, "input": [{"type": "text", "text": "Go"}]})
}
