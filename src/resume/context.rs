//! A thread's context, as the history of a new session.

use rustc_hash::FxHashMap;

use crate::{
    client::{self, Client},
    harness::{Foreign, Transcript},
    model::*,
    protocol::*,
};

const OPENING: &str = "This conversation is carried over from another session, which may have had \
    other tools. Files on disk were not rewound with it, so read a file again before you change it.";
/// How the text begins with which a tool describes itself and its surroundings. The next tool has
/// its own.
const SET_UP_STARTS: &[&str] = &[
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<session_context>",
];
const BRIEF_BYTES: u32 = 24_000;

/// What a new session begins with.
pub(crate) struct Carried {
    pub thread_id: ThreadId,
    pub transcript: Transcript,
    /// Whether there is anything to carry.
    pub has_history: bool,
    pub seq: Seq,
    pub tokens: u64,
    /// The context's size before it was compacted to fit, if it was.
    pub compacted_from: Option<u64>,
}

impl Carried {
    /// The context up to the running turn, if one is named, for a model with this window. It is
    /// compacted first if it would leave the tool too little room for its own instructions and work.
    pub async fn before(
        client: &Client,
        thread_id: ThreadId,
        running: Option<&TurnId>,
        tool: Option<Foreign>,
        window: Option<u64>,
    ) -> client::Result<Self> {
        let window = window.unwrap_or(usual_window(tool));
        let read = || client.call(ThreadContextParams { thread_id, ..Default::default() });
        let (mut context, mut compacted_from) = (read().await?, None);
        if context.tokens > window / 5 * 3 {
            let (target_tokens, strategy) =
                (Some(window / 5 * 2), Some(CompactionStrategy::Extractive));
            let order =
                ThreadCompactParams { thread_id, target_tokens, strategy, ..Default::default() };
            compacted_from = Some(client.call(order).await?.tokens_before);
            context = read().await?;
        }
        let mut items = vec![note(OPENING)];
        for item in context.items.into_iter().filter_map(|json| ThreadItem::try_from(json).ok()) {
            match item.body() {
                ItemBody::HookPrompt(prompt) if is_set_up(prompt) => {}
                ItemBody::ContextCompaction(compaction) => {
                    // Only Codex can read a summary that OpenAI has encrypted.
                    if compaction.opaque.is_some() && tool == Some(Foreign::Codex) {
                        items.push(item);
                    } else if let Some(summary) = &compaction.summary {
                        items.push(note(summary));
                    } else if compaction.strategy == Some(CompactionStrategy::Provided) {
                        let mut params = ThreadBriefParams::new(thread_id);
                        params.max_bytes = Some(BRIEF_BYTES);
                        items.push(note(&client.call(params).await?.text));
                    }
                }
                _ => items.push(item),
            }
        }
        let (mut header, path) = client.present_path(thread_id).await?;
        let (id, now) = (tool.map(super::session_id).unwrap_or_default(), now_ms());
        header.created_at_ms = Some(now);
        let events = in_turns(items, &path, running);
        let is_said = |event: &&ThreadEvent| {
            matches!(event.change, ThreadChange::Item(_) | ThreadChange::Compacted { .. })
        };
        let has_history = events.iter().filter(is_said).count() > 1;
        let (transcript, seq, tokens) =
            (Transcript::new(id, header, events, now), context.seq, context.tokens);
        Ok(Self { thread_id, transcript, has_history, seq, tokens, compacted_from })
    }
}

/// The smallest window among the models that the tool is usually run with.
fn usual_window(tool: Option<Foreign>) -> u64 {
    match tool {
        Some(Foreign::ClaudeCode) => 200_000,
        Some(Foreign::Codex) => 256_000,
        Some(Foreign::GeminiCli) => 1_000_000,
        Some(Foreign::Pi | Foreign::Opencode) | None => 128_000,
    }
}

fn note(text: &str) -> ThreadItem {
    let fragment = HookPromptFragment { text: text.into(), hook_run_id: "threadle".into() };
    ThreadItem::new(ItemId::generate(), HookPrompt { fragments: vec![fragment] })
}

fn is_set_up(prompt: &HookPrompt) -> bool {
    prompt.fragments.iter().all(|HookPromptFragment { text, hook_run_id: origin }| {
        origin == "developer"
            || SET_UP_STARTS.iter().any(|start| text.trim_start().starts_with(start))
    })
}

/// The events that give these items, each in its turn and at its time on the path. Those of the
/// running turn are left out.
fn in_turns(
    items: Vec<ThreadItem>,
    path: &[ThreadEvent],
    running: Option<&TurnId>,
) -> Vec<ThreadEvent> {
    let (mut places, mut turn, mut settings) = (FxHashMap::default(), None, None);
    for event in path {
        match &event.change {
            ThreadChange::Settings(_) => settings = Some(&event.change),
            ThreadChange::TurnStarted { turn_id } => turn = Some(turn_id),
            ThreadChange::Item(item) => {
                places.insert(item.id(), (turn, event.at_ms));
            }
            _ => {}
        }
    }
    let mut changes: Vec<(Option<i64>, ThreadChange)> =
        settings.map(|settings| (None, settings.clone())).into_iter().collect();
    let (mut open, mut earlier): (Option<(&TurnId, i64)>, Vec<ItemId>) = (None, Vec::new());
    let end = |(turn_id, at_ms): (&TurnId, i64)| {
        let (turn_id, status) = (turn_id.clone(), TurnStatus::Completed);
        (Some(at_ms), ThreadChange::TurnEnded { turn_id, status, error: None, cut_off: false })
    };
    for item in items {
        let place = places.get(item.id()).and_then(|(turn, at_ms)| Some(((*turn)?, *at_ms)));
        if let Some((turn_id, at_ms)) = place {
            if Some(turn_id) == running {
                continue;
            }
            if open.is_none_or(|(open, _)| open != turn_id) {
                changes.extend(open.map(end));
                changes.push((Some(at_ms), ThreadChange::TurnStarted { turn_id: turn_id.clone() }));
            }
            open = place;
        }
        earlier.push(item.id().clone());
        let change = match item.body() {
            ItemBody::ContextCompaction(_) => {
                ThreadChange::Compacted { item, kept: earlier.clone(), cut: None }
            }
            _ => ThreadChange::Item(item),
        };
        changes.push((place.map(|(_, at_ms)| at_ms), change));
    }
    changes.extend(open.map(end));
    // What has no time of its own is as early as what follows it, and no time goes backwards.
    let mut at_ms = now_ms();
    let dated = changes.into_iter().rev().map(|(own, change)| {
        at_ms = own.map_or(at_ms, |own| own.min(at_ms));
        ThreadEvent { at_ms, change }
    });
    let mut events: Vec<_> = dated.collect();
    events.reverse();
    events
}
