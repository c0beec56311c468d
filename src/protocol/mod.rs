//! The wire protocol: every method and notification, with its types, and the errors.
//!
//! Each is declared once, in a table. Dispatch, the JSON Schema, the reference page and the
//! clients' types all come from there.

mod binding;
mod brief;
mod care;
pub(crate) mod catalog;
mod compact;
mod continuity;
mod environment;
mod error;
mod extension;
mod guard;
mod handover;
mod handshake;
mod list;
mod live;
mod manage;
mod members;
mod messages;
mod methods;
mod notifications;
mod open;
mod owner;
mod record;
mod redact;
mod relay;
mod search;
mod server_requests;
mod settings;
mod stream;
#[cfg(test)]
mod tests;
mod thread_events;
mod token;
mod transfer;
mod tree;
mod turn_events;
mod usage;

use serde::{Deserialize, Deserializer};

pub use self::{
    binding::*, brief::*, care::*, compact::*, continuity::*, environment::*, error::*,
    extension::*, guard::*, handover::*, handshake::*, list::*, live::*, manage::*, messages::*,
    methods::*, notifications::*, open::*, owner::*, record::*, redact::*, relay::*, search::*,
    server_requests::*, settings::*, stream::*, thread_events::*, token::*, transfer::*, tree::*,
    turn_events::*, usage::*,
};

pub(crate) use self::members::unknown_members;

/// Declares results that only report the `seq` of a write.
macro_rules! written {
    ($($name:ident: $method:literal,)*) => {$(
        #[doc = concat!("Result of `", $method, "`.")]
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        pub struct $name {
            /// The thread's `seq` after the write.
            pub seq: Seq,
        }
    )*};
}
use written;

/// Reads a field where null (`Some(None)`) says something other than leaving it out (`None`).
pub(crate) fn nullable<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}
