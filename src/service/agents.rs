//! Attached agents, and which of them answers a thread.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Caller, Peer, PeerId, Service, invalid};
use crate::{
    model::{Settings, ThreadId},
    protocol::*,
};

const OFFERS_PER_CONNECTION: usize = 10_000;

#[derive(Default)]
pub(super) struct Agents(Mutex<Vec<(Agent, Arc<Peer>)>>);

impl Agents {
    /// The closest fit: an agent for this very thread, then the one for the deepest folder that
    /// holds it, then one for any. Among equals, the latest to attach.
    pub fn choose(&self, thread: ThreadId, settings: &Settings) -> Option<Arc<Peer>> {
        let fit = |agent: &Agent| {
            let is_named = settings.agent.as_ref().map(|name| *name == agent.name);
            let in_folder =
                agent.cwd.as_ref().map(|cwd| std::path::Path::new(&settings.cwd).starts_with(cwd));
            let is_for_thread = agent.thread_id.map(|id| id == thread);
            let fits = is_named != Some(false)
                && is_for_thread != Some(false)
                && (is_named == Some(true) || in_folder != Some(false));
            let depth = agent.cwd.as_ref().filter(|_| in_folder == Some(true)).map(String::len);
            fits.then_some((is_for_thread, depth))
        };
        let agents = self.0.lock();
        let fitting = agents
            .iter()
            .filter(|(_, peer)| !peer.is_closed())
            .filter_map(|(agent, peer)| Some((fit(agent)?, peer)));
        fitting.max_by_key(|(fit, _)| *fit).map(|(_, peer)| Arc::clone(peer))
    }

    pub fn includes(&self, peer: PeerId) -> bool {
        self.0.lock().iter().any(|(_, attached)| attached.id() == peer)
    }

    pub fn remove(&self, peer: PeerId) {
        self.0.lock().retain(|(_, attached)| attached.id() != peer);
    }
}

impl Service {
    pub(crate) async fn agent_attach(
        &self,
        caller: &Caller,
        params: AgentAttachParams,
    ) -> Result<AgentAttachResponse> {
        let AgentAttachParams { name, thread_id, cwd } = params;
        if name.trim().is_empty() {
            return Err(invalid("an agent's name must not be empty"));
        }
        if let Some(id) = thread_id {
            self.path(id).await?;
        }
        let peer = caller.peer();
        let agent =
            Agent { name, thread_id, cwd: cwd.map(|cwd| super::absolute(&cwd, peer.door())) };
        let mut agents = self.agents.0.lock();
        agents.retain(|(offer, attached)| attached.id() != peer.id() || *offer != agent);
        if agents.iter().filter(|(_, attached)| attached.id() == peer.id()).count()
            >= OFFERS_PER_CONNECTION
        {
            let message = format!(
                "a connection may attach {OFFERS_PER_CONNECTION} times; attach by folder instead of by thread"
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        caller.reply_next();
        agents.push((agent.clone(), Arc::clone(peer)));
        Ok(AgentAttachResponse { agent })
    }

    pub(crate) async fn agent_list(
        &self,
        _: &Caller,
        _: AgentListParams,
    ) -> Result<AgentListResponse> {
        Ok(AgentListResponse {
            data: self.agents.0.lock().iter().map(|(agent, _)| agent.clone()).collect(),
        })
    }
}
