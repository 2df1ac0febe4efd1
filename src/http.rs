//! What requests to a served ledger and to a cosigner share.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::{Error, Result};

const CONNECT_WITHIN: Duration = Duration::from_secs(10);
const MOST_IDLE_CONNECTIONS: usize = 64;

/// A way to one server.
pub(crate) struct Endpoint {
    /// With no slash at its end.
    pub url: String,
    pub agent: Agent,
}

impl Endpoint {
    /// It trusts the system's certificates, or those in `SSL_CERT_FILE`. It follows no redirect, which a token would too.
    pub fn at(url: &str) -> Result<Self> {
        // The text is not repeated, since it may hold a secret.
        let wrong =
            || Error::invalid("a server's URL is http://host:port or https://host, and a token goes in SEALBOOK_TOKEN");
        let uri: Uri = url.parse().map_err(|_| wrong())?;
        let host = uri.host().filter(|host| !host.is_empty() && !url.contains(['@', '?', '#'])).ok_or_else(wrong)?;
        let tls = match uri.scheme_str() {
            Some("https") => trusting_the_system(),
            Some("http") => TlsConfig::default(),
            _ => return Err(wrong()),
        };
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(Proxy::try_from_env().filter(|_| !is_loopback(host)))
            .timeout_connect(Some(CONNECT_WITHIN))
            .max_idle_connections(MOST_IDLE_CONNECTIONS)
            .max_idle_connections_per_host(MOST_IDLE_CONNECTIONS)
            .user_agent(concat!("sealbook/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls);
        Ok(Self { url: url.trim_end_matches('/').into(), agent: config.build().into() })
    }

    pub fn unreachable(&self, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
        Error::io("get an answer from", &self.url, io::Error::other(cause))
    }
}

fn trusting_the_system() -> TlsConfig {
    let certificates = rustls_native_certs::load_native_certs().certs;
    let roots = RootCerts::from(certificates.iter().map(|der| Certificate::from_der(der).to_owned()));
    TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(cryptography()).build()
}

pub(crate) fn cryptography() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::aws_lc_rs::default_provider())
}

/// Whether a host's name, with no port, can only mean this machine.
pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}
