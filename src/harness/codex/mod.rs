//! Codex's rollout files, in all three generations.
//!
//! Most things are logged twice: for the model, and for the screen. The model's stream is the one
//! that is read. The screen's events mark turns, report tokens, and say how calls ended.

mod boundary;
mod calls;
mod earlier;
mod items;
mod output;
mod records;
mod repeated;
mod rollouts;
mod session;
mod titles;

pub(super) use self::{
    rollouts::{FOLDERS, drop_earlier_rollouts, latest_rollout},
    session::read,
    titles::indexed_title_of,
};
