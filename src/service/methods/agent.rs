//! Attaching agents, and relaying what they send to a thread's subscribers.

use crate::{
    model::Json,
    protocol::*,
    service::{
        Service,
        connections::{Caller, Notice},
        error::invalid,
        thread::{Progress, check_length},
    },
};

pub(crate) async fn agent_attach(
    service: &Service,
    caller: &Caller,
    params: AgentAttachParams,
) -> Result<AgentAttachResponse> {
    let AgentAttachParams { name, thread_id, cwd } = params;
    if name.trim().is_empty() {
        return Err(invalid("an agent's name must not be empty"));
    }
    check_length("name", &name)?;
    check_length("cwd", cwd.as_deref().unwrap_or_default())?;
    if let Some(id) = thread_id {
        service.threads.snapshot(id).await?;
    }
    let peer = caller.peer();
    let agent = Agent { name, thread_id, cwd: cwd.map(|cwd| peer.config().absolute(&cwd)) };
    service.broker.agents.attach(caller, agent.clone()).await?;
    Ok(AgentAttachResponse { agent })
}

pub(crate) async fn agent_list(
    service: &Service,
    caller: &Caller,
    _: AgentListParams,
) -> Result<AgentListResponse> {
    Ok(AgentListResponse { data: service.broker.agents.seen_by(caller.peer()) })
}

/// Any of the requests that a turn's owner puts to the subscribers.
pub(crate) async fn relayed_request(
    service: &Service,
    caller: &Caller,
    method: &'static str,
    params: Json,
) -> Result<Json> {
    service.broker.relay(caller, method, params).await
}

/// Relays an owner's progress. A notification has no reply, so a refusal is a `warning`.
pub(crate) async fn relayed_notification(
    service: &Service,
    caller: &Caller,
    method: &'static str,
    params: Result<Json>,
) {
    let (peer, mut thread_id) = (caller.peer(), None);
    let relayed = async {
        let params = params?;
        check_relayed_notification(method, &params)?;
        let progress: Progress = params.parse()?;
        let loaded = service.threads.load(*thread_id.insert(progress.thread_id)).await?;
        loaded.relay(Some(peer.id()), method, progress, params)
    };
    if let Err(error) = relayed.await {
        let message = format!("{method} was not relayed: {}", error.message);
        peer.send(&Notice::new(&WarningNotification { thread_id, message }));
    }
}
