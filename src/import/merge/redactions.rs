//! Keeps redacted text out of a new reading, where the store has no memory of the text itself.

use std::collections::{HashMap, HashSet};

use super::{
    align::{Alignment, is_redacted, is_same_type, item_of},
    stored::StoredThread,
};
use crate::{
    import::digest::{self, Digest},
    model::{
        AgentMessage, ItemBody, ItemId, ThreadItem,
        scrub::{MARK, Scrub, strings},
    },
    protocol::{ThreadChange, ThreadEvent},
};

pub(super) struct Redactions {
    /// What the store holds as it is, and so was not to be removed.
    stored: HashSet<Digest>,
    /// By the id of a new item, the form that it must take.
    forms: HashMap<ItemId, Form>,
    /// The calls that lost a whole text, which the user's replies to them may repeat.
    emptied: HashSet<ItemId>,
    /// The texts that were removed, as far as comparing the two readings shows them.
    texts: Vec<String>,
}

enum Form {
    Stored(ThreadItem),
    /// It has been given in that form, and its later versions are left out.
    Sent,
    Blank,
}

impl Redactions {
    pub fn new(thread: &StoredThread) -> Self {
        let stored = thread.all_events().filter_map(item_of).map(digest::of_content).collect();
        Self { stored, forms: HashMap::new(), emptied: HashSet::new(), texts: Vec::new() }
    }

    pub fn learn(&mut self, alignment: &Alignment) {
        for (id, old) in alignment.old.iter().filter(|(_, old)| is_redacted(&old.item)) {
            let (old, new) = (&old.item, alignment.match_of(id).map(|new| &new.item));
            let mut is_sure = false;
            if let Some(new) = new {
                // The source itself may have the word.
                if digest::of_content(old) == digest::of_content(new) {
                    continue;
                }
                is_sure = self.compare(old, new);
                self.forms.insert(new.id().clone(), Form::Stored(in_place_of(old, new)));
            }
            for suspect in alignment.suspects_of(id).filter(|_| !is_sure) {
                if new.is_none() || is_same_type(old, suspect) {
                    self.forms.entry(suspect.id().clone()).or_insert(Form::Blank);
                }
            }
        }
    }

    /// Notes what `new` has where `old` has marks. Says whether that showed any text.
    fn compare(&mut self, old: &ThreadItem, new: &ThreadItem) -> bool {
        let (mut left, mut whole) = (Vec::new(), Vec::new());
        strings(old.json(), false, &mut left);
        strings(new.json(), false, &mut whole);
        let known = self.texts.len();
        for left in left.iter().filter(|left| left.contains(MARK)) {
            self.texts
                .extend(whole.iter().find_map(|whole| removed(left, whole)).unwrap_or_default());
        }
        if self.texts.len() == known {
            self.emptied.insert(new.id().clone());
        }
        self.texts.len() > known
    }

    /// The event without what was redacted, or none if it is to be left out.
    pub fn apply(&mut self, mut event: ThreadEvent) -> Option<ThreadEvent> {
        let scrub = Scrub::Texts(self.texts.clone());
        let clean = |text: &mut String| *text = scrub.text(text).unwrap_or_else(|| text.clone());
        match &mut event.change {
            ThreadChange::Item(item) | ThreadChange::Compacted { item, .. } => {
                *item = self.form_of(item, &scrub)?;
            }
            ThreadChange::Injected(item) => *item = scrubbed(item, &scrub),
            ThreadChange::CommandUpdated { item_id, output, .. } => {
                output.take_if(|_| self.forms.contains_key(item_id));
                output.iter_mut().for_each(clean);
            }
            ThreadChange::TurnEnded { error: Some(error), .. } => clean(&mut error.message),
            ThreadChange::Annotated { label: Some(label), .. } => clean(label),
            _ => {}
        }
        Some(event)
    }

    fn form_of(&mut self, item: &ThreadItem, scrub: &Scrub) -> Option<ThreadItem> {
        let is_emptied = || item.in_reply_to().is_some_and(|call| self.emptied.contains(&call.id));
        match self.forms.get(item.id()) {
            Some(Form::Sent) => None,
            Some(Form::Stored(stored)) => {
                let stored = stored.clone();
                self.forms.insert(item.id().clone(), Form::Sent);
                Some(stored)
            }
            Some(Form::Blank) => Some(scrubbed(item, &Scrub::Everything)),
            None if self.stored.contains(&digest::of_content(item)) => Some(item.clone()),
            None if is_emptied() => Some(scrubbed(item, &Scrub::Everything)),
            None => Some(scrubbed(item, scrub)),
        }
    }
}

/// The redacted item, with the ids of the new reading.
fn in_place_of(old: &ThreadItem, new: &ThreadItem) -> ThreadItem {
    let item = old.clone().with_member("id", new.id());
    match (old.body(), new.body()) {
        (ItemBody::ContextCompaction(_), ItemBody::ContextCompaction(new)) => {
            item.with_member("firstKeptItemId", &new.first_kept_item_id)
        }
        (ItemBody::ContextCompaction(_), _) | (_, ItemBody::ContextCompaction(_)) => {
            scrubbed(new, &Scrub::Everything)
        }
        _ => item,
    }
}

/// Where a text is part of the item's very shape, everything goes.
fn scrubbed(item: &ThreadItem, scrub: &Scrub) -> ThreadItem {
    if matches!(scrub, Scrub::Texts(texts) if texts.is_empty()) {
        return item.clone();
    }
    let with = |scrub: &Scrub| match scrub.json(item.json()) {
        Some(json) => ThreadItem::try_from(json).ok(),
        None => Some(item.clone()),
    };
    let mark = || ThreadItem::new(item.id().clone(), AgentMessage::from_text(MARK));
    with(scrub).or_else(|| with(&Scrub::Everything)).unwrap_or_else(mark)
}

/// What `whole` has where `left` has marks, if they are otherwise the same.
fn removed(left: &str, whole: &str) -> Option<Vec<String>> {
    let (start, rest) = left.split_once(MARK)?;
    let (middle, end) = rest.rsplit_once(MARK).map_or((None, rest), |(it, end)| (Some(it), end));
    let mut rest = whole.strip_prefix(start)?.strip_suffix(end)?;
    let mut texts = Vec::new();
    for between in middle.into_iter().flat_map(|middle| middle.split(MARK)) {
        let (text, after) = rest.split_once(between)?;
        texts.push(text);
        rest = after;
    }
    texts.push(rest);
    texts.retain(|text| !text.trim().is_empty() && *text != MARK);
    Some(texts.into_iter().map(str::to_owned).collect())
}
