//! What a model should be sent.

use super::{
    memo::{Known, Reader},
    snapshot::ThreadSnapshot,
};
use crate::{
    context::Policy,
    model::{Depth, Format, Seq, ThreadItem},
    protocol::{Result, ThreadContextParams, ThreadContextResponse},
    provider::{Rendered, Replay},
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
        let (window, memo) = self.window_and_memo().await?;
        let known = match params.after_seq {
            Some(after) => self.known_at(after).await?,
            None => None,
        };
        let (format, extended) = (params.format.unwrap_or_default(), peer.extended_items());
        let context_window = Policy::new(&self.settings, peer.config().context_window).window();
        let (seq, asked_for_extension) = (self.seq(), params.after_seq.is_some());
        // Counting and rendering a large context is too slow for an async thread.
        let respond = move || {
            let reader =
                Reader { format, model: window.settings.model.as_deref(), replay: Replay::All };
            let (rendered, is_extension) = memo.render(&window, reader, known.as_ref());
            let mut items = rendered.items;
            if format == Format::Items && !extended {
                items.retain(|item| {
                    !ThreadItem::try_from(item.clone()).is_ok_and(|item| item.body().is_extended())
                });
            }
            ThreadContextResponse {
                items,
                instructions: rendered.instructions,
                tokens: memo.tokens(&window),
                context_window,
                pending_tool_calls: rendered.pending_tool_calls,
                seq,
                reset: asked_for_extension && !is_extension,
            }
        };
        off_thread(respond).await
    }

    /// The context as the built-in runner asks for it, call after call.
    pub async fn model_context(
        &self,
    ) -> Result<impl Fn(Format, &str, Replay) -> Rendered + Sync + use<>> {
        let (window, memo) = self.window_and_memo().await?;
        Ok(move |format, model: &str, replay| {
            memo.render_again(&window, Reader { format, model: Some(model), replay })
        })
    }

    /// The size of the context.
    pub async fn context_tokens(&self) -> Result<u64> {
        let (window, memo) = self.window_and_memo().await?;
        off_thread(move || memo.tokens(&window)).await
    }

    /// What the context was made from at `seq`, if the path has only grown since.
    async fn known_at(&self, seq: Seq) -> Result<Option<Known>> {
        let Some(depth) = depth_at(self, seq).await? else { return Ok(None) };
        let (mut preamble, mut model) = (self.history.marks.preamble, self.settings.model.clone());
        if self.history.marks.settings.max(preamble) > depth {
            let earlier = self.history.up_to(depth).await?;
            (preamble, model) = (earlier.marks.preamble, earlier.read_settings().await?.model);
        }
        let preamble_at = preamble.max(self.record.info.redactions.depth + 1);
        Ok(Some(Known { depth, preamble_at, model }))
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
