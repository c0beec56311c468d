//! A conversation as a handover in one text. Each part is fenced, so none can pass for another.

use super::{
    Transcript,
    dialogue::{self, Part, Said},
};
use crate::context::inert::{code, fenced};

const OPENING: &str = "# The conversation so far\n\nYou are taking over this conversation. What \
    follows has happened already, so do none of it again.";
const CLOSING: &str = "# The user's new message";

pub(super) fn of(transcript: &Transcript) -> String {
    let mut sections = vec![OPENING.to_owned()];
    let mut add =
        |heading: &str, text: &str| sections.push(format!("{heading}:\n{}", fenced("", text)));
    for message in dialogue::messages(transcript, "shell") {
        match message.said {
            Said::Prompt(parts) => parts.iter().for_each(|part| match part {
                Part::Text(text) => add("The user said", text),
                Part::Image { mime, .. } => add("The user sent an image, which is left out", mime),
            }),
            Said::Note(text) | Said::Summary(text) => add("A note", &text),
            Said::Reply { texts, calls } => {
                texts.iter().for_each(|text| add("The agent said", text));
                for exchange in calls {
                    let called = format!("The agent called {}", code(&exchange.name));
                    add(&called, exchange.call.arguments.as_str());
                    add("It gave", &exchange.output());
                }
            }
        }
    }
    sections.push(CLOSING.to_owned());
    sections.join("\n\n")
}
