//! How a target is shared among what must stay, the tail and the summary.

use super::{Planner, spans::Anchor};
use crate::{
    context::size::{self, MESSAGE_TOKENS},
    model::Clip,
};

/// With less room than this a summary says too little, and a target that is only an aim gives way.
const USEFUL_ROOM: u64 = 600;
/// An output is never too large for the tail at this size.
const SMALL_OUTPUT: u64 = 256;

/// The recent spans, which stay word for word.
#[derive(Default)]
pub(super) struct Tail {
    pub start: usize,
    /// Its size, less what its anchors would take anyway.
    pub tokens: u64,
    pub clips: Vec<Clip>,
}

impl Planner {
    /// A size of the model's, by our own count.
    fn own(&self, tokens: u64) -> u64 {
        let context = tokens.saturating_sub(size::overhead(&self.window));
        context.saturating_mul(1000) / self.scale.unwrap_or(1000).max(1)
    }

    pub(super) fn anchors(&self) -> impl Iterator<Item = (Anchor, u64)> {
        let spans =
            self.spans.iter().filter_map(|span| Some((span.anchor?, span.tokens_without_calls())));
        spans.chain([(Anchor::Instructions, self.instructions)])
    }

    /// The tokens for everything that is not always kept.
    pub(super) fn room(&self) -> u64 {
        let fixed = self.anchors().map(|(_, tokens)| tokens).sum::<u64>() + MESSAGE_TOKENS;
        let most = self.own(self.target).saturating_sub(fixed);
        // Whatever the model reports beyond our count, the context shrinks by the share asked for.
        let share = self.counted.saturating_mul(self.target) / self.before.max(1);
        let room = most.min(share.saturating_sub(fixed).max(most / 4));
        if self.is_strict() {
            return room;
        }
        let below_limit = self.policy.limit().and_then(|limit| self.own(limit).checked_sub(fixed));
        let useful = below_limit
            .map_or(USEFUL_ROOM, |free| (free / 4 * 3).min(USEFUL_ROOM.max(self.target / 4)));
        let useful = useful.min(self.counted.saturating_sub(fixed) / 3 * 2);
        if room < useful / 2 { useful } else { room }
    }

    /// The tail that was asked for, or else the policy's if it leaves `needed` of `room`.
    pub(super) fn tail(&self, room: u64, needed: u64) -> Tail {
        let shrunk = || self.policy.tail(self.target).min(room.saturating_sub(needed));
        let allowance = self.request.keep_recent.unwrap_or_else(shrunk);
        let mut tail = Tail { start: self.spans.len(), ..Tail::default() };
        let unmasked = self.spans[self.first..].iter().rev();
        for span in unmasked.take_while(|span| span.depth() >= self.previous.output_from) {
            let paid = if span.anchor.is_some() { span.tokens_without_calls() } else { 0 };
            let (size, left) =
                (span.tokens().saturating_sub(paid), allowance.saturating_sub(tail.tokens));
            let is_oversized = || {
                span.tokens().saturating_sub(span.tokens_without_output())
                    > SMALL_OUTPUT.max(allowance / 2)
            };
            // The newest span, and one that completes a tail that was asked for, may run over.
            let may_run_over = left > 0 && (tail.tokens == 0 || self.request.keep_recent.is_some());
            if size <= left {
                tail.tokens += size;
            } else if is_oversized()
                && let Some((clips, size)) =
                    span.clip_to(paid + left.min(SMALL_OUTPUT.max(allowance / 2)))
            {
                tail.tokens += size.saturating_sub(paid);
                tail.clips.extend(clips);
            } else if may_run_over && tail.tokens + size <= room.saturating_sub(needed) {
                tail.tokens += size;
            } else {
                break;
            }
            tail.start -= 1;
        }
        tail
    }

    /// What is left of `room` for a summary.
    pub(super) fn summary_room(&self, room: u64, tail: &Tail) -> u64 {
        let left = room.saturating_sub(tail.tokens);
        let is_crowded_out = !self.is_strict() && self.request.keep_recent.is_some();
        if is_crowded_out {
            left.max(USEFUL_ROOM.min(self.counted.saturating_sub(tail.tokens) / 4))
        } else {
            left
        }
    }
}
