//! `threadle mcp`

use std::{env, path::PathBuf};

use anyhow::Result;

use super::{Context, naming, tools};
use crate::{mcp, recall::DEFAULT_SEARCHES};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The session to search. Default: the one that calls
    #[arg(long, value_name = "THREAD")]
    thread: Option<String>,
    /// The session's file, for an agent whose calls do not name their session
    #[arg(long, value_name = "PATH", conflicts_with = "thread")]
    transcript: Option<PathBuf>,
    /// Put the threads of other folders in reach too
    #[arg(long)]
    all_projects: bool,
    /// How many searches the agent gets in one turn
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEARCHES)]
    max_searches: u32,
}

pub(super) async fn run(
    Args { thread, transcript, all_projects, max_searches }: Args,
    context: &Context,
) -> Result<()> {
    let thread = match thread {
        Some(name) => Some(naming::find(&context.connect().await?, &name).await?.id),
        None => None,
    };
    let (backend, home) = (context.backend().await?.clone(), context.options.home.clone());
    let settings = mcp::Settings {
        backend,
        home,
        places: tools::places(context),
        excluded: context.options.excluded.clone(),
        thread,
        transcript,
        claude_session: env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| !id.is_empty()),
        all_projects,
        max_searches,
    };
    Ok(mcp::serve(settings).await?)
}
