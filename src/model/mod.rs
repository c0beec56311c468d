//! Threads, turns and items: the data that every other module speaks in. No I/O happens here.

mod cut;
mod fingerprint;
mod goal;
mod id;
mod item;
mod members;
mod message;
mod migration;
mod owner;
pub(crate) mod path;
mod period;
mod record;
mod request;
pub(crate) mod scrub;
mod settings;
mod text;
mod thread;
mod time;
mod turn;
mod window;

pub(crate) use cut::*;
pub(crate) use fingerprint::Fingerprint;
pub use goal::*;
pub use id::*;
pub use item::*;
pub(crate) use members::*;
pub use message::*;
pub(crate) use migration::MigrationProgress;
pub(crate) use owner::*;
pub(crate) use period::*;
pub(crate) use record::*;
pub(crate) use request::*;
pub use settings::*;
pub(crate) use text::floor_char_boundary;
pub use thread::*;
pub(crate) use time::*;
pub use turn::*;
pub(crate) use window::*;

pub(crate) use crate::wire::json::mend_surrogates;
pub use crate::wire::json::{InvalidJson, Json, JsonObject};
