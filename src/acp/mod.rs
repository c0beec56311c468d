//! threadle as an agent of the Agent Client Protocol. It is a client of threadle's own protocol, and
//! each of an editor's sessions is a thread.
//!
//! [`serve`] routes the editor's messages. Each open session is a task, in `session`, with a
//! connection of its own. `transcript` turns what happens on a thread into the editor's updates.

mod calls;
mod commands;
mod content;
mod diff;
mod editor;
mod list;
mod options;
mod permission;
mod session;
mod transcript;

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use agent_client_protocol_schema::{ProtocolVersion, v1::*};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::mpsc::{self, error::TrySendError},
    task::JoinSet,
};

use self::{
    editor::{Editor, Failure},
    session::{Command, Opening, Session},
};
use crate::{
    client::{self, Client},
    model::{Json, ThreadId},
    protocol::ThreadStartParams,
    rpc::{Backend, VERSION},
    wire::peer::{Incoming, Peer},
};

/// How many sessions may be open, together with the lists being read.
const MAX_TASKS: usize = 1024;
/// How many requests may wait for one session.
const MAILBOX: usize = 64;

pub(crate) struct Settings {
    pub backend: Backend,
    /// The coding agents that run in this process. The first answers, until the user picks another.
    pub agents: Vec<String>,
}

impl Settings {
    async fn connect(&self) -> client::Result<Client> {
        Client::over(self.backend.open().await?, "threadle-acp").await
    }
}

struct Router {
    settings: Arc<Settings>,
    editor: Editor,
    sessions: HashMap<ThreadId, mpsc::Sender<Command>>,
    tasks: JoinSet<()>,
}

/// Serves one editor until its input ends. Its turns that are still running are then interrupted.
pub(crate) async fn serve(
    settings: Arc<Settings>,
    input: impl AsyncRead + Unpin + Send + 'static,
    output: impl AsyncWrite + Unpin + Send + 'static,
) {
    let (peer, mut incoming) = Peer::new(input, output);
    let editor = Editor { peer, takes_notices: false };
    let mut router = Router { settings, editor, sessions: HashMap::new(), tasks: JoinSet::new() };
    while let Some(message) = incoming.recv().await {
        match message {
            Incoming::Request { id, method, params } => {
                if let Err(failure) = router.request(id.clone(), &method, &params).await {
                    router.editor.reply(&id, Err(failure)).await;
                }
            }
            Incoming::Notification { method, params } => router.notification(&method, &params),
            Incoming::Invalid { id, error } => {
                router.editor.reply(&id, Err(Failure::Refused(error.into()))).await;
            }
        }
    }
    router.sessions.clear();
    while router.tasks.join_next().await.is_some() {}
    router.editor.peer.close().await;
}

