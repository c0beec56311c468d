//! `threadle token`

use std::io::Write;

use anstyle::Style;
use anyhow::Result;
use serde_json::json;

use super::{
    Context,
    output::{self, DIM, Table, YELLOW},
};
use crate::{model::Period, protocol::*};

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Make a token, and print its secret, this once
    Create(Create),
    /// List the tokens
    List,
    /// End a token, and close its connections
    Revoke {
        /// The token's name
        name: String,
    },
}

#[derive(Debug, clap::Args)]
pub(super) struct Create {
    /// What to list and revoke it by
    name: String,
    /// Confine it to this owner's threads [default: it reaches the whole store]
    #[arg(long)]
    owner: Option<String>,
    /// Let it only read
    #[arg(long)]
    read_only: bool,
    /// When it stops working: after 15m, 12h or 30d, or at the end of a date [default: never]
    #[arg(long, value_name = "WHEN", value_parser = Period::ahead)]
    expires: Option<Period>,
    /// Let the owner's turns use your agents and your model. The owner can then have commands run as you
    #[arg(long, requires = "owner")]
    shared_agents: bool,
    /// The requests that it may make in a second [default: 1000 with an owner]
    #[arg(long, value_name = "N")]
    requests_per_second: Option<u32>,
    /// The connections that it may have open [default: 64 with an owner]
    #[arg(long, value_name = "N")]
    max_connections: Option<u32>,
}

pub(super) async fn run(command: Command, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    match command {
        Command::Create(args) => {
            let params = TokenCreateParams {
                name: args.name,
                owner: args.owner,
                read_only: Some(args.read_only),
                expires_at: args.expires.map(|when| when.end),
                shared_agents: Some(args.shared_agents),
                requests_per_second: args.requests_per_second,
                max_connections: args.max_connections,
            };
            let made = client.call(params).await?;
            context.print(&made, |out| writeln!(out, "{}", made.token))
        }
        Command::List => {
            let tokens = client.call(TokenListParams {}).await?;
            context.print(&tokens, |out| match tokens.data.as_slice() {
                [] => writeln!(out, "No tokens. `threadle token create NAME` makes one."),
                tokens => table(tokens).write(out),
            })
        }
        Command::Revoke { name } => {
            client.call(TokenRevokeParams::new(&name)).await?;
            context.print(&json!({"revoked": name}), |out| {
                writeln!(out, "Revoked {}.", output::one_line(&name, 80))
            })
        }
    }
}

fn table(tokens: &[TokenInfo]) -> Table<5> {
    let plain = Style::new();
    let mut table = Table::new([
        ("NAME", YELLOW),
        ("OWNER", plain),
        ("MAY", plain),
        ("CREATED", DIM),
        ("EXPIRES", DIM),
    ]);
    for token in tokens {
        let may = match (token.read_only, token.shared_agents && token.owner.is_some()) {
            (true, _) => "read",
            (false, true) => "write, use shared agents",
            (false, false) => "write",
        };
        table.push([
            output::one_line(&token.name, 40),
            output::one_line(token.owner.as_deref().unwrap_or("(whole store)"), 40),
            may.to_owned(),
            output::date_time(token.created_at),
            token.expires_at.map_or("never".to_owned(), output::date_time),
        ]);
    }
    table
}
