//! One thread's turns.
//!
//! One rule covers a fork, a revert, a checkout, a compaction, a redaction, a restart and a change of
//! agent. If the context has gained nothing but the new message since the bound session last saw it,
//! that session goes on. Otherwise a new one is seeded. No session is ever rewritten.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::{sync::mpsc, time::timeout};

use super::{
    Settings,
    executor::{Executor, Opening},
    failure::Failure,
    turn::{Ending, Turn},
};
use crate::{
    client::{self, Client},
    model::{ItemBody, Seq, ThreadId, ThreadItem, TurnStatus},
    protocol::*,
    resume::{Carried, Session},
};

/// The `seq` of a session that cannot go on. No context has it.
const STALE: Seq = 0;

pub(super) struct Job {
    pub run: TurnRunParams,
    pub turn: Turn,
}

pub(super) struct Worker {
    settings: Arc<Settings>,
    client: Client,
    thread_id: ThreadId,
    live: Option<Live>,
    window: Option<u64>,
}

/// A process, and the session that it has open.
struct Live {
    executor: Executor,
    session: String,
    cwd: PathBuf,
    /// How far this process has brought the session.
    seq: Seq,
}

/// What the agent needs for a turn.
struct Ready {
    live: Live,
    /// The history, where it could not be given as a session.
    preface: Option<String>,
    /// The thread's `seq` when its context was read.
    seq: Seq,
}

impl Worker {
    pub fn new(settings: Arc<Settings>, client: Client, thread_id: ThreadId) -> Self {
        Self { settings, client, thread_id, live: None, window: None }
    }

    pub async fn work(mut self, mut jobs: mpsc::Receiver<Job>) {
        loop {
            let job = match &mut self.live {
                None => jobs.recv().await,
                Some(live) => tokio::select! {
                    biased;
                    _ = timeout(self.settings.idle, live.executor.idle()) => {
                        self.close().await;
                        continue;
                    }
                    job = jobs.recv() => job,
                },
            };
            let Some(job) = job else { return self.close().await };
            self.take(job).await;
        }
    }

    async fn close(&mut self) {
        if let Some(live) = self.live.take() {
            live.executor.close().await;
        }
    }

    async fn take(&mut self, Job { run, mut turn }: Job) {
        let outcome = self.answer(&run, &mut turn).await;
        let is_sound = matches!(outcome, Ok(_) | Err(Failure::Refused(_) | Failure::Policy(_)));
        let mut close = TurnCloseParams::new(self.thread_id, run.turn_id);
        match outcome {
            Ok(Ending::Completed) => {}
            Ok(Ending::Interrupted) => close.status = Some(TurnStatus::Interrupted),
            Err(failure) => close.error = Some(failure.into_error(&self.settings.agent)),
        }
        // It fails if the turn has ended already, or if the server is lost, which ends it too.
        let _ = self.client.call(close).await;
        if !is_sound {
            self.close().await;
        }
    }

    async fn answer(&mut self, run: &TurnRunParams, turn: &mut Turn) -> Result<Ending, Failure> {
        Executor::check(&self.settings, &run.settings)?;
        let cwd = self.folder(&run.settings.cwd)?;
        let ready = turn.interrupt.run_until_cancelled(self.prepare(run, cwd)).await;
        let Some(Ready { live, preface, seq }) = ready.transpose()? else {
            return Ok(Ending::Interrupted);
        };
        turn.seq = seq;
        let live = self.live.insert(live);
        let outcome = live.executor.run(&self.settings, run, preface, turn).await;
        self.window = live.executor.window().or(self.window);
        let session = live.session.clone();
        let reached = match &outcome {
            Ok(_) => self.reached(seq, turn).await?,
            // Whether the agent kept the message is not known.
            Err(_) => STALE,
        };
        self.bind(&session, reached).await?;
        self.live.iter_mut().for_each(|live| live.seq = reached);
        outcome
    }

    /// The folder's real path, if the agent may work there.
    fn folder(&self, given: &str) -> Result<PathBuf, Failure> {
        let real = Path::new(given).canonicalize().ok().filter(|real| real.is_dir());
        let real = real.ok_or_else(|| Failure::NoFolder(given.to_owned()))?;
        match self.settings.within.clone().filter(|bound| !real.starts_with(bound)) {
            Some(bound) => Err(Failure::Outside { folder: real.display().to_string(), bound }),
            None => Ok(real),
        }
    }

