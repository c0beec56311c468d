//! The tools with which a model looks back, as both the built-in runner and the MCP server offer
//! them: their arguments, their limit, and answers that are short and cite ids.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    context,
    model::{ItemId, ThreadId, ThreadItem, TurnId},
    protocol::*,
    search::Query,
};

pub(crate) const SEARCH: &str = "search_session";
pub(crate) const READ: &str = "read_item";
/// The MCP server alone has this one.
pub(crate) const FIND: &str = "find_thread";

pub(crate) const SEARCH_DESCRIPTION: &str = "Search everything said and done in this session, \
    including what has been compacted out of your context. Use it before you guess at an earlier \
    decision, instruction, error or file. Gives the best matches, with ids for read_item.";
pub(crate) const READ_DESCRIPTION: &str =
    "Read one item of the session in full, with its neighbours if you ask for them.";

/// The searches that a turn gets unless it is told otherwise.
pub(crate) const DEFAULT_SEARCHES: u32 = 10;

/// How many characters of an item one answer holds, and of each item beside it.
const PAGE: usize = 8_000;
const GLIMPSE: usize = 600;
const MAX_NEIGHBOURS: u32 = 5;

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct SearchArgs {
    /// A question in plain words, keywords, an identifier, a path, or a "quoted phrase".
    #[serde(default)]
    pub query: String,
    /// Only the edits to this file, each with the prompt that led to it: its path, or the end of
    /// that. With no query, the latest come first.
    pub file: Option<String>,
    /// How many matches to give, up to 20. Default: 8.
    pub limit: Option<u32>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReadArgs {
    /// The item's id, from a search or a summary.
    #[serde(alias = "item_id", alias = "id")]
    #[schemars(with = "String")]
    pub item_id: ItemId,
    /// The item's turn. Needed only where its id is ambiguous.
    #[serde(alias = "turn_id")]
    #[schemars(with = "Option<String>")]
    pub turn_id: Option<TurnId>,
    /// How many earlier items to show, up to 5.
    pub before: Option<u32>,
    /// How many later items to show, up to 5.
    pub after: Option<u32>,
    /// In a long item, the number of characters to skip.
    pub offset: Option<usize>,
    /// In a long item, start near the first place after `offset` that has these words.
    pub find: Option<String>,
}

/// What is left of one turn's searches.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Allowance {
    limit: u32,
    used: u32,
}

impl Allowance {
    pub fn new(limit: u32) -> Self {
        Self { limit, used: 0 }
    }

    /// Uses one search, or gives the refusal.
    pub fn spend(&mut self) -> Result<(), String> {
        if self.used == self.limit {
            return Err(format!(
                "The limit of searches for this turn ({}) is reached. Do not search again: go on with \
                 what you have. {READ} still works for the ids that you were given.",
                self.limit
            ));
        }
        self.used += 1;
        Ok(())
    }
}

impl Default for Allowance {
    fn default() -> Self {
        Self::new(DEFAULT_SEARCHES)
    }
}

impl SearchArgs {
    pub fn params(self, session: ThreadId) -> Extended<ItemSearchParams> {
        let params = ItemSearchParams {
            query: self.query,
            thread_id: Some(session),
            include_children: Some(true),
            limit: Some(self.limit.unwrap_or(8).min(20)),
            ..ItemSearchParams::default()
        };
        // Some models fill in every argument, if only with an empty text.
        params.extended(|ext| ext.file = self.file.filter(|file| !file.trim().is_empty()))
    }
}

/// The answer to a search of `session`.
pub(crate) fn describe_hits(found: &Extended<ItemSearchResponse>, session: ThreadId) -> String {
    if found.base.data.is_empty() {
        return "Nothing matches. Try other words, or go on with what you have.".to_owned();
    }
    let describe = |(hit, more): (&ItemSearchHit, &ItemSearchHitExt)| {
        let place = match (hit.thread_id == session, hit.in_context) {
            (false, _) => format!(", threadId {}", hit.thread_id),
            (true, false) => ", no longer in context".to_owned(),
            (true, true) => String::new(),
        };
        format!(
            "{} (itemId {}, turnId {}{place})\n{}{}",
            hit.r#type,
            hit.item_id,
            hit.turn_id,
            hit.snippet,
            describe_prompt(more)
        )
    };
    let hits = found.base.data.iter().zip(&found.ext.data).map(describe);
    found
        .ext
        .corrections
        .iter()
        .map(describe_correction)
        .chain(hits)
        .collect::<Vec<_>>()
        .join("\n\n")
}

/// Says that other words were searched for than the one asked for.
pub(crate) fn describe_correction(correction: &SpellingCorrection) -> String {
    let SpellingCorrection { word, spellings } = correction;
    format!(
        "No item has `{word}`, so `{}` was searched for in its place.",
        spellings.join("` or `")
    )
}

/// The lines that follow an edit's snippet, if it has a prompt.
pub(crate) fn describe_prompt(hit: &ItemSearchHitExt) -> String {
    let Some(SearchPrompt { item_id, text, in_reply_to }) = &hit.prompt else {
        return String::new();
    };
    let answered = in_reply_to.as_ref().map(|said| format!("\nThat was in reply to: {said}"));
    format!("\nThe user had said (itemId {item_id}): {text}{}", answered.unwrap_or_default())
}

impl ReadArgs {
    pub fn params(&self, thread: ThreadId) -> ItemReadParams {
        ItemReadParams {
            turn_id: self.turn_id.clone(),
            before: self.before.map(|count| count.min(MAX_NEIGHBOURS)),
            after: self.after.map(|count| count.min(MAX_NEIGHBOURS)),
            ..ItemReadParams::new(thread, self.item_id.clone())
        }
    }

    /// The answer, given what `item/read` returned.
    pub fn describe(&self, read: &ItemReadResponse) -> String {
        let item = excerpt(&read.item, PAGE, |text| self.start(text));
        let parts =
            read.before.iter().map(glimpse).chain([item]).chain(read.after.iter().map(glimpse));
        parts.collect::<Vec<_>>().join("\n\n")
    }

    fn start(&self, text: &str) -> usize {
        let offset = self.offset.unwrap_or(0);
        let rest = skip(text, offset);
        let found = self
            .find
            .as_ref()
            .and_then(|words| Query::parse(words).highlights(rest).into_iter().next());
        offset + found.map_or(0, |span| rest[..span.start].chars().count().saturating_sub(GLIMPSE))
    }
}

/// The start of an item, under its type and id.
pub(crate) fn glimpse(item: &ThreadItem) -> String {
    excerpt(item, GLIMPSE, |_| 0)
}

fn excerpt(item: &ThreadItem, length: usize, start: impl FnOnce(&str) -> usize) -> String {
    let text = context::item_text(item);
    let start = start(&text);
    let shown = skip(&text, start);
    let rest = skip(shown, length);
    let mut answer = format!("{} (itemId {})\n", item.body().type_name(), item.id());
    if start > 0 {
        let _ = writeln!(answer, "[from offset {start}]");
    }
    answer.push_str(&shown[..shown.len() - rest.len()]);
    if !rest.is_empty() {
        let (more, next) = (rest.chars().count(), start + length);
        let _ = write!(answer, "\n[{more} more characters: {READ} with offset {next}]");
    }
    answer
}

fn skip(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or("", |(at, _)| &text[at..])
}
