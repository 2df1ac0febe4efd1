//! `GET /metrics`.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::call::Call;
use super::reply::{self, Reply};
use super::stored::durable_head;
use crate::Error;

pub(super) const TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, String); N];

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
    pub connections: Gauge,
    streams: Gauge,
    transactions: Gauge,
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

    /// `route` comes from the table, so no client can add a label.
    pub fn count(&self, route: &str, status: StatusCode, took: Duration) {
        self.requests.get_or_create(&[("route", route.into()), ("status", status.as_str().into())]).inc();
        self.seconds.get_or_create(&[("route", route.into())]).observe(took.as_secs_f64());
    }
}

pub(super) async fn serve(call: Call) -> Reply {
    call.work(|Call { server, .. }| {
        let metrics = &server.metrics;
        metrics.streams.set(server.limits.open_streams() as i64);
        // The other figures matter most while the ledger cannot be read.
        if let Ok(head) = durable_head(&server.reader) {
            metrics.transactions.set(head.tip.next_seq as i64);
        }
        let mut text = String::new();
        encode(&mut text, &metrics.registry).map_err(Error::invalid)?;
        Ok(reply::of_type(TYPE, text))
    })
    .await
}
