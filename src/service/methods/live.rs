//! Live turns: an editor asks, and an attached agent or the built-in runner answers.

use std::sync::Arc;

use serde::Serialize;

use super::settings::{changed, seen_from};
use crate::{
    model::*,
    protocol::*,
    provider::Model,
    service::{
        Caller, Control, Draft, Incoming, Notice, Owner, Path, Peer, Repeats, RunningTurn, Service,
        conflict, incoming::check_visible, interrupt_if, invalid, relay::Awaiting, runner,
        turn_running,
    },
    store::{Change, Key},
};

impl Service {
    pub(crate) async fn turn_start(
        &self,
        caller: &Caller,
        params: TurnStartParams,
    ) -> Result<TurnStartResponse> {
        let said = Said::new(caller, &params.input, params.client_user_message_id.as_deref())?;
        let mut draft = self.edit(params.thread_id).await?;
        if let Some(turn) = said.earlier_turn(&draft).await? {
            return Ok(TurnStartResponse { turn, seq: draft.seq() });
        }
        draft.expect_active(params.expected_seq)?;
        if let Some(turn) = &params.before_turn_id {
            let target = draft.before_turn(turn).await?;
            draft.move_head(target, Change::Reverted).await?;
        }
        if let Some(running) = draft.running_turn() {
            if !matches!(draft.live().owner(), Some(Owner::Agent(_) | Owner::Task(_))) {
                return Err(turn_running(draft.id(), running));
            }
            let turn = draft.last_turn_as(TurnItemsView::NotLoaded, false).await?;
            return Ok(TurnStartResponse { turn, seq: steer(caller, draft, said).await? });
        }

        draft
            .set_settings(changed(&draft.settings, caller, |settings| params.apply_to(settings))?)
            .await?;
        let (owner, id) = (self.choose_owner(&draft, caller.peer())?, TurnId::generate());
        draft.open_turn(id.clone(), owner.clone()).await?;
        said.append_to(&mut draft).await?;
        let turn = draft.last_turn_as(TurnItemsView::NotLoaded, false).await?;
        let live = Arc::clone(draft.live());
        // Under the lock, so that the owner hears of the turn before any steer or interrupt.
        let dispatch = |draft: &Draft| self.dispatch(draft, &owner, &id, caller, &params);
        let seq = draft.commit_joining(caller, false, dispatch).await?.seq();
        if matches!(&owner, Owner::Agent(agent) if !self.agents.includes(agent.id())) {
            // The agent left while the turn was being stored, too early to be seen as its owner.
            interrupt_if(&live, || {
                live.snapshot().is_some_and(|path| path.running_turn() == Some(&id))
            })
            .await;
        }
        Ok(TurnStartResponse { turn, seq })
    }

    pub(crate) async fn turn_steer(
        &self,
        caller: &Caller,
        params: TurnSteerParams,
    ) -> Result<TurnSteerResponse> {
        let said = Said::new(caller, &params.input, params.client_user_message_id.as_deref())?;
        let draft = self.edit(params.thread_id).await?;
        if let Some(turn) = said.earlier_turn(&draft).await? {
            return Ok(TurnSteerResponse { turn_id: turn.id, seq: draft.seq() });
        }
        draft.expect(params.expected_seq)?;
        expect_running(&draft, &params.expected_turn_id, "steer")?;
        Ok(TurnSteerResponse {
            turn_id: params.expected_turn_id,
            seq: steer(caller, draft, said).await?,
        })
    }

    pub(crate) async fn turn_interrupt(
        &self,
        caller: &Caller,
        params: TurnInterruptParams,
    ) -> Result<TurnInterruptResponse> {
        let mut draft = self.edit(params.thread_id).await?;
        draft.expect(params.expected_seq)?;
        expect_running(&draft, &params.turn_id, "interrupt")?;
        draft.interrupt_turn().await?;
        Ok(TurnInterruptResponse { seq: draft.commit_for(caller).await?.seq() })
    }

