//! Messages on their way out, serialized once for any number of peers.

use serde::Serialize;

use super::peer::Identity;
use crate::{model::now_ms, protocol::Notification, wire::Line};

/// A notification or a server request. Cloning is cheap.
#[derive(Debug, Clone)]
pub(crate) struct Notice {
    line: Line,
    /// The name that a client can opt out of. A request has none.
    optional: Option<&'static str>,
    extended: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outgoing<'a, P> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    method: &'a str,
    params: P,
    #[serde(skip_serializing_if = "Option::is_none")]
    emitted_at_ms: Option<i64>,
}

impl Notice {
    pub fn new<N: Notification>(notification: &N) -> Self {
        Self::named(N::METHOD, notification)
    }

    /// A notification whose params are not typed, such as one that is relayed.
    pub fn named(method: &'static str, params: &impl Serialize) -> Self {
        let emitted_at_ms = Some(now_ms());
        let line = Line::of(&Outgoing { jsonrpc: "2.0", id: None, method, params, emitted_at_ms });
        Self { line, optional: Some(method), extended: false }
    }

    pub fn request(id: u64, method: &str, params: &impl Serialize) -> Self {
        let message =
            Outgoing { jsonrpc: "2.0", id: Some(id), method, params, emitted_at_ms: None };
        Self { line: Line::of(&message), optional: None, extended: false }
    }

    /// The same notice, for peers with `extendedItems` only.
    pub fn extended(self) -> Self {
        Self { extended: true, ..self }
    }

    /// Its size on the wire.
    pub fn size(&self) -> usize {
        self.line.bytes().len()
    }

    pub(super) fn is_for(&self, client: &Identity) -> bool {
        (client.extended_items || !self.extended)
            && !self.optional.is_some_and(|method| client.opted_out.contains(method))
    }

    pub(super) fn line(&self) -> &Line {
        &self.line
    }
}
