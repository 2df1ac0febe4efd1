//! The figures for Prometheus.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::{Error, Result};

pub(super) const TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, String); N];

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
    pub connections: Gauge,
    pub streams: Gauge,
    pub transactions: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("sealbook"),
            requests: Family::default(),
            seconds: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.00025, 4.0, 10))),
            connections: Gauge::default(),
            streams: Gauge::default(),
            transactions: Gauge::default(),
        };
        let Self { registry, requests, seconds, connections, streams, transactions } = &mut metrics;
        registry.register("requests", "Requests that were answered", requests.clone());
        registry.register("request_duration_seconds", "The time until an answer began", seconds.clone());
        registry.register("connections", "Open connections", connections.clone());
        registry.register("streams", "Subscriptions, and other answers that are being streamed", streams.clone());
        registry.register("transactions", "Durable transactions in the ledger", transactions.clone());
        metrics
    }

    pub fn to_text(&self) -> Result<String> {
        let mut text = String::new();
        encode(&mut text, &self.registry).map(|()| text).map_err(Error::invalid)
    }

    /// `route` comes from the table, so no client can add a label.
    pub fn count(&self, route: &str, status: StatusCode, took: Duration) {
        self.requests.get_or_create(&[("route", route.into()), ("status", status.as_str().into())]).inc();
        self.seconds.get_or_create(&[("route", route.into())]).observe(took.as_secs_f64());
    }
}
