//! Reaching the daemon from a client process.

use std::{
    io::ErrorKind,
    time::{Duration, Instant},
};

use tokio::time::sleep;

use super::{
    handshake::{self, Greeting, Hello, HelloKind, Status, is_newer, store_fingerprint},
    launch,
};
use crate::platform::{self, LocalStream};
use crate::{
    config::Options,
    model::Json,
    rpc::{Home, ServerError, VERSION, Visitor, home::HANDOVER_PATIENCE},
};

/// How long a client waits for a daemon that another client is starting. Recovering a large store
/// takes seconds. The time that a migration takes does not count.
const START_PATIENCE: Duration = Duration::from_secs(120);
const MIGRATION_POLL: Duration = Duration::from_millis(50);
const POLL: Duration = Duration::from_millis(5);
/// So many daemons in a row make way for a newer one only if this client starts older ones itself.
const MAX_RETIREMENTS: u32 = 3;

/// A connection to a server.
#[derive(Debug)]
pub(crate) struct Link {
    pub socket: LocalStream,
    /// Something about the server that its user should know.
    pub warning: Option<String>,
}

/// Connects to the home's daemon, and starts it if there is none.
pub(crate) async fn connect(options: &Options, visitor: &Visitor) -> Result<Link, ServerError> {
    let home = Home::prepare(&options.home)?;
    let mut began = Instant::now();
    let (mut lead, mut retirements) = (None, 0);
    loop {
        let store = store_fingerprint(options.store_url.as_deref());
        let client = Json::of(&visitor.config(options.client_config()));
        match greet(&home, HelloKind::Serve { store, client, token: visitor.token }).await? {
            Some((_, Greeting::Welcome(daemon)))
                if !daemon.checks_tokens && (visitor.token.is_some() || visitor.is_stateless) =>
            {
                let why = "the daemon is of an older version, which knows neither tokens nor HTTP; \
                           end it with `threadle daemon stop`";
                return Err(ServerError::Refused(why.to_owned()));
            }
            Some((_, Greeting::Denied(error))) => return Err(ServerError::Denied(error)),
            Some((socket, Greeting::Welcome(daemon))) => {
                return Ok(Link { socket, warning: outdated(&daemon) });
            }
            Some((_, Greeting::Refused(why))) => return Err(ServerError::Refused(why)),
            _ if began.elapsed() > START_PATIENCE => break,
            Some((_, Greeting::Retiring)) => {
                retirements += 1;
                if retirements == MAX_RETIREMENTS {
                    return Err(ServerError::Refused(format!(
                        "`{}` is older than this client, which is version {VERSION}; upgrade it",
                        options.executable.display()
                    )));
                }
            }
            None if home.is_migrating() => {
                sleep(MIGRATION_POLL).await;
                began = Instant::now();
            }
            None if lead.is_some() => launch::start(options, &home).await?,
            // With the lead, look once more: its last holder may have started a daemon just now.
            None => {
                lead = home.try_lead_start()?;
                if lead.is_none() {
                    sleep(POLL).await;
                }
            }
        }
    }
    let log = home.log();
    Err(ServerError::Refused(format!("the daemon did not come up; see {}", log.display())))
}

fn outdated(daemon: &Status) -> Option<String> {
    is_newer(VERSION, &daemon.version).then(|| {
        format!(
            "the daemon is version {}, older than this command's {VERSION}, and is busy; \
             it is replaced once idle, or after `threadle daemon stop`",
            daemon.version
        )
    })
}

/// The home's daemon, if it has one.
pub(crate) async fn status(home: &Home) -> Result<Option<Status>, ServerError> {
    ask(home, HelloKind::Status).await
}

/// Ends the home's daemon, if it has one, and waits until it has exited. Returns its process id.
pub(crate) async fn stop(home: &Home) -> Result<Option<u32>, ServerError> {
    let began = Instant::now();
    let mut heard = ask(home, HelloKind::Stop).await?.map(|daemon| daemon.pid);
    let Some(pid) = heard.or(home.daemon()?) else { return Ok(None) };
    while home.daemon()? == Some(pid) {
        if began.elapsed() > HANDOVER_PATIENCE {
            let why = format!("the daemon has not stopped; it is safe to `kill -9 {pid}`");
            return Err(ServerError::Refused(why));
        }
        // One that is still opening its store has to be told once it listens.
        if heard.is_none() {
            heard = ask(home, HelloKind::Stop).await?.map(|daemon| daemon.pid);
        }
        sleep(POLL).await;
    }
    Ok(Some(pid))
}

async fn ask(home: &Home, kind: HelloKind) -> Result<Option<Status>, ServerError> {
    match greet(home, kind).await? {
        Some((_, Greeting::Welcome(daemon))) => Ok(Some(daemon)),
        Some((_, Greeting::Refused(why))) => Err(ServerError::Refused(why)),
        Some((_, Greeting::Retiring | Greeting::Denied(_))) | None => Ok(None),
    }
}

/// Says hello. There is no greeting if no daemon listens, or if it was on its way out.
async fn greet(
    home: &Home,
    kind: HelloKind,
) -> Result<Option<(LocalStream, Greeting)>, ServerError> {
    let failed = || ServerError::io(format!("reach the daemon at {}", home.socket().display()));
    let mut socket = match platform::connect(&home.socket()).await {
        Ok(socket) => socket,
        Err(error) if platform::is_nobody_listening(&error) => return Ok(None),
        Err(error) => return Err(failed()(error)),
    };
    // The hello holds the model's key.
    if !platform::is_own_user(&socket) {
        return Err(ServerError::OtherUser(home.socket()));
    }
    let exchange = async {
        handshake::send(&mut socket, &Hello { version: VERSION.to_owned(), kind }).await?;
        handshake::receive(&mut socket).await
    };
    match exchange.await {
        Ok(greeting) => Ok(Some((socket, greeting))),
        Err(error) => match error.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => {
                Ok(None)
            }
            _ => Err(failed()(error)),
        },
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use tokio::time::timeout;

    use super::*;

    #[tokio::test]
    async fn stop_waits_for_a_daemon_that_owns_the_home_and_does_not_listen() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::prepare(folder.path()).unwrap();
        let lock = home.own(true).await.unwrap();
        let mut stopping = pin!(stop(&home));
        assert!(timeout(4 * POLL, &mut stopping).await.is_err());
        drop(lock);
        assert_eq!(stopping.await.unwrap(), Some(std::process::id()));
        assert_eq!(stop(&home).await.unwrap(), None);
    }
}
