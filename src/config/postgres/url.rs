//! A `postgres://` URL as libpq reads it: a set of named parameters.

use std::{borrow::Cow, collections::BTreeMap};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// It has no `Debug`, since it may hold a password.
#[derive(Default)]
pub(crate) struct Url {
    /// Still percent-encoded. None is empty. Several hosts, or ports, have commas between them.
    params: BTreeMap<String, String>,
}

impl Url {
    /// The error quotes nothing of `text`.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let Some(("postgres" | "postgresql", rest)) = text.split_once("://") else {
            return Err("it must start with postgres://");
        };
        let (login, rest) = rest.split_once('@').unwrap_or(("", rest));
        // With a stray `@`, part of the password would pass for the host, which errors show.
        if rest.contains('@') || login.contains("password=") {
            return Err("write an `@` in the user's name or the password as %40");
        }
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (servers, database) = rest.split_once('/').unwrap_or((rest, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
        let ports = if ports.concat().is_empty() { String::new() } else { ports.join(",") };

        let mut url = Self::default();
        for (name, value) in [("user", user), ("password", password), ("dbname", database)] {
            url.params.insert(name.to_owned(), value.to_owned());
        }
        url.params.extend([("host".to_owned(), hosts.join(",")), ("port".to_owned(), ports)]);
        let mut named = BTreeMap::<String, String>::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').ok_or("a parameter has no `=`")?;
            let value = match named.remove(name) {
                Some(earlier) if matches!(name, "host" | "hostaddr" | "port") => {
                    earlier + "," + value
                }
                _ => value.to_owned(),
            };
            named.insert(name.to_owned(), value);
        }
        url.params.extend(named);
        url.params.retain(|_, value| !value.is_empty());
        Ok(url)
    }

    pub fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        self.params.get(name).map(|value| percent_decode_str(value).decode_utf8_lossy())
    }

    /// A password need not be UTF-8.
    pub fn bytes(&self, name: &str) -> Option<Vec<u8>> {
        self.params.get(name).map(|value| percent_decode_str(value).collect())
    }

    pub fn params(&self) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        self.params.keys().filter_map(|name| Some((name.as_str(), self.get(name)?)))
    }
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.strip_prefix(':').unwrap_or(rest)),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

/// One parameter of a URL's query.
pub(crate) fn pair(name: &str, value: &str) -> String {
    format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))
}
