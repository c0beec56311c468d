//! The prompt that led to an edit.

use std::ops::RangeInclusive;

use crate::{
    model::{Depth, ItemBody, floor_char_boundary, title_in},
    protocol::{Result, SearchPrompt},
    search,
    service::history::History,
    store::{Direction, ItemRole, LaneId},
};

/// How many entries back a prompt is looked for, and from there the message that it answers.
const REACH: Depth = 10_000;
const REPLY_REACH: Depth = 64;
/// A prompt of no more words than this, such as "yes, do both", says little by itself.
const TERSE_WORDS: usize = 6;
const REPLY_BYTES: usize = 200;

/// What one search has found out. Many edits follow one prompt.
#[derive(Default)]
pub(super) struct Prompts {
    /// The prompt of each stretch of a lane that has been gone over.
    known: Vec<(LaneId, RangeInclusive<Depth>, Option<SearchPrompt>)>,
}

impl Prompts {
    /// The user's latest request before the entry at `depth`.
    pub async fn before(
        &mut self,
        history: &History,
        depth: Depth,
    ) -> Result<Option<SearchPrompt>> {
        let lane = history.ancestry.position(depth).await?.lane;
        let known =
            self.known.iter().find(|(its, depths, _)| *its == lane && depths.contains(&depth));
        if let Some((.., prompt)) = known {
            return Ok(prompt.clone());
        }
        let first = depth.saturating_sub(REACH);
        let found = request(history, first..=depth).await?;
        let first = found.as_ref().map_or(first, |(at, _)| *at);
        let prompt = found.map(|(_, prompt)| prompt);
        self.known.push((lane, first..=depth, prompt.clone()));
        Ok(prompt)
    }
}

/// The last request at these depths, with its own. Commands that only steer the tool are none.
async fn request(
    history: &History,
    depths: RangeInclusive<Depth>,
) -> Result<Option<(Depth, SearchPrompt)>> {
    let mut scan = history.ancestry.scan(depths, Direction::Backward);
    while let Some((depth, entry)) = scan.next().await? {
        if !entry.items().iter().any(|item| item.role == ItemRole::UserMessage) {
            continue;
        }
        for found in history.items_at(depth).await?.into_iter().rev() {
            let ItemBody::UserMessage(message) = found.item.body() else { continue };
            let Some(text) = title_in(&message.text()).map(search::opening) else { continue };
            let is_terse = text.split(' ').count() <= TERSE_WORDS;
            let in_reply_to = if is_terse { last_words(history, depth).await? } else { None };
            let item_id = found.item.id().clone();
            return Ok(Some((depth, SearchPrompt { item_id, text, in_reply_to })));
        }
    }
    Ok(None)
}

/// The end of what the agent said last before the entry at `depth`.
async fn last_words(history: &History, depth: Depth) -> Result<Option<String>> {
    let depths = depth.saturating_sub(REPLY_REACH)..=depth - 1;
    let mut scan = history.ancestry.scan(depths, Direction::Backward);
    while let Some((depth, entry)) = scan.next().await? {
        if !entry.items().iter().any(|item| item.role == ItemRole::AgentMessage) {
            continue;
        }
        for found in history.items_at(depth).await?.into_iter().rev() {
            if let ItemBody::AgentMessage(message) = found.item.body() {
                return Ok(Some(ending(&message.text)));
            }
        }
    }
    Ok(None)
}

/// The last line of `text`, which is where a question is asked, or the end of a long one.
fn ending(text: &str) -> String {
    let line = text.trim_end().lines().next_back().unwrap_or_default();
    let end = &line[floor_char_boundary(line, line.len().saturating_sub(REPLY_BYTES))..];
    if end.len() == line.len() {
        return search::opening(line);
    }
    format!("…{}", search::opening(end.split_once(' ').map_or(end, |(_, words)| words)))
}
