//! Where each item that began in progress was finished.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Depth, Format, ItemBody, ItemId, Part, Step, ThreadItem, View};

/// An item's last state in the view, and the part that gave it.
#[derive(Clone, Copy)]
pub(super) struct Outcome<'a> {
    pub item: &'a ThreadItem,
    pub step: &'a Step,
    pub part: usize,
}

#[derive(Default)]
pub(super) struct Outcomes<'a> {
    finished: FxHashMap<(Depth, &'a ItemId), Outcome<'a>>,
    begun: FxHashSet<(Depth, &'a ItemId)>,
    /// The depth of the last result that moves up to its call past some reasoning, or 0.
    last_result_behind_reasoning: Depth,
}

impl<'a> Outcomes<'a> {
    pub fn of(view: &'a View) -> Self {
        let mut outcomes = Self::default();
        let mut last_reasoning = 0;
        for (step, index, part) in parts(view) {
            match part {
                Part::Begin(item) => {
                    outcomes.begun.insert((step.depth, item.id()));
                    if matches!(item.body(), ItemBody::Reasoning(_)) {
                        last_reasoning = step.depth;
                    }
                }
                Part::Finish { begun, item } => {
                    let outcome = Outcome { item, step, part: index };
                    outcomes.finished.insert((*begun, item.id()), outcome);
                    if last_reasoning > *begun && item.body().is_call() {
                        outcomes.last_result_behind_reasoning = step.depth;
                    }
                }
            }
        }
        outcomes
    }

    /// The item that stands at this part, in its last state. An item stands where it began or, if
    /// that is not in the view, where it finished.
    pub fn at(&self, step: &'a Step, part: usize) -> Option<Outcome<'a>> {
        match step.parts.get(part)? {
            Part::Begin(item) => {
                let finished = self.finished.get(&(step.depth, item.id()));
                Some(finished.copied().unwrap_or(Outcome { item, step, part }))
            }
            Part::Finish { begun, item } => {
                let key = (*begun, item.id());
                let last = self.finished.get(&key).filter(|last| last.step.depth == step.depth);
                last.filter(|last| last.part == part && !self.begun.contains(&key)).copied()
            }
        }
    }

    /// The items that stand at a step, in their last state.
    pub fn items(&self, step: &'a Step) -> impl Iterator<Item = &'a ThreadItem> {
        (0..step.parts.len())
            .filter_map(move |part| self.at(step, part))
            .map(|outcome| outcome.item)
    }

    /// The depth of the last step that voids the reasoning before it in `format`, or 0.
    pub fn rewritten_at(&self, format: Format) -> Depth {
        if format == Format::Anthropic { self.last_result_behind_reasoning } else { 0 }
    }
}

/// Whether this is a call that has no result.
pub(super) fn is_pending(item: &ThreadItem) -> bool {
    item.body().is_call() && item.is_in_progress() && !is_left_running(item)
}

/// Whether this is a command or a tool that went on after its call had returned.
pub(super) fn is_left_running(item: &ThreadItem) -> bool {
    item.is_in_progress()
        && match item.body() {
            ItemBody::CommandExecution(run) => {
                run.aggregated_output.is_some() && item.process_id().is_some()
            }
            ItemBody::DynamicToolCall(call) => call.success == Some(true),
            _ => false,
        }
}

fn parts(view: &View) -> impl Iterator<Item = (&Step, usize, &Part)> {
    view.steps.iter().flat_map(|step| {
        step.parts.iter().enumerate().map(move |(index, part)| (&**step, index, part))
    })
}
