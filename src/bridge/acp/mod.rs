//! Any agent that speaks the Agent Client Protocol, version 1.
//!
//! It is offered neither `fs` nor `terminal`, and so does all its work itself.

mod call;
mod content;
mod freedom;
mod permission;
mod pi;
mod prompt;
mod record;
mod usage;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    time::Duration,
};

use agent_client_protocol_schema::{ProtocolVersion, v1::*};
use serde_json::Value;
use tokio::time::timeout;

pub(super) use self::freedom::Freedom;
use self::permission::Grant;
use super::{
    Settings,
    executor::Opening,
    failure::Failure,
    process::Process,
    turn::{Ending, Turn},
};
use crate::{harness::Foreign, model::Json, protocol::TurnRunParams, rpc::VERSION};

/// Some agents go on replaying a session after they have answered that it is loaded.
const REPLAY_PAUSE: Duration = Duration::from_millis(300);

pub(super) struct Acp {
    pub process: Process,
    pub window: Option<u64>,
    cwd: PathBuf,
    can: AgentCapabilities,
    session: SessionId,
    modes: Vec<SessionModeId>,
    options: Vec<SessionConfigOption>,
    /// What it prints as it starts, as if the model had said it.
    banner: Option<String>,
    /// The thread's instructions, as the session was last given them.
    instructions: Option<String>,
    /// What the user has allowed for the rest of the session.
    grants: HashSet<Grant>,
}

impl Acp {
    pub async fn start(mut process: Process, cwd: &Path) -> Result<Self, Failure> {
        let session = ClientSessionCapabilities::new().compaction(CompactionCapabilities::new());
        let hello = InitializeRequest::new(ProtocolVersion::V1)
            .client_capabilities(ClientCapabilities::new().session(session))
            .client_info(Implementation::new("threadle", VERSION));
        let answer: InitializeResponse = process.call("initialize", hello).await?.parse()?;
        if answer.protocol_version != ProtocolVersion::V1 {
            let version = answer.protocol_version;
            return Err(Failure::refused(format!("it speaks version {version} of ACP, and not 1")));
        }
        Ok(Self {
            process,
            window: None,
            cwd: cwd.to_owned(),
            can: answer.agent_capabilities,
            session: SessionId::new(""),
            modes: Vec::new(),
            options: Vec::new(),
            banner: None,
            instructions: None,
            grants: HashSet::new(),
        })
    }

    pub async fn open(
        &mut self,
        settings: &Settings,
        run: &TurnRunParams,
        opening: Opening<'_>,
    ) -> Result<String, Failure> {
        let (cwd, servers) = (self.cwd.clone(), servers(settings, run));
        let (id, answer) = match opening {
            Opening::New => {
                let request = NewSessionRequest::new(cwd).mcp_servers(servers);
                let answer = self.process.call("session/new", request).await?;
                (answer.parse::<NewSessionResponse>()?.session_id, answer)
            }
            Opening::Own(id) if self.can.session_capabilities.resume.is_some() => {
                let request = ResumeSessionRequest::new(id.to_owned(), cwd).mcp_servers(servers);
                (request.session_id.clone(), self.process.call("session/resume", request).await?)
            }
            Opening::Own(id) | Opening::Seeded(id) => {
                let request = LoadSessionRequest::new(id.to_owned(), cwd).mcp_servers(servers);
                (request.session_id.clone(), self.load(request).await?)
            }
        };
        // The three answers have these members in common.
        let opened: LoadSessionResponse = answer.read().unwrap_or_default();
        let modes = opened.modes.into_iter().flat_map(|modes| modes.available_modes);
        self.modes = modes.map(|mode| mode.id).collect();
        self.options = opened.config_options.unwrap_or_default();
        let meta = Value::from(opened.meta.unwrap_or_default());
        self.banner = meta["piAcp"]["startupInfo"].as_str().map(str::to_owned);
        if let Opening::Own(_) = opening {
            self.instructions.clone_from(&run.settings.developer_instructions);
        }
        self.session = id;
        Ok(self.session.to_string())
    }

