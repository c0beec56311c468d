//! Decides what a compaction keeps, masks and folds away.

mod budget;
mod extractive;
mod spans;
mod written;

use std::{collections::BTreeMap, sync::Arc};

pub(crate) use self::written::Transcript;
use self::{budget::Tail, spans::Span};
use super::{
    Policy,
    checkpoint::Checkpoint,
    count, notes,
    paths::Folder,
    size::{self, MESSAGE_TOKENS},
    view::{self, Pins},
};
use crate::model::{
    CompactionStrategy, ContextCompaction, Cut, Depth, ItemBody, Part, Record, Step, Window,
};

/// The user's sentences that are carried forward, in bytes: at least, and at most.
const CARRIED_BYTES: (usize, usize) = (48_000, 240_000);

/// The size that a compaction is to reach.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Target {
    /// The policy's, as nearly as can be.
    #[default]
    Policy,
    /// This, or an error.
    Exactly(u64),
    /// The policy's, or half the present size if that is less: the provider found it too large.
    Overflowed,
}

/// What a compaction is asked for.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Request {
    pub target: Target,
    /// A tail that may not shrink.
    pub keep_recent: Option<u64>,
}

/// A compaction that is ready to be recorded.
#[derive(Debug, Clone)]
pub(crate) struct Compaction {
    pub body: ContextCompaction,
    pub cut: Cut,
    pub tokens_after: u64,
}

impl Compaction {
    /// One that leaves the context of `window`, which takes `tokens`, as it is.
    pub fn idle(window: &Window, tokens: u64) -> Self {
        let last = window.compaction.as_deref();
        let body = match last.map(|last| last.item.body()) {
            Some(ItemBody::ContextCompaction(body)) => body.clone(),
            _ => ContextCompaction {
                strategy: Some(CompactionStrategy::Extractive),
                ..Default::default()
            },
        };
        let whole = || Cut { record: Some(Record::default()), ..Cut::default() };
        let cut = Cut {
            tokens: Some((tokens, tokens)),
            ..last.map_or_else(whole, |last| last.cut.clone())
        };
        Self { body, cut, tokens_after: tokens }
    }
}

/// An explicit target that is smaller than what must be kept.
#[derive(Debug, thiserror::Error)]
#[error(
    "the context cannot be brought to {target} tokens, since {least} cannot be dropped: {parts}"
)]
pub(crate) struct Unreachable {
    target: u64,
    pub least: u64,
    parts: String,
}

/// A compaction, or None when nothing can be saved.
pub(crate) type Outcome = Result<Option<Compaction>, Unreachable>;

/// A context, measured and divided for compaction. Sizes are by our own count unless they say so.
pub(crate) struct Planner {
    window: Arc<Window>,
    request: Request,
    policy: Policy,
    /// The latest cut, without its record.
    previous: Cut,
    /// What is known of the steps that are not in `steps`.
    record: Record,
    steps: Vec<Arc<Step>>,
    spans: Vec<Span>,
    /// The first span that the latest cut left in place. Only anchors stay of those before it.
    first: usize,
    instructions: u64,
    counted: u64,
    /// The present size and the target, as the model counts.
    before: u64,
    target: u64,
    scale: Option<u64>,
}

impl Planner {
    /// Whether the latest compaction is another tool's or an earlier release's, so that
    /// [`new`](Self::new) needs `history` to take its notes from.
    pub fn needs_history(window: &Window) -> bool {
        let is_current = |record: &Record| record.version >= Record::VERSION;
        window
            .compaction
            .as_ref()
            .is_some_and(|last| !last.cut.record.as_ref().is_some_and(is_current))
    }

    /// `history` is all the path's steps, if they are needed.
    pub fn new(
        window: Arc<Window>,
        history: Option<Vec<Arc<Step>>>,
        policy: Policy,
        request: Request,
    ) -> Self {
        let present = view::view(&window);
        let (counted, before) = (size::counted(&present), size::tokens(&window, &present));
        let mut previous =
            window.compaction.as_ref().map(|last| last.cut.clone()).unwrap_or_default();
        let mut record = previous.record.take().unwrap_or_default();
        if history.is_some() {
            record = Record { summaries: record.summaries, ..Record::default() };
        }
        notes::quote_provided(&mut record, &window);
        let pins = Pins::of(&window);
        let steps = match history {
            Some(history) => {
                previous.kept = history
                    .iter()
                    .map(|step| step.depth)
                    .take_while(|&depth| depth < previous.from)
                    .collect();
                view::apply(&Cut::default(), &history, &pins)
            }
            None => {
                let unmasked =
                    Cut { from: previous.from, kept: previous.kept.clone(), ..Cut::default() };
                view::apply(&unmasked, &window.steps, &pins)
            }
        };
        let spans = spans::spans(&steps, previous.from, &pins);
        let scale = size::reported(&window, &present, counted).map_or(previous.scale, |reported| {
            // A greater difference is not the tokenizer's, and would not shrink with the context.
            let own = reported.saturating_sub(size::overhead(&window));
            Some((own.saturating_mul(1000) / counted.max(1)).clamp(500, 2000))
        });
        let target = match request.target {
            Target::Policy => policy.target(before),
            Target::Exactly(target) => target,
            Target::Overflowed => policy.target(before).min(before / 2),
        };
        let first = spans.partition_point(|span| span.depth() < previous.from);
        let instructions = size::instruction_tokens(&present);
        Self {
            window,
            request,
            policy,
            previous,
            record,
            steps,
            spans,
            first,
            instructions,
            counted,
            before,
            target,
            scale,
        }
    }

