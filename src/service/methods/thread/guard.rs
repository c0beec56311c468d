//! Becoming a thread's guard, and ceasing to be.

use std::time::Duration;

use crate::{
    protocol::*,
    service::{Service, connections::Caller, error::invalid},
};

pub(crate) async fn thread_guard(
    service: &Service,
    caller: &Caller,
    params: ThreadGuardParams,
) -> Result<ThreadGuardResponse> {
    const DEFAULT_MS: u64 = 5_000;
    const LONGEST_MS: u64 = 600_000;
    let timeout_ms = params.timeout_ms.unwrap_or(DEFAULT_MS);
    if !(1..=LONGEST_MS).contains(&timeout_ms) {
        return Err(invalid(format!("timeoutMs must be from 1 to {LONGEST_MS}")));
    }
    let loaded = service.threads.load(params.thread_id).await?;
    loaded.snapshot().await?;
    caller.reply_next();
    loaded.guard(caller.peer(), Duration::from_millis(timeout_ms));
    Ok(ThreadGuardResponse {})
}

pub(crate) async fn thread_unguard(
    service: &Service,
    caller: &Caller,
    params: ThreadUnguardParams,
) -> Result<ThreadUnguardResponse> {
    service.threads.load(params.thread_id).await?.unguard(caller.peer().id());
    Ok(ThreadUnguardResponse {})
}
