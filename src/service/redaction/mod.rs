//! Redaction: the one write that changes stored entries. Their ids and their places stay.
//!
//! A redaction takes several commits. A [`Note`] is stored before the first, so that one which is cut
//! short is finished later.

mod family;
mod item;
mod note;
mod text;

use std::{
    collections::{BTreeSet, HashSet},
    mem,
    sync::Arc,
};

use tokio::sync::{Mutex, RwLock, RwLockReadGuard};
use uuid::Uuid;

use self::{
    family::{Family, Findings, Target},
    item::ItemTarget,
    note::{Note, Unfinished},
    text::TextTarget,
};
use crate::{
    model::{Fingerprint, ThreadId, scrub::Scrub},
    protocol::*,
    service::{
        background::Sweeper,
        error::invalid,
        tasks::off_thread,
        thread::{Threads, exported_key},
    },
    store::{self, Key, ListScope, SharedLock, ThreadRecord},
};

/// A shorter text is a part of too many words.
const LEAST_CHARACTERS: usize = 4;

pub(crate) struct Redactor {
    threads: Arc<Threads>,
    sweeper: Arc<Sweeper>,
    alone: Mutex<()>,
    /// An import reads this from when it looks at the notes until it is stored.
    imports: RwLock<()>,
}

impl Redactor {
    pub fn new(threads: Arc<Threads>, sweeper: Arc<Sweeper>) -> Self {
        Self { threads, sweeper, alone: Mutex::default(), imports: RwLock::default() }
    }

    pub async fn redact_item(&self, params: ItemRedactParams) -> Result<ItemRedactResponse> {
        if params.text.as_ref().is_some_and(|text| text.trim().is_empty()) {
            return Err(invalid(
                "text must not be empty; leave it out to remove the item's whole content",
            ));
        }
        let _alone = self.begin().await?;
        let (thread, store) = (self.threads.load(params.thread_id).await?, &*self.threads.store);
        thread.edit().await?.expect(params.expected_seq)?;
        let snapshot = thread.snapshot().await?;
        let item = ItemTarget::find(&snapshot, &params).await?;
        let mut texts = item.fingerprints();
        for member in snapshot.family().await? {
            let name = member.info.name.as_deref().filter(|name| item.new_name(name).is_some());
            texts.extend(name.map(|name| Fingerprint::of(name, true)));
        }
        let target = Target::Item(item);
        let mut family =
            Family::search(snapshot.history.ancestry.store(), thread.family(), &target).await?;
        if !family.report(&mut Findings::default()).await? {
            let message =
                format!("item {} does not hold that text; item/read shows it", params.item_id);
            return match params.text {
                Some(_) => Err(Error::new(ErrorKind::NotFound, message)),
                None => Ok(ItemRedactResponse { seq: snapshot.seq() }),
            };
        }

        let note = (!thread.is_ephemeral()).then(|| Note {
            id: Uuid::now_v7(),
            texts,
            item: Some(Key::item(&params.item_id)),
            imports: Some(Note::imports_of(thread.id(), &family.members)),
            unfinished: Some(Unfinished { families: Some(Vec::new()), current: Some(family.id) }),
        });
        if let Some(note) = &note {
            self.announce(note).await?;
        }
        let draft =
            thread.edit().await.and_then(|draft| draft.expect(params.expected_seq).map(|()| draft));
        if let (Err(_), Some(note)) = (&draft, &note) {
            store.set_redaction(note.id, None).await?;
        }
        let seq = family.redact_in(draft?).await?;
        family.redact_in_members(&self.threads, Some(thread.id())).await?;
        if let Some(note) = note {
            Note { unfinished: None, ..note }.save(store).await?;
        }
        Ok(ItemRedactResponse { seq })
    }

    pub async fn redact_text(&self, params: StoreRedactParams) -> Result<StoreRedactResponse> {
        if params.text.trim().chars().count() < LEAST_CHARACTERS {
            return Err(invalid(format!(
                "text takes {LEAST_CHARACTERS} characters or more; item/redact removes a shorter one from one item"
            )));
        }
        let _alone = self.begin().await?;
        let text = TextTarget::new(&params.text);
        let (mut families, mut imports, mut is_stored) = (None, None, true);
        if let Some(id) = params.thread_id {
            let (ids, members) = self.families_of(id).await?;
            (families, imports, is_stored) =
                (Some(ids), Some(Note::imports_of(id, &members)), !members.is_empty());
        }
        let dry_run = params.dry_run == Some(true);
        let unfinished = Some(Unfinished { families: families.clone(), current: None });
        let note = Note {
            id: Uuid::now_v7(),
            texts: text.fingerprints(),
            item: None,
            imports,
            unfinished,
        };
        let note = Some(note).filter(|_| is_stored && !dry_run);
        if let Some(note) = &note {
            self.announce(note).await?;
        }
        let Findings { threads, entries, remaining } =
            self.redact_in_families(&Target::Text(text), families, note, dry_run).await?;
        Ok(StoreRedactResponse {
            thread_ids: threads.into_iter().collect(),
            entries,
            remaining_thread_ids: remaining.into_iter().collect(),
        })
    }

