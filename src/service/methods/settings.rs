//! A thread's settings: changing them, and showing them to a connection.

use std::path::{Component, Path as FilePath, PathBuf};

use serde_json::Value;

use crate::{
    model::Settings,
    protocol::*,
    service::{Caller, Door, Service, invalid},
};

impl Service {
    pub(crate) async fn thread_settings_update(
        &self,
        caller: &Caller,
        params: ThreadSettingsUpdateParams,
    ) -> Result<ThreadSettingsUpdateResponse> {
        let mut draft = self.edit(params.thread_id).await?;
        draft.expect(params.expected_seq)?;
        draft
            .set_settings(changed(&draft.settings, caller, |settings| params.apply_to(settings))?)
            .await?;
        Ok(ThreadSettingsUpdateResponse { seq: draft.commit_for(caller).await?.seq() })
    }
}

/// `settings` with a request's changes, checked.
pub(super) fn changed(
    settings: &Settings,
    caller: &Caller,
    change: impl FnOnce(&mut Settings),
) -> Result<Settings> {
    let mut changed = settings.clone();
    change(&mut changed);
    if changed.cwd != settings.cwd || changed.cwd.is_empty() {
        changed.cwd = absolute(&changed.cwd, caller.peer().door());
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

/// The settings as they hold for a connection: its own model serves a thread that names none.
pub(super) fn seen_from(settings: &Settings, door: &Door) -> Settings {
    let mut seen = settings.clone();
    if let Some(config) = &door.model {
        seen.model.get_or_insert_with(|| config.model.clone());
        seen.model_provider.get_or_insert_with(|| config.api.to_string());
    }
    seen
}

/// A folder's name in one spelling, taken from the connection's own folder if it is relative. The
/// file system is not consulted, and a path of another platform is left alone.
pub(crate) fn absolute(cwd: &str, door: &Door) -> String {
    if cwd.starts_with('\\') || cwd.as_bytes().get(1) == Some(&b':') {
        return cwd.to_owned();
    }
    let mut path = PathBuf::new();
    for component in FilePath::new(&door.cwd).join(cwd).components() {
        match component {
            Component::ParentDir => drop(path.pop()),
            component => path.push(component),
        }
    }
    path.to_string_lossy().into_owned()
}
