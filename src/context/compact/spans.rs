//! Groups steps into spans, between which a context may be cut.

use std::{ops::Range, sync::Arc};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::{
    context::{
        mask, size,
        view::{self, Pins, place},
    },
    model::{Clip, Depth, ItemBody, Part, Step, ThreadItem, request_in},
};

/// A call that takes more steps than this to finish ran in the background, and holds up no cut.
const LONGEST_CALL: usize = 256;
/// A clip leaves at least this much of an output.
const SHORTEST_CLIP: usize = 64;

/// Steps that stay or go together: a call and its result, or reasoning and what follows it.
pub(super) struct Span {
    pub steps: Vec<Arc<Step>>,
    /// Why it must stay, if it must.
    pub anchor: Option<Anchor>,
}

/// A reason to keep a span in every context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Anchor {
    Pinned,
    Instructions,
    FirstMessage,
    LastRequest,
    Unfinished,
}

impl Anchor {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pinned => "pinned items",
            Self::Instructions => "the instructions and the goal",
            Self::FirstMessage => "the first user message",
            Self::LastRequest => "the last turn's user messages",
            Self::Unfinished => "calls that await a result",
        }
    }
}

impl Span {
    pub fn depth(&self) -> Depth {
        self.steps.first().map_or(0, |step| step.depth)
    }

    pub fn tokens(&self) -> u64 {
        size::sum(&self.steps)
    }

    pub fn tokens_without_output(&self) -> u64 {
        self.tokens_under(mask::without_output)
    }

    pub fn tokens_without_calls(&self) -> u64 {
        self.tokens_under(mask::without_calls)
    }

    fn tokens_under(&self, mask: impl Fn(&Arc<Step>) -> Arc<Step>) -> u64 {
        if self.anchor == Some(Anchor::Pinned) {
            return self.tokens();
        }
        self.steps.iter().map(|step| size::step_tokens(&mask(step))).sum()
    }

    /// The clips that bring the span down to `tokens`, and its size then, unless there are none.
    pub fn clip_to(&self, tokens: u64) -> Option<(Vec<Clip>, u64)> {
        let mut bytes = usize::try_from(tokens).ok()?.saturating_mul(4);
        while bytes >= SHORTEST_CLIP {
            let size = self.tokens_under(|step| mask::clipped(step, bytes));
            if size <= tokens {
                let clipped = self
                    .steps
                    .iter()
                    .filter(|step| !Arc::ptr_eq(step, &mask::clipped(step, bytes)));
                return Some((
                    clipped.map(|step| Clip { depth: step.depth, bytes }).collect(),
                    size,
                ));
            }
            bytes = (bytes as f64 * tokens as f64 / size as f64 * 0.9) as usize;
        }
        None
    }
}

/// The spans of `steps`. None reaches across `from`, where the last compaction cut.
pub(super) fn spans(steps: &[Arc<Step>], from: Depth, pins: &Pins) -> Vec<Span> {
    let anchors = anchors(steps, pins);
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let (mut reasoning, mut hosted_calls) = (None, FxHashMap::default());
    for (at, step) in steps.iter().enumerate() {
        let goes_on = at > 0 && steps[at - 1].turn_id == step.turn_id;
        if !goes_on
            || is_user(step)
            || step.parts.iter().any(|part| matches!(part, Part::Finish { .. }))
        {
            reasoning = None;
        }
        let mut start = at;
        if goes_on && ends_in_reasoning(&steps[at - 1]) && !is_user(step) {
            start = at - 1;
        }
        for part in &step.parts {
            let needs = match part {
                Part::Finish { begun, .. } => {
                    steps.binary_search_by_key(begun, |step| step.depth).ok()
                }
                // An API ties a call to the reasoning of the same response, across any message.
                Part::Begin(item) if step.original.is_some() && item.is_in_progress() => reasoning,
                Part::Begin(item) => hosted_link(step, item).and_then(|link| match link {
                    Link::Call(id) => {
                        hosted_calls.insert(id, at);
                        reasoning
                    }
                    Link::Output(id) => hosted_calls.get(&id).copied(),
                }),
            };
            start = start.min(needs.filter(|needed| at - needed <= LONGEST_CALL).unwrap_or(at));
        }
        if ends_in_reasoning(step) {
            reasoning = reasoning.or(Some(at));
        }
        let is_same_side =
            |range: &Range<usize>| (steps[range.start].depth < from) == (step.depth < from);
        let mut joined = at..at + 1;
        while let Some(earlier) = ranges.pop_if(|range| range.end > start && is_same_side(range)) {
            joined.start = earlier.start;
        }
        ranges.push(joined);
    }
    let span = |range: Range<usize>| Span {
        anchor: anchors[range.clone()].iter().flatten().min().copied(),
        steps: steps[range].to_vec(),
    };
    ranges.into_iter().map(span).collect()
}

