//! Settings. `--config` wins over the environment, and that over `config.toml` in the home.

use std::{
    collections::HashMap,
    env, fs, io,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use etcetera::BaseStrategy;

use self::SettingsError::Invalid;
use super::{ApiKey, Excluded, Logging, ModelApi, ModelConfig, Options, Remote, postgres, remote};

/// The keys of `config.toml`. In the environment each is in capitals, after `THREADLE_`.
const KEYS: [&str; 12] = [
    "store",
    "model_url",
    "model",
    "model_api",
    "context_window",
    "idle_seconds",
    "exclude",
    "url",
    "token_file",
    "allow_plaintext",
    "log",
    "log_format",
];

/// The variables that say where the history is, which Codex must be told to pass to an MCP server.
pub(crate) const STORE_VARIABLES: [&str; 5] = [
    "THREADLE_STORE",
    "THREADLE_URL",
    "THREADLE_TOKEN",
    "THREADLE_TOKEN_FILE",
    "THREADLE_ALLOW_PLAINTEXT",
];

/// Why the settings could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SettingsError {
    /// A setting is wrong. The text says which, and never holds its value.
    #[error("{0}")]
    Invalid(String),
    /// `config.toml` is there, and cannot be read.
    #[error("cannot read {}: {cause}", .path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// `THREADLE_HOME` is not set, and the user has no home folder.
    #[error("cannot find a data folder; set THREADLE_HOME")]
    NoHome,
}

type Result<T, E = SettingsError> = std::result::Result<T, E>;

/// One `--config KEY=VALUE`.
#[derive(Debug, Clone)]
pub(crate) struct Override {
    key: String,
    value: String,
}

impl FromStr for Override {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
        let value = value.trim();
        // As in Codex, a value is TOML if it can be, and otherwise the text itself.
        let value = value.parse().map_or_else(|_| value.to_owned(), text_of);
        Ok(Self { key: key.trim().to_owned(), value })
    }
}

fn text_of(value: toml::Value) -> String {
    match value {
        toml::Value::String(text) => text,
        other => other.to_string(),
    }
}

impl Options {
    /// The settings that the `threadle` command would use, from the `THREADLE_` variables and
    /// `config.toml` in the home. A store's URL is completed from libpq's variables and files.
    pub fn from_env() -> Result<Self, SettingsError> {
        let home = home()?;
        Settings::read(&home, &[])?.options(home)
    }
}

/// The settings that the environment alone gives.
pub(crate) fn from_environment() -> Result<Options> {
    let mut settings = Settings::default();
    settings.add_environment()?;
    settings.options(home()?)
}

pub(crate) fn home() -> Result<PathBuf> {
    if let Some(home) = env::var_os("THREADLE_HOME").filter(|home| !home.is_empty()) {
        return Ok(home.into());
    }
    let folders = etcetera::base_strategy::choose_native_strategy();
    Ok(folders.or(Err(SettingsError::NoHome))?.data_dir().join("threadle"))
}

/// A value, and where it came from.
struct Setting {
    value: String,
    source: String,
}

#[derive(Default)]
pub(crate) struct Settings {
    values: HashMap<&'static str, Setting>,
    unknown: Vec<String>,
    /// What libpq's variables and files have that is not used.
    ignored: Vec<String>,
}

impl Settings {
    pub fn read(home: &Path, overrides: &[Override]) -> Result<Self> {
        let mut settings = Self::default();
        settings.add_file(&home.join("config.toml"))?;
        settings.add_environment()?;
        for Override { key, value } in overrides {
            settings.set(key, value.clone(), format!("--config {key}"))?;
        }
        settings.complete_store()?;
        Ok(settings)
    }

