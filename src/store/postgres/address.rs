//! What a `postgres://` URL means to the driver. No text that leaves here holds its password.

use std::{path::PathBuf, time::Duration};

use tokio_postgres::{Config, config::Host};

use super::{
    failure::with_cause,
    tls::{Mode, Tls},
};
use crate::{
    config::postgres::{Url, pair},
    store::{Result, StoreError},
};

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
        let url = Url::parse(url).map_err(malformed)?;
        let (mut tls, mut pool_size, mut for_driver) = (Tls::default(), POOL_SIZE, Vec::new());
        for (name, value) in url.params() {
            match (name, &*value) {
                ("sslmode", _) => tls.mode = Some(mode(&value)?),
                ("sslrootcert", "system") => tls.trusts_system = true,
                ("sslrootcert", _) => tls.roots = Some(file(name, &value)?),
                ("sslcert", _) => tls.certificate = Some(file(name, &value)?),
                ("sslkey", _) => tls.key = Some(file(name, &value)?),
                ("pool_size", _) => {
                    let size = value.parse().ok().filter(|size| (2..=1024).contains(size));
                    pool_size = size.ok_or_else(|| malformed("`pool_size` must be 2 to 1024"))?;
                }
                ("host", hosts) => for_driver.extend(hosts.split(',').map(|host| pair(name, host))),
                ("keepalives_count", _) => for_driver.push(pair("keepalives_retries", &value)),
                ("target_session_attrs", _) => for_driver.push(pair(name, session_attrs(&value)?)),
                // The password is set below, and the other two only say where settings came from.
                ("password" | "passfile" | "service", _) => {}
                ("gssencmode", "disable" | "prefer") => {}
                _ => for_driver.push(pair(name, &value)),
            }
        }
        let mut config: Config = format!("postgres://?{}", for_driver.join("&"))
            .parse()
            .map_err(|error| malformed(with_cause(&error)))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err(malformed(
                "it names no host, as in postgres://USER:PASSWORD@HOST/DATABASE, and neither does PGHOST",
            ));
        }
        if let Some(password) = url.bytes("password") {
            config.password(password);
        }
        config.ssl_mode(tls.mode().for_driver());
        fill_in_defaults(&mut config, &url);
        Ok(Self { config, tls, pool_size })
    }

    /// The hosts and their ports, for messages.
    pub fn place(&self) -> String {
        let name = |host: &Host| match host {
            Host::Tcp(name) => name.clone(),
            Host::Unix(folder) => folder.display().to_string(),
        };
        let mut hosts: Vec<_> = self.config.get_hosts().iter().map(name).collect();
        if hosts.is_empty() {
            hosts.extend(self.config.get_hostaddrs().iter().map(ToString::to_string));
        }
        let mut ports = self.config.get_ports().iter().cycle();
        let place = |host| format!("{host}:{}", ports.next().unwrap_or(&5432));
        hosts.iter().map(place).collect::<Vec<_>>().join(",")
    }
}

/// The driver's defaults would wait for hours on a server that has vanished.
fn fill_in_defaults(config: &mut Config, url: &Url) {
    if config.get_application_name().is_none() {
        config.application_name("threadle");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    // This timeout would overrule the user's own count of probes.
    if config.get_tcp_user_timeout().is_none() && config.get_keepalives_retries().is_none() {
        config.tcp_user_timeout(SILENCE);
    }
    if url.get("keepalives_idle").is_none() {
        config.keepalives_idle(SILENCE / 3);
    }
    config.keepalives_interval(config.get_keepalives_interval().unwrap_or(SILENCE / 3));
    config.keepalives_retries(config.get_keepalives_retries().unwrap_or(2));
}

/// A node has no use for a primary that is read-only, so the two mean the same here.
fn session_attrs(name: &str) -> Result<&'static str> {
    match name {
        "any" => Ok("any"),
        "primary" | "read-write" => Ok("read-write"),
        _ => Err(malformed(
            "every node writes, so `target_session_attrs` must be primary, read-write or any",
        )),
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