/// One half of an exchange with a tool that OpenAI runs, and the id that joins it to the other.
enum Link {
    Call(Option<String>),
    Output(Option<String>),
}

/// Such halves are `custom` items, and the API refuses either without the other.
fn hosted_link(step: &Step, item: &ThreadItem) -> Option<Link> {
    #[derive(Deserialize)]
    struct Ids {
        id: Option<String>,
        call_id: Option<String>,
        approval_request_id: Option<String>,
    }
    let ItemBody::Custom(custom) = item.body() else { return None };
    let r#type = custom.kind.strip_prefix("openai/").filter(|_| step.original.is_some())?;
    let Ids { id, call_id, approval_request_id } = custom.data.read()?;
    match r#type {
        "mcp_approval_request" => Some(Link::Call(id)),
        _ if approval_request_id.is_some() => Some(Link::Output(approval_request_id)),
        _ if r#type.ends_with("_output") => Some(Link::Output(call_id)),
        _ => (call_id.is_some() || r#type.ends_with("_call")).then_some(Link::Call(call_id)),
    }
}

/// For each step, why it must stay.
fn anchors(steps: &[Arc<Step>], pins: &Pins) -> Vec<Option<Anchor>> {
    let is_request = |step: &&Arc<Step>| step.turn_id.is_some() && has_task(step);
    let depth = |step: Option<&Arc<Step>>| step.map(|step| step.depth);
    let first_messages =
        [depth(steps.iter().find(|step| has_task(step))), depth(steps.iter().find(is_request))];
    let last_request = steps.iter().rfind(is_request).map(|step| &step.turn_id);
    let last_turn = steps.iter().rev().map(|step| &step.turn_id).find(|turn| turn.is_some());
    let pending = view::pending(steps);
    // An agent may record its system message again in every turn.
    let mut instructions = FxHashSet::default();
    let anchors = steps.iter().enumerate().map(|(at, step)| {
        let is_new_instruction = instruction(step).is_some_and(|text| instructions.insert(text));
        let is_unfinished = || {
            step.parts.iter().any(|part| pending.contains(&place(step, part)))
                || (at + 1 == steps.len() && ends_in_reasoning(step))
        };
        let reasons = [
            (pins.hold(step), Anchor::Pinned),
            (is_new_instruction, Anchor::Instructions),
            (first_messages.contains(&Some(step.depth)), Anchor::FirstMessage),
            (is_user(step) && Some(&step.turn_id) == last_request, Anchor::LastRequest),
            (Some(&step.turn_id) == last_turn && is_unfinished(), Anchor::Unfinished),
        ];
        reasons.into_iter().find_map(|(holds, anchor)| holds.then_some(anchor))
    });
    anchors.collect()
}

pub(super) fn is_user(step: &Step) -> bool {
    step.parts.iter().any(|part| matches!(part.item().body(), ItemBody::UserMessage(_)))
}

/// Whether the user says more in it than a command that steers the tool.
fn has_task(step: &Step) -> bool {
    step.parts.iter().any(|part| match part.item().body() {
        ItemBody::UserMessage(message) => {
            let text = message.text();
            text.trim().is_empty() || request_in(&text).is_some()
        }
        _ => false,
    })
}

fn ends_in_reasoning(step: &Step) -> bool {
    step.parts.last().is_some_and(|part| matches!(part.item().body(), ItemBody::Reasoning(_)))
}

/// The texts of a system or developer message.
fn instruction(step: &Step) -> Option<Vec<&str>> {
    let ItemBody::HookPrompt(hook) = step.parts.first()?.item().body() else { return None };
    let is_instruction =
        matches!(hook.fragments.first()?.hook_run_id.as_str(), "system" | "developer");
    is_instruction.then(|| hook.fragments.iter().map(|part| part.text.as_str()).collect())
}
