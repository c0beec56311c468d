//! What Cline's screen showed. It runs ahead of the model's history, which often lacks the last
//! reply, and it alone says where the context was truncated.

use serde::Deserialize;

use crate::{
    harness::{
        reading::{Loose, Time, thought},
        record::{Outcome, Recorder},
    },
    model::Json,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Shown {
    pub ts: Time,
    say: Option<String>,
    text: Option<String>,
    /// The last message that the model's history had by then.
    conversation_history_index: Loose<usize>,
    conversation_history_deleted_range: Loose<[usize; 2]>,
}

/// Each range of messages that left the context, with the message after which it did.
pub(super) fn truncations(shown: &[Shown]) -> Vec<(usize, [usize; 2])> {
    let range = |entry: &Shown| {
        entry.conversation_history_index.0.zip(entry.conversation_history_deleted_range.0)
    };
    let mut ranges: Vec<_> = shown.iter().filter_map(range).collect();
    ranges.dedup_by_key(|(_, range)| *range);
    ranges
}

/// Records what was shown after the `known` messages of the model's history.
pub(super) fn record_after(recorder: &mut Recorder<'_>, shown: Vec<Shown>, known: usize) {
    let is_new =
        |entry: &Shown| known == 0 || entry.conversation_history_index.0 >= Some(known - 1);
    for (index, entry) in shown.into_iter().enumerate().filter(|(_, entry)| is_new(entry)) {
        let text = entry.text.unwrap_or_default();
        recorder.at(entry.ts);
        match entry.say.as_deref().unwrap_or_default() {
            // Older versions show the task as plain text.
            "text" if index == 0 => recorder.prompt_text(None, &text),
            "task" | "user_feedback" => recorder.prompt_text(None, &text),
            "text" | "completion_result" => recorder.say(None, text),
            "reasoning" => recorder.think(None, thought(text)),
            "command" => {
                let arguments = Json::of(&serde_json::json!({"command": text}));
                recorder.called(None, "execute_command", Some(arguments), Outcome::default());
            }
            _ => {}
        }
    }
}
