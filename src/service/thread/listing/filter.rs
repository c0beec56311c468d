//! `thread/list`'s filters: which threads pass, and which of the store's listings hold them all.

use std::{collections::HashSet, ops::Range, sync::Arc};

use crate::{
    model::{
        JsonObject, ThreadId,
        path::{indexed_folders, is_under, normal_path},
    },
    protocol::{CwdFilter, Extended, Result, ThreadListParams},
    service::{connections::Caller, error::invalid, thread::check_metadata},
    store::{ListScope, Tag, ThreadRecord},
};

/// With more listings than this to merge, one walk of all threads is the cheaper.
const MAX_SCOPES: usize = 64;

pub(super) struct Filter<'a> {
    pub params: &'a ThreadListParams,
    pub owner: Option<String>,
    /// The times of the last change that pass, in Unix milliseconds.
    pub updated: Range<i64>,
    /// Only these threads.
    pub among: Option<Arc<HashSet<ThreadId>>>,
    /// A normal path. Only the search index knows who changed it.
    pub file: Option<String>,
    folders: Vec<String>,
    /// A normal path.
    under: Option<String>,
    metadata: JsonObject,
    term: Option<String>,
}

impl<'a> Filter<'a> {
    pub fn new(caller: &Caller, request: &'a Extended<ThreadListParams>) -> Result<Self> {
        let (Extended { base: params, ext }, config) = (request, caller.config());
        let folders = params.cwd.iter().flat_map(CwdFilter::as_slice);
        let ms = |second: i64| second.saturating_mul(1000);
        let first = ext.updated_after.map_or(i64::MIN, |after| ms(after.saturating_add(1)));
        let included = params.included_thread_ids.as_ref();
        Ok(Self {
            params,
            owner: caller.peer().acting_for(ext.owner.clone())?,
            updated: first..ext.updated_before.map_or(i64::MAX, ms),
            among: included.map(|ids| Arc::new(ids.iter().copied().collect())),
            file: ext.file.as_deref().map(file_filter).transpose()?,
            folders: folders.map(|cwd| config.absolute(cwd)).collect(),
            under: ext.under.as_ref().map(|folder| normal_path(&config.absolute(folder))),
            metadata: params.metadata.as_ref().map(check_metadata).transpose()?.unwrap_or_default(),
            term: params.search_term.as_deref().map(str::to_lowercase),
        })
    }

    fn archived(&self) -> bool {
        self.params.archived == Some(true)
    }

    /// Listings that together hold every match: those of the filter that is likely to be narrowest.
    pub fn scopes(&self) -> Vec<ListScope> {
        let (params, archived) = (self.params, self.archived());
        let tagged = |tags: Vec<Tag>| -> Vec<_> {
            tags.into_iter().map(|tag| ListScope::Tagged { tag, archived }).collect()
        };
        let any_of = |names: &Option<Vec<String>>, tag: fn(&str) -> Tag| -> Vec<_> {
            names.iter().flatten().map(|name| tag(name)).collect()
        };
        let member = self.metadata.first().map(|(key, value)| Tag::metadata(key, value));
        let mut providers = any_of(&params.model_providers, |name| Tag::provider(Some(name)));
        providers.extend((!providers.is_empty()).then(|| Tag::provider(None)));
        let kind = |kind: &str| if kind == "vscode" { Tag::has_turns() } else { Tag::has_parent() };
        let folder = |cwd: &String| ListScope::Folder { cwd: cwd.clone(), archived };
        let among = |threads| ListScope::Among { threads, archived };
        let candidates = [
            params.parent_thread_id.map(ListScope::Children).into_iter().collect(),
            tagged(self.owner.iter().map(|owner| Tag::owner(owner)).collect()),
            tagged(member.into_iter().flat_map(|tag| [tag, Tag::much_metadata()]).collect()),
            tagged(params.project_id.iter().map(|project| Tag::project(project)).collect()),
            self.folders.iter().map(folder).collect(),
            tagged(
                self.under
                    .iter()
                    .filter_map(|it| indexed_folders(it).next())
                    .map(Tag::under)
                    .collect(),
            ),
            self.among.clone().map(among).into_iter().collect(),
            tagged(any_of(&params.originators, Tag::originator)),
            tagged(any_of(&params.source_kinds, kind)),
            tagged(providers),
        ];
        let narrowest =
            candidates.into_iter().find(|scopes| (1..=MAX_SCOPES).contains(&scopes.len()));
        narrowest.unwrap_or_else(|| vec![ListScope::All { archived }])
    }

    pub fn admits(&self, thread: &ThreadRecord) -> bool {
        let (params, info) = (self.params, &*thread.info);
        let one_of = |allowed: &Option<Vec<String>>, value: &str| {
            allowed
                .as_ref()
                .is_none_or(|allowed| allowed.is_empty() || allowed.iter().any(|one| one == value))
        };
        let mentions = |term: &String| {
            info.name.iter().chain([&info.preview]).any(|text| text.to_lowercase().contains(term))
        };
        info.archived == self.archived()
            && (self.folders.is_empty() || self.folders.contains(&info.cwd))
            && params.parent_thread_id.is_none_or(|parent| info.parent == Some(parent))
            && params
                .project_id
                .as_ref()
                .is_none_or(|project| info.project_id.as_ref() == Some(project))
            && self.among.as_ref().is_none_or(|ids| ids.contains(&info.id))
            && (self.owner.is_none() || self.owner == info.owner)
            && self.updated.contains(&thread.state.updated_at_ms)
            && self.under.as_ref().is_none_or(|under| is_under(&info.cwd, under))
            && params.excluded_thread_ids.as_ref().is_none_or(|ids| !ids.contains(&info.id))
            && info
                .model_provider
                .as_ref()
                .is_none_or(|provider| one_of(&params.model_providers, provider))
            && one_of(&params.originators, info.originator.as_deref().unwrap_or_default())
            && self.term.as_ref().is_none_or(mentions)
            && self.has_source_kind(thread)
            && self.has_metadata(thread)
    }

    /// Codex's picker asks for `vscode`, and has no use for a thread with nothing in it.
    fn has_source_kind(&self, thread: &ThreadRecord) -> bool {
        let is = |kind: &String| match kind.as_str() {
            "vscode" => thread.state.turn_count > 0,
            "subAgent" | "subAgentThreadSpawn" => thread.info.parent.is_some(),
            _ => false,
        };
        self.params
            .source_kinds
            .as_ref()
            .is_none_or(|kinds| kinds.is_empty() || kinds.iter().any(is))
    }

    fn has_metadata(&self, thread: &ThreadRecord) -> bool {
        let has_all = |its: JsonObject| {
            self.metadata
                .iter()
                .all(|(key, value)| its.get(key).is_some_and(|its| its.same_value(value)))
        };
        self.metadata.is_empty()
            || thread.info.metadata.as_ref().is_some_and(|its| its.parse().is_ok_and(has_all))
    }
}

/// The normal form of the filter `file`.
pub(crate) fn file_filter(file: &str) -> Result<String> {
    Some(normal_path(file))
        .filter(|file| !file.is_empty())
        .ok_or_else(|| invalid("file names no file; give a path, or the end of one"))
}
