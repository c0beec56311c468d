//! What a client sends to be recorded, checked.

use crate::{
    model::*,
    protocol::{Error, ErrorKind, Result, WarningNotification},
    provider,
    service::{
        connections::{Notice, Peer},
        error::invalid,
    },
    store::{Entry, EntryKind, ItemRole},
};

/// The most messages that one call may record.
pub(crate) const MAX_ITEMS_PER_CALL: usize = 100_000;

/// A message that is known to be well-formed.
pub(crate) enum Incoming {
    Item {
        item: ThreadItem,
        /// Whether the client chose the id.
        named: bool,
    },
    Provider {
        message: Message,
        projected: Vec<Projected>,
    },
}

impl Incoming {
    /// Checks a request's `items`. An error names the one at fault.
    pub fn from_client(
        items: Vec<Json>,
        format: Format,
        settings: &Settings,
        peer: &Peer,
    ) -> Result<Vec<Self>> {
        if items.len() > MAX_ITEMS_PER_CALL {
            let message = format!(
                "{} items in one call is over the limit of {MAX_ITEMS_PER_CALL}; send them in parts",
                items.len()
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let check = |json| match format {
            Format::Items => {
                Self::from_input(&ItemInput(json), &settings.cwd, peer.extended_items())
            }
            _ => Self::from_message(Message { format, json, model: settings.model.clone() }),
        };
        let name = |index, error: Error| {
            Error::new(error.kind, format!("items[{index}]: {}", error.message))
        };
        items
            .into_iter()
            .enumerate()
            .map(|(index, json)| check(json).map_err(|error| name(index, error)))
            .collect()
    }

    fn from_input(input: &ItemInput, cwd: &str, extended: bool) -> Result<Self> {
        let checked = input.complete(cwd).map_err(Error::from).and_then(|(item, named)| {
            check_visible(&item, extended).map(|()| Self::Item { item, named })
        });
        checked.map_err(|error| match missing_format(&input.0) {
            Some(advice) => Error::new(error.kind, format!("{}; {advice}", error.message)),
            None => error,
        })
    }

    /// Warns `peer` if a typed item in `batch` is really a provider's, and so would be lost on a model.
    pub fn warn_of_missing_format(batch: &[Self], thread: ThreadId, peer: &Peer) {
        let message = batch.iter().enumerate().find_map(|(index, message)| {
            let Self::Item { item, .. } = message else { return None };
            if !matches!(item.body(), ItemBody::Unknown { .. } | ItemBody::Reasoning(_)) {
                return None;
            }
            let advice = missing_format(item.json())?;
            Some(format!(
                "items[{index}] is left out of the context in every provider's format: {advice}"
            ))
        });
        if let Some(message) = message {
            peer.send(&Notice::new(&WarningNotification { thread_id: Some(thread), message }));
        }
    }

    /// A message of an export, as the items that `ids` name. Version 0.1.0 may have made others of it.
    pub fn from_export(message: Message, ids: &[ItemId]) -> Result<Self> {
        let (format, json) = (message.format, message.json.as_str());
        let current = Self::from_message(message.clone())?;
        let Self::Provider { projected, .. } = &current else { return Ok(current) };
        let is_own =
            |id: &ItemId| current.own_id().is_some_and(|own| id.as_str().starts_with(own.as_str()));
        let is_unpaired = || {
            format == Format::OpenaiResponses
                && !ids.iter().any(is_own)
                && provider::is_built_in(json)
        };
        if ids.is_empty() || (ids.len() == projected.len() && !is_unpaired()) {
            return Ok(current);
        }
        let projected = provider::project_as_released(format, json)?;
        Ok(if projected.len() == ids.len() {
            Self::Provider { message, projected }
        } else {
            current
        })
    }

    pub fn from_message(message: Message) -> Result<Self> {
        let projected = provider::project(message.format, message.json.as_str())
            .map_err(|cause| invalid(cause.to_string()))?;
        Ok(Self::Provider { message, projected })
    }

    /// The first id that the sender put in it.
    pub(super) fn own_id(&self) -> Option<&ItemId> {
        match self {
            Self::Item { item, named } => named.then(|| item.id()),
            Self::Provider { projected, .. } => {
                projected.iter().find_map(|projected| match projected {
                    Projected::Item { id, .. } => id.as_ref(),
                    Projected::Result(result) => Some(&result.call_id),
                })
            }
        }
    }

    /// Its own id, unless its sender may give that to other messages too.
    pub(super) fn unique_id(&self) -> Option<&ItemId> {
        self.own_id().filter(|id| matches!(self, Self::Item { .. }) || is_unique(id))
    }

    /// The calls that it answers, if it does nothing else.
    pub(super) fn answered_calls(&self) -> Option<Vec<&ItemId>> {
        let Self::Provider { projected, .. } = self else { return None };
        let answers = projected.iter().map(|projected| match projected {
            Projected::Result(result) => Some(&result.call_id),
            Projected::Item { .. } => None,
        });
        answers.collect()
    }

    /// Whether `entry` is this message, stored.
    pub(super) fn is(&self, entry: &Entry) -> Result<bool> {
        let EntryKind::Message(head) = &entry.kind else { return Ok(false) };
        let json = match (self, head.format, head.items.first()) {
            (Self::Item { item, named: true }, Format::Items, _) => item.json().clone(),
            (Self::Item { item, named: false }, Format::Items, Some(stored)) => {
                item.patched(&serde_json::json!({ "id": stored.id }))?.json().clone()
            }
            (Self::Provider { message, .. }, format, _) if message.format == format => {
                message.json.clone()
            }
            _ => return Ok(false),
        };
        Ok(json.same_value(&entry.body.unpack()?))
    }
}

impl From<ThreadItem> for Incoming {
    fn from(item: ThreadItem) -> Self {
        Self::Item { item, named: true }
    }
}

/// What to tell the sender of a typed item that looks like a provider's message.
fn missing_format(json: &Json) -> Option<String> {
    let format = Json::of(&provider::guess_format(json)?);
    Some(format!("it looks like a provider's message, so send it with format: {format}"))
}

/// Whether a provider's id was drawn at random. Some number their calls from 0 in every response,
/// as `call_0` or `functions.sh:0`, and some libraries give every item one placeholder.
pub(crate) fn is_unique(id: &ItemId) -> bool {
    let is_random = |run: &str| {
        let kinds = [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase];
        let has = |kind: &fn(&u8) -> bool| run.bytes().skip(1).filter(kind).count() > 1;
        run.len() >= 12 || (run.len() >= 8 && kinds.into_iter().filter(has).count() > 1)
    };
    let id = id.as_str();
    // After a colon comes a count, and before it the name of a tool.
    !id.contains(':') && id.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

/// Fails for an item that its writer could not read back.
pub(crate) fn check_visible(item: &ThreadItem, extended: bool) -> Result<()> {
    if extended || !item.body().is_extended() {
        return Ok(());
    }
    let what = match item.body() {
        ItemBody::UserMessage(_) | ItemBody::DynamicToolCall(_) => "a part's type".to_owned(),
        body => format!("item type `{}`", body.type_name()),
    };
    Err(invalid(format!(
        "{what} is not one of Codex's; initialize with capabilities.extendedItems: true to write it"
    )))
}

pub(crate) fn role_of(body: &ItemBody) -> ItemRole {
    match body {
        ItemBody::UserMessage(_) => ItemRole::UserMessage,
        ItemBody::AgentMessage(_) => ItemRole::AgentMessage,
        _ if body.is_extended() => ItemRole::Extended,
        _ => ItemRole::Other,
    }
}

/// How a turn that a client ends has ended.
pub(crate) fn final_status(status: Option<TurnStatus>, has_error: bool) -> Result<TurnStatus> {
    match status {
        Some(TurnStatus::InProgress) => Err(invalid(
            "status: a turn cannot end as inProgress; turn/open starts one that stays open",
        )),
        Some(status) => Ok(status),
        None if has_error => Ok(TurnStatus::Failed),
        None => Ok(TurnStatus::Completed),
    }
}

/// The tokens that a client reports, in any provider's shape.
pub(crate) fn reported_usage(format: Format, usage: Option<&Json>) -> Result<Option<TokenUsage>> {
    usage
        .map(|usage| {
            provider::usage(format, usage).map_err(|cause| invalid(format!("usage: {cause}")))
        })
        .transpose()
}
