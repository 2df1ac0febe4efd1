//! One connection to each server, which appends and waits for the acknowledgement.

use std::fmt::Write;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use umadb_client::AsyncUmaDbClient;
use umadb_dcb::{DcbEvent, DcbEventStoreAsync};

use crate::servers::System;

pub enum Client {
    Sealbook(Http),
    UmaDb(Box<AsyncUmaDbClient>),
    Postgres { client: tokio_postgres::Client, one: tokio_postgres::Statement, many: tokio_postgres::Statement },
    Valkey(redis::aio::MultiplexedConnection),
}

impl Client {
    pub async fn connect(system: System, port: u16) -> Result<Self> {
        Ok(match system {
            System::Sealbook => Self::Sealbook(Http::connect(port).await?),
            System::UmaDb | System::UmaDbPipelined => Self::UmaDb(
                AsyncUmaDbClient::connect(format!("http://127.0.0.1:{port}"), None, None, None).await?.into(),
            ),
            System::Postgres => Self::postgres(port).await?,
            System::Valkey => {
                Self::Valkey(redis::Client::open(("127.0.0.1", port))?.get_multiplexed_async_connection().await?)
            }
        })
    }

    async fn postgres(port: u16) -> Result<Self> {
        let settings = format!("host=127.0.0.1 port={port} user=bench dbname=postgres");
        let mut connected = tokio_postgres::connect(&settings, tokio_postgres::NoTls).await;
        // It listens a moment before it is ready.
        for _ in 0..100 {
            if connected.is_err() {
                tokio::time::sleep(Duration::from_millis(50)).await;
                connected = tokio_postgres::connect(&settings, tokio_postgres::NoTls).await;
            }
        }
        let (client, connection) = connected?;
        tokio::spawn(connection);
        client.batch_execute("CREATE TABLE IF NOT EXISTS events (position bigserial PRIMARY KEY, body text)").await?;
        let one = client.prepare("INSERT INTO events (body) VALUES ($1)").await?;
        let many = client.prepare("INSERT INTO events (body) SELECT unnest($1::text[])").await?;
        Ok(Self::Postgres { client, one, many })
    }

    /// As one transaction. No body needs escaping in JSON.
    pub async fn append(&mut self, bodies: &[&str]) -> Result<()> {
        match self {
            Self::Sealbook(http) => {
                let mut line = String::from(r#"{"records":["#);
                for body in bodies {
                    write!(line, r#"{{"type":"event","data":{{"stream":"s","body":"{body}"}}}},"#)?;
                }
                line.pop();
                http.post("/v1/append", &(line + "]}")).await?;
            }
            Self::UmaDb(client) => {
                let event = |body: &&str| DcbEvent {
                    event_type: "s".into(),
                    data: body.as_bytes().into(),
                    ..Default::default()
                };
                client.append(bodies.iter().map(event).collect(), None, None).await?;
            }
            Self::Postgres { client, one, many } => {
                let added = match bodies {
                    [body] => client.execute(&*one, &[body]).await?,
                    _ => client.execute(&*many, &[&bodies]).await?,
                };
                ensure!(added == bodies.len() as u64);
            }
            // One push of them all is quicker than a stream, or a transaction of several commands.
            Self::Valkey(connection) => redis::cmd("RPUSH").arg("s").arg(bodies).exec_async(connection).await?,
        }
        Ok(())
    }
}

/// HTTP/1.1 on one connection.
pub struct Http {
    pub stream: TcpStream,
    received: Vec<u8>,
}

impl Http {
    pub async fn connect(port: u16) -> Result<Self> {
        let stream = TcpStream::connect(("127.0.0.1", port)).await?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, received: Vec::with_capacity(4096) })
    }

    /// Fails unless the status is 200.
    async fn post(&mut self, path: &str, body: &str) -> Result<()> {
        let request =
            format!("POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        self.stream.write_all(request.as_bytes()).await?;
        self.received.clear();
        loop {
            ensure!(self.stream.read_buf(&mut self.received).await? > 0, "the server has hung up");
            let mut headers = [httparse::EMPTY_HEADER; 16];
            let mut response = httparse::Response::new(&mut headers);
            let httparse::Status::Complete(head) = response.parse(&self.received)? else { continue };
            ensure!(response.code == Some(200), "{}", String::from_utf8_lossy(&self.received));
            let length = response.headers.iter().find(|header| header.name == "content-length").context("no length")?;
            if self.received.len() >= head + str::from_utf8(length.value)?.parse::<usize>()? {
                return Ok(());
            }
        }
    }
}
