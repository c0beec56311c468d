//! The daemon's own side: it admits client processes until it has reason to exit.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream::FuturesUnordered};

use super::handshake::{self, Greeting, Hello, HelloKind, Status, is_newer, store_fingerprint};
use crate::{
    config::{ClientConfig, Options},
    model::{Json, now_ms, seconds},
    platform::{self, LocalListener, LocalStream, SocketFile},
    protocol,
    rpc::{Home, Server, ServerError, VERSION},
    service::{Pass, Peer},
};

const IDLE_CHECK: Duration = Duration::from_millis(500);

/// A daemon that owns its home, and is listening.
pub(crate) struct Daemon {
    server: Server,
    listener: LocalListener,
    socket_file: SocketFile,
    store: Option<String>,
    started_at: i64,
}

/// What a client's token allows.
type Admission = protocol::Result<Option<Pass>>;

/// The daemon is to exit, for this reason.
struct Exit(&'static str);

const DISPLACED: Exit = Exit("its home was moved or removed");

impl Daemon {
    pub async fn start(options: &Options, home: &Home) -> Result<Self, ServerError> {
        platform::raise_open_file_limit();
        let server = Server::open_as(options, home, true).await?;
        let (listener, socket_file) = SocketFile::listen(&home.socket())
            .await
            .map_err(ServerError::io(format!("listen on {}", home.socket().display())))?;
        tracing::info!(version = VERSION, pid = std::process::id(), "started");
        let store = store_fingerprint(options.store_url.as_deref());
        Ok(Self { server, listener, socket_file, store, started_at: seconds(now_ms()) })
    }

    /// Serves until `signal`, a client's request, or `idle_timeout` without work. The process is
    /// then to exit.
    pub async fn run(self, idle_timeout: Option<Duration>, signal: impl Future<Output = ()>) {
        let Exit(reason) = tokio::select! {
            exit = self.admit_clients(idle_timeout) => exit,
            () = signal => Exit("a signal"),
        };
        let Self { server, listener, socket_file, .. } = self;
        // From here a new client starts a new daemon, which waits for the store.
        drop((socket_file, listener));
        server.keep_home_until_exit();
        server.shutdown().await;
        tracing::info!(reason, "stopped");
    }

    /// One loop both admits clients and decides to exit, so no client is welcomed by a leaving daemon.
    async fn admit_clients(&self, idle_timeout: Option<Duration>) -> Exit {
        let mut arriving = FuturesUnordered::new();
        let mut checks = tokio::time::interval(IDLE_CHECK);
        let mut last_work = Instant::now();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => match accepted {
                    Ok((socket, _)) if platform::is_own_user(&socket) => arriving.push(self.hear(socket)),
                    Ok(_) => tracing::warn!("turned away another user"),
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        checks.tick().await;
                    }
                },
                Some(heard) = arriving.next() => {
                    let Some((socket, hello, pass)) = heard else { continue };
                    if matches!(hello.kind, HelloKind::Serve { .. }) {
                        last_work = Instant::now();
                    }
                    if let Err(exit) = self.answer(socket, hello, pass).await {
                        return exit;
                    }
                }
                _ = checks.tick() => {
                    if self.server.is_displaced() {
                        return DISPLACED;
                    } else if !self.server.is_idle() {
                        last_work = Instant::now();
                    } else if idle_timeout.is_some_and(|limit| last_work.elapsed() >= limit) {
                        return Exit("idle");
                    } else if !self.socket_file.is_reachable() {
                        return Exit("its socket was removed");
                    }
                }
            }
        }
    }

    /// Reads a client's hello, and looks its token up, while other clients are answered.
    async fn hear(&self, mut socket: LocalStream) -> Option<(LocalStream, Hello, Admission)> {
        let hello: Hello = handshake::receive(&mut socket).await.ok()?;
        let token = if let HelloKind::Serve { token, .. } = hello.kind { token } else { None };
        let admission = self.server.admit(token).await;
        if let Err(error) = &admission {
            tracing::warn!(kind = ?error.kind, "refused a token");
        }
        Some((socket, hello, admission))
    }

    async fn answer(
        &self,
        mut socket: LocalStream,
        hello: Hello,
        pass: Admission,
    ) -> Result<(), Exit> {
        // Its socket moves with its home, where the client will start another daemon.
        if self.server.is_displaced() {
            return Err(DISPLACED);
        }
        let welcome = Greeting::Welcome(self.status());
        let (greeting, next) = match hello.kind {
            HelloKind::Status => (welcome, Ok(None)),
            HelloKind::Stop => (welcome, Err(Exit("asked to stop"))),
            HelloKind::Serve { .. }
                if is_newer(&hello.version, VERSION) && self.server.is_idle() =>
            {
                (Greeting::Retiring, Err(Exit("replaced by a newer version")))
            }
            HelloKind::Serve { store, client, .. } => match (self.admit(store, &client), pass) {
                (Ok(client), Ok(pass)) => (welcome, Ok(Some(Peer::new(client, pass)))),
                (Err(why), _) => (Greeting::Refused(why), Ok(None)),
                (_, Err(error)) => (Greeting::Denied(error), Ok(None)),
            },
        };
        // One short line fits a new socket's buffer, so this never waits on the client.
        let greeted = handshake::send(&mut socket, &greeting).await;
        if let (Some(peer), Ok(())) = (next?, greeted) {
            self.server.serve(socket, peer);
        }
        Ok(())
    }

    fn admit(&self, store: Option<String>, client: &Json) -> Result<ClientConfig, String> {
        const WAY_OUT: &str = "end it with `threadle daemon stop`";
        if store != self.store {
            return Err(format!(
                "this home's daemon serves another store ({}) than this command names; \
                 give it the same THREADLE_STORE or another THREADLE_HOME, or {WAY_OUT}",
                self.status().store
            ));
        }
        self.server.check_room().map_err(|full| full.to_string())?;
        client.parse().map_err(|_| {
            format!("the daemon, of version {VERSION}, cannot read these settings; {WAY_OUT}")
        })
    }

    fn status(&self) -> Status {
        Status {
            pid: std::process::id(),
            version: VERSION.to_owned(),
            store: if self.store.is_some() { "postgres" } else { "sled" }.to_owned(),
            connections: self.server.connections(),
            busy: !self.server.is_idle(),
            started_at: self.started_at,
            checks_tokens: true,
        }
    }
}
