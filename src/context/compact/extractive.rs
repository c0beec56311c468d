//! The strategy that needs no model. It stops at the first stage that meets the target: masking
//! old tool output, masking old calls, and folding the oldest spans into a checkpoint.

use super::{Outcome, Planner, Tail, spans::Span};
use crate::{
    context::{checkpoint::Checkpoint, count},
    model::{CompactionStrategy, Cut, Record},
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
        let summary = if (Record { objective: None, ..record.clone() }) == Record::default() {
            let item = middle
                .iter()
                .chain(&self.spans[tail.start..])
                .flat_map(|span| &span.steps)
                .find(|step| step.turn_id.is_some());
            let since = item
                .and_then(|step| step.parts.first())
                .map_or_else(String::new, |part| format!(" since [{}]", part.item().id()));
            format!(
                "Every message{since} is kept. Some tool output is masked or clipped: its note names the item that holds it in full."
            )
        } else {
            Checkpoint::new(&record).write(LONGEST_CHECKPOINT.min(room - tail.tokens))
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
        let mut start = tail.start;
        let mut record = self.record_before(start);
        let checkpoint = Checkpoint::new(&record);
        let essential = checkpoint.essential_tokens(LONGEST_CHECKPOINT.min(room / 3 * 2));
        if tail.tokens + essential > room {
            tail = self.tail(room, essential);
        }
        let mut budget = self.summary_room(room, &tail);
        let mut summary = checkpoint.write(budget.min(LONGEST_CHECKPOINT));

        let mut spare = room.saturating_sub(tail.tokens + count(&summary));
        let mut kept = tail.start;
        while kept > oldest
            && let Some(left) = spare.checked_sub(least_tokens(&self.spans[kept - 1]))
        {
            budget -= spare - left;
            (kept, spare) = (kept - 1, left);
        }
        if kept != start {
            start = kept;
            record = self.record_before(start);
            summary = Checkpoint::new(&record).write(budget.min(LONGEST_CHECKPOINT));
        }
        (self.cut(start, &tail, record), tail, summary)
    }
}

/// What it costs to keep a span masked. An anchor is paid for already.
fn least_tokens(span: &Span) -> u64 {
    if span.anchor.is_some() { 0 } else { span.tokens_without_calls() }
}
