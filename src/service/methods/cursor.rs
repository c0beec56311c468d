//! Cursors: opaque to clients, and refused where they do not belong.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};

use crate::{
    model::{Depth, ThreadId},
    protocol::{Error, Result},
    service::{History, Path, Spot, conflict, invalid},
    store::Position,
};

/// Where a page starts, that place included.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) enum Cursor {
    Threads { by_update: bool, time: i64, id: ThreadId },
    Turns { thread: ThreadId, opened: Position },
    Items { thread: ThreadId, position: Position, part: u32 },
}

impl Cursor {
    pub fn encode(self) -> Option<String> {
        postcard::to_stdvec(&self).ok().map(|bytes| BASE64_URL_SAFE_NO_PAD.encode(bytes))
    }

    pub fn decode(text: &str) -> Result<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(text).map_err(|_| foreign())?;
        postcard::from_bytes(&bytes).map_err(|_| foreign())
    }

    pub async fn at_turn(path: &Path, opened: Depth) -> Result<Option<String>> {
        Ok(Self::Turns { thread: path.id(), opened: path.trail.position(opened).await? }.encode())
    }

    pub async fn at_item(thread: ThreadId, branch: &History, spot: Spot) -> Result<Option<String>> {
        Ok(Self::Items {
            thread,
            position: branch.trail.position(spot.depth).await?,
            part: spot.part,
        }
        .encode())
    }

    pub async fn last_turn(path: &Path) -> Result<Option<String>> {
        if path.marks.turn == 0 { Ok(None) } else { Self::at_turn(path, path.marks.turn).await }
    }

    pub fn last_item(path: &Path) -> Option<String> {
        let cursor = Self::Items { thread: path.id(), position: path.head(), part: u32::MAX };
        cursor.encode().filter(|_| path.marks.item != 0)
    }

    /// The opening of the turn that a cursor points at.
    pub async fn turn(text: &str, path: &Path) -> Result<Depth> {
        match Self::decode(text)? {
            Self::Turns { thread, opened } if thread == path.id() => {
                let depth = on_path(path, opened).await?;
                if path.trail.entry(depth).await?.marks.turn == depth {
                    Ok(depth)
                } else {
                    Err(foreign())
                }
            }
            _ => Err(foreign()),
        }
    }

    pub async fn item(text: &str, path: &Path) -> Result<Spot> {
        match Self::decode(text)? {
            Self::Items { thread, position, part } if thread == path.id() => {
                Ok(Spot { depth: on_path(path, position).await?, part })
            }
            _ => Err(foreign()),
        }
    }
}

async fn on_path(path: &Path, position: Position) -> Result<Depth> {
    if position.depth > 0 && path.trail.contains(position).await? {
        return Ok(position.depth);
    }
    Err(conflict(
        "invalid cursor: it has expired, since the thread has left that branch; start again without one",
    ))
}

pub(super) fn foreign() -> Error {
    invalid("invalid cursor: pass one that this method gave, for the same thread and order")
}
