//! Settings as they are stored. Instructions are long and seldom change, so an entry borrows each
//! long member that has not changed from the earlier entry that holds it.

use indexmap::IndexMap;

use super::{History, mismarked};
use crate::{
    model::{Depth, Json, JsonObject, Settings},
    protocol::Result,
    store::{Entry, EntryKind, StoreError},
};

const BORROWED: &str = "borrowed";
/// A member shorter than this is stored again, which spares its readers a second entry.
const WORTH_BORROWING: usize = 256;

/// The body of a settings entry.
pub(crate) struct StoredSettings {
    pub own: JsonObject,
    /// For each other member, the depth of the entry that has it as its own.
    borrowed: IndexMap<String, Depth>,
}

impl StoredSettings {
    pub fn of(entry: &Entry) -> Result<Self> {
        let mut own: JsonObject = entry.body.parse()?;
        let borrowed = own.shift_remove(BORROWED).map(|borrowed| borrowed.parse()).transpose();
        Ok(Self { own, borrowed: borrowed.map_err(StoreError::damaged)?.unwrap_or_default() })
    }

    pub fn into_body(mut self) -> Json {
        if !self.borrowed.is_empty() {
            self.own.insert(BORROWED.to_owned(), Json::of(&self.borrowed));
        }
        Json::of(&self.own)
    }
}

impl History {
    pub async fn read_settings(&self) -> Result<Settings> {
        match self.marked(self.marks.settings).await? {
            Some(entry) => self.settings_in(&entry).await,
            None => Ok(Settings::default()),
        }
    }

    /// The settings that an entry of this path gives.
    pub async fn settings_in(&self, entry: &Entry) -> Result<Settings> {
        let StoredSettings { mut own, borrowed } = StoredSettings::of(entry)?;
        for (name, mut depth) in borrowed {
            // A repair puts a copy of the settings before in the place of a lost entry, and that may
            // borrow the member in turn, or lack it.
            loop {
                let mut holder = self.stored_settings(depth).await?;
                own.extend(holder.own.swap_remove_entry(&name));
                match holder.borrowed.get(&name) {
                    Some(&earlier) if earlier < depth => depth = earlier,
                    _ => break,
                }
            }
        }
        Ok(Json::of(&own).parse().map_err(StoreError::damaged)?)
    }

    /// The body of an entry that changes this path's settings from `old` to `new`.
    pub async fn settings_body(&self, old: &Settings, new: &Settings) -> Result<Json> {
        let whole = Json::of(new);
        if self.marks.settings == 0 || whole.as_str().len() < WORTH_BORROWING {
            return Ok(whole);
        }
        let (old, mut own): (JsonObject, JsonObject) = (Json::of(old).parse()?, whole.parse()?);
        let earlier = self.stored_settings(self.marks.settings).await?.borrowed;
        let mut borrowed = IndexMap::new();
        own.retain(|name, value| {
            let borrows = value.as_str().len() >= WORTH_BORROWING && old.get(name) == Some(value);
            if borrows {
                borrowed.insert(
                    name.clone(),
                    earlier.get(name).copied().unwrap_or(self.marks.settings),
                );
            }
            !borrows
        });
        Ok(StoredSettings { own, borrowed }.into_body())
    }

    async fn stored_settings(&self, depth: Depth) -> Result<StoredSettings> {
        match self.ancestry.entry(depth).await? {
            entry @ Entry { kind: EntryKind::Settings { .. }, .. } => StoredSettings::of(&entry),
            _ => Err(mismarked(depth)),
        }
    }
}
