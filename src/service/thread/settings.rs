//! Changes to a thread's settings, checked.

use serde_json::Value;

use crate::{
    model::Settings,
    protocol::{NO_MODEL, Result},
    service::{connections::Caller, error::invalid},
};

/// `settings` with a request's changes, checked.
pub(crate) fn changed_settings(
    settings: &Settings,
    caller: &Caller,
    change: impl FnOnce(&mut Settings),
) -> Result<Settings> {
    let mut changed = settings.clone();
    change(&mut changed);
    if changed.cwd != settings.cwd || changed.cwd.is_empty() {
        changed.cwd = caller.config().absolute(&changed.cwd);
    }
    // Clients send back the placeholder that they were shown.
    changed.model.take_if(|model| model == NO_MODEL);
    changed.model_provider.take_if(|provider| provider == NO_MODEL);
    changed.agent.take_if(|agent| agent.is_empty());
    check_policies(settings, &changed)?;
    if let Some(policy) = &changed.compaction
        && let Some(window) = policy.context_window
    {
        let limits =
            [("reserveTokens", policy.reserve_tokens), ("targetTokens", policy.target_tokens)];
        if window == 0 {
            return Err(invalid("compaction.contextWindow must be more than 0"));
        }
        if let Some((name, _)) =
            limits.iter().find(|(_, tokens)| tokens.is_some_and(|tokens| tokens >= window))
        {
            return Err(invalid(format!(
                "compaction.{name} must be less than contextWindow, which is {window}"
            )));
        }
    }
    Ok(changed)
}

/// Codex's clients cannot open a thread whose policies are of a kind that they do not know.
fn check_policies(old: &Settings, new: &Settings) -> Result<()> {
    let one_of = |field: &str, value: Option<&str>, known: &[&str]| match value {
        Some(value) if known.contains(&value) => Ok(()),
        _ => Err(invalid(format!("{field}: expected one of `{}`", known.join("`, `")))),
    };
    if let Some(policy) = &new.approval_policy
        && new.approval_policy != old.approval_policy
    {
        let policy: Value = policy.parse()?;
        if !policy["granular"].is_object() {
            one_of("approvalPolicy", policy.as_str(), &["untrusted", "on-request", "never"])?;
        }
    }
    if let Some(policy) = &new.sandbox_policy
        && new.sandbox_policy != old.sandbox_policy
    {
        let types = ["readOnly", "workspaceWrite", "dangerFullAccess", "externalSandbox"];
        one_of("sandboxPolicy.type", policy.parse::<Value>()?["type"].as_str(), &types)?;
    }
    if new.approvals_reviewer != old.approvals_reviewer {
        let reviewers = ["user", "auto_review", "guardian_subagent"];
        one_of("approvalsReviewer", new.approvals_reviewer.as_deref(), &reviewers)?;
    }
    Ok(())
}
