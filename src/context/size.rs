//! How many tokens a context takes.

use std::{borrow::Cow, sync::Arc};

use super::{
    content::{Content, json_words},
    count, view_after,
};
use crate::model::{Depth, ItemBody, Part, Step, View, Window};

/// What an API wraps around a message.
pub(super) const MESSAGE_TOKENS: u64 = 4;
/// What it wraps around a call or a result, with the id that pairs them.
const CALL_TOKENS: u64 = 8;
/// An image or a recording. Providers charge by its dimensions, not by its bytes.
const MEDIA_TOKENS: u64 = 1200;

/// Our own count of a context.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tally {
    /// The depth that the path had reached.
    head: Depth,
    /// All of it, with the instructions.
    counted: u64,
    /// What came after the usage last reported.
    since_usage: u64,
}

/// The size of the request that `view` makes: the usage last reported, and a count of what came
/// after it. Without a report it is all counted, and the policy's overhead is added.
pub(crate) fn tokens(window: &Window, view: &View) -> u64 {
    Tally::of(window, view).tokens(window)
}

impl Tally {
    pub fn of(window: &Window, view: &View) -> Self {
        tally(window, view, counted(view))
    }

    /// The count of `window`, which has only grown since this one. Nothing for a shorter one.
    pub fn grown_to(self, window: &Window) -> Option<Self> {
        let added = view_after(window, self.head);
        let since_usage = match window.usage {
            Some((depth, _)) if depth > self.head => tokens_after(&added, depth),
            _ => self.since_usage + sum(&added.steps),
        };
        let counted = self.counted + sum(&added.steps);
        (window.head >= self.head).then_some(Self { head: window.head, counted, since_usage })
    }

    /// See [`tokens`].
    pub fn tokens(self, window: &Window) -> u64 {
        self.reported(window).unwrap_or_else(|| {
            let scale = window.compaction.as_ref().and_then(|compaction| compaction.cut.scale);
            scaled(self.counted, scale).saturating_add(overhead(window))
        })
    }

    fn reported(self, window: &Window) -> Option<u64> {
        let compacted_at = window.compaction.as_ref().map_or(0, |compaction| compaction.depth);
        let (_, usage) = window.usage.filter(|(depth, _)| *depth > compacted_at)?;
        let used = usage.input_tokens.saturating_add(usage.output_tokens).max(usage.total_tokens);
        // Tokenizers do not differ by half: such a report is of some other request.
        (used >= self.counted.saturating_sub(self.since_usage).div_ceil(2))
            .then(|| used.saturating_add(self.since_usage))
    }
}

fn tally(window: &Window, view: &View, counted: u64) -> Tally {
    let since_usage = window.usage.map_or(0, |(depth, _)| tokens_after(view, depth));
    Tally { head: window.head, counted, since_usage }
}

/// Our own count of the steps past `depth`.
fn tokens_after(view: &View, depth: Depth) -> u64 {
    sum(view.steps.iter().rev().take_while(|step| step.depth > depth))
}

/// The size by our own tokenizer alone.
pub(super) fn counted(view: &View) -> u64 {
    instruction_tokens(view) + sum(&view.steps)
}

pub(super) fn instruction_tokens(view: &View) -> u64 {
    view.instructions.as_deref().map_or(0, |text| count(text) + MESSAGE_TOKENS)
}

pub(super) fn overhead(window: &Window) -> u64 {
    window.settings.compaction.as_ref().and_then(|policy| policy.overhead_tokens).unwrap_or(0)
}

/// A count of ours as the model would have it, where `scale` is its tokens to a thousand of ours.
pub(super) fn scaled(counted: u64, scale: Option<u64>) -> u64 {
    scale.map_or(counted, |scale| counted.saturating_mul(scale) / 1000)
}

/// The size by the usage last reported, if that describes this context.
pub(super) fn reported(window: &Window, view: &View, counted: u64) -> Option<u64> {
    tally(window, view, counted).reported(window)
}

pub(super) fn sum<'a>(steps: impl IntoIterator<Item = &'a Arc<Step>>) -> u64 {
    steps.into_iter().map(|step| step_tokens(step)).sum()
}

pub(super) fn step_tokens(step: &Step) -> u64 {
    *step.tokens.get_or_init(|| measure(step))
}

fn measure(step: &Step) -> u64 {
    let size = |texts: &[Cow<str>], media: u64| {
        texts.iter().map(|text| count(text) + 1).sum::<u64>() + media * MEDIA_TOKENS
    };
    if let (Some(message), []) = (&step.original, step.parts.as_slice()) {
        let mut words = Vec::new();
        let media = json_words(&message.json, &mut words);
        return size(&words, media) + MESSAGE_TOKENS;
    }
    let part_size = |part: &Part| {
        let content = Content::of(part.item());
        let said = || size(&content.said, content.said_media) + MESSAGE_TOKENS - 1;
        let output = size(&content.output, content.output_media);
        let is_call = matches!(
            part.item().body(),
            ItemBody::CommandExecution(_)
                | ItemBody::FileChange(_)
                | ItemBody::DynamicToolCall(_)
                | ItemBody::McpToolCall(_)
                | ItemBody::CollabAgentToolCall(_)
        );
        match part {
            // The step that began the call has paid for its arguments.
            Part::Finish { .. } if is_call => output + CALL_TOKENS,
            _ if is_call => said() + output + CALL_TOKENS,
            _ => said() + output,
        }
    };
    step.parts.iter().map(part_size).sum()
}
