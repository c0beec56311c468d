//! What a home has seen of the journal.
//!
//! A failover to a replica that lagged, or a restore of the database, gives the numbers of the
//! writes that it lost to new ones. Each write has a random token, which tells the two apart.

use std::{collections::VecDeque, io, path::PathBuf};

use serde::{Deserialize, Serialize};
use tokio::fs;
use uuid::Uuid;

use crate::store::{NodeId, Result};

/// A failover that loses no more writes than this costs a live list none of the new ones.
const MARKS: usize = 4096;

/// One row of the journal. The default stands before the first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub number: u64,
    pub token: Uuid,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Saved {
    epoch: u64,
    latest: Mark,
}

pub(super) struct Seen {
    epoch: u64,
    /// The latest rows, oldest first.
    marks: VecDeque<Mark>,
    /// The file that names this home's node. What was seen is saved beside it.
    seat: PathBuf,
    node: NodeId,
    saved: Saved,
}

impl Seen {
    pub async fn load(seat: PathBuf, node: NodeId) -> Self {
        let saved = match fs::read(seat.with_extension("journal")).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Some(Saved::default()),
            read => read.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()),
        };
        let epoch = saved.map_or_else(new_epoch, |saved| saved.epoch);
        let saved = saved.unwrap_or_default();
        Self { epoch, marks: [saved.latest].into(), seat, node, saved }
    }

    /// Stands for the history that the marks belong to.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    pub fn latest(&self) -> Mark {
        self.marks.back().copied().unwrap_or_default()
    }

    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.marks.iter()
    }

    pub fn note(&mut self, mark: Mark) {
        if mark.number > self.latest().number {
            if self.marks.len() == MARKS {
                self.marks.pop_front();
            }
            self.marks.push_back(mark);
        }
    }

    /// Goes on in another history, which has this row.
    pub fn start_epoch(&mut self, from: Mark) {
        self.epoch = new_epoch();
        self.marks.retain(|mark| mark.number < from.number);
        self.note(from);
    }

    /// It needs no sync: a file that a power cut has emptied starts a new epoch.
    pub async fn save(&mut self) -> Result<()> {
        let current = Saved { epoch: self.epoch, latest: self.latest() };
        if current != self.saved && self.has_seat().await {
            let draft = self.seat.with_extension("new");
            fs::write(&draft, serde_json::to_vec(&current).map_err(io::Error::from)?).await?;
            fs::rename(draft, self.seat.with_extension("journal")).await?;
            self.saved = current;
        }
        Ok(())
    }

    /// False once the home has been removed, or another has taken its place.
    async fn has_seat(&self) -> bool {
        fs::read_to_string(&self.seat).await.is_ok_and(|id| id.parse() == Ok(self.node.0))
    }
}

fn new_epoch() -> u64 {
    Uuid::new_v4().as_u64_pair().0
}
