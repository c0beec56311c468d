//! A listener's client, as the server is told of it.

use crate::{config::ClientConfig, model::TokenDigest};

/// The default is the listener's own process, which may do everything.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Visitor {
    /// A token for the server to look up.
    pub token: Option<TokenDigest>,
    /// Its working folder, in place of the listener's.
    pub cwd: Option<String>,
    /// Whether it came with one HTTP request.
    pub is_stateless: bool,
}

impl Visitor {
    /// Its settings, given the listener's.
    pub fn config(&self, listener: ClientConfig) -> ClientConfig {
        let cwd = self.cwd.clone().unwrap_or(listener.cwd);
        ClientConfig { cwd, is_stateless: self.is_stateless, ..listener }
    }
}
