//! Cursors: opaque to clients, and refused where they do not belong.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};

use super::{History, items::Spot, snapshot::ThreadSnapshot};
use crate::{
    model::{Depth, ThreadId},
    protocol::{Error, Result},
    service::error::{conflict, invalid},
    store::Position,
};

/// Where a page starts, that place included.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Cursor {
    Threads { by_update: bool, time: i64, id: ThreadId },
    Turns { thread: ThreadId, opened: Position },
    Items { thread: ThreadId, position: Position, part: u32 },
}

impl Cursor {
    pub fn encode(self) -> Option<String> {
        postcard::to_stdvec(&self).ok().map(|bytes| BASE64_URL_SAFE_NO_PAD.encode(bytes))
    }

    pub fn decode(text: &str) -> Result<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(text).map_err(|_| foreign_cursor())?;
        postcard::from_bytes(&bytes).map_err(|_| foreign_cursor())
    }

    pub async fn at_turn(snapshot: &ThreadSnapshot, opened: Depth) -> Result<Option<String>> {
        Ok(Self::Turns {
            thread: snapshot.id(),
            opened: snapshot.history.ancestry.position(opened).await?,
        }
        .encode())
    }

    pub async fn at_item(thread: ThreadId, branch: &History, spot: Spot) -> Result<Option<String>> {
        Ok(Self::Items {
            thread,
            position: branch.ancestry.position(spot.depth).await?,
            part: spot.part,
        }
        .encode())
    }

    pub async fn last_turn(snapshot: &ThreadSnapshot) -> Result<Option<String>> {
        if snapshot.history.marks.turn == 0 {
            Ok(None)
        } else {
            Self::at_turn(snapshot, snapshot.history.marks.turn).await
        }
    }

    pub fn last_item(snapshot: &ThreadSnapshot) -> Option<String> {
        let cursor = Self::Items {
            thread: snapshot.id(),
            position: snapshot.history.head(),
            part: u32::MAX,
        };
        cursor.encode().filter(|_| snapshot.history.marks.item != 0)
    }

    /// The opening of the turn that a cursor points at.
    pub async fn turn(text: &str, snapshot: &ThreadSnapshot) -> Result<Depth> {
        match Self::decode(text)? {
            Self::Turns { thread, opened } if thread == snapshot.id() => {
                let depth = on_path(snapshot, opened).await?;
                if snapshot.history.ancestry.entry(depth).await?.marks.turn == depth {
                    Ok(depth)
                } else {
                    Err(foreign_cursor())
                }
            }
            _ => Err(foreign_cursor()),
        }
    }

    pub async fn item(text: &str, snapshot: &ThreadSnapshot) -> Result<Spot> {
        match Self::decode(text)? {
            Self::Items { thread, position, part } if thread == snapshot.id() => {
                Ok(Spot { depth: on_path(snapshot, position).await?, part })
            }
            _ => Err(foreign_cursor()),
        }
    }
}

async fn on_path(snapshot: &ThreadSnapshot, position: Position) -> Result<Depth> {
    if position.depth > 0 && snapshot.history.ancestry.contains(position).await? {
        return Ok(position.depth);
    }
    Err(conflict(
        "invalid cursor: it has expired, since the thread has left that branch; start again without one",
    ))
}

pub(crate) fn foreign_cursor() -> Error {
    invalid("invalid cursor: pass one that this method gave, for the same thread and order")
}
