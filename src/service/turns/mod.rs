//! Live turns: an editor asks, and an attached agent or the built-in runner answers.

mod agents;
mod compact;
mod prompt;
mod relay;
mod runner;
mod running;

use std::sync::Arc;

use self::{
    agents::Agents,
    relay::{Awaited, Awaiting},
};
pub(crate) use self::{compact::compact_in_turn, prompt::Prompt, running::RunningTurn};
use crate::{
    model::TurnId,
    protocol::{Error, ErrorKind, Result, ServerRequest, TurnRunParams, TurnStartParams},
    provider::Model,
    service::{
        compaction::Compactor,
        connections::{Caller, Notice, Peer, PeerId},
        history::ThreadSnapshot,
        indexing::Indexer,
        tasks::Tasks,
        thread::{Control, Draft, Threads, TurnOwner},
    },
};

/// Hands each turn to whoever answers it, and carries what passes between that owner and the
/// thread's subscribers.
pub(crate) struct Broker {
    pub agents: Agents,
    awaited: Awaited,
    threads: Arc<Threads>,
    compactor: Compactor,
    indexer: Arc<Indexer>,
    tasks: Tasks,
}

impl Broker {
    pub fn new(
        threads: Arc<Threads>,
        compactor: Compactor,
        indexer: Arc<Indexer>,
        tasks: Tasks,
    ) -> Self {
        let (agents, awaited) = Default::default();
        Self { agents, awaited, threads, compactor, indexer, tasks }
    }

    /// Forgets a connection that has ended.
    pub fn forget(&self, peer: PeerId) {
        self.agents.remove(peer);
        self.awaited.forget_agent(peer);
    }

    /// Who answers a turn that `editor` starts.
    pub fn choose_owner(&self, snapshot: &ThreadSnapshot, editor: &Peer) -> Result<TurnOwner> {
        let no_agent = |message| Err(Error::new(ErrorKind::NoAgent, message));
        let model = &editor.config().model;
        match (self.agents.choose(snapshot.id(), &snapshot.settings), &snapshot.settings.agent, model) {
            (Some(agent), ..) => Ok(TurnOwner::Agent(agent)),
            (None, Some(name), _) => no_agent(format!(
                "the thread's agent, `{name}`, is not attached; have it call agent/attach, or clear `agent` with an empty text to use THREADLE_MODEL"
            )),
            (None, None, Some(model)) => {
                Model::new(model)?;
                Ok(TurnOwner::Task(Arc::<Control>::default()))
            }
            (None, None, None) => no_agent(
                "nothing can answer this turn: attach an agent with agent/attach, or set THREADLE_MODEL_URL and THREADLE_MODEL for the built-in runner".to_owned(),
            ),
        }
    }

    /// Sets the owner to work on the turn that `draft` has opened.
    pub fn dispatch(
        self: &Arc<Self>,
        draft: &Draft,
        owner: &TurnOwner,
        id: &TurnId,
        caller: &Caller,
        params: &TurnStartParams,
    ) {
        let (client, output_schema) = (caller.config(), params.output_schema.clone());
        match (owner, &client.model) {
            (TurnOwner::Agent(agent), _) => {
                let (thread_id, turn_id, request) =
                    (draft.id(), id.clone(), self.threads.hub.request_id());
                self.awaited.insert(
                    request,
                    Awaiting::Run { thread: thread_id, turn: id.clone(), agent: agent.id() },
                );
                let settings = agent.config().effective(draft.settings());
                let run = TurnRunParams {
                    thread_id,
                    turn_id,
                    input: params.input.clone(),
                    settings,
                    output_schema,
                };
                agent.send(&Notice::request(
                    request,
                    <TurnRunParams as ServerRequest>::METHOD,
                    &run,
                ));
            }
            (TurnOwner::Task(control), Some(model)) => {
                let (broker, thread, model) =
                    (self.clone(), Arc::clone(draft.thread()), model.clone());
                let turn = RunningTurn {
                    broker,
                    thread,
                    id: id.clone(),
                    client: client.clone(),
                    control: Arc::clone(control),
                };
                turn.spawn(|turn| runner::run(turn, model, output_schema));
            }
            _ => {}
        }
    }
}
