//! Threads in memory, and every write to one.
//!
//! [`Threads`] finds a [`LoadedThread`]. A read takes its latest snapshot, and needs no lock. A write
//! is a [`Draft`], which holds the thread's lock until it is committed, and then tells the
//! subscribers. Committing a draft is the only way that a thread changes.

mod draft;
mod events;
mod info;
mod listing;
mod loaded;
mod registry;
mod settings;

pub(crate) use self::{
    draft::{Draft, Overtaken, Repeats},
    events::{Event, latest_usage},
    info::*,
    listing::{Listing, file_filter},
    loaded::{Control, LoadedThread, Mirrored, Progress, Question, TurnOwner, changing},
    registry::{NewThread, Threads},
    settings::changed_settings,
};
