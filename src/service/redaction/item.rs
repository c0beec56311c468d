//! What `item/redact` removes: one item's content or a text in it, and what quotes that.

use crate::{
    context,
    model::{
        Depth, Fingerprint, ItemBody, ItemId, Json, ThreadItem, TurnId,
        scrub::{self, Scrub, TELLING, quotations, strings},
    },
    protocol::{ItemRedactParams, Result},
    service::history::{CompactionBody, ThreadSnapshot},
    store::{Entry, EntryKind, ItemRole, Position},
};

/// The most strings of one item that later imports are searched for.
const MOST_REMEMBERED: usize = 256;

pub(super) struct ItemTarget {
    pub id: ItemId,
    pub turn: TurnId,
    pub begun: Position,
    /// For the item's own messages. None takes the whole content.
    pub text: Option<Scrub>,
    /// What the item says.
    said: Vec<String>,
    /// For whatever may quote the item.
    quotes: Scrub,
}

impl ItemTarget {
    pub async fn find(thread: &ThreadSnapshot, params: &ItemRedactParams) -> Result<Self> {
        let (found, branch) =
            thread.find_item_anywhere(&params.item_id, params.turn_id.as_ref()).await?;
        let mut said = Vec::new();
        strings(found.item.json(), false, &mut said);
        let quotes = match &params.text {
            Some(text) => {
                [text.clone()].into_iter().chain(quotations(std::slice::from_ref(text))).collect()
            }
            None => quotations(&said),
        };
        Ok(Self {
            id: params.item_id.clone(),
            turn: found.turn_id,
            begun: branch.ancestry.position(found.spot.depth).await?,
            text: params.text.clone().map(|text| Scrub::Texts(vec![text])),
            said,
            quotes: Scrub::Texts(quotes),
        })
    }

    /// What later imports must not bring back.
    pub fn fingerprints(&self) -> Vec<Fingerprint> {
        match &self.text {
            Some(Scrub::Texts(texts)) => {
                texts.iter().map(|text| Fingerprint::of(text, false)).collect()
            }
            _ => self
                .said
                .iter()
                .filter(|said| !said.is_empty())
                .take(MOST_REMEMBERED)
                .map(|said| Fingerprint::of(said, true))
                .collect(),
        }
    }

    /// A thread's name without it, if it has any.
    pub fn new_name(&self, name: &str) -> Option<String> {
        let quotes = |said: &String| {
            said.starts_with(name) || (name.len() >= TELLING && said.contains(name))
        };
        if self.text.is_none() && self.said.iter().any(quotes) {
            return Scrub::Everything.text(name);
        }
        self.quotes.text(name)
    }

    /// The body of an entry on a branch that has the item.
    pub fn new_body(&self, depth: Depth, entry: &Entry) -> Result<Option<Json>> {
        let items = entry.items();
        let is_own = items.iter().any(|item| {
            item.id == self.id
                && item.finishes.map_or(depth, |origin| origin.depth) == self.begun.depth
        });
        let json = || entry.body.unpack();
        Ok(match (&entry.kind, &self.text) {
            (EntryKind::Compaction { .. }, _) => {
                self.new_compaction(entry.body.parse()?, is_own)?
            }
            (_, Some(text)) if is_own => text.json(&json()?),
            (_, None) if is_own && items.len() == 1 => Scrub::Everything.json(&json()?),
            // The message holds other items too, and they stay.
            (_, None) if is_own => Scrub::PartsOf(self.said.clone()).json(&json()?),
            (EntryKind::Message(_), _) if has_extended(entry) => {
                self.new_extended(json()?, depth == self.begun.depth + 1)
            }
            (
                EntryKind::Annotation { .. }
                | EntryKind::Goal { .. }
                | EntryKind::TurnClosed { .. },
                Some(text),
            ) => text.json(&json()?),
            _ => None,
        })
    }

    /// On a branch without the item, the summary of a branch that was left may quote it, and so may
    /// a compaction of that summary. An import may have stored the item again there, under its id.
    pub fn new_body_elsewhere(&self, entry: &Entry) -> Result<Option<Json>> {
        Ok(match entry.kind {
            EntryKind::Compaction { .. } => self.quotes.json(&entry.body.unpack()?),
            _ if entry.items().iter().any(|item| item.id == self.id) => {
                let telling = self.said.iter().filter(|said| said.len() >= TELLING).cloned();
                let copy = Scrub::Texts(telling.collect());
                self.text.as_ref().unwrap_or(&copy).json(&entry.body.unpack()?)
            }
            _ if has_extended(entry) => self.new_extended(entry.body.unpack()?, false),
            _ => None,
        })
    }

    /// Of the items that Codex lacks, those that threadle writes itself may repeat the target.
    fn new_extended(&self, json: Json, follows_target: bool) -> Option<Json> {
        let item = ThreadItem::try_from(json).ok()?;
        let scrub = match item.body() {
            ItemBody::BranchSummary(_) => &self.quotes,
            body if context::is_restored_data(body) && follows_target => {
                self.text.as_ref().unwrap_or(&Scrub::Everything)
            }
            _ => return None,
        };
        scrub.json(item.json())
    }

    fn new_compaction(&self, mut body: CompactionBody, is_own: bool) -> Result<Option<Json>> {
        let before = Json::of(&body);
        if self.text.is_none()
            && let ItemBody::ContextCompaction(compaction) = body.item.body()
            && let Some(summary) = &compaction.summary
        {
            let summary = if is_own {
                scrub::MARK.to_owned()
            } else {
                context::forget(&mut body.cut, summary, &self.id)
            };
            body.item = body.item.patched(&serde_json::json!({ "summary": summary }))?;
        }
        let forgotten = Json::of(&body);
        Ok(self
            .quotes
            .json(&forgotten)
            .or(Some(forgotten))
            .filter(|after| !after.same_value(&before)))
    }
}

pub(super) fn has_extended(entry: &Entry) -> bool {
    entry.items().iter().any(|item| item.role == ItemRole::Extended)
}
