//! The tools with which the built-in runner's model looks back.

use schemars::JsonSchema;

use crate::{
    model::Json,
    protocol::Result,
    provider::Tool,
    recall::*,
    service::{indexing::search_items, turns::running::RunningTurn},
};

/// The tools that [`run`] answers.
pub(super) fn tools() -> [Tool; 2] {
    [tool::<SearchArgs>(SEARCH, SEARCH_DESCRIPTION), tool::<ReadArgs>(READ, READ_DESCRIPTION)]
}

fn tool<Args: JsonSchema>(name: &str, description: &str) -> Tool {
    let mut schema = schemars::schema_for!(Args);
    schema.remove("$schema");
    schema.remove("title");
    Tool {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: Json::of(&schema),
    }
}

/// Runs one of [`tools`], and gives its answer or its complaint. None for any other tool.
pub(super) async fn run(
    turn: &RunningTurn,
    allowance: &mut Allowance,
    tool: &str,
    arguments: &Json,
) -> Option<Result<String, String>> {
    let answer = match tool {
        SEARCH => match allowance.spend() {
            Ok(()) => search(turn, arguments).await,
            Err(refusal) => return Some(Err(refusal)),
        },
        READ => read(turn, arguments).await,
        _ => return None,
    };
    Some(answer.map_err(|error| error.message))
}

async fn search(turn: &RunningTurn, arguments: &Json) -> Result<String> {
    let session = turn.thread.id();
    let mut params = arguments.parse::<SearchArgs>()?.params(session);
    params.base.include_children = None;
    Ok(describe_hits(&search_items(&turn.broker.indexer, params, None).await?, session))
}

async fn read(turn: &RunningTurn, arguments: &Json) -> Result<String> {
    let args: ReadArgs = arguments.parse()?;
    let snapshot = turn.thread.snapshot().await?;
    Ok(args.describe(&snapshot.read_item(args.params(snapshot.id()), true).await?))
}
