//! What threadle does when an agent calls it as a hook. It is a client of the protocol.

mod payload;

use std::{path::Path, time::Duration};

use serde_json::json;

pub(crate) use self::payload::{Payload, Task};
use crate::{
    client::{self, Client},
    harness::{Harness, sniff},
    import::{ImportError, follow, stored_thread},
    model::ThreadId,
    protocol::ThreadBriefParams,
};

/// With more than this from one hook, Claude Code and Codex each cut the text.
const MAX_BYTES: u32 = 10_000;
/// A tool writes a turn's last records only once its hooks have returned.
const LAST_RECORDS: Duration = Duration::from_secs(1);

const GUIDE: &str = "Keep all of the following in the summary, word for word.";
const PREAMBLE: &str = "threadle has recorded this whole session. This is what matters most from \
    before the compaction, and later messages are newer. For anything else that was said or done, \
    call search_session before you guess. read_item reads an [id] in full.";
const BEHIND: &str = "The latest part of the session could not be recorded, and is missing here.";

/// One call of the hook.
pub(crate) struct Hook<'a> {
    pub client: Client,
    pub home: &'a Path,
    pub payload: &'a Payload,
}

/// What came of a call. A brief can be given although the recording failed.
#[derive(Default)]
pub(crate) struct Outcome {
    /// What the tool is to get.
    pub output: Option<String>,
    pub failure: Option<ImportError>,
}

impl Hook<'_> {
    /// Imports what is new, and with `lingers` also what the tool writes just afterwards.
    pub async fn record(&self, lingers: bool) -> Result<(), ImportError> {
        self.import().await?;
        if lingers {
            tokio::time::sleep(LAST_RECORDS).await;
            self.import().await?;
        }
        Ok(())
    }

    pub async fn run(&self, task: Task) -> client::Result<Outcome> {
        let harness = self.payload.transcript().and_then(|path| sniff(path).ok());
        let (thread, failure) = match self.import().await {
            Ok(Some(thread)) => (Some(thread), None),
            // `threadle agent` records the sessions that it drives.
            Ok(None) => (self.stored(harness).await?, None),
            Err(failure) => (self.stored(harness).await?, Some(failure)),
        };
        let Some(thread) = thread else { return Ok(Outcome { output: None, failure }) };
        let output = match task {
            // Codex shows its summariser nothing from a hook.
            Task::Guide if harness != Some(Harness::Codex) => {
                self.brief(thread, GUIDE, MAX_BYTES, true).await?
            }
            Task::Brief => {
                let opening = match failure {
                    Some(_) => format!("{PREAMBLE} {BEHIND}"),
                    None => PREAMBLE.to_owned(),
                };
                self.brief(thread, &opening, MAX_BYTES, false).await?.map(|text| {
                    let output =
                        json!({"hookEventName": "SessionStart", "additionalContext": text});
                    json!({"hookSpecificOutput": output}).to_string()
                })
            }
            // This is all that the model will have, so Pi's own summary beats one that is behind.
            Task::Summarise if failure.is_none() => {
                let bytes = self.payload.max_bytes.unwrap_or(MAX_BYTES);
                let brief = self.brief(thread, PREAMBLE, bytes, false).await?;
                brief.map(|summary| json!({"summary": summary}).to_string())
            }
            Task::Record | Task::Guide | Task::Summarise => None,
        };
        Ok(Outcome { output, failure })
    }

    /// Gives the thread of the agent that the event is about.
    async fn import(&self) -> Result<Option<ThreadId>, ImportError> {
        let agent = self.payload.agent_id.as_deref();
        let mut threads = Vec::new();
        for transcript in [self.payload.transcript(), self.payload.agent_transcript()] {
            let Some(transcript) = transcript else { break };
            threads.extend(follow(&self.client, self.home, transcript).await?);
            // The sub-agents of a deleted session are not recorded either.
            if threads.is_empty() {
                break;
            }
        }
        let own = threads.iter().find(|it| agent.is_none_or(|id| it.external_id.ends_with(id)));
        Ok(own.map(|thread| thread.id))
    }

    async fn stored(&self, harness: Option<Harness>) -> client::Result<Option<ThreadId>> {
        match (harness, &self.payload.session_id, &self.payload.agent_id) {
            (Some(harness), Some(id), None) => {
                stored_thread(&self.client, &harness.external_id(id)).await
            }
            _ => Ok(None),
        }
    }

    /// The thread's brief under `opening`, in `bytes`, unless there is nothing to say.
    async fn brief(
        &self,
        thread: ThreadId,
        opening: &str,
        bytes: u32,
        rules_only: bool,
    ) -> client::Result<Option<String>> {
        let line_ends = 2;
        let params = ThreadBriefParams {
            max_bytes: Some(bytes.saturating_sub(opening.len() as u32 + line_ends)),
            rules_only: Some(rules_only),
            ..ThreadBriefParams::new(thread)
        };
        let text = self.client.call(params).await?.text;
        Ok((!text.is_empty()).then(|| format!("{opening}\n{text}")))
    }
}
