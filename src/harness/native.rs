//! threadle's own export: a header line, and then a thread's events, one a line.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::{
    ReadError, Track,
    export::write_line,
    reading::{Source, cause_of},
};
use crate::{
    model::ThreadId,
    protocol::{ThreadEvent, ThreadHeader},
};

pub(super) const FORMAT: &str = "threadle";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct FirstLine {
    format: String,
    version: u64,
    thread_id: ThreadId,
    header: ThreadHeader,
}

/// Writes an export a page at a time.
pub(crate) struct NativeWriter<W>(W);

impl<W: Write> NativeWriter<W> {
    pub fn new(mut out: W, thread_id: ThreadId, header: ThreadHeader) -> io::Result<Self> {
        let first = FirstLine { format: FORMAT.to_owned(), version: VERSION, thread_id, header };
        write_line(&mut out, &first)?;
        Ok(Self(out))
    }

    pub fn write(&mut self, events: &[ThreadEvent]) -> io::Result<()> {
        events.iter().try_for_each(|event| write_line(&mut self.0, event))
    }
}

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    #[derive(Deserialize)]
    struct Version {
        version: u64,
    }
    let mut thread: Option<(Box<dyn Track + '_>, ThreadHeader)> = None;
    let mut refusal = None;
    source.each_line(|line| match &mut thread {
        Some((track, _)) => source.record(line).into_iter().for_each(|event| track.push(event)),
        None if refusal.is_some() => {}
        None => match (line.parse::<Version>(), line.parse::<FirstLine>()) {
            (Some(Ok(Version { version })), _) if version > VERSION => {
                refusal = Some(ReadError::TooNew(version))
            }
            (_, Some(Ok(first))) => {
                let external_id = source.harness.external_id(&first.thread_id.to_string());
                thread = Some((source.output.open(&external_id, &first.header), first.header));
            }
            (_, Some(Err(error))) => {
                refusal = Some(ReadError::Malformed { line: line.number, cause: cause_of(&error) });
            }
            (_, None) => {}
        },
    })?;
    if let Some((track, header)) = thread {
        track.finish(header, Vec::new());
    }
    refusal.map_or(Ok(()), Err)
}
