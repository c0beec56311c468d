//! From the stored steps to the ones that a model is sent.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::mask;
use crate::model::{Compacted, Cut, Depth, ItemBody, ItemId, Part, Step, ThreadItem, View, Window};

/// An item on a path: the depth of the step that began it, and its id.
pub(super) type Place<'a> = (Depth, &'a ItemId);

/// The context: what the latest compaction kept, its summary, and everything since.
pub(crate) fn view(window: &Window) -> View {
    let whole = Cut::default();
    let compaction = window.compaction.as_deref();
    let cut = compaction.map_or(&whole, |compaction| &compaction.cut);
    let mut steps = apply(cut, &window.steps, &Pins::of(window));
    if let Some(summary) = compaction.and_then(summary_step) {
        steps.insert(steps.partition_point(|step| step.depth < cut.from), summary);
    }
    let compacted_at = compaction.map_or(0, |compaction| compaction.depth);
    View {
        instructions: instructions(window),
        steps,
        compacted_at,
        preamble_at: window.preamble_at,
    }
}

/// The steps of the context past `depth`, which is not before the compaction. It has no instructions.
pub(crate) fn view_after(window: &Window, depth: Depth) -> View {
    let whole = Cut::default();
    let compaction = window.compaction.as_deref();
    let steps = &window.steps[window.steps.partition_point(|step| step.depth <= depth)..];
    View {
        instructions: None,
        steps: apply(
            compaction.map_or(&whole, |compaction| &compaction.cut),
            steps,
            &Pins::of(window),
        ),
        compacted_at: compaction.map_or(0, |compaction| compaction.depth),
        preamble_at: window.preamble_at,
    }
}

fn instructions(window: &Window) -> Option<String> {
    let settings = &window.settings;
    let goal =
        window.goal.as_ref().map(|goal| format!("The goal of this thread: {}", goal.objective));
    let parts = [&settings.base_instructions, &settings.developer_instructions, &goal];
    let parts: Vec<_> =
        parts.into_iter().filter_map(Option::as_deref).filter(|text| !text.is_empty()).collect();
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

fn summary_step(compaction: &Compacted) -> Option<Arc<Step>> {
    let ItemBody::ContextCompaction(body) = compaction.item.body() else { return None };
    (body.summary.is_some() || body.opaque.is_some()).then(|| {
        Arc::new(Step::new(
            compaction.depth,
            None,
            vec![Part::Begin(compaction.item.clone())],
            None,
        ))
    })
}

/// The pinned items.
#[derive(Default)]
pub(super) struct Pins<'a>(FxHashSet<Place<'a>>);

impl<'a> Pins<'a> {
    pub fn of(window: &'a Window) -> Self {
        Self(window.pinned.iter().map(|(depth, id)| (*depth, id)).collect())
    }

    pub fn hold(&self, step: &Step) -> bool {
        !self.0.is_empty() && step.parts.iter().any(|part| self.has(step, part))
    }

    pub fn has(&self, step: &Step, part: &Part) -> bool {
        self.0.contains(&place(step, part))
    }
}

pub(super) fn place<'a>(step: &Step, part: &'a Part) -> Place<'a> {
    match part {
        Part::Begin(item) => (step.depth, item.id()),
        Part::Finish { begun, item } => (*begun, item.id()),
    }
}

/// The calls in `steps` that have no result, in order.
pub(crate) fn pending_calls(steps: &[Arc<Step>]) -> Vec<ItemId> {
    let pending = pending(steps);
    let parts = steps.iter().flat_map(|step| step.parts.iter().map(move |part| (step, part)));
    let calls = parts.filter(|(step, part)| {
        matches!(part, Part::Begin(item) if item.body().is_call())
            && pending.contains(&place(step, part))
    });
    calls.map(|(_, part)| part.item().id().clone()).collect()
}

/// The items that `steps` begin and do not finish.
pub(super) fn pending(steps: &[Arc<Step>]) -> FxHashSet<Place<'_>> {
    let mut pending = FxHashSet::default();
    for step in steps {
        for part in &step.parts {
            match part {
                Part::Begin(item) if item.is_in_progress() => pending.insert(place(step, part)),
                _ => pending.remove(&place(step, part)),
            };
        }
    }
    pending
}

/// The steps that stay under `cut`, as they stay.
pub(super) fn apply(cut: &Cut, steps: &[Arc<Step>], pins: &Pins) -> Vec<Arc<Step>> {
    let is_kept = |depth| cut.keeps(depth);
    let shown = |step: &Arc<Step>| {
        let is_pinned = pins.hold(step);
        // A step that is here only for a pin brings nothing else, which might lack its other half.
        let stays = |part: &Part| is_kept(step.depth) || pins.has(step, part);
        let is_shown = |part: &Part| is_for_model(step, part.item()) && stays(part);
        let lost_call = |part: &Part| match part {
            Part::Begin(_) => false,
            Part::Finish { begun, .. } => !is_kept(*begun) && !pins.has(step, part),
        };
        let is_whole = step.parts.iter().all(|part| is_shown(part) && !lost_call(part));
        let step = if is_whole && (is_kept(step.depth) || is_pinned) {
            Arc::clone(step)
        } else {
            // The finished item is whole, so a result that outlived its call brings the call back.
            let own = |part: &Part| {
                if lost_call(part) { Part::Begin(part.item().clone()) } else { part.clone() }
            };
            let parts: Vec<_> = step.parts.iter().filter(|part| is_shown(part)).map(own).collect();
            if parts.is_empty() {
                return None;
            }
            Arc::new(step.with_parts(parts))
        };
        Some(if is_pinned { step } else { reduced(cut, &step) })
    };
    steps.iter().filter_map(shown).collect()
}

fn reduced(cut: &Cut, step: &Arc<Step>) -> Arc<Step> {
    if step.depth < cut.calls_from {
        mask::without_calls(step)
    } else if step.depth < cut.output_from {
        mask::without_output(step)
    } else if let Some(clip) = cut.clips.iter().find(|clip| clip.depth == step.depth) {
        mask::clipped(step, clip.bytes)
    } else {
        mask::as_shown(step)
    }
}

/// A block that threadle does not know is a `custom` item too, and its API must get it back.
fn is_for_model(step: &Step, item: &ThreadItem) -> bool {
    step.original.is_some()
        || !matches!(item.body(), ItemBody::Custom(custom) if custom.in_context != Some(true))
}