    /// The size of the context as it is.
    pub fn tokens_before(&self) -> u64 {
        self.before
    }

    fn is_strict(&self) -> bool {
        matches!(self.request.target, Target::Exactly(_))
    }

    fn depth_of(&self, span: usize) -> Depth {
        self.spans.get(span).map_or(self.window.head + 1, Span::depth)
    }

    fn folder(&self) -> Folder<'_> {
        Folder(&self.window.settings.cwd)
    }

    /// The record, with notes on the spans before `start`.
    fn record_before(&self, start: usize) -> Record {
        self.extended(&self.record, start)
    }

    /// `record`, with notes on those of the spans before `start` that it lacks.
    fn extended(&self, record: &Record, start: usize) -> Record {
        // A "yes" that opens the tail is noted with the offer that it answers, which leaves.
        let reply = self.spans.get(start).and_then(|span| span.steps.first());
        let reply = reply.filter(|step| start > 0 && spans::is_user(step));
        let steps = self.spans[..start].iter().flat_map(|span| &span.steps).chain(reply);
        let mut record = notes::take(record.clone(), steps, &self.steps, self.folder());
        if self.spans[start..].iter().flat_map(|span| &span.steps).any(|step| spans::is_user(step))
        {
            record.asked.clear();
        }
        let carried = usize::try_from(self.target).unwrap_or(usize::MAX).saturating_mul(6);
        notes::rank::prune(&mut record, carried.clamp(CARRIED_BYTES.0, CARRIED_BYTES.1));
        record
    }

    /// `record`, less what stays word for word when the spans before `start` are folded.
    fn checkpoint<'a>(&'a self, record: &'a Record, start: usize) -> Checkpoint<'a> {
        let anchors = self.spans[..start].iter().filter(|span| span.anchor.is_some());
        let kept: Vec<_> = anchors.flat_map(|span| &span.steps).map(|step| step.depth).collect();
        let (mut checkpoint, from) = (Checkpoint::new(record, self.folder()), self.depth_of(start));
        checkpoint.omit(|said| said.place.0 >= from || kept.binary_search(&said.place.0).is_ok());
        checkpoint
    }

    /// The cut that folds the spans before `start`, and masks all before `tail`.
    fn cut(&self, start: usize, tail: &Tail, record: Record) -> Cut {
        let anchors = self.spans[..start].iter().filter(|span| span.anchor.is_some());
        // A step that only a pin brought back is incomplete, and stays only as long as the pin.
        let is_whole = |depth: &Depth| self.previous.keeps(*depth);
        Cut {
            from: self.depth_of(start),
            kept: anchors
                .flat_map(|span| &span.steps)
                .map(|step| step.depth)
                .filter(is_whole)
                .collect(),
            output_from: self.depth_of(tail.start),
            calls_from: self.depth_of(tail.start),
            clips: tail.clips.clone(),
            scale: self.scale,
            tokens: None,
            record: Some(record),
        }
    }

    /// Measures the context that `cut` and `summary` make.
    fn finish(
        &self,
        cut: Cut,
        tail: &Tail,
        summary: String,
        strategy: CompactionStrategy,
    ) -> Outcome {
        let steps = view::apply(&cut, &self.steps, &Pins::of(&self.window));
        let summary_tokens = count(&summary) + MESSAGE_TOKENS;
        let counted = self.instructions + size::sum(&steps) + summary_tokens;
        let tokens_after =
            size::scaled(counted, cut.scale).saturating_add(size::overhead(&self.window));
        let saves = counted < self.counted && tokens_after < self.before;
        if self.is_strict() && self.before > self.target && (tokens_after > self.target || !saves) {
            return Err(self.unreachable(tokens_after, tail, summary_tokens));
        }
        let kept = steps.iter().filter(|step| step.depth >= cut.from && step.turn_id.is_some());
        let first_kept =
            kept.flat_map(|step| &step.parts).find(|part| matches!(part, Part::Begin(_)));
        let body = ContextCompaction {
            summary: Some(summary),
            strategy: Some(strategy),
            first_kept_item_id: first_kept.map(|part| part.item().id().clone()),
            opaque: None,
        };
        let cut = Cut { tokens: Some((self.before, tokens_after)), ..cut };
        Ok(saves.then_some(Compaction { body, cut, tokens_after }))
    }

    fn unreachable(&self, least: u64, tail: &Tail, summary: u64) -> Unreachable {
        let mut anchors = BTreeMap::<_, u64>::new();
        self.anchors().for_each(|(anchor, tokens)| *anchors.entry(anchor).or_default() += tokens);
        let parts = (anchors.into_iter().map(|(anchor, tokens)| (anchor.name(), tokens)))
            .chain([("the recent tail", tail.tokens), ("the summary", summary)])
            .map(|(name, tokens)| (name, size::scaled(tokens, self.scale)))
            .chain([("the policy's overheadTokens", size::overhead(&self.window))]);
        let parts = parts
            .filter(|(_, tokens)| *tokens > 0)
            .map(|(name, tokens)| format!("{name} ({tokens})"));
        Unreachable { target: self.target, least, parts: parts.collect::<Vec<_>>().join(", ") }
    }
}
