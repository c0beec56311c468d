//! A transcript as the messages that a model is sent, for the tools whose files hold little else.

use super::{Call, CallIds, Transcript, input_text, note, speech};
use crate::{
    harness::reading::split_data_url,
    model::{ItemBody, ItemId, ThreadItem, ToolOutput, UserInput},
    protocol::{ThreadChange, ThreadEvent},
};

/// What every model API takes.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub(super) struct Message {
    pub at_ms: i64,
    pub said: Said,
}

pub(super) enum Said {
    Prompt(Vec<Part>),
    /// Text for the model, that nobody typed.
    Note(String),
    /// It takes the place of all before it.
    Summary(String),
    /// It has text or a call. Reasoning is left out, since it is signed for one model and account.
    Reply {
        texts: Vec<String>,
        calls: Vec<Exchange>,
    },
}

pub(super) struct Exchange {
    pub id: String,
    pub name: String,
    pub call: Call,
}

pub(super) enum Part {
    Text(String),
    Image { mime: String, data: String },
}

/// The messages, with commands as calls of the tool `shell`.
///
/// These tools go on from their last summary, and keep nothing from before it. So of the
/// compactions only the last is written, and it stands where its tail begins.
pub(super) fn messages(transcript: &Transcript, shell: &str) -> Vec<Message> {
    let mut dialogue = Dialogue { messages: Vec::new(), call_ids: CallIds::default(), shell };
    let mut summary = last_summary(&transcript.events);
    for (place, ThreadEvent { at_ms, change }) in transcript.events.iter().enumerate() {
        if let Some((_, text)) = summary.take_if(|(from, _)| *from == place) {
            dialogue.messages.push(Message { at_ms: *at_ms, said: Said::Summary(text) });
        }
        if let ThreadChange::Item(item) | ThreadChange::Injected(item) = change {
            dialogue.add(item, *at_ms);
        }
    }
    dialogue.messages
}

/// Where the last compaction's tail begins, and its summary with the prompts that it kept.
fn last_summary(events: &[ThreadEvent]) -> Option<(usize, String)> {
    let (place, summary, first_kept, kept) =
        events.iter().enumerate().rev().find_map(|(place, event)| match &event.change {
            ThreadChange::Compacted { item, kept, .. } => match item.body() {
                ItemBody::ContextCompaction(it) => {
                    Some((place, it.summary.clone()?, it.first_kept_item_id.as_ref(), kept))
                }
                _ => None,
            },
            _ => None,
        })?;
    let item = |id: &ItemId| {
        events[..place].iter().enumerate().rev().find_map(|(at, event)| match &event.change {
            ThreadChange::Item(item) if item.id() == id => Some((at, item)),
            _ => None,
        })
    };
    let prompts = kept.iter().filter_map(|id| match item(id)?.1.body() {
        ItemBody::UserMessage(user) => Some(format!("The user said earlier:\n{}", user.text())),
        _ => None,
    });
    let text = [summary].into_iter().chain(prompts).collect::<Vec<_>>().join("\n\n");
    Some((first_kept.and_then(item).map_or(place, |(at, _)| at), text))
}

struct Dialogue<'a> {
    messages: Vec<Message>,
    call_ids: CallIds,
    shell: &'a str,
}

impl Dialogue<'_> {
    fn add(&mut self, item: &ThreadItem, at_ms: i64) {
        let open = match self.messages.last_mut() {
            Some(Message { said: Said::Reply { texts, calls }, .. }) => Some((texts, calls)),
            _ => None,
        };
        let said = if let Some(call) = Call::of(item) {
            let is_command = matches!(item.body(), ItemBody::CommandExecution(_));
            let name = if is_command { self.shell.to_owned() } else { call.plain_name() };
            let exchange = Exchange { id: self.call_ids.of(item), name, call };
            match open {
                Some((_, calls)) if calls.is_empty() => return calls.push(exchange),
                _ => Said::Reply { texts: Vec::new(), calls: vec![exchange] },
            }
        } else if let Some(text) = speech(item).filter(|text| is_said(text)) {
            match open {
                Some((texts, calls)) if calls.is_empty() => return texts.push(text.to_owned()),
                _ => Said::Reply { texts: vec![text.to_owned()], calls: Vec::new() },
            }
        } else if let ItemBody::UserMessage(user) = item.body() {
            let parts: Vec<_> = user.content.iter().filter_map(Part::of_input).collect();
            if parts.is_empty() {
                return;
            }
            Said::Prompt(parts)
        } else {
            let Some(text) = note(item).filter(|text| is_said(text)) else { return };
            Said::Note(text)
        };
        self.messages.push(Message { at_ms, said });
    }
}

/// An API refuses a blank text.
fn is_said(text: &str) -> bool {
    !text.trim().is_empty()
}

impl Exchange {
    /// The result's text, which is never blank.
    pub fn output(&self) -> String {
        let text = self.call.outcome.text();
        match self.call.outcome.exit_code {
            Some(code) if code != 0 && !text.starts_with("Exit code") => {
                format!("Exit code {code}\n{text}")
            }
            _ if is_said(&text) => text,
            _ => "(no output)".to_owned(),
        }
    }

    pub fn images(&self) -> impl Iterator<Item = Part> {
        self.call.outcome.content.iter().filter_map(|output| match output {
            ToolOutput::InputImage { image_url } => Some(Part::image(image_url)),
            _ => None,
        })
    }
}

impl Part {
    fn of_input(input: &UserInput) -> Option<Self> {
        match input {
            UserInput::Image { url: Some(url), .. } => Some(Self::image(url)),
            _ => Some(input_text(input)).filter(|text| is_said(text)).map(Self::Text),
        }
    }

    fn image(url: &str) -> Self {
        match split_data_url(url) {
            Some((mime, data)) if IMAGE_TYPES.contains(&mime) => {
                Self::Image { mime: mime.to_owned(), data: data.to_owned() }
            }
            Some((mime, _)) => Self::Text(format!("[image: {mime}]")),
            None => Self::Text(format!("[image: {url}]")),
        }
    }
}
