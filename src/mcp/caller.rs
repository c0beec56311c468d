//! Which session a call comes from. One folder may have several, and one server may outlive its first.

use std::{
    cmp::Reverse,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use rmcp::model::RequestMetaObject;
use tokio::task::{JoinError, spawn_blocking};

use super::Server;
use crate::harness::{Harness, Places};

/// Claude Code writes a call to its transcript some tens of milliseconds after it makes it.
const WRITE_PATIENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(25);
/// A call is looked for in the ends of the transcripts that were written last.
const RECENT_TRANSCRIPTS: usize = 32;
const TAIL_BYTES: u64 = 1 << 20;

/// A session that a call has named. No other may stand in for it.
pub(super) struct Caller {
    pub external_id: Option<String>,
    /// None if the tool does not save this session.
    pub transcript: Option<PathBuf>,
}

impl Server {
    /// None if the client says nothing of its session.
    pub(super) async fn caller(
        &self,
        meta: &RequestMetaObject,
    ) -> Result<Option<Caller>, JoinError> {
        let named = |key: &str| Some(meta.get(key)?.as_str()?.to_owned());
        if let Some(path) = &self.settings.transcript {
            return Ok(Some(Caller {
                external_id: None,
                transcript: path.is_file().then(|| path.clone()),
            }));
        }
        if let Some(id) = named("threadId") {
            return self.session(Harness::Codex, id).await.map(Some);
        }
        if let Some(call) = named("claudecode/toolUseId")
            && let Some(path) = self.await_call(call).await?
        {
            let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let external_id = Some(Harness::ClaudeCode.external_id(&id));
            *self.claude_session.lock() = Some(id);
            return Ok(Some(Caller { external_id, transcript: Some(path) }));
        }
        let Some(id) = self.claude_session.lock().clone() else { return Ok(None) };
        self.session(Harness::ClaudeCode, id).await.map(Some)
    }

    async fn session(&self, harness: Harness, id: String) -> Result<Caller, JoinError> {
        let external_id = Some(harness.external_id(&id));
        let transcript = self.look(move |places| with_id(places, harness, &id)).await?;
        Ok(Caller { external_id, transcript })
    }

    async fn await_call(&self, call: String) -> Result<Option<PathBuf>, JoinError> {
        let began = Instant::now();
        loop {
            let call = call.clone();
            let found = self.look(move |places| with_call(places, &call)).await?;
            if found.is_some() || began.elapsed() > WRITE_PATIENCE {
                return Ok(found);
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn look(
        &self,
        find: impl FnOnce(&Places) -> Option<PathBuf> + Send + 'static,
    ) -> Result<Option<PathBuf>, JoinError> {
        let places = self.settings.places.clone();
        spawn_blocking(move || find(&places)).await
    }
}

/// Both tools put a session's id in its file's name.
fn with_id(places: &Places, harness: Harness, id: &str) -> Option<PathBuf> {
    let is_named = |path: &PathBuf| {
        !id.is_empty() && path.file_name().is_some_and(|name| name.to_string_lossy().contains(id))
    };
    places.sources(harness).into_iter().find(is_named)
}

/// The session of Claude Code in which the agent, or a sub-agent, made this call.
fn with_call(places: &Places, call: &str) -> Option<PathBuf> {
    let mut sources = places.sources(Harness::ClaudeCode);
    sources.sort_by_cached_key(|path| Reverse(path.metadata().and_then(|it| it.modified()).ok()));
    // Where another session only quotes the id, the closing quote is escaped.
    let member = format!("\"{call}\"");
    let has_call = |path: &&PathBuf| {
        tail(path).is_ok_and(|tail| memchr::memmem::find(&tail, member.as_bytes()).is_some())
    };
    let found = sources.iter().take(RECENT_TRANSCRIPTS).find(has_call)?;
    let session =
        found.ancestors().find(|folder| folder.ends_with("subagents")).and_then(Path::parent);
    Some(session.map_or_else(|| found.clone(), |folder| folder.with_extension("jsonl")))
}

fn tail(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut tail) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    file.read_to_end(&mut tail)?;
    Ok(tail)
}
