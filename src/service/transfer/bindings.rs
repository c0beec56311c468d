//! Which thread another tool's session belongs to.

use std::cmp::Reverse;

use crate::{
    model::{Json, ThreadId, now_ms},
    protocol::{Binding, Result, ThreadBindParams},
    service::{
        error::{conflict, invalid},
        thread::{Threads, check_length},
    },
    store::{BindingRow, Store, StoreError, ThreadRecord, session_key},
};

/// A binding keeps so many of its latest seeds.
const MAX_SEEDS: usize = 32;

/// What the store knows of an `externalId`.
#[derive(Default)]
pub(crate) struct Session {
    /// The thread that has it as its own, or that it is bound to.
    pub thread: Option<ThreadRecord>,
    pub binding: Option<Binding>,
    pub is_driven: bool,
    /// Whether it had a thread, which is gone.
    pub is_deleted: bool,
}

impl Session {
    pub async fn find(store: &dyn Store, owner: Option<&str>, external_id: &str) -> Result<Self> {
        let key = session_key(owner, external_id);
        if let Some(own) = store.thread_by_key(&key).await? {
            return Ok(Self { thread: Some(own), ..Self::default() });
        }
        let Some(row) = store.binding(&key).await? else {
            return Ok(Self::default());
        };
        let binding = details(&row)?;
        let thread = store.thread(row.thread).await?.filter(|_| binding.is_some());
        Ok(Self {
            binding: binding.filter(|_| thread.is_some()),
            is_driven: row.is_driven,
            is_deleted: thread.is_none(),
            thread,
        })
    }
}

pub(crate) async fn bind(threads: &Threads, params: ThreadBindParams) -> Result<Binding> {
    let ThreadBindParams { thread_id, mut binding } = params;
    check(&binding)?;
    // Nothing is written to the thread. Its lock keeps a deletion from passing this by.
    let draft = threads.edit(thread_id).await?;
    let (store, external_id) = (&**draft.history().ancestry.store(), binding.external_id());
    let owner = draft.thread().owner();
    let mut known = Session::find(&*threads.store, owner, &external_id).await?;
    if let Some(holder) = known.thread.map(|thread| thread.id())
        && (holder != thread_id || known.binding.is_none())
    {
        return Err(conflict(format!("the session {external_id} already has the thread {holder}")));
    }
    let is_ephemeral = draft.thread().is_ephemeral();
    if is_ephemeral {
        known.binding = Session::find(store, owner, &external_id).await?.binding;
    }
    let mut old = known.binding.unwrap_or_default();
    old.seeds.retain(|seed| !binding.seeds.contains(seed));
    binding.seeds.splice(..0, old.seeds);
    binding.seeds.drain(..binding.seeds.len().saturating_sub(MAX_SEEDS));
    let binding = Binding {
        driven: binding.driven || old.driven,
        seq: binding.seq.or(old.seq),
        path: binding.path.or(old.path),
        bound_at_ms: now_ms(),
        ..binding
    };
    let (key, is_driven) = (session_key(owner, &external_id), binding.driven);
    if is_ephemeral && is_driven && !known.is_driven {
        // The tool's file outlasts the thread, and an import must still pass it over.
        let mark = BindingRow { key, thread: ThreadId::default(), is_driven, details: None };
        threads.store.set_binding(&mark).await?;
    }
    let details = Some(Json::of(&binding).to_string());
    store.set_binding(&BindingRow { key, thread: thread_id, is_driven, details }).await?;
    Ok(binding)
}

/// A thread's bindings, the latest first.
pub(crate) async fn bindings(store: &dyn Store, thread: ThreadId) -> Result<Vec<Binding>> {
    let mut found = Vec::new();
    for row in store.bindings(Some(thread)).await? {
        found.extend(details(&row)?);
    }
    found.sort_by_key(|binding| Reverse((binding.bound_at_ms, binding.seq)));
    Ok(found)
}

/// Deletes a thread. Of each of its sessions a digest stays, so that no hook brings it back.
pub(crate) async fn delete(store: &dyn Store, thread: &ThreadRecord) -> Result<(), StoreError> {
    let mark = async |row: BindingRow| match store.set_binding(&row).await {
        // Deleting is how a full disk is freed.
        Err(StoreError::Full) => Ok(()),
        written => written,
    };
    if let (Some(key), Some(_)) = (thread.info.session_key(), &thread.info.import_cursor) {
        mark(BindingRow { key, thread: thread.id(), is_driven: false, details: None }).await?;
    }
    let bound = store.bindings(Some(thread.id())).await?;
    store.delete(thread).await?;
    for row in bound.into_iter().filter(|row| row.details.is_some()) {
        if let Err(error) = mark(BindingRow { details: None, ..row }).await {
            tracing::warn!(thread = %thread.id(), %error, "a deleted thread's binding stays whole");
        }
    }
    Ok(())
}

fn details(row: &BindingRow) -> Result<Option<Binding>> {
    let read = row.details.as_deref().map(serde_json::from_str).transpose();
    Ok(read.map_err(StoreError::damaged)?)
}

fn check(binding: &Binding) -> Result<()> {
    if binding.tool.is_empty() || binding.tool.contains(':') {
        return Err(invalid("binding.tool must be a name with no colon, such as `claude-code`"));
    }
    if binding.session_id.is_empty() {
        return Err(invalid("binding.sessionId must not be empty"));
    }
    check_length("binding.tool", &binding.tool)?;
    check_length("binding.sessionId", &binding.session_id)?;
    check_length("binding.path", binding.path.as_deref().unwrap_or_default())
}
