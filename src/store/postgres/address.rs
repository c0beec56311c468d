//! Reading a `postgres://` URL. Nothing that leaves this module as text holds its password.

use std::{path::PathBuf, time::Duration};

use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::Host};

use super::{
    failure::with_cause,
    tls::{Mode, Tls},
};
use crate::store::{Result, StoreError};

const POOL_SIZE: usize = 8;
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a connection may go unanswered before it counts as broken.
const SILENCE: Duration = Duration::from_secs(15);

/// Where the database is, and how to connect to it.
pub(super) struct Address {
    pub config: Config,
    pub tls: Tls,
    pub pool_size: usize,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        // With a stray `@`, part of the password would pass for the host, which errors show.
        if let Some((login, rest)) = url.split_once('@')
            && (rest.contains('@') || login.contains("password="))
        {
            return Err(malformed("write an `@` in the user's name or the password as %40"));
        }
        let host_at = url.find('@').unwrap_or(0);
        let (base, query) =
            url.split_at(url[host_at..].find('?').map_or(url.len(), |at| host_at + at));

        let (mut tls, mut pool_size, mut for_driver) = (Tls::default(), POOL_SIZE, Vec::new());
        for pair in query.trim_start_matches('?').split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = percent_decode_str(value).decode_utf8_lossy();
            match name {
                "sslmode" => tls.mode = Some(mode(&value)?),
                "sslrootcert" if value == "system" => tls.trusts_system = true,
                "sslrootcert" => tls.roots = Some(file(name, &value)?),
                "sslcert" => tls.certificate = Some(file(name, &value)?),
                "sslkey" => tls.key = Some(file(name, &value)?),
                "pool_size" => {
                    let size = value.parse().ok().filter(|size| (2..=1024).contains(size));
                    pool_size = size.ok_or_else(|| malformed("`pool_size` must be 2 to 1024"))?;
                }
                _ => for_driver.push(pair),
            }
        }
        let mut config: Config = format!("{base}?{}", for_driver.join("&"))
            .parse()
            .map_err(|error| malformed(with_cause(&error)))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err(malformed(
                "it names no host, as in postgres://USER:PASSWORD@HOST/DATABASE",
            ));
        }
        config.ssl_mode(tls.mode().for_driver());
        fill_in_defaults(&mut config);
        Ok(Self { config, tls, pool_size })
    }

    /// The first host and its port, for messages.
    pub fn place(&self) -> String {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => self.config.get_hostaddrs().iter().take(1).map(ToString::to_string).collect(),
        };
        format!("{host}:{}", self.config.get_ports().first().unwrap_or(&5432))
    }
}

/// The driver's defaults would wait for hours on a server that has vanished.
fn fill_in_defaults(config: &mut Config) {
    if config.get_application_name().is_none() {
        config.application_name("threadle");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_tcp_user_timeout().is_none() {
        config.tcp_user_timeout(SILENCE);
    }
    if config.get_keepalives_idle() == Config::new().get_keepalives_idle() {
        config.keepalives_idle(SILENCE / 3).keepalives_interval(SILENCE / 3).keepalives_retries(2);
    }
}

fn mode(name: &str) -> Result<Mode> {
    Ok(match name {
        "disable" => Mode::Disable,
        "allow" | "prefer" => Mode::Prefer,
        "require" => Mode::Require,
        "verify-ca" => Mode::VerifyCa,
        "verify-full" => Mode::VerifyFull,
        _ => {
            return Err(malformed(
                "`sslmode` must be disable, prefer, require, verify-ca or verify-full",
            ));
        }
    })
}

/// The daemon does not share its starter's working folder.
fn file(name: &str, path: &str) -> Result<PathBuf> {
    Some(PathBuf::from(path))
        .filter(|path| path.is_absolute())
        .ok_or_else(|| malformed(format!("`{name}` must be an absolute path")))
}

pub(super) fn malformed(cause: impl std::fmt::Display) -> StoreError {
    StoreError::Unavailable(format!("THREADLE_STORE is not usable: {cause}"))
}
