//! What `store/redact` removes: a text, wherever it is.

use serde_json::Value;
use uuid::Uuid;

use super::item::has_extended;
use crate::{
    model::{
        Fingerprint, Json, JsonObject,
        scrub::{Scrub, quotations},
    },
    protocol::Result,
    service::history::StoredSettings,
    store::{Body, Entry, EntryKind, StoreError, ThreadInfo},
};

pub(super) struct TextTarget {
    /// The text, and how it reads inside JSON, such as a tool's output may be.
    spellings: Vec<String>,
    exact: Scrub,
    /// For summaries and titles, which may have cut the text, or taken a line of it.
    quotes: Scrub,
}

impl TextTarget {
    pub fn new(text: &str) -> Self {
        let quoted = Json::of(text).to_string();
        let mut spellings = vec![quoted[1..quoted.len() - 1].to_owned(), text.to_owned()];
        spellings.dedup();
        let quotes = [spellings.clone(), quotations(&[text.to_owned()])].concat();
        Self { exact: Scrub::Texts(spellings.clone()), quotes: Scrub::Texts(quotes), spellings }
    }

    /// For finishing a redaction whose text is no longer known.
    pub fn remembered(texts: &[Fingerprint]) -> Self {
        let scrub = || Scrub::Remembered(texts.to_vec());
        Self { spellings: Vec::new(), exact: scrub(), quotes: scrub() }
    }

    pub fn fingerprints(&self) -> Vec<Fingerprint> {
        self.spellings.iter().map(|text| Fingerprint::of(text, false)).collect()
    }

    /// The entry without the text, if it has any that can be removed.
    pub fn new_entry(&self, entry: &Entry) -> Result<Option<Entry>> {
        let body = match entry.kind {
            EntryKind::Settings { .. } => {
                let mut settings = StoredSettings::of(entry)?;
                let own = self.exact.json(&Json::of(&settings.own)).map(|own| own.parse());
                own.transpose()?.map(|own| {
                    settings.own = own;
                    settings.into_body()
                })
            }
            EntryKind::Compaction { .. } => self.new_compaction(entry)?,
            _ if has_extended(entry) => self.quotes.json(&entry.body.unpack()?),
            _ => self.exact.json(&entry.body.unpack()?),
        };
        let mut kind = entry.kind.clone();
        if let EntryKind::Message(head) = &mut kind {
            self.exact.apply(&mut head.model)?;
        }
        Ok((body.is_some() || kind != entry.kind).then(|| {
            let body = body.map_or_else(|| entry.body.clone(), |body| Body::pack(&body));
            Entry { kind, body, ..*entry }
        }))
    }

    /// A record that quotes the text is dropped. The next compaction makes it anew from the history.
    fn new_compaction(&self, entry: &Entry) -> Result<Option<Json>> {
        let mut body: JsonObject = entry.body.parse()?;
        let lacks = || StoreError::damaged("a compaction lacks its item or its cut");
        let (item, cut) = body.get("item").zip(body.get("cut")).ok_or_else(lacks)?;
        let (item, mut cut) = (self.quotes.json(item), cut.parse::<JsonObject>()?);
        let is_quoted =
            cut.swap_remove("record").is_some_and(|record| self.quotes.json(&record).is_some());
        if item.is_none() && !is_quoted {
            return Ok(None);
        }
        body.extend(item.map(|item| ("item".to_owned(), item)));
        body.insert("cut".to_owned(), Json::of(&cut));
        Ok(Some(Json::of(&body)))
    }

    /// Removes the text from what a thread has beside its entries, but for its ids.
    pub fn mend(&self, info: &mut ThreadInfo) -> Result<()> {
        for title in info.name.iter_mut().chain([&mut info.preview]) {
            // A title may end in the middle of the text, with nothing to show that it was cut.
            if let Some(mended) = self.quotes.text(&format!("{title}…")) {
                *title = mended.strip_suffix('…').unwrap_or(&mended).to_owned();
            }
        }
        let ThreadInfo {
            originator, thread_source, project_id, model, model_provider, effort, ..
        } = info;
        for text in [originator, thread_source, project_id, model, model_provider, effort] {
            self.exact.apply(text)?;
        }
        self.exact.apply(&mut info.cwd)?;
        self.exact.apply(&mut info.git_info)?;
        self.exact.apply(&mut info.import_cursor)?;
        // Under this name every member counts as content, whatever it is called.
        let mut own = JsonObject::from([("metadata".to_owned(), Json::of(&info.metadata))]);
        self.exact.apply(&mut own)?;
        info.metadata = own.into_values().next().filter(|metadata| !metadata.is_null());
        Ok(())
    }

    /// Whether the text is anywhere in `json`, but by chance in a UUID.
    pub fn is_in(&self, json: &Json) -> bool {
        fn holds(value: &Value, text: &str) -> bool {
            match value {
                Value::String(string) => {
                    string == text || (string.contains(text) && Uuid::try_parse(string).is_err())
                }
                Value::Array(values) => values.iter().any(|value| holds(value, text)),
                Value::Object(members) => {
                    members.iter().any(|(name, value)| name.contains(text) || holds(value, text))
                }
                _ => false,
            }
        }
        let is_spelled = self.spellings.iter().any(|text| json.as_str().contains(text.as_str()));
        is_spelled
            && json
                .parse()
                .map_or(true, |value| self.spellings.iter().any(|text| holds(&value, text)))
    }
}
