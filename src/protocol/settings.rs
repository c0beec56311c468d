//! A thread's settings, as requests change them and replies report them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::{CompactionPolicy, Json, Settings};

/// What `model` and `modelProvider` read when a thread has none.
pub(crate) const NO_MODEL: &str = "none";

/// Declares params that also carry changes to a thread's settings.
///
/// `#[serde(flatten)]` would do this, but it cannot keep a [`Json`] as it was sent.
macro_rules! with_settings {
    ($(#[$meta:meta])* pub struct $name:ident { $($own:tt)* }) => {
        with_settings! {
            @ $(#[$meta])* $name { $($own)* }
            /// The model's name.
            model: String,
            /// Who serves the model.
            model_provider: String,
            /// How hard the model should reason.
            effort: String,
            /// How much of its reasoning the model should summarise.
            summary: String,
            /// The provider's service tier.
            service_tier: String,
            /// The manner that the agent should take.
            personality: String,
            /// The system prompt.
            base_instructions: String,
            /// Instructions that follow the system prompt.
            developer_instructions: String,
            /// When the agent must ask first, in Codex's shape.
            approval_policy: $crate::model::Json,
            /// Who answers requests for approval.
            approvals_reviewer: String,
            /// What the agent's commands may touch, in Codex's shape.
            sandbox_policy: $crate::model::Json,
            /// The mode of working, in Codex's shape.
            collaboration_mode: $crate::model::Json,
            /// Tools that the client runs, in Codex's shape.
            dynamic_tools: Vec<$crate::model::Json>,
            /// Any other settings for the agent.
            config: $crate::model::Json,
            /// The name of the attached agent that is to answer the thread. An empty text clears it.
            agent: String,
            /// When and how the context is compacted. It replaces the whole policy.
            compaction: $crate::model::CompactionPolicy,
        }
    };
    (@ $(#[$meta:meta])* $name:ident { $($own:tt)* } $($(#[$doc:meta])* $field:ident: $type:ty,)*) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $($own)*
            /// The working folder. A relative one starts from the connection's own.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub cwd: Option<String>,
            /// A short way to give `sandboxPolicy`.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub sandbox: Option<$crate::protocol::SandboxMode>,
            $(
                $(#[$doc])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $field: Option<$type>,
            )*
        }

        impl $name {
            /// Writes the settings that these params give over `settings`, and leaves the rest.
            pub(crate) fn apply_to(&self, settings: &mut $crate::model::Settings) {
                if let Some(cwd) = &self.cwd {
                    settings.cwd.clone_from(cwd);
                }
                if let Some(mode) = self.sandbox {
                    settings.sandbox_policy = Some(mode.policy());
                }
                $(if self.$field.is_some() {
                    settings.$field.clone_from(&self.$field);
                })*
            }
        }
    };
}
pub(super) use with_settings;

/// What an agent's commands may touch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SandboxMode {
    /// They may only read.
    ReadOnly,
    /// They may write in the working folder.
    WorkspaceWrite,
    /// They may do anything.
    DangerFullAccess,
}

impl SandboxMode {
    pub(super) fn policy(self) -> Json {
        let r#type = match self {
            Self::ReadOnly => "readOnly",
            Self::WorkspaceWrite => "workspaceWrite",
            Self::DangerFullAccess => "dangerFullAccess",
        };
        Json::of(&json!({ "type": r#type }))
    }
}

/// A thread's settings, with a default wherever Codex's clients need a value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadSettings {
    /// The working folder.
    pub cwd: String,
    /// The model's name, or `none`.
    pub model: String,
    /// Who serves the model, or `none`.
    pub model_provider: String,
    /// How hard the model should reason.
    pub effort: Option<String>,
    /// How much of its reasoning the model should summarise.
    pub summary: Option<String>,
    /// The provider's service tier.
    pub service_tier: Option<String>,
    /// The manner that the agent should take.
    pub personality: Option<String>,
    /// When the agent must ask first, in Codex's shape.
    pub approval_policy: Json,
    /// Who answers requests for approval.
    pub approvals_reviewer: String,
    /// What the agent's commands may touch, in Codex's shape.
    pub sandbox_policy: Json,
    /// The mode of working, in Codex's shape.
    pub collaboration_mode: Json,
    /// The name of the attached agent that answers the thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// When and how the context is compacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compaction: Option<CompactionPolicy>,
}

impl From<&Settings> for ThreadSettings {
    fn from(settings: &Settings) -> Self {
        let or = |value: &Option<String>, default| value.as_deref().unwrap_or(default).to_owned();
        let model = or(&settings.model, NO_MODEL);
        let default_mode = || {
            let inner = json!({"model": model, "reasoning_effort": settings.effort});
            Json::of(&json!({"mode": "default", "settings": inner}))
        };
        Self {
            cwd: settings.cwd.clone(),
            model_provider: or(&settings.model_provider, NO_MODEL),
            effort: settings.effort.clone(),
            summary: settings.summary.clone(),
            service_tier: settings.service_tier.clone(),
            personality: settings.personality.clone(),
            approval_policy: (settings.approval_policy.clone())
                .unwrap_or_else(|| Json::of("on-request")),
            approvals_reviewer: or(&settings.approvals_reviewer, "user"),
            sandbox_policy: (settings.sandbox_policy.clone())
                .unwrap_or_else(|| SandboxMode::ReadOnly.policy()),
            collaboration_mode: settings.collaboration_mode.clone().unwrap_or_else(default_mode),
            agent: settings.agent.clone(),
            compaction: settings.compaction.clone(),
            model,
        }
    }
}