    /// A session's format is the agent's own affair, so one that it replays nothing of is refused.
    async fn load(&mut self, request: LoadSessionRequest) -> Result<Json, Failure> {
        if !self.can.load_session {
            return Err(Failure::refused("it cannot load a session"));
        }
        let mut has_replayed = false;
        let mut hear = |params: &Json| {
            has_replayed |= params.read().is_some_and(|SessionNotification { update, .. }| {
                matches!(
                    update,
                    SessionUpdate::UserMessageChunk(_) | SessionUpdate::AgentMessageChunk(_)
                )
            });
        };
        let answer = self.process.call_hearing("session/load", request, &mut hear).await?;
        while let Ok(Some(message)) = timeout(REPLAY_PAUSE, self.process.incoming.recv()).await {
            match message {
                crate::wire::peer::Incoming::Notification { params, .. } => hear(&params),
                message => self.process.pass_over(message).await,
            }
        }
        if has_replayed { Ok(answer) } else { Err(Failure::refused("it loaded an empty session")) }
    }

    pub async fn run(
        &mut self,
        settings: &Settings,
        run: &TurnRunParams,
        preface: Option<String>,
        turn: &mut Turn,
    ) -> Result<Ending, Failure> {
        let freedom = Freedom::of(&settings.agent, &run.settings)?;
        self.set_mode(freedom.mode(&settings.agent)).await?;
        self.choose(SessionConfigOptionCategory::Model, run.settings.model.as_deref()).await?;
        self.choose(SessionConfigOptionCategory::ThoughtLevel, run.settings.effort.as_deref())
            .await?;
        let instructions = &run.settings.developer_instructions;
        let is_new =
            std::mem::replace(&mut self.instructions, instructions.clone()) != *instructions;
        let instructions = instructions.clone().filter(|_| is_new);
        // Some agents join blocks with nothing between them.
        let mut blocks: Vec<ContentBlock> =
            instructions.into_iter().chain(preface).map(|text| (text + "\n\n").into()).collect();
        blocks.extend(content::blocks(&run.input, &self.can.prompt_capabilities, &self.cwd)?);
        if blocks.is_empty() {
            blocks.push("Go on.".into());
        }
        let ending = self.converse(blocks, freedom, turn).await?;
        if ending == Ending::Completed
            && settings.agent.format() == Some(Foreign::Pi)
            && let Some(error) = pi::last_error(&settings.places, &self.session.0)
        {
            return Err(Failure::refused(error));
        }
        Ok(ending)
    }

    /// Several agents start in a mode in which they decide by themselves, and the model may change it.
    async fn set_mode(&mut self, wanted: &str) -> Result<(), Failure> {
        let offered = |wanted: &str| self.modes.iter().find(|mode| *mode.0 == *wanted).cloned();
        if let Some(mode) = offered(wanted).or_else(|| offered(freedom::ASKING_MODE)) {
            let request = SetSessionModeRequest::new(self.session.clone(), mode);
            self.process.call("session/set_mode", request).await?;
        }
        Ok(())
    }

    /// Picks a value that the agent offers. A thread may name a model of another tool's.
    async fn choose(
        &mut self,
        category: SessionConfigOptionCategory,
        wanted: Option<&str>,
    ) -> Result<(), Failure> {
        let option = self.options.iter().find(|option| option.category.as_ref() == Some(&category));
        let Some((SessionConfigOption { id, kind: SessionConfigKind::Select(select), .. }, wanted)) =
            option.zip(wanted)
        else {
            return Ok(());
        };
        let choices: Vec<_> = match &select.options {
            SessionConfigSelectOptions::Ungrouped(choices) => choices.iter().collect(),
            SessionConfigSelectOptions::Grouped(groups) => {
                groups.iter().flat_map(|it| &it.options).collect()
            }
            _ => Vec::new(),
        };
        let value =
            choices.into_iter().map(|choice| &choice.value).find(|value| *value.0 == *wanted);
        if let Some(value) = value.filter(|value| **value != select.current_value) {
            let request =
                SetSessionConfigOptionRequest::new(self.session.clone(), id.clone(), value.clone());
            let answer = self.process.call("session/set_config_option", request).await?;
            self.options = answer.parse::<SetSessionConfigOptionResponse>()?.config_options;
        }
        Ok(())
    }
}

fn servers(settings: &Settings, run: &TurnRunParams) -> Vec<McpServer> {
    let server = settings.mcp.as_ref().map(|mcp| {
        let args = vec!["mcp".to_owned(), "--thread".to_owned(), run.thread_id.to_string()];
        let env = vec![EnvVariable::new("THREADLE_HOME", &mcp.home)];
        McpServer::Stdio(McpServerStdio::new("threadle", &mcp.program).args(args).env(env))
    });
    server.into_iter().collect()
}
