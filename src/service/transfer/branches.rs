//! The order in which an export walks a thread's branches.

use std::cmp::Reverse;

use crate::{
    protocol::Result,
    service::{History, Path},
};

/// The ends of the thread's branches, and then its head.
///
/// They are in depth-first order with the present path last, so each is reached from the one before
/// by going back along that one's path, and no entry comes twice.
pub(super) async fn ends(path: &Path) -> Result<Vec<History>> {
    let lanes = path.trail.lanes(path.id()).await?;
    let mut ends = Vec::new();
    for (id, lane, last) in lanes {
        let end = if last >= lane.first() { Some(id.at(last)) } else { lane.parent };
        let Some(end) = end else { continue };
        if !path.trail.contains(end).await? {
            let branch = path.at(end).await?;
            let segments = branch.trail.segments().await?;
            let route: Vec<_> =
                segments.iter().rev().map(|part| (part.lane, Reverse(part.last))).collect();
            ends.push(((path.shared_depth(&branch).await?, route), branch));
        }
    }
    ends.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(ends.into_iter().map(|(_, branch)| branch).chain([path.history.clone()]).collect())
}
