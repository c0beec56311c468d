//! Attached agents, and which of them answers a thread.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{
    model::{Settings, ThreadId},
    protocol::{Agent, Error, ErrorKind, Result},
    service::connections::{Caller, Peer, PeerId},
};

const OFFERS_PER_CONNECTION: usize = 10_000;

#[derive(Default)]
pub(crate) struct Agents(Mutex<Vec<(Agent, Arc<Peer>)>>);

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

    /// Takes the offer. Its reply goes out ahead of any turn that the agent is given.
    pub fn attach(&self, caller: &Caller, agent: Agent) -> Result<()> {
        let peer = caller.peer();
        let mut agents = self.0.lock();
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
        agents.push((agent, Arc::clone(peer)));
        Ok(())
    }

    pub fn all(&self) -> Vec<Agent> {
        self.0.lock().iter().map(|(agent, _)| agent.clone()).collect()
    }

    pub fn includes(&self, peer: PeerId) -> bool {
        self.0.lock().iter().any(|(_, attached)| attached.id() == peer)
    }

    pub fn remove(&self, peer: PeerId) {
        self.0.lock().retain(|(_, attached)| attached.id() != peer);
    }
}
