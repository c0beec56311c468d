//! What a model should be sent.

use std::sync::Arc;

use super::snapshot::ThreadSnapshot;
use crate::{
    context::{self, Policy},
    model::{Depth, Format, Json, Seq, ThreadItem, View, Window},
    protocol::{Result, ThreadContextParams, ThreadContextResponse},
    provider,
    service::{connections::Peer, tasks::off_thread},
    store::Change,
};

/// After more changes than this, the whole context is sent.
const CHANGES_COMPARED: Seq = 20_000;

impl ThreadSnapshot {
    /// The context, or with `afterSeq` what has been added to it, as `peer` should get it.
    pub async fn context(
        &self,
        params: ThreadContextParams,
        peer: &Peer,
    ) -> Result<ThreadContextResponse> {
        let window = self.window().await?;
        let known = match params.after_seq {
            Some(after) => depth_at(self, after).await?,
            None => None,
        };
        let (format, extended) = (params.format.unwrap_or_default(), peer.extended_items());
        let context_window = Policy::new(&self.settings, peer.config().context_window).window();
        let (seq, asked_for_extension) = (self.seq(), params.after_seq.is_some());
        // Counting and rendering a large context is too slow for an async thread.
        let respond = move || {
            let view = context::view(&window);
            let mut rendered = provider::render(format, &view, window.settings.model.as_deref());
            let kept = known
                .and_then(|depth| shared_prefix(&window, &view, depth, format, &rendered.items));
            let mut items = rendered.items.split_off(kept.unwrap_or(0));
            if format == Format::Items && !extended {
                items.retain(|item| {
                    !ThreadItem::try_from(item.clone()).is_ok_and(|item| item.body().is_extended())
                });
            }
            ThreadContextResponse {
                items,
                instructions: rendered.instructions,
                tokens: context::tokens(&window, &view),
                context_window,
                pending_tool_calls: rendered.pending_tool_calls,
                seq,
                reset: asked_for_extension && kept.is_none(),
            }
        };
        off_thread(respond).await
    }
}

/// How long the path was at `seq`, if it has only grown since, with the same compaction and pins.
async fn depth_at(snapshot: &ThreadSnapshot, seq: Seq) -> Result<Option<Depth>> {
    let Some(count) = snapshot.seq().checked_sub(seq).filter(|count| *count <= CHANGES_COMPARED)
    else {
        return Ok(None);
    };
    let mut depth = snapshot.history.depth();
    for (_, change) in
        snapshot.history.ancestry.store().changes(snapshot.id(), seq, count as usize).await?
    {
        match change {
            // A client that has seen a part of a message has not had the message.
            Change::Added { depth: added, .. } => depth = depth.min(added - 1),
            Change::Reverted | Change::CheckedOut => return Ok(None),
            Change::Redacted { .. } | Change::TextRedacted { .. } => return Ok(None),
            Change::Renamed | Change::MetadataUpdated | Change::Archived | Change::Unarchived => {}
        }
    }
    let marks = snapshot.history.marks;
    let repinned = marks.compaction != 0
        && marks.annotation > depth
        && snapshot.history.up_to(depth).await?.pinned().await?
            != snapshot.history.pinned().await?;
    Ok((marks.compaction <= depth && !repinned).then_some(depth))
}

/// How many of `items` the context had when the path ended at `depth`, if it has only grown.
fn shared_prefix(
    window: &Window,
    view: &View,
    depth: Depth,
    format: Format,
    items: &[Json],
) -> Option<usize> {
    let steps: Vec<_> =
        view.steps.iter().filter(|step| step.depth <= depth).map(Arc::clone).collect();
    if steps.len() == view.steps.len() {
        return Some(items.len());
    }
    let earlier =
        provider::render(format, &View { steps, ..view.clone() }, window.settings.model.as_deref());
    items.starts_with(&earlier.items).then_some(earlier.items.len())
}
