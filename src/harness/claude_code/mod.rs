//! Claude Code's transcripts: a tree of records, among which sub-agents' may be mixed.

mod chain;
mod records;
mod user;

use self::{chain::Chain, records::Record};
use super::{
    ReadError,
    reading::{Lines, Source},
};

/// Records outside the tree that say nothing that is kept.
const SILENT_RECORDS: &[&str] = &[
    "file-history-snapshot",
    "queue-operation",
    "permission-mode",
    "last-prompt",
    "agent-name",
    "agent-color",
    "agent-setting",
    "mode",
    "tag",
    "pr-link",
    "worktree-state",
];
/// How much of a file's end is searched for its session id.
const TAIL_BYTES: u64 = 1 << 18;

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut file = File {
        source,
        id: own_id(source)?,
        main: None,
        agents: Vec::new(),
        titles: Titles::default(),
    };
    source.each_record(|line, record| file.add(line, record))?;
    if let Some(mut main) = file.main {
        main.drain();
        let summary = file.titles.summaries.into_iter().rev().find(|(leaf, _)| {
            // A file may hold the summaries of other sessions too.
            leaf.as_deref().is_none_or(|leaf| main.contains(leaf))
        });
        main.finish(file.titles.custom.or(file.titles.generated).or(summary.map(|(_, text)| text)));
    }
    for (_, mut agent) in file.agents {
        agent.drain();
        agent.finish(None);
    }
    Ok(())
}

/// A resumed session begins with records that name the session it came from. Its own id is the
/// file's name or, if the file was renamed, in its last records.
fn own_id(source: &Source<'_>) -> Result<Option<String>, ReadError> {
    if source.stem().parse::<uuid::Uuid>().is_ok() {
        return Ok(Some(source.stem().to_owned()));
    }
    let (mut lines, mut id) = (Lines::open_tail(source.path, TAIL_BYTES)?, None);
    while let Some(line) = lines.next()? {
        id = line.parse().and_then(Result::ok).and_then(|record: Record| record.session_id).or(id);
    }
    Ok(id)
}

struct File<'a> {
    source: &'a Source<'a>,
    id: Option<String>,
    main: Option<Chain<'a>>,
    agents: Vec<(String, Chain<'a>)>,
    titles: Titles,
}

#[derive(Default)]
struct Titles {
    custom: Option<String>,
    generated: Option<String>,
    /// Each with the last record that it describes.
    summaries: Vec<(Option<String>, String)>,
}

impl<'a> File<'a> {
    fn add(&mut self, line: u64, record: Record) {
        match record.r#type.as_str() {
            "custom-title" => self.titles.custom = record.custom_title,
            "ai-title" => self.titles.generated = record.ai_title,
            "summary" => {
                self.titles.summaries.extend(record.summary.0.map(|text| (record.leaf_uuid, text)));
            }
            kind if record.uuid.is_none() && record.message.is_none() && kind != "system" => {
                self.source.skip(kind, SILENT_RECORDS);
            }
            _ => self.chain_of(&record).add(line, record),
        }
    }

    fn chain_of(&mut self, record: &Record) -> &mut Chain<'a> {
        let source = self.source;
        let id = self.id.get_or_insert_with(|| {
            record.session_id.as_deref().unwrap_or(source.stem()).to_owned()
        });
        if record.is_sidechain != Some(true) {
            return self.main.get_or_insert_with(|| Chain::new(source, source.recorder(id)));
        }
        // Version 1 names no agent: each has a root of its own.
        let known = match (&record.agent_id, record.parent()) {
            (Some(name), _) => self.agents.iter().rposition(|(agent, _)| agent == name),
            (None, Some(parent)) => {
                let holder = self.agents.iter().rposition(|(_, chain)| chain.contains(parent));
                holder.or(self.agents.len().checked_sub(1))
            }
            (None, None) => None,
        };
        let index = known.unwrap_or_else(|| {
            let name = record.agent_id.clone().or(record.uuid.clone()).unwrap_or_default();
            let mut recorder = source.recorder(&format!("{id}/agent-{name}"));
            recorder.child_of(id);
            self.agents.push((name, Chain::new(source, recorder)));
            self.agents.len() - 1
        });
        &mut self.agents[index].1
    }
}
