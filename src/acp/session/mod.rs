//! One open session: the editor's requests on it. `events` has what its thread sends back.

mod events;

use std::{collections::HashMap, future::pending, sync::Arc, time::Duration};

use agent_client_protocol_schema::v1::{
    CloseSessionResponse, ContentBlock, LoadSessionResponse, NewSessionResponse, PromptResponse,
    ResumeSessionResponse, SessionConfigOption, SessionConfigOptionValue, SessionInfoUpdate,
    SessionUpdate, SetSessionConfigOptionRequest, SetSessionConfigOptionResponse, StopReason,
};
use tokio::{
    sync::mpsc,
    task::{AbortHandle, JoinSet},
    time::{MissedTickBehavior, interval},
};

use super::{
    Settings,
    commands::{self, SlashCommand},
    content,
    editor::{Editor, Failure},
    list,
    options::{self, Mode},
    permission::Approval,
    session_of,
    transcript::Transcript,
};
use crate::{
    client::{self, Client, Event, Events, RequestId},
    model::{ItemId, Json, Seq, ThreadId, TurnId},
    protocol::{
        ApprovalDecision, ErrorKind, ThreadResumeParams, ThreadResumeResponse, TurnInterruptParams,
        TurnStartParams,
    },
};

/// How often a running command's output is shown.
const OUTPUT_INTERVAL: Duration = Duration::from_millis(100);

/// What the editor asks of a session. Each `id` is that of a request to answer.
pub(super) enum Command {
    Open { id: Json, cwd: String, how: Opening },
    Prompt { id: Json, prompt: Vec<ContentBlock> },
    Set { id: Json, request: SetSessionConfigOptionRequest },
    Cancel,
    Close { id: Json },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Opening {
    New,
    /// The editor is sent the history.
    Load,
    Resume,
}

pub(super) struct Session {
    thread: ThreadId,
    settings: Arc<Settings>,
    editor: Editor,
    /// None once it is lost. The next request connects again, so an idle editor starts no daemon.
    connection: Option<(Client, Events)>,
    /// The last change that the editor knows of. None until the session has been opened.
    seq: Option<Seq>,
    /// The editor's folder. Like the agent, it becomes the thread's with the next message.
    cwd: String,
    agent: Option<String>,
    mode: Mode,
    transcript: Transcript,
    prompts: Vec<Prompt>,
    /// The requests for permission that the editor has open, by the server's id for each.
    approvals: HashMap<u64, (String, AbortHandle)>,
    decisions: JoinSet<(RequestId, Approval, Option<ApprovalDecision>)>,
    /// The `seq` of a revert that the user asked for here, and needs no news of.
    own_revert: Option<Seq>,
}

/// A prompt that is answered when its turn ends.
struct Prompt {
    id: Json,
    turn: TurnId,
    /// The `clientId` of its message, which the editor has already drawn.
    message: String,
    is_cancelled: bool,
}

impl Session {
    pub fn new(thread: ThreadId, settings: Arc<Settings>, editor: Editor) -> Self {
        Self {
            thread,
            agent: settings.agents.first().cloned(),
            settings,
            editor,
            connection: None,
            seq: None,
            cwd: String::new(),
            mode: Mode::default(),
            transcript: Transcript::default(),
            prompts: Vec::new(),
            approvals: HashMap::new(),
            decisions: JoinSet::new(),
            own_revert: None,
        }
    }

