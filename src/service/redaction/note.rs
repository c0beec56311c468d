//! What the store keeps of a redaction: enough to finish it after a crash, and to keep later imports
//! from undoing it. It never holds the text.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    model::{Fingerprint, ItemId, Json, ThreadId, scrub::Scrub},
    protocol::{Result, ThreadChange, ThreadEvent, ThreadHeader},
    service::{error::invalid, thread::exported_key},
    store::{Key, SessionKey, Store, StoreError, ThreadRecord, session_key},
};

/// A string of a redacted item that is shorter than this may well be said again, as `npm test` is,
/// so it is removed only from an item of the same id.
const DISTINCTIVE_BYTES: usize = 32;

/// Stored as JSON.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Note {
    #[serde(skip)]
    pub id: Uuid,
    pub texts: Vec<Fingerprint>,
    /// The item whose content the texts are.
    pub item: Option<Key>,
    /// Digests of the `externalId`s whose imports it holds for. None stands for all.
    pub imports: Option<Vec<String>>,
    pub unfinished: Option<Unfinished>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Unfinished {
    /// The families to search for the texts. None stands for all.
    pub families: Option<Vec<ThreadId>>,
    /// The family whose entries may have been rewritten ahead of its members.
    pub current: Option<ThreadId>,
}

impl Note {
    pub async fn all(store: &dyn Store) -> Result<Vec<Self>> {
        let read = |(id, text): (Uuid, String)| {
            Ok(Self { id, ..serde_json::from_str(&text).map_err(StoreError::damaged)? })
        };
        store.redactions().await?.into_iter().map(read).collect()
    }

    pub async fn save(&self, store: &dyn Store) -> Result<()> {
        Ok(store.set_redaction(self.id, Some(Json::of(self).as_str())).await?)
    }

    /// What [`imports`](Self::imports) is for a redaction in `named` that reaches `threads`.
    pub fn imports_of(named: ThreadId, threads: &[ThreadRecord]) -> Vec<String> {
        let keys = threads.iter().filter_map(|thread| thread.info.session_key());
        let owner = threads.first().and_then(|thread| thread.info.owner.as_deref());
        // The key of a thread's export also stands for the sessions that are bound to it.
        let others = threads.iter().map(ThreadRecord::id).filter(|id| *id != named);
        // An export may be imported for its owner, or for none.
        let exports = others.chain([named]).map(exported_key);
        let exports = exports.flat_map(|id| [owner, None].map(|owner| session_key(owner, &id)));
        keys.chain(exports).map(digest).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn holds_for(&self, owner: Option<&str>, external_id: &str) -> bool {
        self.imports
            .as_ref()
            .is_none_or(|imports| imports.contains(&digest(session_key(owner, external_id))))
    }
}

fn digest(key: SessionKey) -> String {
    blake3::Hash::from(key).to_hex()[..32].to_owned()
}

/// Removes from an import what the notes remember.
pub(super) fn scrub_import(
    notes: &[Note],
    header: &mut ThreadHeader,
    events: &mut [ThreadEvent],
) -> Result<()> {
    let scrub = |is_wanted: &dyn Fn(&Note, &Fingerprint) -> bool| {
        let texts =
            notes.iter().flat_map(|note| note.texts.iter().filter(|text| is_wanted(note, text)));
        Scrub::Remembered(texts.cloned().collect())
    };
    let malformed = |what: &str, cause| {
        invalid(format!("{what} holds a redacted text, and is malformed without it: {cause}"))
    };
    scrub(&|_, _| true).apply(header).map_err(|cause| malformed("the header", cause))?;
    let anywhere = scrub(&|_, text| !text.whole || text.bytes >= DISTINCTIVE_BYTES);
    for (index, ThreadEvent { change, .. }) in events.iter_mut().enumerate() {
        let keys: Vec<_> = items_of(change).map(Key::item).collect();
        let is_named = |note: &Note| note.item.is_some_and(|item| keys.contains(&item));
        let own = notes.iter().any(is_named).then(|| scrub(&|note, _| is_named(note)));
        for scrub in own.iter().chain([&anywhere]) {
            scrub.apply(change).map_err(|cause| malformed(&format!("events[{index}]"), cause))?;
        }
    }
    Ok(())
}

fn items_of(change: &ThreadChange) -> impl Iterator<Item = &ItemId> {
    match change {
        ThreadChange::Item(item)
        | ThreadChange::Injected(item)
        | ThreadChange::Compacted { item, .. } => std::slice::from_ref(item.id()).iter(),
        ThreadChange::Message { item_ids, .. } => item_ids.iter(),
        _ => [].iter(),
    }
}
