//! OpenCode keeps its sessions in a database, so they go in and out through its own commands.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Stdio,
};

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use super::{ResumeError, save};
use crate::{
    client::Client,
    harness::{Foreign, Transcript},
    import::{ImportError, Importer},
    model::now_ms,
};

/// As its own are: the newest sorts first.
pub(super) fn session_id() -> String {
    let time = !(now_ms() << 12) & 0xffff_ffff_ffff;
    format!("ses_{time:012x}{:.14}", uuid::Uuid::new_v4().simple().to_string())
}

pub(super) async fn import(transcript: &mut Transcript) -> Result<(), ResumeError> {
    let (cwd, scratch) = (PathBuf::from(&transcript.settings.cwd), Scratch::new()?);
    // OpenCode goes on with the model of the last prompt, so that must be one which it has.
    let settings = fs::read(scratch.run(&["debug", "config"], &cwd).await?).unwrap_or_default();
    let settings: Value = serde_json::from_slice(&settings).unwrap_or_default();
    if let Some((provider, model)) = settings["model"].as_str().and_then(|it| it.split_once('/')) {
        transcript.settings.model_provider = Some(provider.to_owned());
        transcript.settings.model = Some(model.to_owned());
    }
    let file = scratch.0.path().join(transcript.file_name(Foreign::Opencode));
    save(&file, |out| transcript.write(Foreign::Opencode, out))?;
    scratch.run(&["import", &file.to_string_lossy()], &cwd).await.map(drop)
}

pub(super) async fn bring_back(client: &Client, id: &str, cwd: &Path) -> Result<(), ResumeError> {
    let scratch = Scratch::new()?;
    let file = scratch.run(&["export", id], cwd).await?;
    let report = Importer::new(client.clone(), None).run(vec![file]).await?;
    match report.skipped.into_iter().find(|skipped| skipped.is_fault) {
        Some(fault) => Err(ImportError::Skipped(fault).into()),
        None => Ok(()),
    }
}

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Result<Self, ResumeError> {
        let failed = |cause| ResumeError::Write { path: std::env::temp_dir(), cause };
        tempfile::tempdir().map(Self).map_err(failed)
    }

    /// Gives the file that has what it printed. It cuts a long output to a pipe short.
    async fn run(&self, args: &[&str], cwd: &Path) -> Result<PathBuf, ResumeError> {
        let path = self.0.path().join("printed.json");
        let run = async {
            let mut command = Command::new("opencode");
            command.args(args).current_dir(cwd).env("PWD", cwd).kill_on_drop(true);
            command.stdin(Stdio::null()).stdout(File::create(&path)?).stderr(Stdio::piped());
            let ran = command.spawn()?.wait_with_output().await?;
            match ran.status.success() {
                true => Ok(()),
                false => Err(io::Error::other(String::from_utf8_lossy(&ran.stderr).trim())),
            }
        };
        let command = format!("opencode {}", args[0]);
        run.await.map_err(|cause| ResumeError::Tool { command, cause: cause.to_string() })?;
        Ok(path)
    }
}
