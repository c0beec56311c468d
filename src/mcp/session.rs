//! Which thread is the session, and which others are in reach.

use std::path::PathBuf;

use rmcp::model::RequestMetaObject;

use super::{Server, Settings, ToolError, budget::Turn, caller::Caller};
use crate::{
    client::{self, Client},
    harness::{expand, transcripts_of},
    import::{ImportError, Importer, follow, is_excluded, stored_thread},
    model::{Thread, ThreadId, TurnItemsView},
    protocol::*,
};

/// How many transcripts are tried, where the latest hold no conversation.
const MAX_TRIES: usize = 3;
/// How many generations of sub-agents are followed. It also ends a cycle.
const GENERATIONS: usize = 16;

/// One tool call's view of the history.
pub(super) struct Visit<'a> {
    pub settings: &'a Settings,
    pub client: Client,
    /// None while this folder has no history.
    pub session: Option<Thread>,
    transcript: Option<PathBuf>,
}

impl Server {
    /// Connects and brings the session up to date. No connection is held between calls, so the
    /// daemon is free to exit, crash or be upgraded while the agent is open.
    pub(super) async fn visit(&self, meta: &RequestMetaObject) -> Result<Visit<'_>, ToolError> {
        let settings = &self.settings;
        if settings.thread.is_none() && settings.excluded.covers(&settings.places.cwd) {
            return Err(ToolError::Excluded);
        }
        let link = settings.backend.open().await.map_err(client::Error::from)?;
        let client = Client::over(link, "threadle-mcp").await?;
        let mut visit = Visit { settings, client, session: None, transcript: None };
        let id = match settings.thread {
            Some(fixed) => Some(fixed),
            None => match self.caller(meta).await.map_err(ImportError::from)? {
                Some(caller) => visit.thread_of(caller).await?,
                None => visit.latest().await?,
            },
        };
        if let Some(id) = id {
            visit.session = Some(visit.read(id).await?);
        }
        Ok(visit)
    }
}

impl Visit<'_> {
    pub fn folder(&self) -> String {
        self.settings.places.cwd.to_string_lossy().into_owned()
    }

    /// What is stored still serves when the store is full, or when a bridge records the session.
    async fn thread_of(&mut self, caller: Caller) -> Result<Option<ThreadId>, ToolError> {
        let imported = match caller.transcript {
            Some(path) => self.import(path).await,
            None => Ok(None),
        };
        if let (Ok(None) | Err(ToolError::Import(_)), Some(id)) = (&imported, &caller.external_id)
            && let Some(stored) = stored_thread(&self.client, id).await?
        {
            return Ok(Some(stored));
        }
        imported
    }

    async fn import(&mut self, path: PathBuf) -> Result<Option<ThreadId>, ToolError> {
        if is_excluded(&self.settings.excluded, &path) {
            return Err(ToolError::Excluded);
        }
        let own = follow(&self.client, &self.settings.home, &path).await?.first().map(|it| it.id);
        self.transcript = own.map(|_| path);
        Ok(own)
    }

    /// The folder's transcript that was written last, or with none its latest stored thread.
    async fn latest(&mut self) -> Result<Option<ThreadId>, ToolError> {
        for skipped in 0..MAX_TRIES {
            let places = self.settings.places.clone();
            let path = tokio::task::spawn_blocking(move || transcripts_of(&places).nth(skipped));
            let Some(path) = path.await.map_err(ImportError::from)? else { break };
            if let Some(id) = self.import(path).await? {
                return Ok(Some(id));
            }
        }
        Ok(self.recent(Some(self.folder())).await?.first().map(|thread| thread.id))
    }

    /// Brings all of this folder's transcripts up to date. One that cannot be read is passed over.
    pub async fn import_folder(&self) -> Result<(), ImportError> {
        let places = self.settings.places.clone();
        if self.settings.excluded.covers(&places.cwd) {
            return Ok(());
        }
        let sources = move || transcripts_of(&places).flat_map(|path| expand(&path)).collect();
        let sources = tokio::task::spawn_blocking(sources).await?;
        Importer::new(self.client.clone(), Some(&self.settings.home)).run(sources).await?;
        Ok(())
    }

    pub async fn read(&self, thread_id: ThreadId) -> client::Result<Thread> {
        Ok(self.client.call(ThreadReadParams { thread_id, include_turns: None }).await?.thread)
    }

    /// The threads that changed last, without those of sub-agents.
    pub async fn recent(&self, cwd: Option<String>) -> client::Result<Vec<Thread>> {
        let params = ThreadListParams {
            cwd: cwd.map(CwdFilter::One),
            sort_key: Some(ThreadSortKey::UpdatedAt),
            limit: Some(100),
            ..Default::default()
        };
        let mut threads = self.client.call(params).await?.data;
        threads.retain(|thread| thread.parent_thread_id.is_none());
        Ok(threads)
    }

    /// The thread that a call names, if it is in reach, or else the session.
    pub async fn thread(&self, named: Option<ThreadId>) -> Result<Thread, ToolError> {
        let Some(id) = named else {
            return self.session.clone().ok_or_else(|| ToolError::NoSession(self.folder()));
        };
        let thread = self.read(id).await?;
        // A sub-agent may work elsewhere, and is in reach where its parent is.
        let mut ancestor = thread.clone();
        for _ in 0..GENERATIONS {
            if self.settings.all_projects
                || ancestor.cwd == self.folder()
                || self.is_session(ancestor.id)
            {
                return Ok(thread);
            }
            let Some(parent) = ancestor.parent_thread_id else { break };
            ancestor = self.read(parent).await.map_err(|_| ToolError::OutOfReach(id))?;
        }
        Err(ToolError::OutOfReach(id))
    }

    pub fn is_session(&self, id: ThreadId) -> bool {
        self.session.as_ref().is_some_and(|session| session.id == id)
    }

    pub async fn latest_turn(&self, thread_id: ThreadId) -> client::Result<Turn> {
        let params = ThreadTurnsListParams {
            thread_id,
            limit: Some(1),
            items_view: Some(TurnItemsView::NotLoaded),
            ..Default::default()
        };
        Ok((thread_id, self.client.call(params).await?.data.pop().map(|turn| turn.id)))
    }

    /// An answer, under a line that names the thread that it is about.
    pub fn about(&self, thread: &Thread, answer: &str) -> String {
        let name = super::threads::name(thread);
        match (self.is_session(thread.id), &self.transcript) {
            (true, Some(path)) => format!("Session {name}, from {}\n\n{answer}", path.display()),
            (true, None) => format!("Session {name}\n\n{answer}"),
            (false, _) => format!("Thread {name}\n\n{answer}"),
        }
    }
}
