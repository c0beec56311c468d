//! Where the context is compacted or cleared. The history before that stays on the path.

use serde::{Deserialize, Serialize};

use super::{
    chain::Chain,
    records::{Record, Segment},
};
use crate::harness::{
    reading::Time,
    record::{Link, Parent, Tree},
};

/// A compaction whose summary is still to come.
pub(super) struct Boundary {
    id: String,
    at: Time,
    /// The records that stay in the context.
    kept: Option<Segment>,
    /// What hooks have added meanwhile.
    pub hook_texts: Vec<String>,
}

/// Where the present context begins.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Context {
    /// The tree's group for the path's latest compaction or clearing.
    start: Option<usize>,
    /// Whether no request or reply has come since.
    is_unused: bool,
    /// Whether it began with a clearing, and is unused.
    is_empty: bool,
    /// The preserved records, where they follow the summary, as they do in a forked session.
    preserved: Option<Segment>,
    /// The records of a new root's chain, none of which has said anything yet.
    new_root: Vec<String>,
}

impl Context {
    pub fn preserves_from(&self, id: &str) -> bool {
        self.preserved.as_ref().is_some_and(|kept| kept.head_uuid == id)
    }

    /// Notes a request or a reply that is not in the tree yet.
    pub fn go_on(&mut self, id: &str, tree: &Tree) {
        let is_preserved = self.preserved.as_ref().is_some_and(|kept| {
            (kept.head_uuid == id || tree.contains(&kept.head_uuid))
                && !tree.contains(&kept.tail_uuid)
        });
        if !is_preserved {
            (self.is_unused, self.is_empty, self.preserved) = (false, false, None);
        }
    }
}

impl Chain<'_> {
    /// Keeps a record on the path where its parent would leave the history behind.
    pub(super) fn relink(&mut self, link: &mut Link, record: &Record) {
        let (context, tree) = (&mut self.state.context, &mut self.state.tree);
        let is_under_new_root = match &link.parent {
            Parent::Root => self.recorder.position().is_some(),
            Parent::Record(parent) => context.new_root.contains(parent),
            Parent::Previous => false,
        };
        if is_under_new_root {
            context.new_root.push(link.id.clone());
            link.parent = Parent::Previous;
        } else if let (Parent::Record(parent), Some(start)) = (&link.parent, context.start) {
            // What comes next after a compaction may name any older record as its parent.
            let group = tree.group_of(&link.parent);
            if (context.is_unused && group <= start) || (record.is_boundary() && group < start) {
                tree.extend(parent, &mut self.recorder);
            }
        }
    }

    /// Makes a prompt with no parent a branch from the very start, and not a cleared context.
    pub(super) fn retype_first_prompt(&mut self, link: &mut Link) {
        self.state.context.new_root.clear();
        link.parent = Parent::Root;
    }

    /// Goes to where a record that says something belongs.
    pub(super) fn follow(&mut self, link: &Link) {
        self.enter_new_root(link);
        let state = &mut self.state;
        // What comes after a boundary follows it, even if its summary is missing.
        if self.boundary.is_some() {
            self.close_boundary(String::new());
        } else if state.tree.follow(&link.parent, &mut self.recorder) {
            state.reply = None;
            state.context.start.take_if(|start| state.tree.group_of(&Parent::Previous) < *start);
        }
    }

    /// Clears the context if this is the first record under a new root to say something.
    pub(super) fn enter_new_root(&mut self, link: &Link) {
        if self.state.context.new_root.last() == Some(&link.id) {
            self.clear_context(&link.id);
            self.state.context.new_root.clear();
        }
    }

    /// Records that the model sees nothing from before the record `id`.
    pub(super) fn clear_context(&mut self, id: &str) {
        if self.boundary.is_none()
            && self.recorder.position().is_some()
            && !self.state.context.is_empty
        {
            self.open_boundary(&format!("{id}-cleared"), None);
            self.close_boundary(String::new());
            self.state.context.is_empty = true;
        }
    }

    pub(super) fn begin_boundary(&mut self, link: &Link, record: Record) {
        self.follow(link);
        self.open_boundary(&link.id, record.compact_metadata.0.map(|data| data.preserved_segment));
        self.state.tree.pass(link);
    }

    pub(super) fn summary(&mut self, link: &Link, summary: String) {
        if self.boundary.is_none() {
            self.open_boundary(&link.id, None);
        }
        self.close_boundary(summary);
        self.state.tree.extend(&link.id, &mut self.recorder);
    }

    fn open_boundary(&mut self, id: &str, kept: Option<Segment>) {
        let at = self.recorder.now();
        self.boundary = Some(Boundary { id: id.to_owned(), at, kept, hook_texts: Vec::new() });
    }

    /// Records the compaction that has begun, if one has.
    pub(super) fn close_boundary(&mut self, summary: String) {
        let Some(Boundary { id, at, mut kept, hook_texts }) = self.boundary.take() else { return };
        let (recorder, tree) = (&mut self.recorder, &mut self.state.tree);
        let first_kept = kept.as_ref().and_then(|kept| tree.first_item(&kept.head_uuid));
        recorder.as_of(at, |recorder| recorder.summarise(Some(&id), summary, first_kept));
        hook_texts.iter().for_each(|text| recorder.inject("hook", text));
        tree.begin(&id, recorder);
        // A later branch may name the last of those as its parent, and still follows this.
        if let Some(kept) = kept.take_if(|kept| tree.contains(&kept.tail_uuid)) {
            tree.extend(&kept.tail_uuid, recorder);
        }
        let start = Some(tree.group_of(&Parent::Previous));
        self.state.context =
            Context { start, is_unused: true, preserved: kept, ..Context::default() };
        self.state.reply = None;
    }
}