    fn complete_store(&mut self) -> Result<()> {
        if let Some(Setting { value, .. }) = self.values.get_mut("store") {
            let variable = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
            let completed = postgres::complete(value.trim(), variable).map_err(Invalid)?;
            (*value, self.ignored) = (completed.url, completed.doubts);
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let text = match fs::read_to_string(path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(()),
            read => read.map_err(|cause| SettingsError::Unreadable { path: path.into(), cause })?,
        };
        // The parser's own report quotes the line, which may hold a password.
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Invalid(format!("{}, line {line}: {}", path.display(), error.message()))
        })?;
        for (key, value) in table {
            let source = format!("`{key}` in {}", path.display());
            if !self.set(&key, text_of(value), source.clone())? {
                self.unknown.push(source);
            }
        }
        Ok(())
    }

    fn add_environment(&mut self) -> Result<()> {
        for key in KEYS {
            let name = format!("THREADLE_{}", key.to_ascii_uppercase());
            if let Some(value) = variable(&name)? {
                self.set(key, value, name)?;
            }
        }
        Ok(())
    }

    /// Takes a value, under its key or its variable's name. False if there is no such setting.
    fn set(&mut self, key: &str, value: String, source: String) -> Result<bool> {
        let key = key.to_ascii_lowercase().replace('-', "_");
        let key = match key.strip_prefix("threadle_").unwrap_or(&key) {
            "api_key" => {
                let why = "a key is taken only from the environment, as THREADLE_API_KEY";
                return Err(Invalid(format!("{source}: {why}")));
            }
            "token" => {
                let why = "a token is taken only from THREADLE_TOKEN, or from the file that `token_file` names";
                return Err(Invalid(format!("{source}: {why}")));
            }
            // Codex's name for it.
            "model_context_window" => "context_window",
            key => key,
        };
        let known = KEYS.into_iter().find(|known| *known == key);
        self.values.extend(known.map(|key| (key, Setting { value, source })));
        Ok(known.is_some())
    }

    /// Reads a setting. The error leaves the value out, as a URL may hold a password.
    fn get<T>(&self, key: &str, expected: &str, read: fn(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(Setting { value, source }) = self.values.get(key) else { return Ok(None) };
        read(value.trim()).map(Some).ok_or_else(|| Invalid(format!("{source} must be {expected}")))
    }

    pub fn options(&self, home: PathBuf) -> Result<Options> {
        let positive = |text: &str| text.parse().ok().filter(|&number: &u64| number > 0);
        let idle_seconds = self.get("idle_seconds", "a number of seconds above 0", positive)?;
        let store_url = self.get("store", "a postgres:// URL", |url| {
            matches!(url.split_once("://"), Some(("postgres" | "postgresql", _)))
                .then(|| url.into())
        })?;
        let folders = "a list of folders that each begin with / or ~/";
        Ok(Options {
            excluded: self.get("exclude", folders, Excluded::parse)?.unwrap_or_default(),
            store_url,
            remote: self.remote(&home)?,
            logging: self.logging()?,
            model: self.model()?,
            context_window: self.get("context_window", "a number of tokens above 0", positive)?,
            idle_timeout: idle_seconds.map(Duration::from_secs),
            ..Options::new(home)
        })
    }

    fn remote(&self, home: &Path) -> Result<Option<Remote>> {
        let expected =
            "a ws:// or wss:// URL, with no user or query; the token goes in THREADLE_TOKEN";
        let Some(url) = self.get("url", expected, remote::parse_url)? else { return Ok(None) };
        let file = self.get("token_file", "a path", |path| Some(PathBuf::from(path)))?;
        let read = |path: PathBuf| {
            let path = home.join(path);
            fs::read_to_string(&path).map_err(|cause| SettingsError::Unreadable { path, cause })
        };
        let token = variable("THREADLE_TOKEN")?.map(Ok).or_else(|| file.map(read)).transpose()?;
        let flag = |text: &str| match text.to_ascii_lowercase().as_str() {
            "1" | "true" => Some(true),
            "0" | "false" => Some(false),
            _ => None,
        };
        let is_allowed = self.get("allow_plaintext", "true or false", flag)? == Some(true);
        if token.is_some() && remote::is_in_clear(&url) && !is_allowed {
            return Err(Invalid(format!(
                "the token would go to {url} unencrypted; use wss://, or on a network that you trust set THREADLE_ALLOW_PLAINTEXT=1"
            )));
        }
        let token = token.map(|token| ApiKey::new(token.trim_start_matches('\u{feff}')));
        Ok(Some(Remote { url: url.into(), token }))
    }

    fn logging(&self) -> Result<Logging> {
        let level =
            self.get("log", "off, error, warn, info or debug", |level| level.parse().ok())?;
        let is_json = self.get("log_format", "text or json", |format| {
            ["text", "json"].contains(&format).then_some(format == "json")
        })?;
        Ok(Logging {
            level: level.unwrap_or(Logging::default().level),
            is_json: is_json == Some(true),
        })
    }

    fn model(&self) -> Result<Option<ModelConfig>> {
        let url = self.get("model_url", "an http:// or https:// URL, ending in /v1", |url| {
            let is_web = matches!(url::Url::parse(url).ok()?.scheme(), "http" | "https");
            is_web.then(|| url.trim_end_matches('/').to_owned())
        })?;
        let name = self.get("model", "a model's name", |name| Some(name.to_owned()))?;
        let api = self.get("model_api", "`responses`, `chat` or `anthropic`", |api| {
            ModelApi::from_str(api).ok()
        })?;
        let (api, key) = (api.unwrap_or_default(), variable("THREADLE_API_KEY")?.map(ApiKey::new));
        Ok(url.zip(name).map(|(url, model)| ModelConfig { url, model, api, key }))
    }

    /// What was set to no effect.
    pub fn doubts(&self) -> Vec<String> {
        let ignored = |source| format!("{source} is ignored; the settings are {}", KEYS.join(", "));
        let mut doubts: Vec<_> = self.unknown.iter().map(ignored).collect();
        doubts.extend_from_slice(&self.ignored);
        if let (Some(url), None) = (self.values.get("model_url"), self.values.get("model")) {
            doubts.push(format!("{} is ignored until THREADLE_MODEL names a model", url.source));
        }
        if !self.values.contains_key("url") && matches!(variable("THREADLE_TOKEN"), Ok(Some(_))) {
            doubts.push("THREADLE_TOKEN is ignored until THREADLE_URL names a server".to_owned());
        }
        doubts
    }
}

/// An environment variable. An empty one counts as not set.
fn variable(name: &str) -> Result<Option<String>> {
    match env::var(name) {
        Ok(value) => Ok(Some(value).filter(|value| !value.trim().is_empty())),
        Err(env::VarError::NotPresent) => Ok(None),
        Err(env::VarError::NotUnicode(_)) => Err(Invalid(format!("{name} must be UTF-8"))),
    }
}
