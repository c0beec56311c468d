//! A redaction in one family of forks.
//!
//! Its entries are searched with no lock held, and rewritten in one commit. Each other member then
//! gets a commit of its own, for its preview, its caches and its subscribers.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    mem,
    sync::Arc,
};

use super::{item::ItemTarget, text::TextTarget};
use crate::{
    model::{Depth, Format, Json, Seq, ThreadGoal, ThreadId, ThreadItem, TurnError, scrub::Scrub},
    protocol::{ErrorKind, Result},
    service::{
        error::invalid,
        history::History,
        thread::{Draft, Threads},
    },
    store::{
        self, Ancestry, Body, Change, Direction, Entry, EntryKind, LaneId, ListScope, Marks,
        Position, Segment, Store, ThreadInfo, ThreadRecord,
    },
};

/// What is being removed.
pub(super) enum Target {
    Item(ItemTarget),
    Text(TextTarget),
    /// What the members still show of entries that were rewritten before a crash: their previews,
    /// and names that have this in them.
    Leftovers(Scrub),
}

/// What a redaction has found so far.
#[derive(Default)]
pub(super) struct Findings {
    pub threads: BTreeSet<ThreadId>,
    pub entries: u64,
    /// The threads that hold the text where it cannot be changed.
    pub remaining: BTreeSet<ThreadId>,
}

pub(super) struct Family<'a> {
    pub id: ThreadId,
    target: &'a Target,
    store: Arc<dyn Store>,
    /// The living threads of `store`, when the search began.
    pub members: Vec<ThreadRecord>,
    /// How far each lane has been searched.
    searched: HashMap<LaneId, Depth>,
    /// Every entry that is rewritten.
    found: Vec<Position>,
    /// Those that no commit has taken yet.
    pending: Vec<(Position, Entry)>,
    /// The entries that hold the text where it cannot be changed.
    stuck: Vec<Position>,
}

impl<'a> Family<'a> {
    /// Finds what is to be rewritten. The sweeper must be kept away until that is done.
    pub async fn search(store: &Arc<dyn Store>, id: ThreadId, target: &'a Target) -> Result<Self> {
        let members = store::list_all(&**store, ListScope::Family(id)).await?;
        let held = store::holdings(&**store, &members).await?;
        let (searched, found, pending, stuck) = Default::default();
        let mut family =
            Self { id, target, store: Arc::clone(store), members, searched, found, pending, stuck };
        for held in held {
            let rewrites = family.search_in(store, held.entries).await?;
            family.pending.extend(rewrites);
        }
        Ok(family)
    }

    async fn search_in(
        &mut self,
        store: &Arc<dyn Store>,
        segment: Segment,
    ) -> Result<Vec<(Position, Entry)>> {
        let Segment { lane, first, last } = segment;
        let mut first = first.max(self.searched.insert(lane, last).unwrap_or(0) + 1);
        let ancestry = Ancestry::new(Arc::clone(store), self.id, lane.at(last));
        let (history, mut rewrites) = (History { ancestry, marks: Marks::default() }, Vec::new());
        let mut has_item = false;
        match self.target {
            Target::Item(item)
                if first <= last && history.ancestry.contains(item.begun).await? =>
            {
                (has_item, first) = (true, first.max(item.begun.depth));
            }
            Target::Leftovers(_) => return Ok(rewrites),
            _ => {}
        }
        let mut scan = history.ancestry.scan(first..=last, Direction::Forward);
        while let Some((depth, entry)) = scan.next().await? {
            let with_body = |body: Json| Entry { body: Body::pack(&body), ..entry.clone() };
            let mut new = match self.target {
                Target::Item(item) if has_item => item.new_body(depth, &entry)?.map(with_body),
                Target::Item(item) => item.new_body_elsewhere(&entry)?.map(with_body),
                Target::Text(text) => text.new_entry(&entry)?,
                Target::Leftovers(_) => None,
            };
            if let Some(changed) = &new
                && !is_readable(&history, changed).await
                && is_readable(&history, &entry).await
            {
                if let Target::Item(ItemTarget { id, .. }) = self.target {
                    return Err(invalid(format!(
                        "without that text, item {id} would be malformed; redact it whole"
                    )));
                }
                new = None;
            }
            if let Target::Text(text) = self.target {
                let Entry { kind, body, .. } = new.as_ref().unwrap_or(&entry);
                if text.is_in(&body.unpack()?) || text.is_in(&Json::of(kind)) {
                    self.stuck.push(lane.at(depth));
                }
            }
            rewrites.extend(new.map(|new| (lane.at(depth), new)));
        }
        self.found.extend(rewrites.iter().map(|(position, _)| *position));
        Ok(rewrites)
    }

    /// Gives up on the entries that are `below`: an ephemeral fork cannot rewrite what it inherited.
    /// They are stuck, unless the stored threads are `still_to_come`.
    pub async fn leave_inherited(&mut self, below: &dyn Store, still_to_come: bool) -> Result<()> {
        for (position, entry) in mem::take(&mut self.pending) {
            if below.lane(position.lane).await?.is_none() {
                self.pending.push((position, entry));
            } else if !still_to_come {
                self.stuck.push(position);
            }
        }
        Ok(())
    }

