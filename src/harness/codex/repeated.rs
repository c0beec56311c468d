//! A sub-agent's rollout may begin with a copy of its parent's history. That is the parent's.

use std::{io, path::Path};

use uuid::Uuid;

use super::{
    records::{Envelope, Event, Meta},
    rollouts::Neighbours,
};
use crate::harness::reading::Lines;

/// Where the copy ends.
#[derive(Default)]
pub(super) enum Repeated {
    #[default]
    Nothing,
    BeforeOrdinal(u64),
    BeforeLine(u64),
}

impl Repeated {
    pub fn in_file(path: &Path, meta: &Meta) -> io::Result<Self> {
        let Some(parent) = meta.parent() else { return Ok(Self::Nothing) };
        if let Some(ordinal) = meta.subagent_history_start_ordinal.0 {
            return Ok(Self::BeforeOrdinal(ordinal));
        }
        // Older versions mark only the copy's start, by repeating the parent's header.
        let Outline { headers, turns } = Outline::of(path)?;
        let Some((last_line, last_turn)) = turns.last().filter(|_| headers > 1) else {
            return Ok(Self::Nothing);
        };
        let first_own = if let Some(spawned) = meta.id.as_deref().and_then(made_at)
            && made_at(last_turn).is_some()
        {
            turns.iter().find(|(_, turn)| made_at(turn) >= Some(spawned))
        } else if let Some(parent) = Neighbours::of(path).with_id(&parent) {
            let parents = Outline::of(&parent.path)?.turns;
            turns.iter().find(|(_, turn)| parents.iter().all(|(_, other)| other != turn))
        } else {
            return Ok(Self::BeforeLine(*last_line));
        };
        Ok(Self::BeforeLine(first_own.map_or(u64::MAX, |(line, _)| *line)))
    }

    pub fn covers(&self, line: u64, envelope: &Envelope) -> bool {
        match *self {
            Self::Nothing => false,
            Self::BeforeOrdinal(end) => envelope.ordinal.0.is_some_and(|ordinal| ordinal < end),
            Self::BeforeLine(end) => line < end,
        }
    }
}

/// The time in an id, if it has one.
fn made_at(id: &str) -> Option<(u64, u32)> {
    Some(Uuid::parse_str(id).ok()?.get_timestamp()?.to_unix())
}

#[derive(Default)]
struct Outline {
    headers: usize,
    /// Each turn's first line, and its id.
    turns: Vec<(u64, String)>,
}

impl Outline {
    fn of(path: &Path) -> io::Result<Self> {
        let (mut lines, mut outline) = (Lines::open(path)?, Self::default());
        while let Some(line) = lines.next()? {
            let Some(Ok(Envelope { r#type: Some(kind), payload: Some(payload), .. })) =
                line.parse()
            else {
                continue;
            };
            outline.headers += usize::from(kind == "session_meta");
            if kind == "event_msg"
                && let Some(event) = payload.read::<Event>()
                && event.starts_turn()
            {
                outline.turns.push((line.number, event.turn_id.0.unwrap_or_default()));
            }
        }
        Ok(outline)
    }
}
