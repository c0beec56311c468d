//! What comes before a rollout's own lines: a fork's inheritance, and the thread's earlier rollouts.
//!
//! Each earlier rollout is read whole, so what a revert undid stays as a branch.

use std::collections::{HashMap, HashSet};

use super::{
    records::{Base, Envelope, Meta},
    repeated::Repeated,
    rollouts::{Neighbours, Rollout},
    session::{Session, State},
};
use crate::harness::{ReadError, record::Position};

/// An earlier rollout, and where the reading leaves it if not at its end.
struct Stretch {
    rollout: Rollout,
    meta: Meta,
    end: Option<Base>,
}

/// The points that some rollout goes on from, with how the session stood at those it has passed.
#[derive(Default)]
struct Points {
    ahead: Vec<Base>,
    passed: HashMap<Base, (Option<Position>, State)>,
}

impl Session<'_> {
    /// Records all that the rollout with this header goes on from.
    pub(super) fn read_earlier(&mut self, meta: &Meta) -> Result<(), ReadError> {
        let (path, mut points) = (self.source.path, Points::default());
        let this = Rollout::of(path, meta);
        if let Some(this) = this.filter(|this| this.is_revert() || meta.base().is_some()) {
            let neighbours = Neighbours::of(path);
            let own = before(&neighbours, &this);
            let first = own.first().map_or(meta, |stretch| &stretch.meta);
            self.recorder.header.created_at_ms = first.timestamp.0;
            let inherited = inheritance(&neighbours, &this, first);
            let headers = inherited.iter().chain(&own).map(|stretch| &stretch.meta).chain([meta]);
            points.ahead = headers.filter_map(Meta::base).cloned().collect();
            let source = inherited.last().map(|last| neighbours.of_thread(&last.rollout.thread));
            if let Some((latest, _)) = source.as_ref().and_then(|rollouts| rollouts.last()) {
                self.recorder.begin_inherited(&latest.thread, &latest.path);
                inherited.iter().try_for_each(|stretch| self.replay(stretch, &mut points))?;
                self.recorder.end_inherited();
            }
            own.iter().try_for_each(|stretch| self.replay(stretch, &mut points))?;
        }
        self.earlier_file = None;
        self.go_back_for(meta, &points);
        self.enter(meta, Repeated::in_file(path, meta)?);
        Ok(())
    }

    fn replay(&mut self, stretch: &Stretch, points: &mut Points) -> Result<(), ReadError> {
        let Stretch { rollout, meta, end } = stretch;
        self.earlier_file = Some(rollout.path.clone());
        self.go_back_for(meta, points);
        self.enter(meta, Repeated::in_file(&rollout.path, meta)?);
        let (source, mut has_ended) = (self.source, false);
        source.each_line_of(&rollout.path, None, |line| {
            let Some(envelope) = (!has_ended).then(|| self.envelope(line)).flatten() else {
                return;
            };
            let is_past =
                |base: &Base| base.rollout == rollout.id && is_past(base, &envelope, line.end);
            self.pass(points, is_past);
            has_ended = end.as_ref().is_some_and(is_past);
            if !has_ended {
                self.record(line, envelope);
            }
        })?;
        self.settle();
        self.pass(points, |base| base.rollout == rollout.id);
        Ok(())
    }

    /// Notes how the session stands at each point that it has now reached.
    fn pass(&mut self, points: &mut Points, is_reached: impl Fn(&Base) -> bool) {
        for base in points.ahead.extract_if(.., |base| is_reached(base)) {
            self.settle();
            points.passed.insert(base, (self.recorder.position().cloned(), self.state.clone()));
        }
    }

    /// Goes to the point that a rollout goes on from. With no base, that is the very start.
    fn go_back_for(&mut self, meta: &Meta, points: &Points) {
        let point = meta.base().and_then(|base| points.passed.get(base));
        if let (Some(Base { rollout, .. }), None) = (meta.base(), point) {
            self.source.output.lacks_a_file();
            self.source.warn(
                0,
                format!(
                    "its start is in the rollout {rollout}, which was not found; \
                     put that file beside this one, and import again"
                ),
            );
        }
        let (position, state) = point.cloned().unwrap_or_default();
        self.recorder.at(meta.timestamp);
        self.recorder.move_to(position);
        self.state = state;
    }
}

/// Ordinals outlast a change of line endings, which offsets do not.
fn is_past(base: &Base, envelope: &Envelope, line_end: u64) -> bool {
    match envelope.ordinal.0.zip(base.end_ordinal_exclusive) {
        Some((ordinal, end)) => ordinal >= end,
        None => base.end_byte_offset.is_some_and(|end| line_end > end),
    }
}

/// The rollouts of this one's thread that are older than it.
fn before(neighbours: &Neighbours, this: &Rollout) -> Vec<Stretch> {
    let rollouts = neighbours.of_thread(&this.thread).into_iter();
    let older = rollouts.take_while(|(rollout, _)| rollout.id != this.id);
    older.map(|(rollout, meta)| Stretch { rollout, meta, end: None }).collect()
}

/// The start of the thread that `fork` was forked from, as that thread's own reading gives it.
fn inheritance(neighbours: &Neighbours, fork: &Rollout, first: &Meta) -> Vec<Stretch> {
    let (mut stretches, mut threads) = (Vec::new(), HashSet::from([&fork.thread]));
    let mut base = first.base().cloned();
    while let Some(end) = base
        && let Some(rollout) = neighbours.with_id(&end.rollout)
        && threads.insert(&rollout.thread)
    {
        let meta = Meta::of(&rollout.path).unwrap_or_default();
        stretches.push(Stretch { rollout: rollout.clone(), meta, end: Some(end) });
        stretches.extend(before(neighbours, rollout).into_iter().rev());
        base = stretches.last().and_then(|oldest| oldest.meta.base()).cloned();
    }
    stretches.reverse();
    stretches
}
