//! An [`Output`] that writes down what it is given, a line for each event.

use std::{cell::RefCell, path::Path};

use crate::{
    harness::{
        Output, ReadError, Track,
        export::{Call, input_text, note, speech, thinking},
        read, sniff,
    },
    model::{ItemBody, ItemId, ThreadItem},
    protocol::{ThreadChange, ThreadEvent, ThreadHeader},
};

#[derive(Default)]
struct Outline(RefCell<Vec<String>>);

struct Thread<'a> {
    outline: &'a Outline,
    external_id: String,
    lines: Vec<String>,
}

pub fn outline(path: &Path) -> Result<String, ReadError> {
    let outline = Outline::default();
    read(sniff(path)?, path, &outline)?;
    Ok(outline.0.into_inner().join("\n"))
}

impl Output for Outline {
    fn open(&self, external_id: &str, _: &ThreadHeader) -> Box<dyn Track + '_> {
        Box::new(Thread { outline: self, external_id: external_id.into(), lines: Vec::new() })
    }

    fn warn(&self, line: u64, message: String) {
        self.0.borrow_mut().push(format!("warning: line {line}: {message}"));
    }

    fn unknown(&self, kind: &str) {
        self.0.borrow_mut().push(format!("unknown: {kind}"));
    }

    fn advance(&self, _: u64) -> Result<(), ReadError> {
        Ok(())
    }
}

impl Track for Thread<'_> {
    fn push(&mut self, event: ThreadEvent) {
        let sent = serde_json::to_string(&event).unwrap();
        assert_eq!(serde_json::from_str::<ThreadEvent>(&sent).unwrap(), event);
        self.lines.push(line(&event.change));
    }

    fn finish(mut self: Box<Self>, header: ThreadHeader, tail: Vec<ThreadEvent>) {
        tail.into_iter().for_each(|event| self.push(event));
        let heading = format!(
            "# {}{}{}{}",
            self.external_id,
            after(" named ", header.name),
            after(" child of ", header.parent_external_id),
            if header.archived { " archived" } else { "" }
        );
        self.outline.0.borrow_mut().extend([heading].into_iter().chain(self.lines));
    }

    fn begin_inherited(&mut self, external_id: &str, _: &Path) {
        self.lines.push(format!("inherits from {external_id}"));
    }

    fn end_inherited(&mut self, last_item: Option<ItemId>) {
        self.lines.push(format!("forks{}", after(" at ", last_item)));
    }
}

fn after(label: &str, value: Option<impl ToString>) -> String {
    value.map(|value| format!("{label}{}", value.to_string())).unwrap_or_default()
}

fn line(change: &ThreadChange) -> String {
    match change {
        ThreadChange::Settings(set) => {
            format!("in {}{}", set.cwd, after(" with ", set.model.as_ref()))
        }
        ThreadChange::TurnStarted { turn_id } => format!("turn {turn_id}"),
        ThreadChange::TurnEnded { status, error, .. } => {
            format!("end {status:?}{}", after(": ", error.as_ref().map(|error| &error.message)))
        }
        ThreadChange::Usage { turn, .. } => {
            format!("  used {} + {}", turn.input_tokens, turn.output_tokens)
        }
        ThreadChange::Item(item) => {
            format!("  {} {}: {}", item.body().type_name(), item.id(), gist(item))
        }
        ThreadChange::CommandUpdated { item_id, status, exit_code, output } => {
            let output = after(" ", output.as_ref().map(|output| format!("{output:?}")));
            format!("  command {item_id}: {status:?}{}{output}", after(" ", *exit_code))
        }
        ThreadChange::Injected(item) => format!("  (injected {})", gist(item)),
        ThreadChange::Compacted { item, kept, .. } => {
            let kept: Vec<_> = kept.iter().map(|id| id.as_str()).collect();
            format!("  compaction {}: {} keeps {kept:?}", item.id(), gist(item))
        }
        ThreadChange::Annotated { item_id, label, .. } => {
            format!("  label {item_id}{}", after(" ", label.as_ref()))
        }
        ThreadChange::HeadMoved { item_id } => format!("back{}", after(" to ", item_id.as_ref())),
        other => format!("{other:?}"),
    }
}

fn gist(item: &ThreadItem) -> String {
    let sealed = |opaque: &Option<_>| if Option::is_some(opaque) { " sealed" } else { "" };
    match (item.body(), Call::of(item)) {
        (_, Some(Call { tool, arguments, outcome })) => {
            let code = after(" ", outcome.exit_code);
            format!("{tool} {arguments} {:?}{code} {:?}", outcome.status, outcome.text())
        }
        (ItemBody::UserMessage(user), _) => {
            let call =
                item.in_reply_to().map(|call| format!("{}{}", call.id, after(": ", call.question)));
            let parts: Vec<_> = user.content.iter().map(input_text).collect();
            format!("{parts:?}{}", after(" in reply to ", call))
        }
        (ItemBody::Reasoning(reasoning), _) => {
            format!("{:?}{}", thinking(reasoning), sealed(&reasoning.opaque))
        }
        (ItemBody::ContextCompaction(body), _) => {
            let from = after(" from ", body.first_kept_item_id.as_ref());
            format!(
                "{:?}{}{from}",
                body.summary.as_deref().unwrap_or_default(),
                sealed(&body.opaque)
            )
        }
        (ItemBody::Custom(custom), _) => {
            format!("{} {}{}", custom.kind, custom.data, after(" in context: ", custom.in_context))
        }
        _ => format!("{:?}", speech(item).map(str::to_owned).or(note(item)).unwrap_or_default()),
    }
}
