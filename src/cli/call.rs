//! `threadle call`

use std::io;

use anyhow::{Context as _, Result, bail};
use futures_util::FutureExt;
use serde_json::json;

use super::{Context, WrongCall, output};
use crate::{
    client,
    model::Json,
    protocol::{InitializeParams, Request, WarningNotification, unknown_members},
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The method, such as thread/list
    method: String,
    /// Its params, as a JSON object, or - to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    params: String,
}

pub(super) async fn run(Args { method, mut params }: Args, context: &Context) -> Result<()> {
    if params == "-" {
        params = io::read_to_string(io::stdin()).context("cannot read standard input")?;
    }
    let params: Json = (params.trim_start_matches('\u{feff}').parse())
        .map_err(|cause| WrongCall(format!("the params are not valid JSON: {cause}")))?;
    let client = context.connect().await?;
    if method == InitializeParams::METHOD {
        return Ok(output::json(client.server())?);
    }
    unknown_members(&method, &params).inspect(|doubt| output::warn(doubt));
    let mut events = client.events();
    let outcome = client.call_raw(&method, params).await;
    // A warning about a request comes before its reply.
    while let Some(Ok(warning)) = events.wait_for::<WarningNotification>().now_or_never() {
        output::warn(warning.message);
    }
    match outcome {
        Ok(result) => Ok(output::json(&result)?),
        Err(client::Error::Rpc(error)) => {
            if context.json {
                output::json(&json!({"error": error}))?;
            }
            bail!("{error} [{}]", output::wire_name(error.kind))
        }
        Err(error) => Err(error.into()),
    }
}
