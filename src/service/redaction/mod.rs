//! `item/redact`: the one write that changes stored entries. Only their bodies change.

use std::{collections::HashSet, sync::Arc};

use crate::{
    context,
    model::{
        Depth, ItemBody, ItemId, Json, ThreadId, ThreadItem, TurnId,
        scrub::{self, Scrub, quotations, strings},
    },
    protocol::{Error, ErrorKind, ItemRedactParams, ItemRedactResponse, Result},
    service::{
        error::invalid,
        history::{CompactionBody, History},
        thread::{Draft, Threads},
    },
    store::{
        self, Body, Change, Direction, Entry, EntryKind, ItemRole, Position, Segment, SharedLock,
    },
};

/// What is being removed.
struct Target {
    id: ItemId,
    turn: TurnId,
    begun: Position,
    /// For the item's own messages. None takes the whole content.
    text: Option<Scrub>,
    /// What the item says, in all its versions.
    said: Vec<String>,
    /// For whatever may quote the item.
    quotes: Scrub,
}

pub(crate) struct Redactor {
    threads: Arc<Threads>,
    alone: tokio::sync::Mutex<()>,
}

impl Redactor {
    pub fn new(threads: Arc<Threads>) -> Self {
        Self { threads, alone: tokio::sync::Mutex::default() }
    }

    pub async fn redact_item(&self, params: ItemRedactParams) -> Result<ItemRedactResponse> {
        if params.text.as_ref().is_some_and(|text| text.trim().is_empty()) {
            return Err(invalid(
                "text must not be empty; leave it out to remove the item's whole content",
            ));
        }
        // Forks share entries, so two redactions at once could each put back the other's text.
        let _alone = (self.alone.lock().await, self.threads.store.lock(SharedLock::Redact).await?);
        let mut draft = self.threads.edit(params.thread_id).await?;
        draft.expect(params.expected_seq)?;
        let target = Target::find(&draft, params).await?;
        let held =
            store::holdings(&**draft.history().ancestry.store(), &draft.snapshot().family().await?)
                .await?;
        let positions = target.rewrite(&mut draft, held.iter().map(|held| held.entries)).await?;
        let (first, family, mut changed) =
            (draft.id(), draft.record().info.family, !positions.is_empty());
        changed |= target.mend(&mut draft, positions.clone(), changed).await?;
        let snapshot = draft.commit().await?;

        // Forks share the entries, and have their own previews, caches and subscribers. One made
        // meanwhile is caught by the next round.
        let mut done = HashSet::from([first]);
        loop {
            let stored = snapshot.family().await?.into_iter().map(|thread| thread.id());
            let mut ephemeral = self.threads.all_in_memory();
            ephemeral.retain(|loaded| loaded.is_ephemeral() && loaded.family() == family);
            let members = stored.chain(ephemeral.iter().map(|loaded| loaded.id()));
            let new: Vec<_> = members.filter(|id| done.insert(*id)).collect();
            if new.is_empty() {
                break;
            }
            for id in new {
                match self.redact_in_fork(id, &target, &positions, changed).await {
                    Err(error) if error.kind == ErrorKind::NotFound => {}
                    outcome => changed |= outcome?,
                }
            }
        }
        if !changed && target.text.is_some() {
            let message = format!("item {} does not hold that text; item/read shows it", target.id);
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        Ok(ItemRedactResponse { seq: snapshot.seq() })
    }

    /// `shared` is what the first pass rewrote, and `rewritten` whether any pass has so far.
    async fn redact_in_fork(
        &self,
        id: ThreadId,
        target: &Target,
        shared: &[Position],
        rewritten: bool,
    ) -> Result<bool> {
        let mut draft = self.threads.edit(id).await?;
        // Its own entries are gone over again: they may be newer than the first pass, or in memory.
        let lanes = draft.history().ancestry.store().lanes(id).await?;
        let own =
            lanes.iter().map(|&(id, lane, last)| Segment { lane: id, first: lane.first(), last });
        let positions = target.rewrite(&mut draft, own).await?;
        let mut is_concerned = !positions.is_empty();
        for &position in shared {
            is_concerned |=
                position.lane.thread == id || draft.history().ancestry.contains(position).await?;
        }
        if !is_concerned {
            draft.snapshot().find_item_anywhere(&target.id, Some(&target.turn)).await?;
        }
        let rewritten = rewritten || !positions.is_empty();
        let changed = target.mend(&mut draft, positions, rewritten).await?;
        draft.commit().await?;
        Ok(changed)
    }
}

impl Target {
    async fn find(draft: &Draft, params: ItemRedactParams) -> Result<Self> {
        let (found, branch) =
            draft.snapshot().find_item_anywhere(&params.item_id, params.turn_id.as_ref()).await?;
        let mut said = Vec::new();
        strings(found.item.json(), false, &mut said);
        let quotes = match &params.text {
            Some(text) => {
                [text.clone()].into_iter().chain(quotations(std::slice::from_ref(text))).collect()
            }
            None => quotations(&said),
        };
        Ok(Self {
            id: params.item_id,
            turn: found.turn_id,
            begun: branch.ancestry.position(found.spot.depth).await?,
            text: params.text.map(|text| Scrub::Texts(vec![text])),
            said,
            quotes: Scrub::Texts(quotes),
        })
    }

