//! The part of a path that a context is made from.

use std::sync::{Arc, OnceLock};

use super::{Cut, Depth, ItemId, Message, Settings, ThreadGoal, ThreadItem, TokenUsage, TurnId};

/// One stored message, decoded.
#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub depth: Depth,
    /// None for a message that was injected into the context, which is no part of the history.
    pub turn_id: Option<TurnId>,
    pub parts: Vec<Part>,
    /// The provider's message that the parts are a projection of.
    pub original: Option<Message>,
    /// Whether the parts hold less of their tools' output and arguments than `original` does.
    pub is_masked: bool,
    /// Counted when first needed.
    pub tokens: OnceLock<u64>,
    /// Likewise.
    pub media: OnceLock<MediaSize>,
    /// The step with its tool output masked, if it has any. Made when first needed.
    pub without_output: OnceLock<Option<Arc<Step>>>,
    /// Likewise for its calls' long arguments.
    pub without_calls: OnceLock<Option<Arc<Step>>>,
}

/// How many images and documents there are, and the bytes of those that are inline.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct MediaSize {
    pub files: usize,
    pub bytes: usize,
}

impl std::ops::Add for MediaSize {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { files: self.files + other.files, bytes: self.bytes + other.bytes }
    }
}

/// What a step does to one item.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Part {
    /// The item first appears, finished or in progress.
    Begin(ThreadItem),
    /// An item that an earlier step began in progress gets its result. This is the whole item.
    Finish {
        /// The step that began it.
        begun: Depth,
        item: ThreadItem,
    },
}

/// Everything that a thread's context is made from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Window {
    /// The depth of the path's last entry.
    pub head: Depth,
    pub settings: Arc<Settings>,
    pub goal: Option<ThreadGoal>,
    /// The depth at which the instructions, the tools or the goal last changed, or just past the
    /// last redaction.
    pub preamble_at: Depth,
    /// The pinned items, each with the depth of the step that began it.
    pub pinned: Vec<(Depth, ItemId)>,
    /// The latest compaction on the path.
    pub compaction: Option<Arc<Compacted>>,
    /// In order: the steps that the compaction kept or that hold a pinned item, and all from its
    /// `from` on. Compaction items are not among them.
    pub steps: Vec<Arc<Step>>,
    /// The usage last reported, with the depth that the path had reached by then.
    pub usage: Option<(Depth, TokenUsage)>,
}

/// A compaction on a path.
#[derive(Debug, Clone)]
pub(crate) struct Compacted {
    pub depth: Depth,
    /// Its `contextCompaction` item.
    pub item: ThreadItem,
    pub cut: Cut,
}

/// What a model is to be sent, before it is put into an API's shape.
#[derive(Debug, Clone, Default)]
pub(crate) struct View {
    /// The instructions and the goal.
    pub instructions: Option<String>,
    /// The steps in order. A compaction's summary is a step that begins its item.
    pub steps: Vec<Arc<Step>>,
    /// The depth of the compaction in force, or 0. Reasoning from before it has lost its prefix.
    pub compacted_at: Depth,
    /// So has reasoning from before this depth: see [`Window::preamble_at`].
    pub preamble_at: Depth,
}

impl Step {
    pub fn new(
        depth: Depth,
        turn_id: Option<TurnId>,
        parts: Vec<Part>,
        original: Option<Message>,
    ) -> Self {
        let (is_masked, tokens, media, without_output, without_calls) = Default::default();
        Self {
            depth,
            turn_id,
            parts,
            original,
            is_masked,
            tokens,
            media,
            without_output,
            without_calls,
        }
    }

    /// The step with other parts, which its original no longer describes.
    pub fn with_parts(&self, parts: Vec<Part>) -> Self {
        Self::new(self.depth, self.turn_id.clone(), parts, None)
    }

    /// The step with the same items, some of them shortened. It keeps its original, since an API
    /// may need the reasoning and the signatures that only that holds.
    pub fn masked(&self, parts: Vec<Part>) -> Self {
        Self { original: self.original.clone(), is_masked: true, ..self.with_parts(parts) }
    }
}

impl Part {
    pub fn item(&self) -> &ThreadItem {
        match self {
            Self::Begin(item) | Self::Finish { item, .. } => item,
        }
    }
}
