//! Filling in what a URL leaves out, in libpq's order: from a service, from the `PG` variables, and
//! from the password file.
//!
//! It happens in the user's own process, since a daemon keeps nothing of its starter's environment.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{self, Path, PathBuf},
};

use super::{
    Url,
    files::{self, Login},
    pair,
};
use crate::platform;

const VARIABLES: [(&str, &str); 17] = [
    ("PGHOST", "host"),
    ("PGHOSTADDR", "hostaddr"),
    ("PGPORT", "port"),
    ("PGDATABASE", "dbname"),
    ("PGUSER", "user"),
    ("PGPASSWORD", "password"),
    ("PGPASSFILE", "passfile"),
    ("PGOPTIONS", "options"),
    ("PGAPPNAME", "application_name"),
    ("PGSSLMODE", "sslmode"),
    ("PGSSLNEGOTIATION", "sslnegotiation"),
    ("PGSSLROOTCERT", "sslrootcert"),
    ("PGSSLCERT", "sslcert"),
    ("PGSSLKEY", "sslkey"),
    ("PGCHANNELBINDING", "channel_binding"),
    ("PGCONNECT_TIMEOUT", "connect_timeout"),
    ("PGTARGETSESSIONATTRS", "target_session_attrs"),
];

/// Safeguards that the driver lacks. Whoever sets one must not think that it holds.
const UNSUPPORTED: [&str; 6] = [
    "PGSSLCRL",
    "PGSSLCRLDIR",
    "PGSSLMINPROTOCOLVERSION",
    "PGREQUIREPEER",
    "PGREQUIREAUTH",
    "PGREQUIRESSL",
];

/// A URL that needs no environment.
pub(in crate::config) struct Completed {
    pub url: String,
    /// What was set to no effect.
    pub doubts: Vec<String>,
}

/// Adds to `url` what `variable`, and the files that it leads to, have for it.
pub(in crate::config) fn complete(
    url: &str,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Completed, String> {
    // What is wrong with a URL is for the store to say.
    let Ok(given) = Url::parse(url) else {
        return Ok(Completed { url: url.to_owned(), doubts: Vec::new() });
    };
    let mut params = Params { given, added: BTreeMap::new() };
    let in_home = |name| variable("HOME").map(|home| Path::new(&home).join(name));
    let is_set = |name: &&str| variable(name).is_some();
    let ignored = |name| format!("{name} is ignored, since threadle does not support it");
    let mut doubts: Vec<_> = UNSUPPORTED.into_iter().filter(is_set).map(ignored).collect();

    if let Some(service) = params.get("service").or_else(|| variable("PGSERVICE")) {
        let own = variable("PGSERVICEFILE").map(PathBuf::from).or(in_home(".pg_service.conf"));
        let shared =
            variable("PGSYSCONFDIR").map(|folder| Path::new(&folder).join("pg_service.conf"));
        params.add_service(&service, own.into_iter().chain(shared))?;
    }
    for (variable_name, name) in VARIABLES {
        variable(variable_name).inspect(|value| params.add(name, value));
    }
    if params.get("password").is_none()
        && let Some(file) = params.get("passfile").map(PathBuf::from).or(in_home(".pgpass"))
        && let Err(cause) = params.add_password(&file)
    {
        doubts.push(format!("{} is ignored: {cause}", file.display()));
    }
    Ok(Completed { url: params.append_to(url), doubts })
}

struct Params {
    given: Url,
    added: BTreeMap<String, String>,
}

impl Params {
    fn get(&self, name: &str) -> Option<String> {
        self.given.get(name).map(String::from).or_else(|| self.added.get(name).cloned())
    }

    /// Sets a parameter that has no value yet.
    fn add(&mut self, name: &str, value: &str) {
        if self.get(name).is_some() || value.is_empty() {
            return;
        }
        // The daemon does not share this working folder.
        let is_file = matches!(name, "sslrootcert" | "sslcert" | "sslkey") && value != "system";
        let value = match path::absolute(value) {
            Ok(path) if is_file => path.to_string_lossy().into_owned(),
            _ => value.to_owned(),
        };
        self.added.insert(name.to_owned(), value);
    }

    fn add_service(
        &mut self,
        service: &str,
        paths: impl Iterator<Item = PathBuf>,
    ) -> Result<(), String> {
        for path in paths {
            let text =
                read(&path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
            if let Some(section) = files::service(&text, service) {
                section.into_iter().for_each(|(name, value)| self.add(name, value));
                return Ok(());
            }
        }
        Err(format!(
            "the PostgreSQL service `{service}` is not in ~/.pg_service.conf, PGSERVICEFILE or PGSYSCONFDIR"
        ))
    }

    /// The driver has one password for all hosts, so the first host that has one gives it.
    fn add_password(&mut self, file: &Path) -> io::Result<()> {
        let text = read(file)?;
        if !text.is_empty() && !platform::is_private(&fs::metadata(file)?) {
            return Err(io::Error::other("others have access to it; run `chmod 600` on it"));
        }
        let user = self.get("user").or_else(|| whoami::username().ok()).unwrap_or_default();
        let database = self.get("dbname").unwrap_or_else(|| user.clone());
        let hosts = self.get("host").or_else(|| self.get("hostaddr")).unwrap_or_default();
        let ports = self.get("port").unwrap_or_default();
        let password = hosts.split(',').zip(ports.split(',').cycle()).find_map(|(host, port)| {
            let port = if port.is_empty() { "5432" } else { port };
            files::password(&text, &Login { host, port, database: &database, user: &user })
        });
        password.inspect(|password| self.add("password", password));
        Ok(())
    }

    fn append_to(&self, url: &str) -> String {
        let pairs: Vec<_> = self.added.iter().map(|(name, value)| pair(name, value)).collect();
        // A `?` before the `@` is the password's.
        let has_query = url.rsplit('@').next().is_some_and(|rest| rest.contains('?'));
        match (pairs.is_empty(), has_query) {
            (true, _) => url.to_owned(),
            (false, true) => format!("{url}&{}", pairs.join("&")),
            (false, false) => format!("{url}?{}", pairs.join("&")),
        }
    }
}

/// The text of a file, which is empty if there is none.
fn read(path: &Path) -> io::Result<String> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        read => Ok(String::from_utf8_lossy(&read?).into_owned()),
    }
}