    pub async fn run(mut self, mut commands: mpsc::Receiver<Command>) {
        let mut output_due = interval(OUTPUT_INTERVAL);
        output_due.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                command = commands.recv() => match command {
                    Some(command) => self.obey(command).await,
                    None => return self.close().await,
                },
                event = next(&mut self.connection) => match event {
                    Ok(event) => self.hear(&event).await,
                    Err(cause) => self.disconnect(Err(cause.into())).await,
                },
                Some(decided) = self.decisions.join_next() => {
                    // One that was withdrawn has no decision.
                    if let Ok((id, approval, decision)) = decided {
                        self.decide(&id, &approval, decision).await;
                    }
                }
                _ = output_due.tick(), if self.transcript.has_unsent_output() => {
                    self.transcript.show_output();
                }
            }
            self.flush().await;
            if self.seq.is_none() {
                // It could not be opened. What is already queued is still answered.
                commands.close();
            }
        }
    }

    async fn obey(&mut self, command: Command) {
        match command {
            Command::Open { id, cwd, how } => {
                let outcome = self.open(cwd, how).await;
                let is_open = outcome.is_ok();
                self.reply(&id, outcome).await;
                if is_open {
                    self.transcript.push(commands::available());
                }
            }
            Command::Prompt { id, prompt } => {
                if let Err(failure) = self.prompt(id.clone(), prompt).await {
                    self.reply(&id, Err(failure)).await;
                }
            }
            Command::Set { id, request } => {
                let outcome = self.set(request).await;
                self.reply(&id, outcome).await;
            }
            Command::Cancel => self.cancel().await,
            Command::Close { id } => {
                self.close().await;
                self.reply(&id, Ok(Json::of(&CloseSessionResponse::new()))).await;
            }
        }
    }

    async fn open(&mut self, cwd: String, how: Opening) -> Result<Json, Failure> {
        let resumed = self.subscribe(how == Opening::Load, None).await?;
        self.transcript = Transcript::default();
        self.transcript.cwd = resumed.cwd.into();
        self.transcript.takes_notices = self.editor.takes_notices;
        self.cwd = cwd;
        for turn in &resumed.thread.turns {
            self.transcript.replay(turn);
            self.flush().await;
        }
        if let Some(title) = list::title(&resumed.thread).filter(|_| how == Opening::Load) {
            let update = SessionInfoUpdate::new().title(title);
            self.transcript.push(SessionUpdate::SessionInfoUpdate(update));
        }
        let options = self.options();
        Ok(match how {
            Opening::New => {
                Json::of(&NewSessionResponse::new(session_of(self.thread)).config_options(options))
            }
            Opening::Load => Json::of(&LoadSessionResponse::new().config_options(options)),
            Opening::Resume => Json::of(&ResumeSessionResponse::new().config_options(options)),
        })
    }

    /// Follows the thread on a new connection: from the change `after`, or else from now.
    async fn subscribe(
        &mut self,
        with_turns: bool,
        after: Option<Seq>,
    ) -> Result<ThreadResumeResponse, Failure> {
        let client = self.settings.connect().await?;
        let events = client.events();
        let resume = ThreadResumeParams {
            thread_id: self.thread,
            exclude_turns: Some(!with_turns),
            after_seq: after,
            ..ThreadResumeParams::default()
        };
        let resumed = client.call(resume).await.map_err(|error| match error.kind() {
            Some(ErrorKind::NotFound) => Failure::NoSession(self.thread.to_string()),
            _ => error.into(),
        })?;
        // The server puts its open questions to the new connection again.
        self.withdraw_approvals();
        self.connection = Some((client, events));
        self.seq = after.filter(|_| !resumed.resync).or(Some(resumed.seq));
        self.mode = Mode::new(&resumed.approval_policy, &resumed.sandbox);
        Ok(resumed)
    }

    async fn client(&mut self) -> Result<Client, Failure> {
        if self.connection.is_none()
            && self.seq.is_some()
            && self.subscribe(false, self.seq).await?.resync
        {
            self.transcript
                .remark("The thread has changed meanwhile. Open it again to see it all.");
        }
        let client = self.connection.as_ref().map(|(client, _)| client.clone());
        client.ok_or_else(|| Failure::NoSession(self.thread.to_string()))
    }

    /// Starts a turn, or adds to the one that is running.
    async fn prompt(&mut self, id: Json, prompt: Vec<ContentBlock>) -> Result<(), Failure> {
        let client = self.client().await?;
        self.transcript.note_prompt();
        if let Some(command) = SlashCommand::of(&prompt) {
            let report;
            (report, self.own_revert) = command.run(&client, self.thread).await?;
            self.transcript.remark(&report);
            self.reply(&id, Ok(Json::of(&PromptResponse::new(StopReason::EndTurn)))).await;
            return Ok(());
        }
        if prompt.is_empty() {
            return Err(Failure::Invalid("prompt: it is empty".to_owned()));
        }
        let input = prompt.into_iter().map(|block| content::input(block).map(|it| Json::of(&it)));
        let message = ItemId::generate().to_string();
        let start = TurnStartParams {
            thread_id: self.thread,
            input: input.collect::<Result<_, _>>()?,
            client_user_message_id: Some(message.clone()),
            cwd: Some(self.cwd.clone()),
            agent: self.agent.clone(),
            ..TurnStartParams::default()
        };
        let turn = client.call(start).await?.turn.id;
        self.prompts.push(Prompt { id, turn, message, is_cancelled: false });
        Ok(())
    }

    async fn set(&mut self, request: SetSessionConfigOptionRequest) -> Result<Json, Failure> {
        let client = self.client().await?;
        let name = &*request.config_id.0;
        let value = match &request.value {
            SessionConfigOptionValue::ValueId { value } => &*value.0,
            _ => "",
        };
        match (name, Mode::preset(value, self.thread)) {
            (options::MODE, Some((mode, update))) => {
                client.call(update).await?;
                self.mode = mode;
            }
            (options::MODE, None) if value == self.mode.id() => {}
            (options::AGENT, _) if self.settings.agents.iter().any(|agent| agent == value) => {
                self.agent = Some(value.to_owned());
            }
            _ => {
                return Err(Failure::Invalid(format!(
                    "the option `{name}` has no value `{value}`"
                )));
            }
        }
        Ok(Json::of(&SetSessionConfigOptionResponse::new(self.options())))
    }

    fn options(&self) -> Vec<SessionConfigOption> {
        let all = self.settings.agents.iter().map(String::as_str);
        let agent = self.agent.as_deref().map(|chosen| options::agent_option(chosen, all));
        agent.into_iter().chain([self.mode.option()]).collect()
    }

    /// Interrupts the turn that this editor is waiting for, and no other window's.
    async fn cancel(&mut self) {
        self.prompts.iter_mut().for_each(|prompt| prompt.is_cancelled = true);
        let (Some(prompt), Some((client, _))) = (self.prompts.last(), &self.connection) else {
            return;
        };
        let interrupted =
            client.call(TurnInterruptParams::new(self.thread, prompt.turn.clone())).await;
        // After a conflict the turn has ended by itself, and the news of that is on its way.
        if let Some(error) = interrupted.err().filter(|it| it.kind() != Some(ErrorKind::Conflict)) {
            self.transcript.remark(&format!("The turn could not be stopped: {error}"));
        }
    }

    async fn close(&mut self) {
        self.cancel().await;
        self.disconnect(Ok(StopReason::Cancelled)).await;
    }

    /// Stops following the thread, and answers every prompt with `outcome`.
    async fn disconnect(&mut self, outcome: Result<StopReason, Failure>) {
        self.connection = None;
        self.withdraw_approvals();
        self.transcript.end_turn();
        let prompts = std::mem::take(&mut self.prompts);
        self.answer_prompts(prompts, outcome).await;
    }

    /// A prompt that was cancelled ends as that, whatever became of its turn, as ACP requires.
    async fn answer_prompts(&mut self, prompts: Vec<Prompt>, outcome: Result<StopReason, Failure>) {
        for Prompt { id, is_cancelled, .. } in prompts {
            let outcome = if is_cancelled { Ok(StopReason::Cancelled) } else { outcome.clone() };
            self.reply(&id, outcome.map(|reason| Json::of(&PromptResponse::new(reason)))).await;
        }
    }

    /// Answers a request, after the updates that led to the answer.
    async fn reply(&mut self, id: &Json, outcome: Result<Json, Failure>) {
        self.flush().await;
        self.editor.reply(id, outcome).await;
    }

    async fn flush(&mut self) {
        for update in self.transcript.take() {
            self.editor.update(self.thread, update).await;
        }
    }
}

async fn next(connection: &mut Option<(Client, Events)>) -> client::Result<Event> {
    match connection {
        Some((_, events)) => events.next().await,
        None => pending().await,
    }
}
