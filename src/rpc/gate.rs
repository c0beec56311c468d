//! The one check of access that every call passes, by its column in the method table.

use serde::Deserialize;

use super::dispatch::read_params;
use crate::{
    model::{Json, ThreadId},
    protocol::{Access, Result},
    service::{Peer, Service},
};

/// A call, as far as its access goes.
pub(super) struct Call<'a> {
    pub method: &'static str,
    pub access: Access,
    pub params: &'a Json,
    /// Its `threadId`, if that has been read already.
    pub thread: Option<ThreadId>,
}

/// Fails unless the peer's token allows the call, on the thread that it names. Handlers that name
/// none narrow themselves down by [`Peer::acting_for`] or [`Peer::sees`].
pub(super) async fn check(service: &Service, peer: &Peer, call: Call<'_>) -> Result<()> {
    let Some(grant) = peer.grant() else { return Ok(()) };
    let Call { method, access, params, thread } = call;
    grant.check(method, access).inspect_err(|_| {
        tracing::warn!(token = grant.token.name, method, "refused a call");
    })?;
    let Some(owner) = grant.owner else { return Ok(()) };
    match thread.map_or_else(|| named_thread(params), |id| Ok(Some(id)))? {
        Some(thread) => service.expect_owner(thread, owner).await,
        None => Ok(()),
    }
}

/// Params that cannot be read are refused here, so that no handler can read them otherwise.
fn named_thread(params: &Json) -> Result<Option<ThreadId>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Named {
        thread_id: Option<ThreadId>,
    }
    read_params::<Named>(params.as_str()).map(|named| named.thread_id)
}
