//! Starting a turn, on the node that has whoever answers it.

use std::sync::Arc;

use super::{Broker, Prompt, RunningTurn, agents::Place, relay::Awaiting, runner};
use crate::{
    model::{TurnId, TurnItemsView},
    protocol::*,
    provider::Model,
    service::{
        connections::{Caller, Notice, Peer},
        error::turn_running,
        history::{ThreadSnapshot, branch_summary},
        thread::{Control, Draft, LoadedThread, TurnOwner, changed_settings},
    },
    store::{Change, Lease, NodeId},
};

pub(super) enum Started {
    Here(TurnStartResponse),
    /// Nothing was written. That node has the agent, or runs the turn that the prompt would steer.
    Elsewhere(NodeId),
}

impl Broker {
    /// `summary` is of the branch that `beforeTurnId` leaves.
    pub async fn start(
        self: &Arc<Self>,
        caller: &Caller,
        loaded: &Arc<LoadedThread>,
        prompt: Prompt<'_>,
        params: &TurnStartParams,
        summary: Option<BranchSummaryRequest>,
    ) -> Result<TurnStartResponse> {
        match self.start_here(caller, loaded, prompt, params, summary.as_ref()).await? {
            Started::Here(response) => Ok(response),
            Started::Elsewhere(node) => self.start_on(node, caller, params, summary).await,
        }
    }

    pub(super) async fn start_here(
        self: &Arc<Self>,
        caller: &Caller,
        loaded: &Arc<LoadedThread>,
        prompt: Prompt<'_>,
        params: &TurnStartParams,
        summary: Option<&BranchSummaryRequest>,
    ) -> Result<Started> {
        let mut draft = loaded.edit().await?;
        if let Some(turn) = prompt.earlier_turn(draft.snapshot()).await? {
            return Ok(Started::Here(TurnStartResponse { turn, seq: draft.seq() }));
        }
        draft.expect_active(params.expected_seq)?;
        if let Some(turn) = &params.before_turn_id {
            let target = draft.history().before_turn(turn).await?;
            let summary = branch_summary(draft.history(), &target, summary).await?;
            draft.move_head(target, Change::Reverted).await?;
            draft.add_branch_summary(summary).await?;
        }
        if let Some(running) = draft.snapshot().running_turn() {
            if let Some(Lease::Node(node)) = draft.record().state.open_turn
                && node != self.threads.store.node()
                && !loaded.is_ephemeral()
            {
                return Ok(Started::Elsewhere(node));
            }
            if !matches!(
                draft.thread().turn_owner(),
                Some(TurnOwner::Agent(_) | TurnOwner::Task(_))
            ) {
                return Err(turn_running(draft.id(), running));
            }
            let turn = draft.snapshot().last_turn_as(TurnItemsView::NotLoaded, false).await?;
            let seq = prompt.steer(caller, draft).await?;
            return Ok(Started::Here(TurnStartResponse { turn, seq }));
        }

        draft
            .set_settings(changed_settings(draft.settings(), caller, |settings| {
                params.apply_to(settings)
            })?)
            .await?;
        let owner =
            match self.agents.choose(draft.snapshot(), caller.peer(), !loaded.is_ephemeral()) {
                Some(Place::Node(node, _)) => return Ok(Started::Elsewhere(node)),
                Some(Place::Here(agent)) => TurnOwner::Agent(agent),
                None => built_in_runner(draft.snapshot(), caller.peer())?,
            };
        let id = TurnId::generate();
        draft.open_turn(id.clone(), owner.clone()).await?;
        prompt.append_to(&mut draft).await?;
        let turn = draft.snapshot().last_turn_as(TurnItemsView::NotLoaded, false).await?;
        // Under the lock, so that the owner hears of the turn before any steer or interrupt.
        let dispatch = |draft: &Draft| self.dispatch(draft, &owner, &id, caller, params);
        let seq = draft.commit_joining(caller, false, dispatch).await?.seq();
        if matches!(&owner, TurnOwner::Agent(agent) if !self.agents.includes(agent.id())) {
            // The agent left while the turn was being stored, too early to be seen as its owner.
            loaded
                .interrupt_if(super::AGENT_LEFT, || {
                    loaded.last_seen().is_some_and(|snapshot| snapshot.running_turn() == Some(&id))
                })
                .await;
        }
        Ok(Started::Here(TurnStartResponse { turn, seq }))
    }

    /// Sets the owner to work on the turn that `draft` has opened.
    fn dispatch(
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

/// The owner of a turn that no agent answers.
fn built_in_runner(snapshot: &ThreadSnapshot, editor: &Peer) -> Result<TurnOwner> {
    let why = match (&snapshot.settings.agent, &editor.config().model) {
        (None, Some(model)) => {
            Model::new(model)?;
            return Ok(TurnOwner::Task(Arc::<Control>::default()));
        }
        (Some(name), _) => format!(
            "the thread's agent, `{name}`, is not attached; have it call agent/attach, or clear \
             `agent` with an empty text to use THREADLE_MODEL"
        ),
        (None, None) if editor.shares_agents() => "nothing can answer this turn: attach an agent \
            with agent/attach, or set THREADLE_MODEL_URL and THREADLE_MODEL for the built-in runner"
            .to_owned(),
        (None, None) => "nothing can answer this turn: attach an agent with this owner's token, \
            or use a token that was made with sharedAgents"
            .to_owned(),
    };
    Err(Error::new(ErrorKind::NoAgent, why))
}