    fn choose_owner(&self, path: &Path, editor: &Peer) -> Result<Owner> {
        let no_agent = |message| Err(Error::new(ErrorKind::NoAgent, message));
        let model = &editor.door().model;
        match (self.agents.choose(path.id(), &path.settings), &path.settings.agent, model) {
            (Some(agent), ..) => Ok(Owner::Agent(agent)),
            (None, Some(name), _) => no_agent(format!(
                "the thread's agent, `{name}`, is not attached; have it call agent/attach, or clear `agent` with an empty text to use THREADLE_MODEL"
            )),
            (None, None, Some(model)) => {
                Model::new(model)?;
                Ok(Owner::Task(Arc::<Control>::default()))
            }
            (None, None, None) => no_agent(
                "nothing can answer this turn: attach an agent with agent/attach, or set THREADLE_MODEL_URL and THREADLE_MODEL for the built-in runner".to_owned(),
            ),
        }
    }

    fn dispatch(
        &self,
        draft: &Draft,
        owner: &Owner,
        id: &TurnId,
        caller: &Caller,
        params: &TurnStartParams,
    ) {
        let (door, output_schema) = (caller.peer().door(), params.output_schema.clone());
        match (owner, &door.model) {
            (Owner::Agent(agent), _) => {
                let (thread_id, turn_id, request) = (draft.id(), id.clone(), self.hub.request_id());
                self.awaited.insert(
                    request,
                    Awaiting::Run { thread: thread_id, turn: id.clone(), agent: agent.id() },
                );
                let settings = seen_from(&draft.settings, agent.door());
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
            (Owner::Task(control), Some(model)) => {
                let (service, thread, model) =
                    (self.clone(), Arc::clone(draft.live()), model.clone());
                let turn = RunningTurn {
                    service,
                    thread,
                    id: id.clone(),
                    door: door.clone(),
                    control: Arc::clone(control),
                };
                turn.spawn(|turn| runner::run(turn, model, output_schema));
            }
            _ => {}
        }
    }
}

async fn steer(caller: &Caller, mut draft: Draft, said: Said<'_>) -> Result<Seq> {
    if said.input.is_empty() {
        return Err(invalid("input must not be empty"));
    }
    said.append_to(&mut draft).await?;
    Ok(draft
        .commit_joining(caller, false, |draft| draft.live().steer(said.input.to_vec()))
        .await?
        .seq())
}

fn expect_running(path: &Path, expected: &TurnId, verb: &str) -> Result<()> {
    match path.running_turn() {
        Some(running) if running == expected => Ok(()),
        Some(running) => {
            Err(conflict(format!("expected active turn id `{expected}` but found `{running}`")))
        }
        None => Err(conflict(format!("no active turn to {verb}"))),
    }
}

/// What the user said, as the item that stores it.
struct Said<'a> {
    input: &'a [Json],
    item: ThreadItem,
    receipt: Option<Key>,
}

/// The members of a user's message that its sender decides.
#[derive(Serialize, serde::Deserialize)]
struct Content {
    content: Json,
}

impl<'a> Said<'a> {
    fn new(caller: &Caller, input: &'a [Json], client_id: Option<&str>) -> Result<Self> {
        let empty = ThreadItem::new(
            ItemId::generate(),
            UserMessage { content: Vec::new(), client_id: client_id.map(str::to_owned) },
        );
        let item = empty
            .patched(&Content { content: Json::of(input) })
            .map_err(|cause| invalid(format!("input: {cause}")))?;
        check_visible(&item, caller.peer().extended_items())?;
        Ok(Self { input, item, receipt: client_id.map(Key::client_message) })
    }

    /// The turn that already holds this message, if its `clientUserMessageId` was sent before.
    async fn earlier_turn(&self, path: &Path) -> Result<Option<Turn>> {
        let Some(key) = self.receipt else { return Ok(None) };
        let Some(depth) = path.trail.find(key, Some(0)).await?.pop() else { return Ok(None) };
        let entry = path.trail.entry(depth).await?;
        if !entry.body.parse::<Content>()?.content.same_value(&Json::of(self.input)) {
            return Err(conflict(
                "this clientUserMessageId was used before with other input; give a new message a new id",
            ));
        }
        Ok(Some(
            path.turn(&path.span(entry.marks.turn).await?, TurnItemsView::NotLoaded, false).await?,
        ))
    }

    async fn append_to(&self, draft: &mut Draft) -> Result<()> {
        if !self.input.is_empty() {
            draft
                .append(
                    vec![Incoming::Item { item: self.item.clone(), named: false }],
                    Repeats::AreNew,
                    self.receipt,
                )
                .await?;
        }
        Ok(())
    }
}
