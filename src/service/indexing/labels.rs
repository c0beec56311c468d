//! What a thread is known by: its title, its folder, its tool and its ids.

use indexmap::IndexSet;

use super::scope::SearchScope;
use crate::{
    model::{ThreadId, seconds},
    protocol::Result,
    search::{Filter, Label, Query},
    store::ThreadRecord,
};

/// How many threads one search names.
const NAMED: usize = 25;

pub(super) fn label_of(record: &ThreadRecord) -> Label {
    let (info, id) = (&*record.info, record.id().to_string());
    let title = info.name.as_ref().unwrap_or(&info.preview);
    // The last eight characters are the short id that commands print.
    let names = [title.as_str(), &info.cwd, &id, &id[id.len() - 8..]];
    let others = [&info.originator, &info.external_id].into_iter().flatten().map(String::as_str);
    Label {
        thread: record.id(),
        title: title.clone(),
        preview: info.preview.clone(),
        text: names.into_iter().chain(others).collect::<Vec<_>>().join("\n"),
        created_at: seconds(info.created_at_ms),
    }
}

/// The first of `candidates` that are in scope, were at work in the period, and still have a
/// label with all of the query.
pub(super) async fn check(
    scope: &SearchScope,
    candidates: &IndexSet<ThreadId>,
    query: &Query,
    filter: &Filter,
) -> Result<Vec<ThreadId>> {
    let mut named = Vec::new();
    for &id in candidates {
        tokio::task::coop::consume_budget().await;
        let Some(record) = scope.thread(id).await? else { continue };
        let (label, updated_at) = (label_of(&record), seconds(record.state.updated_at_ms));
        let period = filter.period.as_ref();
        if period.is_none_or(|it| label.created_at < it.end && it.start <= updated_at)
            && query.is_all_in(&label.text)
        {
            named.push(id);
        }
        if named.len() == NAMED {
            break;
        }
    }
    Ok(named)
}