    /// Removes from an import what redactions have removed before. Keep the result until the import
    /// is stored.
    pub async fn scrub_import(
        &self,
        params: &mut ThreadImportParams,
        owner: Option<&str>,
        bound_to: Option<&ThreadRecord>,
    ) -> Result<RwLockReadGuard<'_, ()>> {
        let importing = self.imports.read().await;
        let mut notes = Note::all(&*self.threads.store).await?;
        notes.retain(|note| {
            note.holds_for(owner, &params.external_id)
                || bound_to.is_some_and(|thread| note.holds_for(owner, &exported_key(thread.id())))
        });
        if !notes.is_empty() {
            let (mut header, mut events) =
                (mem::take(&mut params.header), mem::take(&mut params.events));
            let scrub = move || {
                note::scrub_import(&notes, &mut header, &mut events).map(|()| (header, events))
            };
            (params.header, params.events) = off_thread(scrub).await??;
        }
        Ok(importing)
    }

    /// Finishes the redactions that a crash or a failed write cut short.
    pub async fn finish_interrupted(&self) -> Result<()> {
        if Note::all(&*self.threads.store).await?.iter().any(|note| note.unfinished.is_some()) {
            self.begin().await?;
        }
        Ok(())
    }

    /// Forks share entries, so two redactions at once could each put back the other's text. One that
    /// is unfinished once this has its turn was cut short.
    async fn begin(&self) -> Result<impl Sized> {
        let store = &self.threads.store;
        let alone = (
            self.alone.lock().await,
            store.lock(SharedLock::Redact).await?,
            self.sweeper.hold().await?,
        );
        for note in Note::all(&**store).await? {
            let Some(Unfinished { families, current }) = note.unfinished.clone() else { continue };
            if let Some(id) = current {
                let leftovers = Target::Leftovers(Scrub::Remembered(note.texts.clone()));
                Family::search(store, id, &leftovers)
                    .await?
                    .redact_in_members(&self.threads, None)
                    .await?;
            }
            let target = Target::Text(TextTarget::remembered(&note.texts));
            self.redact_in_families(&target, families, Some(note), false).await?;
        }
        Ok(alone)
    }

    /// Stores a new note, and waits for the imports that began without knowing of it.
    async fn announce(&self, note: &Note) -> Result<()> {
        note.save(&*self.threads.store).await?;
        drop(self.imports.write().await);
        Ok(())
    }

    /// The families of a thread and of its sub-agents' threads, and their stored members.
    async fn families_of(&self, id: ThreadId) -> Result<(Vec<ThreadId>, Vec<ThreadRecord>)> {
        let store = &*self.threads.store;
        let mut families = BTreeSet::from([self.threads.snapshot(id).await?.record.info.family]);
        let (mut parents, mut seen) = (vec![id], HashSet::from([id]));
        while let Some(parent) = parents.pop() {
            for child in store::list_all(store, ListScope::Children(parent)).await? {
                families.insert(child.info.family);
                parents.extend(seen.insert(child.id()).then(|| child.id()));
            }
        }
        let mut members = Vec::new();
        for &family in &families {
            members.extend(store::list_all(store, ListScope::Family(family)).await?);
        }
        Ok((families.into_iter().collect(), members))
    }

    /// Goes through the stored threads of the families, or of all, and then the ephemeral ones.
    async fn redact_in_families(
        &self,
        target: &Target,
        families: Option<Vec<ThreadId>>,
        mut note: Option<Note>,
        dry_run: bool,
    ) -> Result<Findings> {
        let (store, mut findings) = (&self.threads.store, Findings::default());
        let stored = match &families {
            Some(families) => families.clone(),
            None => store::families(&**store).await?.into_keys().collect(),
        };
        for id in stored {
            let mut family = match Family::search(store, id, target).await {
                // The others need not keep the text because one cannot be read.
                Err(error) if error.kind == ErrorKind::Damaged => {
                    let members = store::list_all(&**store, ListScope::Family(id)).await?;
                    findings.remaining.extend(members.iter().map(ThreadRecord::id));
                    continue;
                }
                family => family?,
            };
            if family.report(&mut findings).await? && !dry_run {
                if let Some(note) = &mut note {
                    note.unfinished =
                        Some(Unfinished { families: families.clone(), current: Some(id) });
                    note.save(&**store).await?;
                }
                family.redact_in_members(&self.threads, None).await?;
            }
        }

        let mut seen = HashSet::new();
        for thread in self.threads.all_in_memory().iter().filter(|thread| thread.is_ephemeral()) {
            let is_due = families.as_ref().is_none_or(|ids| ids.contains(&thread.family()))
                && !seen.contains(&thread.id());
            let Some(snapshot) = thread.last_seen().filter(|_| is_due) else { continue };
            let mut family =
                Family::search(snapshot.history.ancestry.store(), thread.family(), target).await?;
            seen.extend(family.members.iter().map(ThreadRecord::id));
            family.leave_inherited(&**store, dry_run).await?;
            if family.report(&mut findings).await? && !dry_run {
                family.redact_in_members(&self.threads, None).await?;
            }
        }
        if let Some(note) = note {
            Note { unfinished: None, ..note }.save(&**store).await?;
        }
        Ok(findings)
    }
}
