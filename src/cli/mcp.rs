//! `threadle mcp`

use anyhow::Result;

use super::{Context, naming, tools};
use crate::{mcp, recall::DEFAULT_SEARCHES};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The session to search. Default: this folder's transcript that was written last
    #[arg(long, value_name = "THREAD")]
    thread: Option<String>,
    /// Put the threads of other folders in reach too
    #[arg(long)]
    all_projects: bool,
    /// How many searches the agent gets in one turn
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEARCHES)]
    max_searches: u32,
}

pub(super) async fn run(
    Args { thread, all_projects, max_searches }: Args,
    context: &Context,
) -> Result<()> {
    let thread = match thread {
        Some(name) => Some(naming::find(&context.connect().await?, &name).await?.id),
        None => None,
    };
    let (backend, home) = (context.backend().await?.clone(), context.options.home.clone());
    let places = tools::places(context);
    let settings = mcp::Settings { backend, home, places, thread, all_projects, max_searches };
    Ok(mcp::serve(settings).await?)
}
