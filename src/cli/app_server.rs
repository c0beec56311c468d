//! `threadle app-server`

use std::{fs::File, io, mem, net::SocketAddr, os::fd::AsFd, path::PathBuf, str::FromStr};

use anyhow::Result;
use axum::Router;

use super::{Context, WrongCall, agent::Beside, generate, logging, output, settings::Override};
use crate::rpc::{
    stdio,
    ws::{self, Access, Certificate, Listener},
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    generate: Option<generate::Command>,
    /// Where to serve: stdio://, ws://IP:PORT, wss://IP:PORT or unix://PATH
    #[arg(long, value_name = "URL", default_value = "stdio://")]
    listen: Endpoint,
    /// The same as --listen stdio://
    #[arg(long, conflicts_with = "listen")]
    stdio: bool,
    /// For wss://, the certificate and its chain, as PEM
    #[arg(long, value_name = "PATH", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// For wss://, the certificate's private key, as PEM
    #[arg(long, value_name = "PATH", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    #[command(flatten)]
    beside: Beside,
    #[command(flatten)]
    access: AccessArgs,
    /// Override a setting of config.toml. Keys that only Codex has are ignored
    #[arg(short, long, value_name = "KEY=VALUE")]
    pub config: Vec<Override>,
    #[command(flatten)]
    _codex: CodexOnly,
}

#[derive(Debug, clap::Args)]
struct AccessArgs {
    /// How websocket clients prove themselves
    #[arg(long, value_name = "MODE", value_parser = ["capability-token"])]
    ws_auth: Option<String>,
    /// Require the bearer token in this file, of every websocket client
    #[arg(long, value_name = "PATH")]
    ws_token_file: Option<PathBuf>,
    /// Require the bearer token with this SHA-256 digest, of every websocket client
    #[arg(long, value_name = "HEX", value_parser = digest, conflicts_with = "ws_token_file")]
    ws_token_sha256: Option<[u8; 32]>,
    /// Let pages from this origin connect, with the token. May be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
}

// Flags that Codex's clients pass, for things that threadle does not have.
#[derive(Debug, clap::Args)]
struct CodexOnly {
    #[arg(long, hide = true)]
    enable: Vec<String>,
    #[arg(long, hide = true)]
    disable: Vec<String>,
    #[arg(long, hide = true)]
    analytics_default_enabled: bool,
    #[arg(long, hide = true)]
    strict_config: bool,
}

#[derive(Debug, Clone)]
enum Endpoint {
    Stdio,
    Tcp {
        address: SocketAddr,
        is_secure: bool,
    },
    /// With no path, a socket in the home.
    Unix(Option<PathBuf>),
}

impl FromStr for Endpoint {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        match url.split_once("://") {
            Some(("stdio", "")) => Ok(Self::Stdio),
            Some(("unix", path)) => Ok(Self::Unix((!path.is_empty()).then(|| path.into()))),
            Some((scheme @ ("ws" | "wss"), address)) => {
                let address = address.trim_end_matches('/');
                let address = match address.split_once(':') {
                    Some(("" | "localhost", port)) => format!("127.0.0.1:{port}").parse(),
                    _ => address.parse(),
                };
                address
                    .map(|address| Self::Tcp { address, is_secure: scheme == "wss" })
                    .map_err(|_| "expected ws://IP:PORT, as in ws://127.0.0.1:4500")
            }
            _ => Err("expected stdio://, ws://IP:PORT, wss://IP:PORT or unix://PATH"),
        }
    }
}

fn digest(hex: &str) -> Result<[u8; 32], &'static str> {
    let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    let bytes: Option<Vec<u8>> = hex.as_bytes().chunks(2).map(byte).collect();
    let digest = bytes.filter(|_| hex.len() == 64).and_then(|bytes| bytes.try_into().ok());
    digest.ok_or("expected 64 hexadecimal digits")
}

pub(super) async fn run(mut args: Args, context: &Context) -> Result<()> {
    if let Some(command) = args.generate {
        return generate::run(command, context);
    }
    mem::take(&mut args.beside).serve(context, serve(args, context)).await
}

async fn serve(args: Args, context: &Context) -> Result<()> {
    let tls = args.tls_cert.zip(args.tls_key);
    if tls.is_some() != matches!(args.listen, Endpoint::Tcp { is_secure: true, .. }) {
        return Err(
            WrongCall("--listen wss://, --tls-cert and --tls-key go together".to_owned()).into()
        );
    }
    let path = match args.listen {
        Endpoint::Stdio => return serve_stdio(context).await,
        Endpoint::Tcp { address, is_secure } => {
            let access = args.access.rules(context)?;
            let certificate =
                tls.map(|(chain, key)| Certificate::read(&chain, &key)).transpose()?;
            let (listener, bound) = Listener::tcp(address, certificate).await?;
            if !is_secure && !bound.ip().is_loopback() {
                output::warn(
                    "ws:// is not encrypted; use wss://, or put TLS or an SSH tunnel in front of it",
                );
            }
            let scheme = if is_secure { "wss" } else { "ws" };
            return serve_websockets(context, listener, access, format!("{scheme}://{bound}"))
                .await;
        }
        Endpoint::Unix(Some(path)) => path,
        Endpoint::Unix(None) => context.home()?.path().join("app-server.sock"),
    };
    let access = args.access.rules(context)?;
    let listener = Listener::unix(&path).await?;
    serve_websockets(context, listener, access, format!("unix://{}", path.display())).await
}

async fn serve_stdio(context: &Context) -> Result<()> {
    // Standard output's own buffer would split each write at its last line feed.
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    Ok(stdio::relay(context.link().await?.socket, io::stdin(), output).await?)
}

async fn serve_websockets(
    context: &Context,
    listener: Listener,
    access: Access,
    url: String,
) -> Result<()> {
    let (watch, backend) = (context.link().await?.socket, context.backend().await?.clone());
    output::note(format_args!("listening on {url}"));
    logging::start(context.options.logging, io::stderr);
    Ok(listener.serve(backend, watch, access, Router::new()).await?)
}

impl AccessArgs {
    fn rules(self, context: &Context) -> Result<Access> {
        if let Some(wrong) = self.allow_origin.iter().find(|origin| !origin.contains("://")) {
            let why = format!(
                "--allow-origin takes an origin such as https://app.example, not `{wrong}`"
            );
            return Err(WrongCall(why).into());
        }
        let access = match (&self.ws_token_file, self.ws_token_sha256) {
            (Some(path), _) => Access::new(&ws::read_token(path)?),
            (None, Some(digest)) => Access::from_digest(digest),
            (None, None) => Access {
                trust_own_user: self.ws_auth.is_none(),
                ..Access::new(&ws::home_token(&context.home()?)?)
            },
        };
        Ok(Access { origins: self.allow_origin, ..access })
    }
}
