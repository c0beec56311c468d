//! An agent's process, and the JSON-RPC connection to it.

use std::{io, path::Path, pin::pin, process::Stdio, time::Duration};

use futures_util::FutureExt;
use serde::Serialize;
use serde_json::json;
use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, Command},
    sync::mpsc,
    time::timeout,
};
use tokio_util::task::AbortOnDropHandle;

use super::{Agent, failure::Failure};
use crate::{
    model::Json,
    platform::{self, ProcessGroup},
    wire::peer::{Incoming, Peer, PeerError},
};

/// How long a process gets to end by itself, or to wind a turn down.
pub(super) const GRACE: Duration = Duration::from_secs(5);
const LAST_WORDS_BYTES: usize = 4096;

pub(super) struct Process {
    pub peer: Peer,
    pub incoming: mpsc::Receiver<Incoming>,
    /// How long it may be silent.
    pub patience: Duration,
    group: ProcessGroup,
    child: Child,
    stderr: Option<AbortOnDropHandle<String>>,
}

impl Process {
    pub fn spawn(agent: &Agent, cwd: &Path, patience: Duration) -> Result<Self, Failure> {
        let mut command = Command::new(&agent.command[0]);
        command.args(&agent.command[1..]).current_dir(cwd).env("PWD", cwd);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let wanted = agent.profile.and_then(|profile| profile.env);
        command.envs(wanted.filter(|(name, _)| std::env::var_os(name).is_none()));
        platform::in_own_group(command.as_std_mut());
        let mut child = command.spawn().map_err(Failure::Spawn)?;
        let (Some(id), Some(input), Some(output)) =
            (child.id(), child.stdin.take(), child.stdout.take())
        else {
            return Err(Failure::Spawn(io::ErrorKind::BrokenPipe.into()));
        };
        let stderr =
            child.stderr.take().map(last_words).map(tokio::spawn).map(AbortOnDropHandle::new);
        let (peer, incoming) = Peer::new(output, input);
        Ok(Self { peer, incoming, patience, group: ProcessGroup::led_by(id), child, stderr })
    }

    /// Makes a call outside a turn, and gives `hear` the notifications that come before its answer.
    pub async fn call_hearing(
        &mut self,
        method: &str,
        params: impl Serialize,
        mut hear: impl FnMut(&Json),
    ) -> Result<Json, Failure> {
        let (peer, patience) = (self.peer.clone(), self.patience);
        let mut answer = pin!(timeout(patience, peer.call(method, params)));
        loop {
            tokio::select! {
                biased;
                Some(message) = self.incoming.recv() => match message {
                    Incoming::Notification { params, .. } => hear(&params),
                    message => self.pass_over(message).await,
                },
                answer = &mut answer => {
                    return self.outcome(answer.map_err(|_| Failure::Silent(patience))?).await;
                }
            }
        }
    }

    pub async fn call(&mut self, method: &str, params: impl Serialize) -> Result<Json, Failure> {
        self.call_hearing(method, params, |_| {}).await
    }

    pub async fn outcome(&mut self, answer: Result<Json, PeerError>) -> Result<Json, Failure> {
        match answer {
            Ok(result) => Ok(result),
            Err(PeerError::Refused(error)) => Err(Failure::of_error(&error)),
            Err(PeerError::Closed) => Err(self.ended().await),
        }
    }

    /// Drops a message that nobody wants. A request is refused, so that the agent does not wait.
    pub async fn pass_over(&self, message: Incoming) {
        if let Incoming::Request { id, .. } = message {
            let error = json!({"code": -32601, "message": "Method not found"});
            // A closed connection shows at the next read.
            let _ = self.peer.reply(&id, Err::<(), _>(error)).await;
        }
    }

    pub async fn answer(&self, id: &Json, result: impl Serialize) {
        let _ = self.peer.reply(id, Ok::<_, ()>(result)).await;
    }

    /// Passes over what it sends between turns, and returns if it ends.
    pub async fn idle(&mut self) {
        while let Some(message) = self.incoming.recv().await {
            self.pass_over(message).await;
        }
    }

    /// The failure of a process whose output has ended.
    pub async fn ended(&mut self) -> Failure {
        let _ = timeout(GRACE, self.child.wait()).await;
        self.group.kill();
        let Some(reading) = self.stderr.take() else { return Failure::Ended(String::new()) };
        Failure::Ended(
            timeout(GRACE, reading.map(Result::ok)).await.ok().flatten().unwrap_or_default(),
        )
    }

    /// Lets it end what it has started, and then ends whatever is left of its group.
    pub async fn close(mut self) {
        self.group.terminate();
        let _ = timeout(GRACE, async { tokio::join!(self.peer.close(), self.child.wait()) }).await;
        self.group.kill();
        let _ = self.child.wait().await;
    }
}

async fn last_words(mut stderr: ChildStderr) -> String {
    let mut tail = Vec::new();
    while stderr.read_buf(&mut tail).await.is_ok_and(|read| read > 0) {
        tail.drain(..tail.len().saturating_sub(LAST_WORDS_BYTES));
    }
    String::from_utf8_lossy(&tail).into_owned()
}
