//! Where a PostgreSQL store is: its URL, and what libpq would add to that from the environment.

mod environment;
mod files;
#[cfg(test)]
mod tests;
mod url;

pub(super) use self::environment::complete;
pub(crate) use self::url::{Url, pair};

/// Parameters that the clients of one daemon may differ in.
const INCIDENTAL: [&str; 4] = ["password", "passfile", "application_name", "connect_timeout"];

/// `url` without what has no bearing on which store it names, or on how that is used.
pub(crate) fn identify(url: &str) -> String {
    let Some((base, query)) = url.rsplit_once('?') else { return url.to_owned() };
    let is_incidental =
        |pair: &str| pair.split_once('=').is_some_and(|(name, _)| INCIDENTAL.contains(&name));
    let kept: Vec<_> = query.split('&').filter(|pair| !is_incidental(pair)).collect();
    if kept.is_empty() { base.to_owned() } else { format!("{base}?{}", kept.join("&")) }
}
