//! The strategy that needs no model. It stops at the first stage that meets the target: masking
//! old tool output, masking old calls, and folding the oldest spans into a checkpoint.

use super::{Outcome, Planner, Tail, spans::Span};
use crate::{
    context::count,
    model::{CompactionStrategy, Cut},
};

/// A longer checkpoint would be read no better than the messages that it displaces.
const LONGEST_CHECKPOINT: u64 = 24_000;
/// What earlier masks may go on hiding. It is still loaded, and must not grow with the history.
const MOST_HIDDEN: u64 = 250_000;

impl Planner {
    /// Compacts with no model. The same context always gives the same result.
    pub fn extractive(&self) -> Outcome {
        if self.before <= self.target {
            return Ok(None);
        }
        let (room, oldest) = (self.room(), self.oldest_to_keep());
        let tail = self.tail(room, room / 4);
        let (cut, tail, summary) = match self.mask(room, oldest, &tail) {
            Some((cut, summary)) => (cut, tail, summary),
            None => self.fold_oldest(room, oldest, tail),
        };
        self.finish(cut, &tail, summary, CompactionStrategy::Extractive)
    }

    fn oldest_to_keep(&self) -> usize {
        let masked = self.spans.partition_point(|span| span.depth() < self.previous.output_from);
        let mut hidden = 0;
        let fits = self.spans[..masked].iter().rev().take_while(|span| {
            hidden += span.tokens().saturating_sub(span.tokens_without_calls());
            hidden <= MOST_HIDDEN
        });
        self.first.max(masked - fits.count())
    }

    /// The first two stages: masks as little as meets the target, oldest first.
    fn mask(&self, room: u64, oldest: usize, tail: &Tail) -> Option<(Cut, String)> {
        let middle = self.spans.get(oldest..tail.start)?;
        let mut spare =
            room.checked_sub(tail.tokens)?.checked_sub(middle.iter().map(least_tokens).sum())?;
        let record = self.record_before(oldest);
        let summary = if record.next == 0 && record.summaries.is_empty() {
            let item = middle
                .iter()
                .chain(&self.spans[tail.start..])
                .flat_map(|span| &span.steps)
                .find(|step| step.turn_id.is_some());
            let since = item
                .and_then(|step| step.parts.first())
                .map_or_else(String::new, |part| format!(" since [{}]", part.item().id().short()));
            format!(
                "Every message{since} is kept. Some tool output is masked or clipped: its \
                 note names the item that holds it in full."
            )
        } else {
            self.checkpoint(&record, oldest).write(LONGEST_CHECKPOINT.min(room - tail.tokens))
        };
        spare = spare.checked_sub(count(&summary))?;

        // From the newest back, calls are restored while there is room, and then their output.
        let mut restore = |from, cost: &dyn Fn(&Span) -> u64| {
            let restored = middle.iter().rev().take_while(|span| {
                span.depth() >= from
                    && spare.checked_sub(cost(span)).map(|left| spare = left).is_some()
            });
            self.depth_of(tail.start - restored.count())
        };
        let calls =
            |span: &Span| span.tokens_without_output().saturating_sub(span.tokens_without_calls());
        let output = |span: &Span| span.tokens().saturating_sub(span.tokens_without_output());
        let calls_from = restore(self.previous.calls_from, &calls);
        let output_from = restore(self.previous.output_from.max(calls_from), &output);
        Some((Cut { calls_from, output_from, ..self.cut(oldest, tail, record) }, summary))
    }

    /// The last stage. The checkpoint is served first, and masked spans fill what it leaves.
    fn fold_oldest(&self, room: u64, oldest: usize, mut tail: Tail) -> (Cut, Tail, String) {
        // Notes on what leaves in any case are taken only once.
        let (doomed, _) = self.reach(oldest, tail.start, room);
        let settled = self.record_before(doomed);
        let mut record = self.extended(&settled, tail.start);
        let (checkpoint, noted) = (self.checkpoint(&record, tail.start), tail.start);
        let essential = checkpoint.essential_tokens(LONGEST_CHECKPOINT.min(room / 3 * 2));
        if tail.tokens + essential > room {
            // A smaller tail clips more, which may take it further back than the notes allow.
            let smaller = self.tail(room, essential);
            if smaller.start >= doomed {
                tail = smaller;
            }
        }
        let budget = self.summary_room(room, &tail);
        let mut summary = checkpoint.write(budget.min(LONGEST_CHECKPOINT));

        let spare = room.saturating_sub(tail.tokens + count(&summary));
        let (start, masked) = self.reach(doomed, tail.start, spare);
        if start != noted {
            record = self.extended(&settled, start);
            summary =
                self.checkpoint(&record, start).write((budget - masked).min(LONGEST_CHECKPOINT));
        }
        (self.cut(start, &tail, record), tail, summary)
    }

    /// How far back from `end`, to `oldest` at most, masked spans fit in `tokens`, and their size.
    fn reach(&self, oldest: usize, end: usize, tokens: u64) -> (usize, u64) {
        let (mut start, mut size) = (end, 0);
        while start > oldest && size + least_tokens(&self.spans[start - 1]) <= tokens {
            start -= 1;
            size += least_tokens(&self.spans[start]);
        }
        (start, size)
    }
}

/// What it costs to keep a span masked. An anchor is paid for already.
fn least_tokens(span: &Span) -> u64 {
    if span.anchor.is_some() { 0 } else { span.tokens_without_calls() }
}
