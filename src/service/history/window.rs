//! Gathering what a context is made from, and keeping it so that the next one reads only what is new.

use std::{collections::BTreeSet, sync::Arc};

use parking_lot::Mutex;

use super::{memo::Memo, snapshot::ThreadSnapshot};
use crate::{
    model::{Compacted, Depth, ItemId, Step, TokenUsage, Window},
    protocol::Result,
    store::{Key, Marks, Position},
};

/// The last window that was gathered for a thread. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct WindowCache(Arc<Mutex<Option<Cached>>>);

#[derive(Clone)]
struct Cached {
    head: Position,
    marks: Marks,
    window: Arc<Window>,
    memo: Arc<Memo>,
}

impl WindowCache {
    /// A cache that starts as this one and then goes its own way, for a path that may never be
    /// committed.
    pub fn detached(&self) -> Self {
        Self(Arc::new(Mutex::new(self.0.lock().clone())))
    }

    pub fn clear(&self) {
        *self.0.lock() = None;
    }
}

impl ThreadSnapshot {
    /// Everything that the context is made from.
    pub async fn window(&self) -> Result<Arc<Window>> {
        Ok(self.window_and_memo().await?.0)
    }

    /// The same, with what has been worked out about it and the windows that it grew from.
    pub(super) async fn window_and_memo(&self) -> Result<(Arc<Window>, Arc<Memo>)> {
        let cached = self.window.0.lock().clone();
        let earlier = match cached {
            Some(cached) if cached.head == self.history.head() => {
                return Ok((cached.window, cached.memo));
            }
            Some(cached) if self.history.ancestry.contains(cached.head).await? => Some(cached),
            _ => None,
        };
        let basis = |marks: &Marks| {
            [marks.compaction, marks.annotation, marks.settings, marks.preamble, marks.goal]
        };
        let earlier = match earlier {
            Some(earlier) if basis(&earlier.marks) == basis(&self.history.marks) => {
                match self.grow(earlier).await? {
                    Some(grown) => return Ok(grown),
                    None => return Box::pin(self.window_and_memo()).await,
                }
            }
            other => other,
        };
        let (window, memo) =
            (Arc::new(self.gather(earlier).await?), Memo::new(self.history.depth()));
        *self.window.0.lock() = Some(Cached {
            head: self.history.head(),
            marks: self.history.marks,
            window: Arc::clone(&window),
            memo: Arc::clone(&memo),
        });
        Ok((window, memo))
    }

    /// Adds the new steps to the cached window in place, unless another reader has changed it meanwhile.
    async fn grow(&self, earlier: Cached) -> Result<Option<(Arc<Window>, Arc<Memo>)>> {
        let Cached { head, memo, window, .. } = earlier;
        drop(window);
        let steps = self.history.steps(head.depth + 1..=self.history.depth()).await?;
        let (goal, usage) = (self.goal().await?, self.last_usage().await?);
        let mut cache = self.window.0.lock();
        let is_same =
            |cached: &&mut Cached| cached.head == head && Arc::ptr_eq(&cached.memo, &memo);
        let Some(cached) = cache.as_mut().filter(is_same) else { return Ok(None) };
        (cached.head, cached.marks) = (self.history.head(), self.history.marks);
        let window = Arc::make_mut(&mut cached.window);
        (window.head, window.goal, window.usage) = (self.history.depth(), goal, usage);
        window.steps.extend(steps);
        cached.memo = memo.extended(head.depth, window.head);
        Ok(Some((Arc::clone(&cached.window), Arc::clone(&cached.memo))))
    }

    /// An import reports a turn's tokens, and no call's.
    async fn last_usage(&self) -> Result<Option<(Depth, TokenUsage)>> {
        let usage = self.history.usage().await?.map(|usage| (usage.depth, usage.last));
        Ok(usage.filter(|(_, last)| *last != TokenUsage::default()))
    }

    /// Builds on `earlier`, the window of a shorter stretch of this path.
    async fn gather(&self, earlier: Option<Cached>) -> Result<Window> {
        let unchanged = |mark: fn(&Marks) -> Depth| {
            earlier
                .as_ref()
                .filter(|earlier| mark(&earlier.marks) == mark(&self.history.marks))
                .map(|earlier| &earlier.window)
        };
        let compaction = match unchanged(|marks| marks.compaction) {
            Some(earlier) => earlier.compaction.clone(),
            None => self.history.compaction().await?.map(Arc::new),
        };
        let pinned = match unchanged(|marks| marks.annotation) {
            Some(earlier) => earlier.pinned.clone(),
            None => self.history.pinned().await?,
        };
        let known = earlier.as_ref().map(|earlier| &*earlier.window);
        let steps = self.window_steps(compaction.as_deref(), &pinned, known).await?;
        Ok(Window {
            head: self.history.depth(),
            settings: Arc::clone(&self.settings),
            goal: self.goal().await?,
            preamble_at: self.history.marks.preamble.max(self.record.info.redactions.depth + 1),
            usage: self.last_usage().await?,
            pinned,
            compaction,
            steps,
        })
    }

    async fn window_steps(
        &self,
        compaction: Option<&Compacted>,
        pinned: &[(Depth, ItemId)],
        known: Option<&Window>,
    ) -> Result<Vec<Arc<Step>>> {
        let tail_of = |compaction: Option<&Compacted>| {
            compaction.map_or(1, |compaction| compaction.cut.from.max(1))
        };
        let from = tail_of(compaction);
        let known_steps = known.map_or(&[][..], |known| &known.steps);

        let mut kept: BTreeSet<Depth> =
            compaction.iter().flat_map(|compaction| compaction.cut.kept.iter().copied()).collect();
        for (begun, id) in pinned.iter().filter(|(begun, _)| *begun < from) {
            let turn = self.history.ancestry.entry(*begun).await?.marks.turn;
            kept.extend(self.history.ancestry.find(Key::item(id), Some(turn)).await?);
        }
        let mut steps = Vec::new();
        for &depth in kept.range(..from) {
            match known_steps.binary_search_by_key(&depth, |step| step.depth) {
                Ok(index) => steps.push(Arc::clone(&known_steps[index])),
                Err(_) => steps.extend(self.history.steps(depth..=depth).await?),
            }
        }

        let mut unread = from;
        if let Some(known) = known.filter(|known| tail_of(known.compaction.as_deref()) <= from) {
            steps.extend_from_slice(
                &known_steps[known_steps.partition_point(|step| step.depth < from)..],
            );
            unread = unread.max(known.head + 1);
        }
        steps.extend(self.history.steps(unread..=self.history.depth()).await?);
        Ok(steps)
    }
}