    /// Stages a new body for each entry of `segments` that holds or quotes the item.
    async fn rewrite(
        &self,
        draft: &mut Draft,
        segments: impl Iterator<Item = Segment>,
    ) -> Result<Vec<Position>> {
        let mut positions = Vec::new();
        for Segment { lane, first, last } in segments.collect::<Vec<_>>() {
            let history = History {
                ancestry: draft.history().ancestry.at(lane.at(last)),
                marks: draft.history().marks,
            };
            if first > last {
                continue;
            }
            let has_item = history.ancestry.contains(self.begun).await?;
            let first = if has_item { first.max(self.begun.depth) } else { first };
            let mut scan = history.ancestry.scan(first..=last, Direction::Forward);
            while let Some((depth, entry)) = scan.next().await? {
                let body = if has_item {
                    self.new_body(depth, &entry)?
                } else {
                    self.new_summary(&entry)?
                };
                let Some(body) = body else { continue };
                let entry = Entry { body: Body::pack(&body), ..entry };
                if history.parts(&entry).await.is_err() {
                    return Err(invalid(format!(
                        "without that text, item {} would be malformed; redact it whole",
                        self.id
                    )));
                }
                draft.rewrite(lane.at(depth), entry);
                positions.push(lane.at(depth));
            }
        }
        Ok(positions)
    }

    fn new_body(&self, depth: Depth, entry: &Entry) -> Result<Option<Json>> {
        let items = entry.items();
        let is_own = items.iter().any(|item| {
            item.id == self.id
                && item.finishes.map_or(depth, |origin| origin.depth) == self.begun.depth
        });
        let json = || entry.body.unpack();
        Ok(match (&entry.kind, &self.text) {
            (EntryKind::Compaction { .. }, _) => {
                self.new_compaction(entry.body.parse()?, is_own)?
            }
            (_, Some(text)) if is_own => text.json(&json()?),
            (_, None) if is_own && items.len() == 1 => Scrub::Everything.json(&json()?),
            // The message holds other items too, and they stay.
            (_, None) if is_own => Scrub::PartsOf(self.said.clone()).json(&json()?),
            (EntryKind::Message(_), _) if has_extended(entry) => {
                self.new_extended(json()?, depth == self.begun.depth + 1)
            }
            (
                EntryKind::Annotation { .. }
                | EntryKind::Goal { .. }
                | EntryKind::TurnClosed { .. },
                Some(text),
            ) => text.json(&json()?),
            _ => None,
        })
    }

    /// On a branch without the item, the summary of a branch that was left may quote it, and so may
    /// a compaction of that summary.
    fn new_summary(&self, entry: &Entry) -> Result<Option<Json>> {
        Ok(match entry.kind {
            EntryKind::Compaction { .. } => self.quotes.json(&entry.body.unpack()?),
            _ if has_extended(entry) => self.new_extended(entry.body.unpack()?, false),
            _ => None,
        })
    }

    /// Of the items that Codex lacks, those that threadle writes itself may repeat the target.
    fn new_extended(&self, json: Json, follows_target: bool) -> Option<Json> {
        let item = ThreadItem::try_from(json).ok()?;
        let scrub = match item.body() {
            ItemBody::BranchSummary(_) => &self.quotes,
            body if context::is_restored_data(body) && follows_target => {
                self.text.as_ref().unwrap_or(&Scrub::Everything)
            }
            _ => return None,
        };
        scrub.json(item.json())
    }

    fn new_compaction(&self, mut body: CompactionBody, is_own: bool) -> Result<Option<Json>> {
        let before = Json::of(&body);
        if self.text.is_none()
            && let ItemBody::ContextCompaction(compaction) = body.item.body()
            && let Some(summary) = &compaction.summary
        {
            let summary = if is_own {
                scrub::MARK.to_owned()
            } else {
                context::forget(&mut body.cut, summary, &self.id)
            };
            body.item = body.item.patched(&serde_json::json!({ "summary": summary }))?;
        }
        let forgotten = Json::of(&body);
        Ok(self
            .quotes
            .json(&forgotten)
            .or(Some(forgotten))
            .filter(|after| !after.same_value(&before)))
    }

    /// Mends what the thread keeps beside its entries, and logs the redaction if there was one.
    async fn mend(
        &self,
        draft: &mut Draft,
        positions: Vec<Position>,
        rewritten: bool,
    ) -> Result<bool> {
        let mut info = (*draft.record().info).clone();
        // The preview ends anywhere, so it is made anew from the message and not searched.
        info.preview = draft.snapshot().preview().await?;
        if let Some(name) = &mut info.name {
            let is_excerpt =
                self.text.is_none() && self.said.iter().any(|said| said.starts_with(name.as_str()));
            *name = if is_excerpt {
                scrub::MARK.to_owned()
            } else {
                self.quotes.text(name).unwrap_or_else(|| name.clone())
            };
        }
        if !rewritten && info == *draft.record().info {
            return Ok(false);
        }
        (info.redactions.count, info.redactions.depth) =
            (info.redactions.count + 1, draft.history().depth());
        *draft.info_mut() = info;
        draft.log(Change::Redacted { turn: self.turn.clone(), item: self.id.clone(), positions });
        Ok(true)
    }
}

fn has_extended(entry: &Entry) -> bool {
    entry.items().iter().any(|item| item.role == ItemRole::Extended)
}
