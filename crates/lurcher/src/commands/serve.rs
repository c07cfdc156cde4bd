//! `lurcher serve`: the web pages and the API, with a worker beside them.

use std::io::{self, Write};
use std::net::IpAddr;

use anyhow::{Context, Result};
use lurcher_server::{IpNet, Server, Settings};
use tokio::net::TcpListener;

use crate::Status;
use crate::fleet_args::{FleetArgs, stop_signal};

#[derive(clap::Args)]
pub struct Args {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS", env = "LURCHER_LISTEN", default_value = "127.0.0.1:8080")]
    listen: String,
    /// A proxy whose X-Forwarded-For header is believed, as an address or a network such as 10.0.0.0/8
    #[arg(long, value_name = "NETWORK", env = "LURCHER_TRUSTED_PROXY", value_delimiter = ',', value_parser = parse_network)]
    trusted_proxy: Vec<IpNet>,
    /// Call a repository stale when it has not been checked for this long
    #[arg(long, value_name = "N", default_value_t = 48)]
    stale_hours: u16,
    #[command(flatten)]
    fleet: FleetArgs,
}

fn parse_network(text: &str) -> Result<IpNet, &'static str> {
    let single = |_| text.parse::<IpAddr>().map(IpNet::from);
    text.parse().or_else(single).or(Err("give an address such as 127.0.0.1, or a network such as 10.0.0.0/8"))
}

#[tokio::main]
pub async fn run(args: &Args) -> Result<Status> {
    let listener = TcpListener::bind(&args.listen).await;
    let listener =
        listener.with_context(|| format!("cannot listen on {} (--listen takes ADDRESS:PORT)", args.listen))?;
    let address = listener.local_addr()?;
    let fleet = args.fleet.open().await?;
    let settings = Settings {
        public_url: args.fleet.public_url.clone(),
        trusted_proxies: args.trusted_proxy.clone(),
        stale_hours: args.stale_hours,
    };
    let server = Server::new(listener, fleet.clone(), settings)?;
    if let Some(link) = server.setup_link().await? {
        let _ = writeln!(io::stderr(), "Make the administrator with this link, which works once:\n\n    {link}\n");
    }
    let _ = writeln!(io::stderr(), "Listening on http://{address}");

    let (stop, stopping) = tokio::sync::oneshot::channel();
    let pages = tokio::spawn(server.run(async { _ = stopping.await }));
    let signalled = async {
        stop_signal().await;
        let _ = stop.send(());
    };
    args.fleet.work(&fleet, signalled).await?;
    pages.await?;
    fleet.store().close().await;
    Ok(Status::Clean)
}
