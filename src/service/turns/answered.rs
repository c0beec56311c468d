//! An agent's questions and the user's answers, kept in the history for people to read.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    model::{Custom, ItemId, Json, ThreadItem, TurnId},
    protocol::{Result, ToolRequestUserInputResponse},
    service::thread::LoadedThread,
};

const KIND: &str = "threadle/answers";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asked {
    turn_id: TurnId,
    questions: Vec<Question>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Question {
    id: String,
    question: String,
    is_secret: Option<bool>,
}

/// An entry of the item's `data`. A secret answer is stored as null.
#[derive(Serialize)]
struct Answered {
    question: String,
    answers: Option<Vec<String>>,
}

/// Stores them in a `custom` item, which no model is sent: the agent tells its own.
pub(super) async fn keep(loaded: &Arc<LoadedThread>, params: &Json, answer: &Json) -> Result<()> {
    let Asked { turn_id, questions } = params.parse()?;
    let ToolRequestUserInputResponse { mut answers } = answer.parse()?;
    let answered = questions.into_iter().map(|Question { id, question, is_secret }| {
        let given = answers.remove(&id).unwrap_or_default().answers;
        Answered { question, answers: (is_secret != Some(true)).then_some(given) }
    });
    let data = Json::of(&answered.collect::<Vec<_>>());
    let mut draft = loaded.edit().await?;
    if draft.snapshot().running_turn() == Some(&turn_id) {
        let custom = Custom { kind: KIND.to_owned(), data, in_context: None };
        draft.append_item(ThreadItem::new(ItemId::generate(), custom)).await?;
    }
    draft.commit().await.map(drop)
}
