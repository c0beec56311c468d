//! What a model is sent, how large that is, and how it is made smaller. Everything here is pure.

mod audit;
mod brief;
mod checkpoint;
mod compact;
mod content;
pub(crate) mod files;
mod handover;
pub(crate) mod inert;
mod mask;
mod notes;
mod paths;
mod policy;
mod secrets;
mod size;
mod text;
mod tokenizer;
mod view;

pub(crate) use audit::{AUDIT_CAVEAT, audit, dropped, losses};
pub(crate) use brief::{Brief, Pin};
pub(crate) use checkpoint::{branch_summary, forget};
pub(crate) use compact::{Compaction, Planner, Request, Target, Transcript, Unreachable};
pub(crate) use content::{Content, item_text};
pub(crate) use handover::{Dossier, is_restored_data, restored_items};
pub(crate) use policy::Policy;
pub(crate) use size::{Tally, tokens};
pub(crate) use text::within;
pub(crate) use tokenizer::count;
pub(crate) use view::{pending_calls, view, view_after};

/// Declares a regular expression, written in parts and compiled on first use.
macro_rules! pattern {
    ($name:ident, $($part:literal),+ $(,)?) => {
        static $name: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!($($part),+)).expect("the pattern is valid")
        });
    };
}
use pattern;
