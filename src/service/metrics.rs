//! What this node has done since it started, for Prometheus. No label holds anything of a user's.

use std::time::Duration;

use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::{model::Json, protocol::ErrorKind};

type Labels<const N: usize, Value = &'static str> = [(&'static str, Value); N];

pub(crate) struct Metrics {
    requests: Family<Labels<1>, Counter>,
    errors: Family<Labels<2, String>, Counter>,
    latency: Family<Labels<1>, Histogram, fn() -> Histogram>,
    syncs: Histogram,
    refused_connections: Counter,
}

/// A figure of the moment: its name, what it means, and its value if that is known.
pub(crate) type Reading = (&'static str, &'static str, Option<u64>);

/// From a quarter of a millisecond to 16 seconds.
fn durations() -> Histogram {
    Histogram::new(exponential_buckets(0.000_25, 2.0, 17))
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            requests: Family::default(),
            errors: Family::default(),
            latency: Family::new_with_constructor(durations),
            syncs: durations(),
            refused_connections: Counter::default(),
        }
    }
}

impl Metrics {
    pub fn note_request(&self, method: &'static str, took: Duration, error: Option<ErrorKind>) {
        self.requests.get_or_create(&[("method", method)]).inc();
        self.latency.get_or_create(&[("method", method)]).observe(took.as_secs_f64());
        if let Some(kind) = error {
            let kind = Json::of(&kind).read().unwrap_or_default();
            self.errors.get_or_create(&[("method", method.to_owned()), ("kind", kind)]).inc();
        }
    }

    pub fn note_sync(&self, took: Duration) {
        self.syncs.observe(took.as_secs_f64());
    }

    pub fn note_refused_connection(&self) {
        self.refused_connections.inc();
    }

    pub fn render(&self, readings: &[Reading]) -> String {
        let mut all = Registry::with_prefix("threadle");
        all.register("requests", "Requests that were answered", self.requests.clone());
        all.register("errors", "Requests that were answered with an error", self.errors.clone());
        all.register("request_seconds", "How long a request took", self.latency.clone());
        all.register("sync_seconds", "How long a commit took to be durable", self.syncs.clone());
        let refused = self.refused_connections.clone();
        all.register("refused_connections", "Connections whose token was turned away", refused);
        for &(name, help, value) in readings {
            if let Some(value) = value {
                all.register(name, help, ConstGauge::new(value.cast_signed()));
            }
        }
        let mut text = String::new();
        encode(&mut text, &all).expect("a string takes any text");
        text
    }
}
