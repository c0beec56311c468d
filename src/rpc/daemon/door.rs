//! Reaching the daemon from a door.

use std::{
    io::ErrorKind,
    time::{Duration, Instant},
};

use tokio::{net::UnixStream, time::sleep};

use super::{
    handshake::{self, Greeting, Hello, Status, Wish, is_newer, store_fingerprint},
    launch,
};
use crate::{
    model::Json,
    rpc::{Home, Link, Options, ServerError, VERSION, platform},
};

/// How long a door waits for a daemon that another door is starting. Recovering a large store
/// takes seconds.
const START_PATIENCE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(5);

/// Connects to the home's daemon, and starts it if there is none.
pub(crate) async fn connect(options: &Options) -> Result<Link, ServerError> {
    let home = Home::prepare(&options.home)?;
    let began = Instant::now();
    let mut lead = None;
    while began.elapsed() < START_PATIENCE {
        let store = store_fingerprint(options.store_url.as_deref());
        match greet(&home, Wish::Serve { store, door: Json::of(&options.door()) }).await? {
            Some((socket, Greeting::Welcome(daemon))) => {
                return Ok(Link { socket, warning: outdated(&daemon) });
            }
            Some((_, Greeting::Refused(why))) => return Err(ServerError::Refused(why)),
            Some((_, Greeting::Retiring)) => {}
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
    ask(home, Wish::Status).await
}

/// Ends the home's daemon, if it has one, and waits until it has let go of the store.
pub(crate) async fn stop(home: &Home) -> Result<Option<Status>, ServerError> {
    let daemon = ask(home, Wish::Stop).await?;
    if let Some(daemon) = &daemon {
        home.released_by(daemon.pid).await?;
    }
    Ok(daemon)
}

async fn ask(home: &Home, wish: Wish) -> Result<Option<Status>, ServerError> {
    match greet(home, wish).await? {
        Some((_, Greeting::Welcome(daemon))) => Ok(Some(daemon)),
        Some((_, Greeting::Refused(why))) => Err(ServerError::Refused(why)),
        Some((_, Greeting::Retiring)) | None => Ok(None),
    }
}

/// Says hello. There is no greeting if no daemon listens, or if it was on its way out.
async fn greet(home: &Home, wish: Wish) -> Result<Option<(UnixStream, Greeting)>, ServerError> {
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
        handshake::send(&mut socket, &Hello { version: VERSION.to_owned(), wish }).await?;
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
