//! Deals a file's records out to the session and its sub-agents.

use super::{
    chain::{Chain, State},
    records::Record,
    titles::Titles,
};
use crate::harness::{
    ReadError,
    reading::{Line, Lines, Source},
    record::{Recorder, Resumable, read_lines},
};

/// Records outside the tree that say nothing that is kept, by their type or its first words.
const SILENT_RECORDS: &[&str] = &[
    "agent",
    "api-request",
    "artifact-comment-monitor",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "content-replacement",
    "cost-state",
    "declined-call",
    "file-history",
    "fork-context-ref",
    "hybrid-organization",
    "last-prompt",
    "memory-mode",
    "mode",
    "permission-mode",
    "pr-link",
    "repl-mode",
    "speculation-accept",
    "tag",
    "task-summary",
    "tools-used",
    "worktree-state",
];
/// How much of a file's end is searched for its session id.
const TAIL_BYTES: u64 = 1 << 18;

pub(in crate::harness) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut file =
        File { source, id: own_id(source)?, chains: Vec::new(), titles: Titles::default() };
    read_lines(source, &mut file)?;
    file.chains.sort_by_key(|chain| chain.state.agent.is_some());
    for mut chain in file.chains {
        chain.drain();
        let title = file.titles.best(&chain).map(|(_, title)| title.to_owned());
        chain.finish(title);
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
    chains: Vec<Chain<'a>>,
    titles: Titles,
}

impl<'a> Resumable<'a> for File<'a> {
    type State = State;

    fn line(&mut self, line: &Line<'_>) {
        let record = self.source.record(line).and_then(|record| self.titles.take_from(record));
        let Some(record) = record else { return };
        let kind = record.r#type.as_str();
        if record.uuid.is_none() && is_silent(kind) {
            return;
        }
        if record.uuid.is_some()
            || record.message.is_some()
            || ["system", "queue-operation"].contains(&kind)
        {
            self.chain_of(&record).add(line.number, record);
        } else {
            self.source.output.unknown(kind);
        }
    }

    fn pause(&mut self) -> Option<(&mut Recorder<'a>, &State)> {
        let [chain] = self.chains.as_mut_slice() else { return None };
        if let Some((rank, _)) = self.titles.best(chain) {
            chain.state.title_rank = rank;
        }
        (!chain.holds_text()).then_some((&mut chain.recorder, &chain.state))
    }

    fn resume(&mut self, mut state: State) -> &mut Recorder<'a> {
        state.session = self.id.get_or_insert(state.session).clone();
        self.chains = vec![Chain::new(self.source, state)];
        &mut self.chains[0].recorder
    }
}

impl<'a> File<'a> {
    fn chain_of(&mut self, record: &Record) -> &mut Chain<'a> {
        let source = self.source;
        let session = self.id.get_or_insert_with(|| {
            record.session_id.as_deref().unwrap_or(source.stem()).to_owned()
        });
        let is_agent = record.is_sidechain == Some(true);
        let mut peers = (self.chains.iter().enumerate().rev())
            .filter(|(_, chain)| chain.state.agent.is_some() == is_agent);
        let known = match (&record.agent_id, record.parent()) {
            _ if !is_agent => peers.next(),
            (Some(_), _) => peers.find(|(_, chain)| chain.state.agent == record.agent_id),
            // Version 1 names no agent: each has a root of its own.
            (None, Some(parent)) => {
                peers.clone().find(|(_, chain)| chain.contains(parent)).or(peers.next())
            }
            (None, None) => None,
        };
        let index = known.map(|(index, _)| index).unwrap_or_else(|| {
            let name = || record.agent_id.clone().or(record.uuid.clone()).unwrap_or_default();
            let (session, agent) = (session.clone(), is_agent.then(name));
            self.chains.push(Chain::new(source, State { session, agent, ..State::default() }));
            self.chains.len() - 1
        });
        &mut self.chains[index]
    }
}

fn is_silent(kind: &str) -> bool {
    let mut rests = SILENT_RECORDS.iter().filter_map(|start| kind.strip_prefix(start));
    rests.any(|rest| rest.is_empty() || rest.starts_with('-'))
}
