//! `session/list`

use agent_client_protocol_schema::v1::{ListSessionsRequest, ListSessionsResponse, SessionInfo};
use jiff::Timestamp;

use super::{Failure, Settings, content::headline, folder, session_of};
use crate::{
    model::Thread,
    protocol::{CwdFilter, ThreadListParams, ThreadSortKey},
};

/// A page of the threads, the latest first. An editor starts a session whenever its panel opens, so
/// those with no turn are left out, as are the threads of sub-agents.
pub(super) async fn sessions(
    settings: &Settings,
    request: ListSessionsRequest,
) -> Result<ListSessionsResponse, Failure> {
    let client = settings.connect().await?;
    let mut params = ThreadListParams {
        cursor: request.cursor,
        cwd: request.cwd.map(folder).transpose()?.map(CwdFilter::One),
        limit: Some(100),
        sort_key: Some(ThreadSortKey::UpdatedAt),
        ..ThreadListParams::default()
    };
    loop {
        let page = client.call(params.clone()).await?;
        let is_listed =
            |thread: &&Thread| thread.turn_count > 0 && thread.parent_thread_id.is_none();
        let sessions: Vec<_> = page.data.iter().filter(is_listed).map(describe).collect();
        if !sessions.is_empty() || page.next_cursor.is_none() {
            return Ok(ListSessionsResponse::new(sessions).next_cursor(page.next_cursor));
        }
        params.cursor = page.next_cursor;
    }
}

fn describe(thread: &Thread) -> SessionInfo {
    let updated_at = Timestamp::from_second(thread.updated_at).ok().map(|time| time.to_string());
    SessionInfo::new(session_of(thread.id), &thread.cwd).title(title(thread)).updated_at(updated_at)
}

pub(super) fn title(thread: &Thread) -> Option<String> {
    Some(headline(thread.name.as_deref().unwrap_or(&thread.preview))).filter(|it| !it.is_empty())
}
