//! What every command is given.

use std::{io::Write, sync::Arc};

use anyhow::Result;
use serde::Serialize;
use tokio::sync::OnceCell;

use super::{Global, WrongCall, output, settings};
use crate::platform;
use crate::{
    client::Client,
    config::Options,
    protocol::CwdFilter,
    rpc::Server,
    rpc::{Backend, Home, Link},
};

/// The settings, the global flags, and the way to the server.
pub(super) struct Context {
    pub options: Options,
    /// Whether `--json` was given.
    pub json: bool,
    no_daemon: bool,
    overrides: Vec<settings::Override>,
    backend: OnceCell<Backend>,
}

impl Context {
    pub fn new(options: Options, global: &Global) -> Self {
        let (json, no_daemon, overrides) = (global.json, global.no_daemon, global.config.clone());
        Self { options, json, no_daemon, overrides, backend: OnceCell::new() }
    }

    /// The same with the user's settings, for a command that was started without them.
    pub fn with_settings(&self) -> Result<Self> {
        let global =
            Global { json: self.json, no_daemon: self.no_daemon, config: self.overrides.clone() };
        Ok(Self::new(settings::load(&self.overrides)?, &global))
    }

    /// The home, which is made if need be.
    pub fn home(&self) -> Result<Home> {
        Ok(Home::prepare(&self.options.home)?)
    }

    /// The filter for the threads of the working folder.
    pub fn here(&self) -> CwdFilter {
        CwdFilter::One(self.options.cwd.to_string_lossy().into_owned())
    }

    /// The daemon or the server at `THREADLE_URL`, or with `--no-daemon` a server in this process.
    pub async fn backend(&self) -> Result<&Backend> {
        let open = || async {
            if !self.no_daemon {
                return Ok(Backend::Shared(Arc::new(self.options.clone())));
            }
            if self.options.remote.is_some() {
                return Err(WrongCall("--no-daemon opens this home's store, and THREADLE_URL names another; leave one out".to_owned()).into());
            }
            platform::keep_files_private();
            Ok(Backend::Embedded(Arc::new(Server::open(&self.options).await?)))
        };
        self.backend.get_or_try_init(open).await
    }

    /// The same for a coding agent's sake. The settings' `context_window` is that of another model,
    /// and would have the server compact to it.
    pub async fn backend_for_agent(&self) -> Result<Backend> {
        Ok(match self.backend().await? {
            Backend::Shared(_) => {
                Backend::Shared(Arc::new(Options { context_window: None, ..self.options.clone() }))
            }
            embedded => embedded.clone(),
        })
    }

    /// A new connection that has not been initialized.
    pub async fn link(&self) -> Result<Link> {
        let link = self.backend().await?.open().await?;
        link.warning.iter().for_each(output::warn);
        Ok(link)
    }

    /// A new connection.
    pub async fn connect(&self) -> Result<Client> {
        Ok(Client::over(self.link().await?, "threadle").await?)
    }

    /// Prints `value` under `--json`, and otherwise whatever `for_people` writes.
    pub fn print(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce(&mut output::Stdout) -> std::io::Result<()>,
    ) -> Result<()> {
        if self.json {
            return Ok(output::json(value)?);
        }
        let mut out = output::stdout();
        for_people(&mut out)?;
        Ok(out.flush()?)
    }

    /// The same for what may be longer than a screen.
    pub fn page(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce(&mut output::Pager) -> std::io::Result<()>,
    ) -> Result<()> {
        if self.json {
            return Ok(output::json(value)?);
        }
        let mut out = output::Pager::new();
        for_people(&mut out)?;
        Ok(out.flush()?)
    }

    pub async fn close(&self) {
        if let Some(backend) = self.backend.get() {
            backend.close().await;
        }
    }
}
