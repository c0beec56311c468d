//! What compactions have noted of the entries that left the context.

use serde::{Deserialize, Serialize};

use super::{Depth, ItemId, TurnId};

/// Facts taken from original entries. Each compaction adds to the one before and writes its
/// checkpoint afresh, so no summary is ever summarised. Every list is bounded, and oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    /// The start of the first user message.
    pub objective: Option<Note>,
    /// How many user messages have been noted.
    pub messages: u32,
    /// The user's sentences: more than a checkpoint shows.
    pub said: Vec<Sentence>,
    /// The words of the sentences that were dropped from `said`.
    pub dropped: Tally,
    pub decisions: Vec<Note>,
    pub progress: Vec<Note>,
    /// What the agent says that it has checked, where no command bears it out.
    pub claims: Vec<Note>,
    pub files: Vec<ChangedFile>,
    /// The last run of each command that failed or that checks something.
    pub commands: Vec<Run>,
    /// What the agent asked after the user last spoke.
    pub asked: Vec<Note>,
    /// What the agent said is unsettled.
    pub unsettled: Vec<Note>,
    /// The unfinished steps of the latest plan.
    pub todo: Vec<Note>,
    /// Summaries that others wrote, which are quoted.
    pub summaries: Vec<Note>,
}

/// A text, and the item that it comes from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Note {
    pub text: String,
    /// None for an injected message, which cannot be read by its id.
    pub item: Option<ItemId>,
    /// Given where other turns use the same item id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<TurnId>,
}

/// A sentence of the user's, where it was last said.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sentence {
    pub note: Note,
    /// Its entry, and its number among that entry's sentences.
    pub place: (Depth, u32),
    /// How much its form and its place add to its rank, in hundredths.
    pub weight: u16,
    /// Whether it is worded as a rule.
    pub rule: bool,
    /// How often it was said.
    pub times: u32,
}

/// How common words are.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub sentences: u32,
    /// The commonest words, by hash, each with the number of sentences that have it.
    pub words: Vec<(u32, u32)>,
}

/// A file that a tool call changed. The note's text is its path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ChangedFile {
    pub note: Note,
    pub deleted: bool,
}

/// A command that ran. The note's text is its command line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub note: Note,
    pub exit: Option<i64>,
    pub failed: bool,
    /// Whether it tests, builds or lints.
    pub checks: bool,
    /// Whether it seems to have succeeded, but a pipe or `||` hid its own exit code.
    pub doubtful: bool,
    /// The line of its output that best says how it went.
    pub outcome: String,
    /// Whether files have changed since.
    pub stale: bool,
}

impl Record {
    /// Removes whatever was taken from this item.
    pub fn forget(&mut self, id: &ItemId) {
        let stays = |note: &Note| note.item.as_ref() != Some(id);
        self.objective.take_if(|note| !stays(note));
        self.said.retain(|sentence| stays(&sentence.note));
        self.files.retain(|file| stays(&file.note));
        self.commands.retain(|run| stays(&run.note));
        let Self { decisions, progress, claims, asked, unsettled, todo, summaries, .. } = self;
        for notes in [decisions, progress, claims, asked, unsettled, todo, summaries] {
            notes.retain(stays);
        }
    }
}
