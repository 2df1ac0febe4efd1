//! A served ledger beside UmaDB, PostgreSQL and Valkey. `docs/performance.md` says how to run it.

mod clients;
mod servers;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::task::JoinSet;

use self::clients::{Client, Http};
use self::servers::{Server, System};

const SYSTEMS: [System; 5] =
    [System::Sealbook, System::UmaDb, System::UmaDbPipelined, System::Postgres, System::Valkey];
const BODY_BYTES: usize = 256;
const ROUNDS: usize = 7;
const A_ROUND: Duration = Duration::from_millis(600);

fn letters(len: usize) -> String {
    std::iter::repeat_with(fastrand::alphanumeric).take(len).collect()
}

/// Events a second, from so many clients that each send a batch and wait.
async fn rate(server: &Server, clients: usize, batch: usize, lasting: Duration) -> Result<f64> {
    let mut connected = Vec::new();
    for _ in 0..clients {
        connected.push((Client::connect(server.system, server.port).await?, letters(BODY_BYTES * (batch + 16))));
    }
    let started = Instant::now();
    let work = |(mut client, text): (Client, String)| async move {
        let mut appended = 0;
        while started.elapsed() < lasting {
            let first = fastrand::usize(..16 * BODY_BYTES);
            let bodies = Vec::from_iter((0..batch).map(|index| &text[first + index * BODY_BYTES..][..BODY_BYTES]));
            client.append(&bodies).await?;
            appended += batch;
        }
        anyhow::Ok(appended)
    };
    let appended = JoinSet::from_iter(connected.into_iter().map(work)).join_all().await;
    Ok(appended.into_iter().sum::<Result<usize>>()? as f64 / started.elapsed().as_secs_f64())
}

fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

async fn beside_peers(clients: usize, batch: usize) -> Result<()> {
    let servers = SYSTEMS.map(Server::start).into_iter().collect::<Result<Vec<_>>>()?;
    let mut rates = vec![Vec::new(); servers.len()];
    // The first round only warms them up.
    for round in 0..=ROUNDS {
        for index in (0..servers.len()).map(|place| (place + round) % servers.len()) {
            let measured = rate(&servers[index], clients, batch, A_ROUND).await?;
            rates[index].extend((round > 0).then_some(measured));
        }
    }
    let medians = Vec::from_iter(rates.iter().map(|all| quantile(all.iter().copied(), 0.5)));
    let best = (1..servers.len()).max_by(|one, other| medians[*one].total_cmp(&medians[*other])).context("no peer")?;
    let ratio = |share| quantile(rates[0].iter().zip(&rates[best]).map(|(own, peer)| own / peer), share);
    let cells = String::from_iter(medians.iter().map(|rate| format!("{rate:>15.0}")));
    println!("{clients:>7} {batch:>5}{cells}   {:.2}× ({:.2}–{:.2})", ratio(0.5), ratio(0.0), ratio(1.0));
    Ok(())
}

/// From just before an append is sent until a subscriber has it, so the sync is included.
async fn subscriber() -> Result<()> {
    let server = Server::start(System::Sealbook)?;
    let mut subscription = Http::connect(server.port).await?.stream;
    subscription.write_all(b"GET /v1/log HTTP/1.1\r\nhost: localhost\r\naccept: text/event-stream\r\n\r\n").await?;
    let mut lines = BufReader::new(subscription).lines();
    let mut client = Client::connect(System::Sealbook, server.port).await?;
    let mut delays = Vec::new();
    for _ in 0..3000 {
        let (body, sent) = (letters(BODY_BYTES), Instant::now());
        client.append(&[&body]).await?;
        while !lines.next_line().await?.context("the subscription has ended")?.contains(&body) {}
        delays.push(sent.elapsed().as_secs_f64() * 1e3);
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    let [median, p99] = [0.5, 0.99].map(|share| quantile(delays.iter().copied(), share));
    println!("A subscriber has a commit after {median:.2} ms, and {p99:.2} ms at p99");
    Ok(())
}

async fn before_a_bucket(bucket: &str) -> Result<()> {
    let server = Server::start_with(System::Sealbook, &format!("{bucket}/{}", letters(12)))?;
    for clients in [1, 64] {
        let mut rates = Vec::new();
        for _ in 0..5 {
            rates.push(rate(&server, clients, 1, Duration::from_secs(3)).await?);
        }
        let [least, median, most] = [0.0, 0.5, 1.0].map(|share| quantile(rates.iter().copied(), share));
        println!("In front of a bucket, from {clients} clients: {median:.0} commits a second ({least:.0}–{most:.0})");
    }
    Ok(())
}

/// For a profiler.
async fn alone(clients: usize, batch: usize) -> Result<()> {
    let server = Server::start(System::Sealbook)?;
    println!("{:.0} events a second", rate(&server, clients, batch, Duration::from_secs(5)).await?);
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    match Vec::from_iter(std::env::args().skip(1)).as_slice() {
        [bucket] => return before_a_bucket(bucket).await,
        [clients, batch] => return alone(clients.parse()?, batch.parse()?).await,
        _ => {}
    }
    println!(
        "clients batch{}   to the best peer",
        String::from_iter(SYSTEMS.map(|system| format!("{:>15}", format!("{system:?}"))))
    );
    for batch in [1, 100] {
        for clients in [1, 16, 64] {
            beside_peers(clients, batch).await?;
        }
    }
    subscriber().await
}
