//! Places from which a context can be rendered onwards, so that what is new costs only itself.

use std::sync::Arc;

use super::{
    Audience, Rendered, Replay,
    ids::CallIds,
    media,
    outcomes::{Outcomes, is_pending},
    render_whole, write,
};
use crate::model::{Depth, Format, ItemId, MediaSize, Part, Step, View};

/// What is remembered of rendering a view. It serves any later view that only adds steps.
pub(crate) struct Bookmarks {
    format: Format,
    replay: Replay,
    instructions: Option<String>,
    ledger: Ledger,
}

/// All that the rest of a context depends on, of the steps written so far.
#[derive(Default)]
pub(super) struct Ledger {
    pub ids: CallIds,
    pub pending: Vec<ItemId>,
    pub media: MediaSize,
    /// No mark is set before this depth, since the step there changed what came before it.
    pub marks_from: Depth,
    marks: Vec<Mark>,
}

/// How far the ledger had come after the step at `depth`, when nothing was half written.
#[derive(Clone, Copy)]
struct Mark {
    depth: Depth,
    ids: usize,
    pending: usize,
    media: MediaSize,
}

impl Bookmarks {
    /// The context of `view` in `format`. Reasoning that a model other than `model` issued is left out.
    pub fn render(
        format: Format,
        view: &View,
        model: Option<&str>,
        replay: Replay,
    ) -> (Rendered, Self) {
        let mut ledger = Ledger::default();
        let rendered = render_whole(format, view, Audience::new(model, replay), &mut ledger);
        let instructions = rendered.instructions.clone();
        (rendered, Self { format, replay, instructions, ledger })
    }

    /// The last bookmark at `depth` or before, such that no later one of `steps` finishes an item
    /// from before it.
    pub fn last_before(&self, depth: Depth, steps: &[Arc<Step>]) -> Option<Depth> {
        let (mut later, mut first_begun) = (steps.iter().rev().peekable(), Depth::MAX);
        self.ledger.marks.iter().rev().map(|mark| mark.depth).find(|&mark| {
            while let Some(step) = later.next_if(|step| step.depth > mark) {
                for part in &step.parts {
                    if let Part::Finish { begun, .. } = part {
                        first_begun = first_begun.min(*begun);
                    }
                }
            }
            mark <= depth && mark < first_begun
        })
    }

    /// The context with only the items past the bookmark at `depth`, where `tail` has the steps
    /// past it. Gives nothing if those change the items before.
    pub fn render_from(
        &mut self,
        depth: Depth,
        tail: &View,
        model: Option<&str>,
    ) -> Option<Rendered> {
        self.ledger.rewind(depth)?;
        let outcomes = Outcomes::of(tail);
        let media =
            || tail.steps.iter().fold(self.ledger.media, |total, step| total + media::size(step));
        if outcomes.rewritten_at(self.format) > 0
            || (self.format != Format::Items && !media::fits(media()))
        {
            return None;
        }
        let rendered = write(
            self.format,
            tail,
            &outcomes,
            Audience::new(model, self.replay),
            &mut self.ledger,
        );
        Some(Rendered { instructions: self.instructions.clone(), ..rendered })
    }
}

impl Ledger {
    /// Notes those of the step's calls that have no result.
    pub fn note_pending<'a>(&mut self, step: &'a Step, outcomes: &Outcomes<'a>) {
        let items = outcomes.items(step).filter(|item| is_pending(item));
        self.pending.extend(items.map(|item| item.id().clone()));
    }

    pub fn mark(&mut self, depth: Depth) {
        if depth >= self.marks_from {
            let (ids, pending, media) = (self.ids.len(), self.pending.len(), self.media);
            self.marks.push(Mark { depth, ids, pending, media });
        }
    }

    pub fn has_marks(&self) -> bool {
        !self.marks.is_empty()
    }

    fn rewind(&mut self, depth: Depth) -> Option<()> {
        let index = self.marks.binary_search_by_key(&depth, |mark| mark.depth).ok()?;
        let mark = self.marks[index];
        self.marks.truncate(index + 1);
        self.ids.truncate(mark.ids);
        self.pending.truncate(mark.pending);
        self.media = mark.media;
        Some(())
    }
}
