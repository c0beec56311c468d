//! Reads a file of lines from where an earlier reading left off.
//!
//! A bookmark is set only between two lines where no text is held back, so it needs nothing but
//! ids, hashes and counts, and a redaction has nothing to remove from it.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Position, Recorder, calls::Calls, turns::Turns};
use crate::{
    harness::{
        Bookmark, ReadError,
        reading::{Line, Lines, Source, fingerprint},
    },
    model::{ItemId, Json, Settings},
};

/// An importer that can stop after a line, and go on from there in another process.
pub(in crate::harness) trait Resumable<'a> {
    /// What it knows beside its recorder. It is stored with postcard, and holds no conversation.
    type State: Serialize + DeserializeOwned;

    /// Reads what comes before the file's first line. A resumed reading skips this.
    fn begin(&mut self) -> Result<(), ReadError> {
        Ok(())
    }

    fn line(&mut self, line: &Line<'_>);

    /// All that it knows, unless it holds back some text.
    fn pause(&mut self) -> Option<(&mut Recorder<'a>, &Self::State)>;

    /// Takes its state back. The recorder must have the session's instructions already.
    fn resume(&mut self, state: Self::State) -> &mut Recorder<'a>;
}

/// Gives `reader` the lines that follow the output's bookmark, and sets a new one if that is wanted.
pub(in crate::harness) fn read_lines<'a>(
    source: &Source<'a>,
    reader: &mut impl Resumable<'a>,
) -> Result<(), ReadError> {
    let mut lines = match source.output.bookmark() {
        Some(bookmark) => {
            let (saved, state) =
                postcard::from_bytes(&bookmark.state).map_err(|_| ReadError::StaleBookmark)?;
            reader.resume(state).restore(saved).ok_or(ReadError::StaleBookmark)?;
            source.output.advance(bookmark.offset)?;
            Lines::open_at(source.path, bookmark.offset, bookmark.lines)?
        }
        None => {
            reader.begin()?;
            Lines::open(source.path)?
        }
    };
    let mut wanted = source.output.wants_bookmark_from().filter(|_| !lines.is_compressed);
    while let Some(line) = lines.next()? {
        source.output.advance(line.bytes)?;
        reader.line(&line);
        if wanted.is_some_and(|from| line.is_terminated && line.end >= from)
            && let Some((recorder, state)) = reader.pause()
            && let Some(saved) = recorder.save()
            && let Ok(state) = postcard::to_stdvec(&(saved, state))
        {
            let bookmark = Bookmark { offset: line.end, lines: line.number, state: state.into() };
            recorder.open_track().set_bookmark(bookmark);
            wanted = None;
        }
    }
    Ok(())
}

/// A recorder, without its header.
#[derive(Serialize, Deserialize)]
struct Saved {
    /// As JSON, without the instructions.
    settings: String,
    /// The fingerprint of the whole settings.
    whole_settings: u64,
    are_settings_recorded: bool,
    now_ms: i64,
    ids: FxHashSet<u64>,
    turns: Turns,
    calls: Calls,
    position: Option<Position>,
    first_item: Option<ItemId>,
}

impl Recorder<'_> {
    fn save(&self) -> Option<Saved> {
        let is_at_rest = !self.turns.is_empty()
            && !self.turns.holds_text()
            && !self.calls.holds_text(self.turns.current_index())
            && self.recorded_settings.as_ref().is_none_or(|recorded| *recorded == self.settings);
        is_at_rest.then(|| Saved {
            settings: Json::of(&Settings {
                base_instructions: None,
                developer_instructions: None,
                ..self.settings.clone()
            })
            .to_string(),
            whole_settings: fingerprint(Json::of(&self.settings).as_str()),
            are_settings_recorded: self.recorded_settings.is_some(),
            now_ms: self.now_ms,
            ids: self.ids.clone(),
            turns: self.turns.clone(),
            calls: self.calls.clone(),
            position: self.position.clone(),
            first_item: self.first_item.clone(),
        })
    }

    /// Fails if the instructions had changed by then.
    fn restore(&mut self, saved: Saved) -> Option<()> {
        self.settings = Settings {
            base_instructions: self.settings.base_instructions.take(),
            developer_instructions: self.settings.developer_instructions.take(),
            ..serde_json::from_str(&saved.settings).ok()?
        };
        self.recorded_settings = saved.are_settings_recorded.then(|| self.settings.clone());
        (self.now_ms, self.ids, self.turns) = (saved.now_ms, saved.ids, saved.turns);
        (self.calls, self.position) = (saved.calls, saved.position);
        self.first_item = saved.first_item;
        (fingerprint(Json::of(&self.settings).as_str()) == saved.whole_settings).then_some(())
    }
}