    async fn prepare(&mut self, run: &TurnRunParams, cwd: PathBuf) -> Result<Ready, Failure> {
        let bound = self.bound_session(run).await?;
        let goes_on = |live: &mut Live| {
            live.cwd == cwd
                && bound.as_ref().is_some_and(|(it, _)| {
                    it.session_id == live.session && it.seq == Some(live.seq)
                })
        };
        if let (Some(live), Some((_, seq))) = (self.live.take_if(goes_on), &bound) {
            return Ok(Ready { live, preface: None, seq: *seq });
        }
        self.close().await;
        let (settings, thread_id) = (&*self.settings, self.thread_id);
        let read = ThreadReadParams { thread_id, include_turns: None };
        let is_ephemeral = self.client.call(read).await?.thread.ephemeral;
        let mut executor = Executor::start(settings, &cwd).await?;
        let ready = |executor, session, preface, seq| {
            Ok(Ready {
                live: Live { executor, session, cwd: cwd.clone(), seq: STALE },
                preface,
                seq,
            })
        };
        if let Some((Binding { session_id, .. }, seq)) = &bound {
            match executor.open(settings, run, Opening::Own(session_id), is_ephemeral).await {
                Err(Failure::Refused(_)) => {}
                opened => return ready(executor, opened?, None, *seq),
            }
        }
        let format = settings.agent.format();
        let mut carried =
            Carried::before(&self.client, thread_id, Some(&run.turn_id), format, self.window)
                .await?;
        carried.transcript.settings.cwd = cwd.to_string_lossy().into_owned();
        if let Some(tool) = format.filter(|_| carried.has_history && !is_ephemeral) {
            let written =
                Session::write(&self.client, &settings.places, tool, &mut carried, true).await;
            let id = written.map_err(Failure::Seed)?.id;
            match executor.open(settings, run, Opening::Seeded(&id), is_ephemeral).await {
                Err(Failure::Refused(_)) => {}
                opened => return ready(executor, opened?, None, carried.seq),
            }
        }
        let session = executor.open(settings, run, Opening::New, is_ephemeral).await?;
        self.bind(&session, STALE).await?;
        let preface = carried.has_history.then(|| carried.transcript.as_text());
        ready(executor, session, preface, carried.seq)
    }

    /// The agent's latest session with the thread's `seq`, if it lacks only this turn's message.
    async fn bound_session(&self, run: &TurnRunParams) -> client::Result<Option<(Binding, Seq)>> {
        let bindings = self.client.call(ThreadBindingsListParams::new(self.thread_id)).await?.data;
        let tool = self.settings.agent.tool();
        let latest = bindings.into_iter().find(|binding| binding.driven && binding.tool == tool);
        let Some((Some(after), binding)) =
            latest.map(|it| (it.seq.filter(|seq| *seq != STALE), it))
        else {
            return Ok(None);
        };
        let new = self.context_after(after).await?;
        let is_only_message = !new.reset && new.items.len() == usize::from(!run.input.is_empty());
        Ok(is_only_message.then_some((binding, new.seq)))
    }

    /// How far the session has got at the end of a turn that began at `from`. Meanwhile the context
    /// may have been changed, or have gained a message that came too late for the agent.
    async fn reached(&self, from: Seq, turn: &Turn) -> client::Result<Seq> {
        let new = self.context_after(from).await?;
        let items = new.items.into_iter().filter_map(|json| ThreadItem::try_from(json).ok());
        let told = |item: &ThreadItem| {
            matches!(item.body(), ItemBody::UserMessage(_) | ItemBody::HookPrompt(_))
        };
        Ok(match turn.interrupt.is_cancelled() {
            _ if new.reset => STALE,
            // The next turn may have begun.
            true if turn.steers.is_empty() => turn.seq,
            false if items.filter(told).count() <= turn.delivered => new.seq,
            _ => STALE,
        })
    }

    async fn context_after(&self, seq: Seq) -> client::Result<ThreadContextResponse> {
        let params =
            ThreadContextParams { thread_id: self.thread_id, format: None, after_seq: Some(seq) };
        self.client.call(params).await
    }

    async fn bind(&self, session: &str, seq: Seq) -> client::Result<()> {
        let mut binding = Binding::new(self.settings.agent.tool(), session);
        (binding.driven, binding.seq) = (true, Some(seq));
        self.client.call(ThreadBindParams::new(self.thread_id, binding)).await.map(drop)
    }
}
