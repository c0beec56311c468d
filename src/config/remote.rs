//! A server to use in place of the home's daemon.

use url::{Host, Url};

use super::ApiKey;

#[derive(Debug, Clone)]
pub(crate) struct Remote {
    /// `ws://` or `wss://`, with no secret in it.
    pub url: String,
    pub token: Option<ApiKey>,
}

/// A listener's URL. One with a user or a query is none, since errors and logs name the URL.
pub(super) fn parse_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| {
        let has_secret =
            !url.username().is_empty() || url.password().is_some() || url.query().is_some();
        matches!(url.scheme(), "ws" | "wss") && !has_secret
    })
}

/// Whether others on the network could read what is sent there.
pub(super) fn is_in_clear(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.scheme() == "ws" && !is_loopback
}
