//! `threadle ui`

use std::{
    io::{self, IsTerminal, Write},
    mem,
    net::{Ipv4Addr, SocketAddr},
};

use anyhow::Result;
use reqwest::Url;
use serde_json::json;

use super::{Context, agent::Beside, logging, naming, output};
use crate::{
    model::ThreadId,
    rpc::ws::{self, Access, Listener},
    web::{self, Launch},
};

/// The same port each time keeps bookmarks and open tabs working.
const USUAL_PORT: u16 = 7421;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The thread to open
    thread: Option<String>,
    /// The port on 127.0.0.1, or 0 for any [default: 7421, or any if that is taken]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address. Otherwise a browser is opened, if the output is a terminal
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    beside: Beside,
}

pub(super) async fn run(mut args: Args, context: &Context) -> Result<()> {
    mem::take(&mut args.beside).serve(context, serve(args, context)).await
}

async fn serve(args: Args, context: &Context) -> Result<()> {
    let thread = match &args.thread {
        Some(name) => Some(naming::find(&context.connect().await?, name).await?.id),
        None => None,
    };
    let (watch, backend) = (context.link().await?.socket, context.backend().await?.clone());
    logging::start(context.options.logging, io::stderr);
    let (listener, bound) = bind(args.port).await?;
    let token = ws::home_token(&context.home()?)?;
    let url = address(bound, &token, thread)?;

    context.print(&json!({ "url": url }), |out| writeln!(out, "{url}"))?;
    let launch = Launch::new(url);
    if io::stdout().is_terminal() && !context.json {
        output::note("The viewer runs until you press Ctrl-C. Keep its address to yourself.");
        if !args.no_open
            && let Err(cause) = open::that_detached(format!("http://{bound}{}", launch.path()))
        {
            output::warn(format_args!("cannot start a browser: {cause}; open the address in one"));
        }
    }
    Ok(listener.serve(backend, watch, Access::new(&token), web::routes(launch)).await?)
}

async fn bind(port: Option<u16>) -> Result<(Listener, SocketAddr)> {
    let on = |port| Listener::tcp((Ipv4Addr::LOCALHOST, port).into(), None);
    if port.is_none()
        && let Ok(usual) = on(USUAL_PORT).await
    {
        return Ok(usual);
    }
    Ok(on(port.unwrap_or(0)).await?)
}

/// The viewer's address. The token is in the fragment, which a browser sends to nobody.
fn address(bound: SocketAddr, token: &str, thread: Option<ThreadId>) -> Result<String> {
    let thread = thread.map(|id| ("thread", id.to_string()));
    let fields = [("token", token.to_owned())].into_iter().chain(thread);
    let as_query = Url::parse_with_params(&format!("http://{bound}/"), fields)?;
    Ok(as_query.as_str().replacen('?', "#", 1))
}
