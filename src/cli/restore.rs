//! `threadle restore`

use std::{
    fs,
    io::{self, Write},
    path::{self, Path, PathBuf},
};

use anyhow::{Context as _, Result};

use super::{Context, WrongCall, output};
use crate::{
    model::{Json, JsonObject},
    protocol::ThreadRestoreParams,
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A handover in its JSON form, or `-` for standard input
    file: PathBuf,
    /// The new thread's working folder. Default: the handover's
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let name = args.file.display();
    let text = if args.file == Path::new("-") {
        io::read_to_string(io::stdin())
    } else {
        fs::read_to_string(&args.file)
    };
    let text = text.with_context(|| format!("cannot read {name}"))?;
    let whole: Json = text.trim_start_matches('\u{feff}').parse().with_context(|| {
        format!("{name} is not a handover in JSON, which `threadle handover --format json` makes")
    })?;
    // The result of `threadle call thread/handover` has it inside.
    let inner = whole.read::<JsonObject>().and_then(|mut members| members.swap_remove("handover"));
    let cwd = args
        .cwd
        .map(path::absolute)
        .transpose()
        .map_err(|cause| WrongCall(format!("--cwd: {cause}")))?;
    let params = ThreadRestoreParams {
        handover: inner.unwrap_or(whole),
        cwd: cwd.map(|cwd| cwd.to_string_lossy().into_owned()),
    };
    let client = context.connect().await?;
    let restored = client.call(params).await.with_context(|| format!("cannot restore {name}"))?;
    context.print(&restored, |out| {
        writeln!(out, "Restored as {}: {}", restored.thread.id, output::title(&restored.thread, 60))
    })
}
