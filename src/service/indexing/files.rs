//! The files that an item changed, seen from the folder that its thread was in at the time.

use std::collections::{HashMap, hash_map::Entry};

use super::feed::unless_damaged;
use crate::{
    context::files::changed_files,
    model::{Depth, ThreadItem},
    protocol::Result,
    service::history::History,
    store::{LaneId, Position},
};

/// Working folders, by a lane and the depth of the settings that it was under.
#[derive(Default)]
pub(super) struct Folders(HashMap<(LaneId, Depth), String>);

impl Folders {
    /// `history` has the marks of the item's entry, which is at `position`.
    pub async fn changed_files(
        &mut self,
        history: &History,
        position: Position,
        item: &ThreadItem,
    ) -> Result<Vec<String>> {
        if !item.body().is_call() {
            return Ok(Vec::new());
        }
        let folder = match self.0.entry((position.lane, history.marks.settings)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let settings = unless_damaged(history.read_settings().await)?;
                unknown.insert(settings.unwrap_or_default().cwd)
            }
        };
        Ok(changed_files(item, folder))
    }
}
