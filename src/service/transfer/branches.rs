//! The order in which an export walks a thread's branches.

use std::cmp::Reverse;

use crate::{
    protocol::Result,
    service::history::{History, ThreadSnapshot},
};

/// The ends of the thread's branches, and then its head.
///
/// They are in depth-first order with the present path last, so each is reached from the one before
/// by going back along that one's path, and no entry comes twice.
pub(super) async fn ends(snapshot: &ThreadSnapshot) -> Result<Vec<History>> {
    let lanes = snapshot.history.ancestry.lanes(snapshot.id()).await?;
    let mut ends = Vec::new();
    for (id, lane, last) in lanes {
        let end = if last >= lane.first() { Some(id.at(last)) } else { lane.parent };
        let Some(end) = end else { continue };
        if !snapshot.history.ancestry.contains(end).await? {
            let branch = snapshot.history.at(end).await?;
            let segments = branch.ancestry.segments().await?;
            let route: Vec<_> =
                segments.iter().rev().map(|part| (part.lane, Reverse(part.last))).collect();
            ends.push(((snapshot.history.shared_depth(&branch).await?, route), branch));
        }
    }
    ends.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(ends.into_iter().map(|(_, branch)| branch).chain([snapshot.history.clone()]).collect())
}
