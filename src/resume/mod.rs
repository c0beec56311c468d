//! Writes a thread's context as a session of another tool. It is a client of the protocol.
//!
//! The session is bound to the thread, so that what is said there is imported back into it.

mod context;
mod opencode;
mod place;

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

pub(crate) use self::{context::Carried, place::codex_provider};
use crate::{
    client::{self, Client},
    harness::{Foreign, Places, Transcript, sniff},
    import::{ImportError, follow},
    model::{Seq, ThreadId},
    protocol::{Binding, ThreadBindParams, ThreadBindingsListParams},
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum ResumeError {
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error(transparent)]
    Import(#[from] ImportError),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("`{command}` failed: {cause}")]
    Tool { command: String, cause: String },
}

/// A session that was written for a tool.
pub(crate) struct Session {
    pub tool: Foreign,
    pub id: String,
    pub cwd: PathBuf,
    /// OpenCode keeps its sessions in a database.
    pub path: Option<PathBuf>,
}

/// The id for a new session of the tool.
fn session_id(tool: Foreign) -> String {
    match tool {
        Foreign::Opencode => opencode::session_id(),
        Foreign::Codex | Foreign::Pi => uuid::Uuid::now_v7().to_string(),
        Foreign::ClaudeCode | Foreign::GeminiCli => uuid::Uuid::new_v4().to_string(),
    }
}

impl Session {
    /// Writes the session where the tool looks for it. It is bound first, so that no import can
    /// find it unbound.
    pub async fn write(
        client: &Client,
        places: &Places,
        tool: Foreign,
        carried: &mut Carried,
        driven: bool,
    ) -> Result<Self, ResumeError> {
        let (thread_id, seq, transcript) =
            (carried.thread_id, carried.seq, &mut carried.transcript);
        let (id, cwd) = (transcript.id.clone(), PathBuf::from(&transcript.settings.cwd));
        let path = place::folder(places, tool, &cwd)?.map(|it| it.join(transcript.file_name(tool)));
        transcript.codex_provider = codex_provider(places);
        let mut binding = binding(tool, transcript, path.as_deref(), seq);
        // A driven session has the running turn only once the agent has been given it.
        (binding.driven, binding.seq) = (driven, binding.seq.filter(|_| !driven));
        client.call(ThreadBindParams::new(thread_id, binding)).await?;
        match &path {
            Some(path) => save(path, |out| transcript.write(tool, out))?,
            None => opencode::import(transcript).await?,
        }
        Ok(Self { tool, id, cwd, path })
    }

    /// The command that carries on with it, in its folder.
    pub fn argv(&self) -> Vec<String> {
        let (id, path) = (&*self.id, self.path.as_deref().unwrap_or(Path::new("")));
        let file = path.to_string_lossy();
        let words = match self.tool {
            Foreign::ClaudeCode if place::claude_code_finds(path, &self.cwd) => {
                ["claude", "--resume", id]
            }
            Foreign::ClaudeCode => ["claude", "--resume", &file],
            Foreign::Codex => ["codex", "resume", id],
            Foreign::Pi => ["pi", "--session", &file],
            Foreign::GeminiCli => ["gemini", "--resume", id],
            Foreign::Opencode => ["opencode", "--session", id],
        };
        words.map(str::to_owned).into()
    }

    /// Imports what has been said in it.
    pub async fn bring_back(&self, client: &Client, home: &Path) -> Result<(), ResumeError> {
        match &self.path {
            Some(path) => Ok(follow(client, home, path).await.map(drop)?),
            None => opencode::bring_back(client, &self.id, &self.cwd).await,
        }
    }
}

/// The binding of the session that `transcript` is written as.
pub(crate) fn binding(
    tool: Foreign,
    transcript: &Transcript,
    path: Option<&Path>,
    seq: Seq,
) -> Binding {
    let mut binding = Binding::new(tool.harness().name(), &transcript.id);
    binding.path = path.map(|path| path.to_string_lossy().into_owned());
    (binding.seq, binding.seeds) = (Some(seq), vec![transcript.seed()]);
    binding
}

/// Imports what is new in the files of the sessions that are bound to the thread.
pub(crate) async fn catch_up(
    client: &Client,
    home: &Path,
    thread_id: ThreadId,
) -> Result<(), ResumeError> {
    let bindings = client.call(ThreadBindingsListParams::new(thread_id)).await?.data;
    for Binding { tool, path, .. } in bindings.into_iter().rev().filter(|it| !it.driven) {
        // The file may be gone, or have been replaced by something else.
        let is_session =
            |path: &PathBuf| path.is_file() && sniff(path).is_ok_and(|it| it.name() == tool);
        if let Some(path) = path.map(PathBuf::from).filter(is_session) {
            follow(client, home, &path).await?;
        }
    }
    Ok(())
}

/// Writes a file whole, or not at all.
fn save(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), ResumeError> {
    let folder = path.parent().unwrap_or(path);
    let saved = fs::create_dir_all(folder).and_then(|()| {
        let mut out = BufWriter::new(NamedTempFile::new_in(folder)?);
        write(&mut out)?;
        Ok(out.into_inner()?.persist(path).map(drop)?)
    });
    saved.map_err(|cause| ResumeError::Write { path: path.to_owned(), cause })
}
