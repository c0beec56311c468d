//! A thread's approval policy and sandbox, for an agent that has no sandbox.

use serde_json::Value;

use crate::{
    bridge::{Agent, failure::Failure},
    harness::Foreign,
    model::{Json, Settings},
};

/// The mode in which the known agents ask before they change anything.
pub(super) const ASKING_MODE: &str = "default";

/// What an agent may do without asking the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::bridge) enum Freedom {
    Reads,
    Edits,
    /// The agent still asks, and is always allowed: not every agent has a mode for this.
    Everything,
}

impl Freedom {
    /// Where Codex would rely on its sandbox, the agent asks instead.
    pub fn of(agent: &Agent, settings: &Settings) -> Result<Self, Failure> {
        let value = |json: &Option<Json>| json.as_ref().and_then(|it| it.read::<Value>());
        let approval = value(&settings.approval_policy).unwrap_or_default();
        let sandbox = value(&settings.sandbox_policy).unwrap_or_default();
        match (approval.as_str(), sandbox["type"].as_str()) {
            (Some("never"), Some("dangerFullAccess" | "externalSandbox")) => Ok(Self::Everything),
            _ if agent.format() == Some(Foreign::Pi) => Err(Failure::Policy(
                "never asks, and has no sandbox. To allow that, give the thread the approvalPolicy \
                 `never` and the sandbox `danger-full-access`",
            )),
            (Some("never"), _) => Err(Failure::Policy(
                "has no sandbox, so it cannot keep to one without asking. Give the thread the \
                 approvalPolicy `on-request`, or the sandbox `danger-full-access`",
            )),
            (Some("on-request"), Some(sandbox)) if sandbox != "readOnly" => Ok(Self::Edits),
            _ => Ok(Self::Reads),
        }
    }

    pub(super) fn mode(self, agent: &Agent) -> &'static str {
        let edits = agent.profile.and_then(|profile| profile.edit_mode);
        edits.filter(|_| self == Self::Edits).unwrap_or(ASKING_MODE)
    }
}
