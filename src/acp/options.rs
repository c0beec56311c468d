//! What an editor lets its user pick for a session: the agent, and how much it may do unasked.

use agent_client_protocol_schema::v1::{
    SessionConfigOption, SessionConfigOptionCategory, SessionConfigSelectOption,
};
use serde_json::Value;

use crate::{
    model::{Json, ThreadId},
    protocol::{SandboxMode, ThreadSettingsUpdateParams},
};

pub(super) const AGENT: &str = "agent";
pub(super) const MODE: &str = "mode";

/// An approval policy and a sandbox that go together, as in Codex.
struct Preset {
    id: &'static str,
    name: &'static str,
    description: &'static str,
    approval: &'static str,
    sandbox: SandboxMode,
    sandbox_type: &'static str,
}

const PRESETS: [Preset; 3] = [
    Preset {
        id: "ask",
        name: "Ask first",
        description: "The agent asks before it changes anything",
        approval: "on-request",
        sandbox: SandboxMode::ReadOnly,
        sandbox_type: "readOnly",
    },
    Preset {
        id: "edit",
        name: "Edit freely",
        description: "The agent edits this folder's files without asking",
        approval: "on-request",
        sandbox: SandboxMode::WorkspaceWrite,
        sandbox_type: "workspaceWrite",
    },
    Preset {
        id: "full-access",
        name: "Full access",
        description: "The agent runs any command without asking",
        approval: "never",
        sandbox: SandboxMode::DangerFullAccess,
        sandbox_type: "dangerFullAccess",
    },
];

/// A thread's approval policy, and the type of its sandbox.
#[derive(Default, PartialEq)]
pub(super) struct Mode {
    approval: String,
    sandbox: String,
}

impl Mode {
    pub fn new(approval: &Json, sandbox: &Json) -> Self {
        let sandbox: Value = sandbox.read().unwrap_or_default();
        Self {
            approval: approval.parse().unwrap_or_else(|_| "granular".to_owned()),
            sandbox: sandbox["type"].as_str().unwrap_or_default().to_owned(),
        }
    }

    /// The mode of this id, and the request that gives it to a thread.
    pub fn preset(id: &str, thread_id: ThreadId) -> Option<(Self, ThreadSettingsUpdateParams)> {
        let preset = PRESETS.iter().find(|preset| preset.id == id)?;
        let update = ThreadSettingsUpdateParams {
            thread_id,
            approval_policy: Some(Json::of(preset.approval)),
            sandbox: Some(preset.sandbox),
            ..ThreadSettingsUpdateParams::default()
        };
        Some((
            Self { approval: preset.approval.into(), sandbox: preset.sandbox_type.into() },
            update,
        ))
    }

    /// A thread may have policies that no preset has, which are then shown as they are.
    pub fn id(&self) -> &'static str {
        let fits = |it: &&Preset| it.approval == self.approval && it.sandbox_type == self.sandbox;
        PRESETS.iter().find(fits).map_or("other", |preset| preset.id)
    }

    pub fn option(&self) -> SessionConfigOption {
        let choice = |it: &Preset| {
            SessionConfigSelectOption::new(it.id, it.name).description(it.description)
        };
        let mut choices: Vec<_> = PRESETS.iter().map(choice).collect();
        if PRESETS.iter().all(|preset| preset.id != self.id()) {
            let name = format!("Approvals: {}, sandbox: {}", self.approval, self.sandbox);
            choices.push(SessionConfigSelectOption::new(self.id(), name));
        }
        SessionConfigOption::select(MODE, "Mode", self.id(), choices)
            .category(SessionConfigOptionCategory::Mode)
    }
}

pub(super) fn agent_option<'a>(
    chosen: &str,
    all: impl Iterator<Item = &'a str>,
) -> SessionConfigOption {
    let choices: Vec<_> =
        all.map(|name| SessionConfigSelectOption::new(name.to_owned(), name)).collect();
    SessionConfigOption::select(AGENT, "Agent", chosen.to_owned(), choices)
}
