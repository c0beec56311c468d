//! Runs a coding agent, and attaches it to answer turns. It is a client of the protocol, so the
//! agent has its user's environment, and the daemon still runs nothing.
//!
//! The thread is the truth, and the agent's own session is a cache of it. [`Bridge`] routes the
//! server's requests to a `worker` for each thread, which has a process of its own, and decides
//! whether that goes on with its session or is given a new one. `acp` and `codex` speak to it.

mod acp;
mod agent;
mod codex;
mod executor;
mod failure;
mod process;
mod turn;
mod worker;

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use tokio::{sync::mpsc, task::JoinSet};
use tokio_util::sync::CancellationToken;

pub(crate) use self::agent::Agent;
use self::{
    turn::Turn,
    worker::{Job, Worker},
};
use crate::{
    client::{self, Client, Event, Events},
    harness::Places,
    model::{Json, ThreadId, TurnId},
    protocol::*,
    rpc::Backend,
};

/// Past so many threads, the processes of those with no turn are closed.
const KEPT_THREADS: usize = 16;
/// How many turns, or messages to one turn, may wait. A message past that is seen by the next turn.
const QUEUE: usize = 64;
const RECONNECT: Duration = Duration::from_secs(1);

pub(crate) struct Settings {
    pub agent: Agent,
    pub backend: Backend,
    pub places: Places,
    /// The real path of the folder that bounds the threads which it takes.
    pub within: Option<PathBuf>,
    /// How to start `threadle mcp`, unless no other process can reach the store.
    pub mcp: Option<McpLaunch>,
    /// How long the agent may be silent, while it neither runs a tool nor waits for the user.
    pub timeout: Duration,
    /// How long a thread's process outlives its last turn.
    pub idle: Duration,
}

/// `THREADLE_STORE` and `THREADLE_TOKEN` are left to be inherited: they are secrets, and an agent may put what it is
/// given here on a command line.
pub(crate) struct McpLaunch {
    pub program: PathBuf,
    pub home: String,
}

pub(crate) struct Bridge {
    settings: Arc<Settings>,
    client: Client,
    events: Events,
    threads: HashMap<ThreadId, Route>,
    workers: JoinSet<()>,
}

/// The way to a thread's worker, and to its latest turn.
struct Route {
    jobs: mpsc::Sender<Job>,
    turn: TurnId,
    steers: mpsc::Sender<Vec<Json>>,
    interrupt: CancellationToken,
}

impl Drop for Route {
    fn drop(&mut self) {
        self.interrupt.cancel();
    }
}

impl Bridge {
    pub async fn attach(settings: Arc<Settings>) -> client::Result<Self> {
        let client = Client::over(settings.backend.open().await?, "threadle-agent").await?;
        let events = client.events();
        let cwd = settings.within.as_ref().map(|folder| folder.to_string_lossy().into_owned());
        let name = settings.agent.name.clone();
        client.call(AgentAttachParams { name, thread_id: None, cwd }).await?;
        Ok(Self { settings, client, events, threads: HashMap::new(), workers: JoinSet::new() })
    }

    /// Answers turns until `stop`, and attaches again whenever the server has been lost. It returns
    /// once every process has ended.
    pub async fn serve(mut self, stop: CancellationToken) {
        loop {
            stop.run_until_cancelled(self.route()).await;
            self.threads.clear();
            while self.workers.join_next().await.is_some() {}
            let again = async {
                loop {
                    tokio::time::sleep(RECONNECT).await;
                    if let Ok(attached) = Self::attach(Arc::clone(&self.settings)).await {
                        return attached;
                    }
                }
            };
            let Some(attached) = stop.run_until_cancelled(again).await else { return };
            self = attached;
        }
    }

    /// Returns when the connection has ended.
    async fn route(&mut self) {
        while let Ok(event) = self.events.next().await {
            let Some(id) = &event.id else { continue };
            // If the answer cannot be sent, the next event is the connection's end.
            let _ = match self.take(&event) {
                Ok(()) => self.client.answer(id, AgentResponse {}).await,
                Err(cause) => {
                    let refusal = Error::new(ErrorKind::InvalidRequest, cause.to_string());
                    self.client.decline(id, refusal).await
                }
            };
        }
    }

    fn take(&mut self, event: &Event) -> client::Result<()> {
        let route = |thread, turn: &TurnId| self.threads.get(&thread).filter(|it| it.turn == *turn);
        if let Some((_, steer)) = event.request::<AgentSteerParams>()? {
            if let Some(route) = route(steer.thread_id, &steer.turn_id) {
                let _ = route.steers.try_send(steer.input);
            }
        } else if let Some((_, stop)) = event.request::<AgentInterruptParams>()? {
            route(stop.thread_id, &stop.turn_id).inspect(|route| route.interrupt.cancel());
        } else if let Some((_, run)) = event.request::<TurnRunParams>()? {
            self.run(run)?;
        } else {
            return Err(
                Error::new(ErrorKind::MethodNotFound, "a coding agent only takes turns").into()
            );
        }
        Ok(())
    }

    fn run(&mut self, run: TurnRunParams) -> Result<()> {
        let (thread_id, turn_id) = (run.thread_id, run.turn_id.clone());
        let earlier = self.threads.remove(&thread_id).map(|route| route.jobs.clone());
        let jobs =
            earlier.filter(|jobs| !jobs.is_closed()).unwrap_or_else(|| self.spawn(thread_id));
        let ((steers, steering), interrupt) = (mpsc::channel(QUEUE), CancellationToken::new());
        let turn =
            Turn::new(self.client.clone(), thread_id, turn_id.clone(), steering, interrupt.clone());
        let queued = jobs.try_send(Job { run, turn });
        self.threads.insert(thread_id, Route { jobs, turn: turn_id, steers, interrupt });
        queued.map_err(|_| Error::new(ErrorKind::Busy, "it is still ending the earlier turns"))
    }

    fn spawn(&mut self, thread_id: ThreadId) -> mpsc::Sender<Job> {
        if self.threads.len() >= KEPT_THREADS {
            self.threads.retain(|_, route| !route.steers.is_closed());
        }
        while self.workers.try_join_next().is_some() {}
        let (jobs, queue) = mpsc::channel(QUEUE);
        let worker = Worker::new(Arc::clone(&self.settings), self.client.clone(), thread_id);
        self.workers.spawn(worker.work(queue));
        jobs
    }
}
