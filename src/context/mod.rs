//! What a model is sent, how large that is, and how it is made smaller. Everything here is pure.

mod checkpoint;
mod compact;
mod mask;
mod notes;
mod policy;
mod size;
mod text;
mod tokenizer;
mod view;

pub(crate) use checkpoint::{branch_summary, forget};
pub(crate) use compact::{Compaction, Planner, Request, Target, Transcript, Unreachable};
pub(crate) use policy::Policy;
pub(crate) use size::{tokens, tokens_at_most};
pub(crate) use text::{Content, item_text};
pub(crate) use tokenizer::count;
pub(crate) use view::view;
