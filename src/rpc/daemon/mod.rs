//! The daemon: the process that owns a home for all of its doors.

mod door;
mod handshake;
mod launch;
mod log;

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::net::{UnixListener, UnixStream};

use self::handshake::{Greeting, Hello, Wish, is_newer, store_fingerprint};
pub(crate) use self::{
    door::{connect, status, stop},
    handshake::Status,
    launch::{DETACH, DETACHED, detach, report_start},
    log::Log,
};
use super::{
    Home, Options, Server, ServerError, VERSION,
    platform::{self, SocketFile},
};
use crate::{
    model::{Json, now_ms, seconds},
    service::Door,
};

const IDLE_CHECK: Duration = Duration::from_millis(500);

/// A daemon that owns its home, and is listening.
pub(crate) struct Daemon {
    server: Server,
    listener: UnixListener,
    socket_file: SocketFile,
    store: Option<String>,
    started_at: i64,
}

/// The daemon is to exit, for this reason.
struct Exit(&'static str);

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

    /// Serves until `signal`, a door's request, or `idle_timeout` without work.
    pub async fn run(self, idle_timeout: Option<Duration>, signal: impl Future<Output = ()>) {
        let Exit(reason) = tokio::select! {
            exit = self.admit_doors(idle_timeout) => exit,
            () = signal => Exit("a signal"),
        };
        let Self { server, listener, socket_file, .. } = self;
        // From here a new door starts a new daemon, which waits for the store.
        drop((socket_file, listener));
        server.shutdown().await;
        tracing::info!(reason, "stopped");
    }

    /// One loop both admits doors and decides to exit, so no door is welcomed by a leaving daemon.
    async fn admit_doors(&self, idle_timeout: Option<Duration>) -> Exit {
        let mut arriving = FuturesUnordered::new();
        let mut checks = tokio::time::interval(IDLE_CHECK);
        let mut last_work = Instant::now();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => match accepted {
                    Ok((socket, _)) if platform::is_own_user(&socket) => arriving.push(hear(socket)),
                    Ok(_) => tracing::warn!("turned away another user"),
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        checks.tick().await;
                    }
                },
                Some(heard) = arriving.next() => {
                    let Some((socket, hello)) = heard else { continue };
                    if matches!(hello.wish, Wish::Serve { .. }) {
                        last_work = Instant::now();
                    }
                    if let Err(exit) = self.answer(socket, hello).await {
                        return exit;
                    }
                }
                _ = checks.tick() => {
                    if !self.server.is_idle() {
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

    async fn answer(&self, mut socket: UnixStream, hello: Hello) -> Result<(), Exit> {
        let welcome = Greeting::Welcome(self.status());
        let (greeting, next) = match hello.wish {
            Wish::Status => (welcome, Ok(None)),
            Wish::Stop => (welcome, Err(Exit("asked to stop"))),
            Wish::Serve { .. } if is_newer(&hello.version, VERSION) && self.server.is_idle() => {
                (Greeting::Retiring, Err(Exit("replaced by a newer version")))
            }
            Wish::Serve { store, door } => match self.admit(store, &door) {
                Ok(door) => (welcome, Ok(Some(door))),
                Err(why) => (Greeting::Refused(why), Ok(None)),
            },
        };
        // One short line fits a new socket's buffer, so this never waits on the door.
        let greeted = handshake::send(&mut socket, &greeting).await;
        if let (Some(door), Ok(())) = (next?, greeted) {
            self.server.serve(socket, door);
        }
        Ok(())
    }

    fn admit(&self, store: Option<String>, door: &Json) -> Result<Door, String> {
        const WAY_OUT: &str = "end it with `threadle daemon stop`";
        if store != self.store {
            return Err(format!(
                "this home's daemon serves another store ({}) than this command names; \
                 give it the same THREADLE_STORE or another THREADLE_HOME, or {WAY_OUT}",
                self.status().store
            ));
        }
        self.server.check_room().map_err(|full| full.to_string())?;
        door.parse().map_err(|_| {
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
        }
    }
}

async fn hear(mut socket: UnixStream) -> Option<(UnixStream, Hello)> {
    let hello = handshake::receive(&mut socket).await.ok()?;
    Some((socket, hello))
}