impl Router {
    /// Answers the request, or hands it to a task that will.
    async fn request(&mut self, id: Json, method: &str, params: &Json) -> Result<(), Failure> {
        match method {
            "initialize" => {
                let InitializeRequest { client_capabilities, .. } = params.parse()?;
                let session = client_capabilities.session;
                self.editor.takes_notices = session.is_some_and(|it| it.notices.is_some());
                self.editor.reply(&id, Ok(Json::of(&greeting()))).await;
                Ok(())
            }
            "session/new" => {
                let NewSessionRequest { cwd, .. } = params.parse()?;
                let cwd = folder(cwd)?;
                let agent = self.settings.agents.first().cloned();
                let start = ThreadStartParams { cwd: Some(cwd.clone()), agent, ..<_>::default() };
                let thread = self.settings.connect().await?.call(start).await?.thread.id;
                self.open(thread, Command::Open { id, cwd, how: Opening::New })
            }
            "session/load" => {
                let LoadSessionRequest { session_id, cwd, .. } = params.parse()?;
                let command = Command::Open { id, cwd: folder(cwd)?, how: Opening::Load };
                self.open(thread_of(&session_id)?, command)
            }
            "session/resume" => {
                let ResumeSessionRequest { session_id, cwd, .. } = params.parse()?;
                let command = Command::Open { id, cwd: folder(cwd)?, how: Opening::Resume };
                self.open(thread_of(&session_id)?, command)
            }
            "session/list" => {
                let request = params.parse()?;
                let (settings, editor) = (Arc::clone(&self.settings), self.editor.clone());
                self.spawn(async move {
                    let page = list::sessions(&settings, request).await;
                    editor.reply(&id, page.map(|page| Json::of(&page))).await;
                })
            }
            "session/prompt" => {
                let PromptRequest { session_id, prompt, .. } = params.parse()?;
                self.send(&session_id, Command::Prompt { id, prompt })
            }
            "session/set_config_option" => {
                let request: SetSessionConfigOptionRequest = params.parse()?;
                self.send(&request.session_id.clone(), Command::Set { id, request })
            }
            "session/close" => {
                let CloseSessionRequest { session_id, .. } = params.parse()?;
                self.send(&session_id, Command::Close { id })?;
                self.sessions.remove(&thread_of(&session_id)?);
                Ok(())
            }
            _ => Err(Failure::NoMethod(method.chars().take(100).collect())),
        }
    }

    /// A notification has no reply, so one that is wrong or unknown is dropped.
    fn notification(&self, method: &str, params: &Json) {
        if method == "session/cancel"
            && let Some(CancelNotification { session_id, .. }) = params.read()
        {
            let _ = self.send(&session_id, Command::Cancel);
        }
    }

    fn open(&mut self, thread: ThreadId, command: Command) -> Result<(), Failure> {
        self.sessions.retain(|_, mailbox| !mailbox.is_closed());
        if !self.sessions.contains_key(&thread) {
            let (mailbox, commands) = mpsc::channel(MAILBOX);
            let session = Session::new(thread, Arc::clone(&self.settings), self.editor.clone());
            self.spawn(session.run(commands))?;
            self.sessions.insert(thread, mailbox);
        }
        self.send(&session_of(thread), command)
    }

    /// Never waits: the next message may be the answer that the session is waiting for.
    fn send(&self, session: &SessionId, command: Command) -> Result<(), Failure> {
        let not_open = || Failure::NotOpen(session.to_string());
        let mailbox = self.sessions.get(&thread_of(session)?).ok_or_else(not_open)?;
        mailbox.try_send(command).map_err(|refusal| match refusal {
            TrySendError::Full(_) => Failure::Busy,
            TrySendError::Closed(_) => not_open(),
        })
    }

    fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) -> Result<(), Failure> {
        while self.tasks.try_join_next().is_some() {}
        if self.tasks.len() >= MAX_TASKS {
            return Err(Failure::Busy);
        }
        self.tasks.spawn(task);
        Ok(())
    }
}

/// Version 1 is the answer to any version: an editor that cannot speak it then says so.
fn greeting() -> InitializeResponse {
    let sessions = SessionCapabilities::new()
        .list(SessionListCapabilities::new())
        .resume(SessionResumeCapabilities::new())
        .close(SessionCloseCapabilities::new());
    let capabilities = AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(PromptCapabilities::new().image(true).embedded_context(true))
        .session_capabilities(sessions);
    InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(capabilities)
        .agent_info(Implementation::new("threadle", VERSION))
}

fn session_of(thread: ThreadId) -> SessionId {
    SessionId::new(thread.to_string())
}

fn thread_of(session: &SessionId) -> Result<ThreadId, Failure> {
    session.0.parse().map_err(|_| Failure::NoSession(session.0.chars().take(100).collect()))
}

fn folder(cwd: PathBuf) -> Result<String, Failure> {
    match cwd.is_absolute() {
        true => Ok(cwd.to_string_lossy().into_owned()),
        false => Err(Failure::Invalid(format!("cwd: `{}` is not an absolute path", cwd.display()))),
    }
}