    /// Adds what the search has found to `findings`, and says whether anything is to be changed.
    pub async fn report(&self, findings: &mut Findings) -> Result<bool> {
        let mut has_work = !self.pending.is_empty();
        findings.entries += self.pending.len() as u64;
        for ThreadRecord { info, state } in &self.members {
            let ancestry = Ancestry::new(Arc::clone(&self.store), self.id, state.head);
            let mut mended = self.mended(info)?;
            has_work |= mended != **info;
            if mended != **info || has_any(info.id, &ancestry, &self.found).await? {
                findings.threads.insert(info.id);
            }
            // They hold only digests and counts, which a short text may be a part of by chance.
            mended.bound_cursors.clear();
            let is_in_ids =
                matches!(self.target, Target::Text(text) if text.is_in(&Json::of(&mended)));
            if is_in_ids || has_any(info.id, &ancestry, &self.stuck).await? {
                findings.remaining.insert(info.id);
            }
        }
        Ok(has_work)
    }

    /// Redacts in every member but `done`, ephemeral ones too. One made meanwhile is caught by the
    /// next round.
    pub async fn redact_in_members(
        &mut self,
        threads: &Threads,
        done: Option<ThreadId>,
    ) -> Result<()> {
        let mut done: HashSet<_> = done.into_iter().collect();
        loop {
            let stored = store::list_all(&*self.store, ListScope::Family(self.id)).await?;
            let mut ephemeral = threads.all_in_memory();
            ephemeral.retain(|thread| thread.is_ephemeral() && thread.family() == self.id);
            let members = stored
                .iter()
                .map(ThreadRecord::id)
                .chain(ephemeral.iter().map(|thread| thread.id()));
            let new: Vec<_> = members.filter(|id| done.insert(*id)).collect();
            if new.is_empty() {
                return Ok(());
            }
            for id in new {
                match threads.edit(id).await {
                    Err(error) if error.kind == ErrorKind::NotFound => {}
                    draft => drop(self.redact_in(draft?).await?),
                }
            }
        }
    }

    /// Commits one member's part. The first to come takes the shared entries with it.
    pub async fn redact_in(&mut self, mut draft: Draft) -> Result<Seq> {
        let (id, ancestry) = (draft.id(), draft.history().ancestry.clone());
        let store = ancestry.store();
        let mut rewrites =
            if Arc::ptr_eq(store, &self.store) { mem::take(&mut self.pending) } else { Vec::new() };
        // Its own entries may be newer than the search, or in a store of its own.
        for (lane, stored, last) in store.lanes(id).await? {
            rewrites.extend(
                self.search_in(store, Segment { lane, first: stored.first(), last }).await?,
            );
        }
        let mut info = self.mended(&draft.record().info)?;
        let is_concerned = matches!(self.target, Target::Leftovers(_))
            || !rewrites.is_empty()
            || info != *draft.record().info
            || has_any(id, &ancestry, &self.found).await?;
        if !is_concerned {
            return Ok(draft.seq());
        }
        let positions = rewrites.iter().map(|(position, _)| *position).collect();
        draft.rewrite(rewrites).await?;
        // The preview ends anywhere, so it is made anew from the message and not searched.
        info.preview = draft.snapshot().preview().await?;
        (info.redactions.count, info.redactions.depth) =
            (info.redactions.count + 1, draft.history().depth());
        *draft.info_mut() = info;
        let change = match self.target {
            Target::Item(ItemTarget { turn, id, .. }) => {
                Change::Redacted { turn: turn.clone(), item: id.clone(), positions }
            }
            _ => {
                // A secret in a thousand old threads should not bring them all to the top of the list.
                draft.set_time(draft.record().state.updated_at_ms);
                Change::TextRedacted { positions }
            }
        };
        draft.log(change);
        Ok(draft.commit().await?.seq())
    }

    fn mended(&self, info: &ThreadInfo) -> Result<ThreadInfo> {
        let mut info = info.clone();
        match self.target {
            Target::Item(item) => {
                info.name = info.name.map(|name| item.new_name(&name).unwrap_or(name))
            }
            Target::Text(text) => text.mend(&mut info)?,
            Target::Leftovers(names) => names.apply(&mut info.name)?,
        }
        Ok(info)
    }
}

/// Whether a thread wrote one of these entries, or has one on its path.
async fn has_any(thread: ThreadId, path: &Ancestry, positions: &[Position]) -> Result<bool> {
    for &position in positions {
        if position.lane.thread == thread || path.contains(position).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn is_readable(history: &History, entry: &Entry) -> bool {
    match &entry.kind {
        EntryKind::Settings { .. } => history.settings_in(entry).await.is_ok(),
        EntryKind::Goal { .. } => entry.body.parse::<Option<ThreadGoal>>().is_ok(),
        EntryKind::TurnClosed { .. } => entry.body.parse::<Option<TurnError>>().is_ok(),
        EntryKind::Message(head) if head.format == Format::Items => {
            entry.body.parse::<ThreadItem>().is_ok()
        }
        _ => history.parts(entry).await.is_ok(),
    }
}
