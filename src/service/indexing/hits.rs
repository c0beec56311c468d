//! Checking a candidate against the store, and making a hit of it.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use super::{files::Folders, prompts::Prompts, scope::Holder};
use crate::{
    context,
    model::path::{normal_path, path_ends},
    model::{Depth, ItemBody, Part, Step, ThreadId, ThreadItem, Window, seconds},
    protocol::{ItemSearchHit, ItemSearchHitExt, Result, SnippetRange},
    search::{self, Candidate, Filter, Query},
    service::history::History,
    store::{EntryKind, Key},
};

pub(super) type Hit = (ItemSearchHit, ItemSearchHitExt);

/// Checks the candidates of one search.
pub(super) struct Checker {
    /// Empty where every item that passes the filter is a hit.
    query: Query,
    filter: Filter,
    /// Whether the caller may see the types that Codex lacks.
    extended: bool,
    /// Each thread's compaction and pins, without its steps.
    windows: HashMap<ThreadId, Window>,
    folders: Folders,
    prompts: Prompts,
}

impl Checker {
    pub fn new(query: Query, filter: Filter, extended: bool) -> Self {
        let (windows, folders, prompts) = Default::default();
        Self { query, filter, extended, windows, folders, prompts }
    }

    /// The hit, if what is stored of the candidate matches.
    pub async fn check(&mut self, holder: &Holder, candidate: &Candidate) -> Result<Option<Hit>> {
        let depth = candidate.position.depth;
        let entry = holder.ancestry.entry(depth).await?;
        let Some(reference) = entry.items().get(candidate.part).cloned() else { return Ok(None) };
        let turn = reference.finishes.map_or(entry.marks.turn, |origin| origin.turn);
        // The entry that finishes an item holds all of it, and stands for it alone.
        if reference.open
            && holder.ancestry.find(Key::item(&reference.id), Some(turn)).await?.last()
                > Some(&depth)
        {
            return Ok(None);
        }
        let history = History { ancestry: holder.ancestry.clone(), marks: entry.marks };
        let Some(part) = history.parts(&entry).await?.into_iter().nth(candidate.part) else {
            return Ok(None);
        };
        let item = part.item().clone();
        let (mut files, mut prompt) = (Vec::new(), None);
        if let Some(file) = &self.filter.file {
            files = self.folders.changed_files(&history, candidate.position, &item).await?;
            files.retain(|path| path_ends(path).any(|end| end == file));
            if files.is_empty() {
                return Ok(None);
            }
        }
        let is_visible = self.extended || !item.body().is_extended();
        let Some(snippet) = self.snippet(&item).filter(|_| is_visible) else { return Ok(None) };
        if !files.is_empty() {
            let begun = reference.finishes.map_or(depth, |origin| origin.depth);
            prompt = self.prompts.before(&history, begun).await?;
        }
        // A window's steps hold no compaction: the view adds the one in force.
        let parts = if matches!(entry.kind, EntryKind::Compaction { .. }) {
            Vec::new()
        } else {
            vec![part]
        };
        let shown =
            self.as_in_context(holder, depth, parts).await?.filter(|shown| shown.id() == item.id());
        let in_context = shown
            .is_some_and(|shown| shown.json() == item.json() || self.still_shows(&shown, &snippet));
        let more = ItemSearchHitExt {
            created_at: seconds(entry.at_ms),
            highlights: self.highlights(&snippet),
            files,
            prompt,
        };
        let hit = ItemSearchHit {
            thread_id: holder.thread,
            turn_id: history.turn_id(turn).await?,
            item_id: reference.id,
            r#type: item.body().type_name().to_owned(),
            in_context,
            snippet,
            score: candidate.score,
        };
        Ok(Some((hit, more)))
    }

    fn snippet(&self, item: &ThreadItem) -> Option<String> {
        if !self.query.is_empty() {
            return self.query.snippet(&context::item_text(item));
        }
        let text = self.changed_lines(item).unwrap_or_else(|| context::item_text(item));
        Some(search::opening(&text))
    }

    /// What an edit did to the file that is asked about. A diff opens with lines that stayed.
    fn changed_lines(&self, item: &ThreadItem) -> Option<String> {
        let (ItemBody::FileChange(edit), Some(file)) = (item.body(), &self.filter.file) else {
            return None;
        };
        let is_meant = |path: &str| {
            let path = normal_path(path);
            path_ends(&path).any(|end| end == file) || path_ends(file).any(|end| end == path)
        };
        let diff = &edit.changes.iter().find(|change| is_meant(&change.path))?.diff;
        let is_change = |line: &&str| {
            line.starts_with(['+', '-']) && !line.starts_with("+++ ") && !line.starts_with("--- ")
        };
        let is_diff = diff.lines().take(8).any(|line| line.starts_with("@@"));
        let lines: Vec<_> = diff.lines().filter(|line| !is_diff || is_change(line)).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    fn highlights(&self, snippet: &str) -> Vec<SnippetRange> {
        let characters = |bytes| snippet[..bytes].chars().count();
        let spans = self.query.highlights(snippet).into_iter();
        spans
            .map(|it| SnippetRange { start: characters(it.start), end: characters(it.end) })
            .collect()
    }

    /// Whether a masked or clipped item has kept as much of the query as `snippet` holds.
    fn still_shows(&self, reduced: &ThreadItem, snippet: &str) -> bool {
        let matches = |text: &str| self.query.highlights(text).len();
        self.snippet(reduced).is_some_and(|kept| match self.query.is_empty() {
            true => kept == snippet,
            false => matches(&kept) >= matches(snippet),
        })
    }

    /// What the holder's context has of the entry at `depth`, found by viewing that step alone.
    async fn as_in_context(
        &mut self,
        holder: &Holder,
        depth: Depth,
        parts: Vec<Part>,
    ) -> Result<Option<ThreadItem>> {
        if !holder.is_on_path {
            return Ok(None);
        }
        let window = match self.windows.entry(holder.thread) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let history = History::load(holder.ancestry.clone()).await?;
                let compaction = history.compaction().await?.map(Arc::new);
                let pinned =
                    if compaction.is_some() { history.pinned().await? } else { Vec::new() };
                unknown.insert(Window { compaction, pinned, ..Window::default() })
            }
        };
        window.steps = vec![Arc::new(Step::new(depth, None, parts, None))];
        let steps = context::view(window).steps;
        let mut parts =
            steps.iter().filter(|step| step.depth == depth).flat_map(|step| &step.parts);
        Ok(parts.next().map(|part| part.item().clone()))
    }
}
