//! Reaching a model's endpoint.

use std::{error::Error as _, net::IpAddr, sync::OnceLock, time::Duration};

use bytes::Bytes;
use reqwest::{
    Client, Response, Url,
    header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use rustls_platform_verifier::BuilderVerifierExt;

use super::error::{Cause, ModelError, Retry};
use crate::config::{ModelApi, ModelConfig};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ERROR_BYTES: usize = 64 * 1024;

/// Where a model's requests go.
pub(super) struct Endpoint {
    url: Url,
    headers: HeaderMap,
    pub is_loopback: bool,
}

impl Endpoint {
    pub fn new(config: &ModelConfig) -> Result<Self, ModelError> {
        let url = request_url(config).ok_or_else(|| {
            settings(
                "THREADLE_MODEL_URL is not an http or https URL, such as http://127.0.0.1:8080/v1",
            )
        })?;
        let is_loopback = url.host_str().is_some_and(is_loopback);
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        if config.api == ModelApi::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        match config.key.as_ref().map(|key| key.expose()).filter(|key| !key.is_empty()) {
            Some(key) if config.api == ModelApi::Anthropic => {
                headers.insert("x-api-key", secret(key)?)
            }
            Some(key) => headers.insert(AUTHORIZATION, secret(&format!("Bearer {key}"))?),
            None if is_loopback => None,
            None => {
                let host = url.host_str().unwrap_or_default();
                return Err(settings(format!(
                    "the model at {host} needs a key; set THREADLE_API_KEY"
                )));
            }
        };
        Ok(Self { url, headers, is_loopback })
    }

    /// Sends a request, and returns once its stream has begun.
    pub async fn post(&self, body: Bytes) -> Result<Response, ModelError> {
        let request =
            self.client()?.post(self.url.clone()).headers(self.headers.clone()).body(body);
        let response = request.send().await.map_err(|error| {
            let origin = self.url.origin().ascii_serialization();
            let message = format!("could not reach the model at {origin}: {}", root_cause(error));
            ModelError::new(Cause::Unreachable, message)
        })?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status if status.is_redirection() => Err(settings(format!(
                "the model's URL redirects (HTTP {}); set THREADLE_MODEL_URL to where it leads",
                status.as_u16()
            ))),
            _ => Err(refusal(response).await),
        }
    }

    /// A client is made on first use and then shared, which keeps its connections open.
    fn client(&self) -> Result<&'static Client, ModelError> {
        type Slot = OnceLock<Result<Client, String>>;
        static CLIENTS: [Slot; 4] = [const { OnceLock::new() }; 4];
        let tls = self.url.scheme() == "https";
        let slot = &CLIENTS[usize::from(tls) * 2 + usize::from(self.is_loopback)];
        let client =
            slot.get_or_init(|| new_client(tls, self.is_loopback).map_err(|e| e.to_string()));
        client.as_ref().map_err(|cause| settings(format!("could not set up HTTP: {cause}")))
    }
}

fn new_client(tls: bool, is_loopback: bool) -> Result<Client, Box<dyn std::error::Error>> {
    let config = rustls::ClientConfig::builder_with_provider(crate::platform::crypto())
        .with_safe_default_protocol_versions()?;
    // Reading the system's certificates takes longer than a whole turn against a local model.
    let config = match tls {
        true => config.with_platform_verifier()?,
        false => config.with_root_certificates(rustls::RootCertStore::empty()),
    };
    let builder = Client::builder()
        .tls_backend_preconfigured(config.with_no_client_auth())
        .user_agent(concat!("threadle/", env!("CARGO_PKG_VERSION")))
        // A redirect would carry the key to a host that nobody chose.
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    Ok(if is_loopback { builder.no_proxy() } else { builder }.build()?)
}

fn request_url(config: &ModelConfig) -> Option<Url> {
    let mut url =
        Url::parse(&config.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.path_segments_mut().ok()?.pop_if_empty().extend(match config.api {
        ModelApi::Responses => ["responses"].as_slice(),
        ModelApi::Chat => &["chat", "completions"],
        ModelApi::Anthropic => &["messages"],
    });
    Some(url)
}

fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
}

fn secret(text: &str) -> Result<HeaderValue, ModelError> {
    let mut value = HeaderValue::from_str(text)
        .map_err(|_| settings("THREADLE_API_KEY holds a character that no key has"))?;
    value.set_sensitive(true);
    Ok(value)
}

fn settings(message: impl Into<String>) -> ModelError {
    ModelError::new(Cause::Settings, message)
}

/// The innermost cause. The outer ones say little, and quote the URL, which may hold a secret.
pub(super) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let innermost = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    innermost.map_or_else(|| error.to_string(), ToString::to_string)
}

async fn refusal(mut response: Response) -> ModelError {
    let mut body = Vec::new();
    while body.len() < MAX_ERROR_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    let status = response.status();
    let body = String::from_utf8_lossy(&body);
    let body = if body.is_empty() { status.canonical_reason().unwrap_or_default() } else { &body };
    let mut error = ModelError::reported(Some(status.as_u16()), body);
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    error.retry = match (header("x-should-retry"), error.retry) {
        (Some("true"), _) if error.cause == Cause::Quota => Retry::Never,
        (Some("true"), _) | (None, Retry::Soon) => {
            retry_after(header("retry-after-ms"), header("retry-after"))
                .map_or(Retry::Soon, Retry::After)
        }
        _ => Retry::Never,
    };
    error
}

/// The wait that a server asks for: in milliseconds, in seconds or until a date.
pub(super) fn retry_after(millis: Option<&str>, seconds: Option<&str>) -> Option<Duration> {
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let until = |text| {
        let date = jiff::fmt::rfc2822::parse(text).ok()?;
        Some(date.timestamp().duration_since(jiff::Timestamp::now()).as_secs_f64().max(0.0))
    };
    let wait = millis.and_then(number).map(|millis| millis / 1000.0);
    let wait = wait.or_else(|| seconds.and_then(|text| number(text).or_else(|| until(text))))?;
    Duration::try_from_secs_f64(wait).ok()
}
