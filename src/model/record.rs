//! What compactions have noted of the entries that left the context.

use serde::{Deserialize, Serialize};

use super::{Depth, ItemId, TurnId};

/// Facts taken from original entries. Each compaction adds to the one before and writes its
/// checkpoint afresh, so no summary is ever summarised. Every list is bounded, and oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    /// How the notes were taken. Those of an earlier version are taken again, from the history.
    pub version: u8,
    /// The first entry that has not been noted.
    pub next: Depth,
    /// How many user messages have been noted.
    pub messages: u32,
    /// The user's sentences: more than a checkpoint shows.
    pub said: Vec<Sentence>,
    /// The words of the sentences that were dropped from `said`.
    pub dropped: Tally,
    pub decisions: Vec<Decision>,
    pub progress: Vec<Note>,
    /// What the agent says that it has checked, where no command bears it out.
    pub claims: Vec<Note>,
    pub files: Vec<ChangedFile>,
    /// The files read or changed, by their absolute paths, hottest first.
    pub visited: Vec<Visit>,
    /// The names in use, hottest first.
    pub symbols: Vec<Symbol>,
    /// The last run of each check, and what failed or is running since the user last spoke.
    pub commands: Vec<Run>,
    /// What the agent asked after the user last spoke.
    pub asked: Vec<Note>,
    /// How its last message closed: what a "yes" would agree to.
    pub offer: Option<Note>,
    /// The numbered or lettered lines of that message.
    pub options: Vec<Note>,
    /// The error that the user last pasted, with the number of that message.
    pub error: Option<(u32, Note)>,
    /// What the agent said is unsettled.
    pub unsettled: Vec<Note>,
    /// The unfinished steps of the latest plan.
    pub todo: Vec<PlanStep>,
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
    /// What its form multiplies its rank by, in hundredths.
    pub weight: u16,
    /// Whether it is worded as a standing rule.
    pub rule: bool,
    /// Whether it asks a question, or for a piece of work.
    #[serde(default)]
    pub request: bool,
    /// Whether it takes back something said before.
    #[serde(default)]
    pub retracts: bool,
    /// Whether someone else seems to have written it.
    #[serde(default)]
    pub pasted: bool,
    /// How often it was said.
    pub times: u32,
}

/// A choice: the agent's own, or the user's answer to what the agent `asked`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Decision {
    #[serde(flatten)]
    pub note: Note,
    pub asked: Option<Note>,
}

/// An unfinished step of the agent's plan.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlanStep {
    #[serde(flatten)]
    pub note: Note,
    /// What later calls know it by.
    pub number: Option<u64>,
    #[serde(default)]
    pub started: bool,
}

/// How much and how lately something was used. It halves as the thread goes on.
pub(crate) type Heat = u32;

/// A file that was read or changed. The note's text is its path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Visit {
    pub note: Note,
    pub heat: Heat,
}

/// An identifier or a file's name, with the item that last used it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Symbol {
    pub note: Note,
    pub heat: Heat,
    /// The file that it belongs to, and how sure that is.
    pub home: Option<(u8, String)>,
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
    /// Whether the thread made it.
    #[serde(default)]
    pub created: bool,
}

/// A command that ran. The note's text is its command line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Run {
    pub note: Note,
    /// Its own exit code, and not that of a command that followed it.
    pub exit: Option<i64>,
    pub failed: bool,
    /// Whether it tests, builds or lints.
    pub checks: bool,
    /// Whether neither its exit code nor its output shows how it went.
    pub doubtful: bool,
    /// Whether its end has not been recorded.
    pub running: bool,
    /// The line of its output that best says how it went.
    pub outcome: String,
    /// Whether files have changed since.
    pub stale: bool,
}

impl Record {
    pub const VERSION: u8 = 1;

    /// Removes whatever was taken from this item.
    pub fn forget(&mut self, id: &ItemId) {
        let stays = |note: &Note| note.item.as_ref() != Some(id);
        self.offer.take_if(|note| !stays(note));
        self.error.take_if(|(_, note)| !stays(note));
        self.said.retain(|sentence| stays(&sentence.note));
        self.decisions.retain(|it| stays(&it.note) && it.asked.as_ref().is_none_or(stays));
        self.files.retain(|file| stays(&file.note));
        self.visited.retain(|file| stays(&file.note));
        self.symbols.retain(|symbol| stays(&symbol.note));
        self.commands.retain(|run| stays(&run.note));
        self.todo.retain(|step| stays(&step.note));
        let Self { progress, claims, asked, options, unsettled, summaries, .. } = self;
        for notes in [progress, claims, asked, options, unsettled, summaries] {
            notes.retain(stays);
        }
    }
}

impl Note {
    /// Another text from the same item.
    pub fn with(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), item: self.item.clone(), turn: self.turn.clone() }
    }
}
