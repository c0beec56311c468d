//! The tables as data, for whatever is generated from them.

use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::*;

/// Adds a type to a generator's definitions, and returns a reference to it.
pub(crate) type Describe = fn(&mut SchemaGenerator) -> Schema;

/// A request or a notification.
pub(crate) struct Row {
    pub method: &'static str,
    pub doc: &'static str,
    pub params: Describe,
    /// `None` for a notification.
    pub result: Option<Describe>,
    /// For a row of the method table.
    pub access: Option<Access>,
}

/// Every message of one kind that one side sends.
pub(crate) struct Table {
    /// The kind, as a type's name.
    pub name: &'static str,
    pub doc: &'static str,
    pub from_client: bool,
    pub rows: Vec<Row>,
}

pub(super) fn describe<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    generator.subschema_for::<T>()
}

macro_rules! requests {
    ($($(#[doc = $doc:literal])* $method:literal => $($handler:ident)?($params:ty) -> $result:ty $(, $access:ident)?;)*) => {
        vec![$(Row {
            method: $method,
            doc: concat!($($doc),*),
            params: describe::<$params>,
            result: Some(describe::<$result>),
            access: None$(.or(Some(Access::$access)))?,
        }),*]
    };
}

macro_rules! notifications {
    ($($(#[doc = $doc:literal])* $method:literal => $params:ty;)*) => {
        vec![$(Row {
            method: $method,
            doc: concat!($($doc),*),
            params: describe::<$params>,
            result: None,
            access: None,
        }),*]
    };
}

/// The whole protocol.
pub(crate) fn catalog() -> [Table; 4] {
    let table = |name, doc, from_client, parts: Vec<Vec<Row>>| Table {
        name,
        doc,
        from_client,
        rows: parts.into_iter().flatten().collect(),
    };
    let initialize = requests! {
        /// Opens the conversation. Every other request must follow it.
        "initialize" => (InitializeParams) -> InitializeResponse;
    };
    let initialized = notifications! {
        /// Ends the handshake. It may be left out.
        "initialized" => InitializedNotification;
    };
    [
        table(
            "ClientRequest",
            "Requests that a client sends.",
            true,
            vec![initialize, for_each_method!(requests), for_each_relayed_request!(requests)],
        ),
        table(
            "ClientNotification",
            "Notifications that a client sends.",
            true,
            vec![initialized, for_each_relayed_notification!(notifications)],
        ),
        table(
            "ServerRequest",
            "Requests that the server sends.",
            false,
            vec![
                for_each_agent_request!(requests),
                for_each_guard_request!(requests),
                for_each_relayed_request!(requests),
            ],
        ),
        table(
            "ServerNotification",
            "Notifications that the server sends.",
            false,
            vec![for_each_event!(notifications), for_each_relayed_notification!(notifications)],
        ),
    ]
}
