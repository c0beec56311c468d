//! What a model should be sent.

use std::sync::Arc;

use crate::{
    context::{self, Policy},
    model::{Depth, Format, Json, Seq, ThreadItem, View, Window},
    protocol::*,
    provider,
    service::{Caller, Path, Service, blocking::off_thread},
    store::Change,
};

/// After more changes than this, the whole context is sent.
const CHANGES_COMPARED: Seq = 20_000;

impl Service {
    pub(crate) async fn thread_context(
        &self,
        caller: &Caller,
        params: ThreadContextParams,
    ) -> Result<ThreadContextResponse> {
        let (live, peer) = (self.thread(params.thread_id).await?, caller.peer());
        self.compact_if_needed(&live, peer.door()).await?;
        let path = live.path().await?;
        let window = path.window().await?;
        let known = match params.after_seq {
            Some(after) => depth_at(&path, after).await?,
            None => None,
        };
        let (format, extended) = (params.format.unwrap_or_default(), peer.extended_items());
        let context_window = Policy::new(&path.settings, peer.door().context_window).window();
        let (seq, asked_for_extension) = (path.seq(), params.after_seq.is_some());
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
async fn depth_at(path: &Path, seq: Seq) -> Result<Option<Depth>> {
    let Some(count) = path.seq().checked_sub(seq).filter(|count| *count <= CHANGES_COMPARED) else {
        return Ok(None);
    };
    let mut depth = path.depth();
    for (_, change) in path.trail.store().changes(path.id(), seq, count as usize).await? {
        match change {
            // A client that has seen a part of a message has not had the message.
            Change::Added { depth: added, .. } => depth = depth.min(added - 1),
            Change::Reverted | Change::CheckedOut | Change::Redacted { .. } => return Ok(None),
            Change::Renamed | Change::MetadataUpdated | Change::Archived | Change::Unarchived => {}
        }
    }
    let marks = path.marks;
    let repinned = marks.compaction != 0
        && marks.annotation > depth
        && path.up_to(depth).await?.pinned().await? != path.pinned().await?;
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
