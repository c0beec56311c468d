//! The stored tokens, and those of them that are in use on this node.
//!
//! Each has two rows: its digest, which leads to what it allows, and its name, which leads to that.

use std::{collections::HashMap, sync::Arc, time::Duration};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::time::sleep;
use uuid::Uuid;

use super::{
    connections::{Grant, Pass},
    error::{conflict, invalid},
};
use crate::{
    model::{Json, LATEST_SECOND, TokenDigest, now_ms, seconds},
    protocol::{Error, ErrorKind, Result, TokenCreateParams, TokenInfo},
    store::{Select, Store, StoreError, Table, TableWrite, with_prefix},
};

/// How soon a connection ends once its token has expired, or another node has revoked it.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);
const PURGE_INTERVAL: Duration = Duration::from_secs(600);
const MAX_NAME_BYTES: usize = 256;
const OWNER_REQUESTS_PER_SECOND: u32 = 1000;
const OWNER_CONNECTIONS: u32 = 64;

const BY_DIGEST: &[u8] = b"d";
const BY_NAME: &[u8] = b"n";

pub(crate) struct Tokens {
    store: Arc<dyn Store>,
    in_use: Mutex<HashMap<TokenDigest, Arc<Grant>>>,
}

impl Tokens {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store, in_use: Mutex::default() }
    }

    /// Stores a new token, and gives its secret.
    pub async fn create(&self, params: TokenCreateParams) -> Result<String> {
        let token = checked(params)?;
        let secret = format!("thr_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        let (named, key) = (name_key(&token.name), digest_key(TokenDigest::of(secret.as_bytes())));
        let mut rows =
            vec![(key.clone(), Some(Json::of(&token).as_str().into())), (named.clone(), Some(key))];
        let taken = || {
            conflict(format!("a token is named `{}`; revoke it, or take another name", token.name))
        };
        let earlier = self.row(named.clone()).await?;
        if let Some(key) = &earlier {
            if self
                .row(key.to_vec())
                .await?
                .is_some_and(|row| parse(&row).is_ok_and(|it| works(&it)))
            {
                return Err(taken());
            }
            rows.push((key.to_vec(), None));
        }
        match self
            .store
            .write_table(Table::Tokens, TableWrite { expected: (named, earlier), rows })
            .await
        {
            Err(StoreError::Conflict) => return Err(taken()),
            written => written?,
        }
        tracing::info!(token = token.name, owner = token.owner, "made a token");
        Ok(secret)
    }

    pub async fn list(&self) -> Result<Vec<TokenInfo>> {
        let mut tokens: Vec<_> =
            self.all().await?.into_iter().map(|(_, it)| it).filter(works).collect();
        tokens.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(tokens)
    }

    pub async fn revoke(&self, name: &str) -> Result<()> {
        let key = self.row(name_key(name)).await?.ok_or_else(|| {
            let message = format!("no token is named `{name:.256}`; token/list shows them");
            Error::new(ErrorKind::NotFound, message)
        })?;
        self.remove(name, key.to_vec()).await?;
        let mut in_use = self.in_use.lock();
        in_use
            .extract_if(|digest, _| digest_key(*digest) == key)
            .for_each(|(_, it)| it.ended.cancel());
        tracing::info!(token = name, "revoked a token");
        Ok(())
    }

    /// Lets a connection in with this token, if the store has it.
    pub async fn admit(&self, digest: TokenDigest) -> Result<Pass> {
        let stored = self.row(digest_key(digest)).await?.map(|row| parse(&row)).transpose()?;
        let token = stored.filter(works).ok_or_else(|| {
            Error::new(ErrorKind::Forbidden, "the token is wrong, has expired or has been revoked")
        })?;
        self.in_use.lock().entry(digest).or_insert_with(|| Grant::new(token)).pass()
    }

    /// Ends the grants of tokens that no longer work, and clears expired tokens from the store.
    pub async fn run(&self) {
        let watch = async {
            loop {
                sleep(WATCH_INTERVAL).await;
                // While the store is down, no request is served anyway.
                let _tried_again = self.end_grants().await;
            }
        };
        let purge = async {
            loop {
                sleep(PURGE_INTERVAL).await;
                for (key, token) in self.all().await.into_iter().flatten() {
                    if !works(&token) {
                        let _tried_again = self.remove(&token.name, key).await;
                    }
                }
            }
        };
        tokio::join!(watch, purge);
    }

    async fn end_grants(&self) -> Result<()> {
        let grants: Vec<_> = {
            let mut in_use = self.in_use.lock();
            in_use.retain(|_, grant| !grant.is_idle());
            in_use.iter().map(|(digest, grant)| (digest_key(*digest), Arc::clone(grant))).collect()
        };
        grants.iter().filter(|(_, it)| it.is_expired()).for_each(|(_, it)| it.ended.cancel());
        if !grants.is_empty() {
            let keys = Select::Keys(grants.iter().map(|(key, _)| key.clone()).collect());
            let stored: HashMap<_, _> =
                self.store.read_table(Table::Tokens, keys).await?.into_iter().collect();
            let revoked = grants.iter().filter(|(key, _)| !stored.contains_key(key));
            revoked.for_each(|(_, grant)| grant.ended.cancel());
        }
        Ok(())
    }

    async fn row(&self, key: Vec<u8>) -> Result<Option<Bytes>> {
        let mut rows = self.store.read_table(Table::Tokens, Select::Keys(vec![key])).await?;
        Ok(rows.pop().map(|(_, value)| value))
    }

    /// Each with the key of its digest.
    async fn all(&self) -> Result<Vec<(Vec<u8>, TokenInfo)>> {
        let all = Select::Range(with_prefix(BY_DIGEST), usize::MAX);
        let rows = self.store.read_table(Table::Tokens, all).await?;
        rows.into_iter().map(|(key, value)| Ok((key, parse(&value)?))).collect()
    }

    async fn remove(&self, name: &str, key: Vec<u8>) -> Result<()> {
        let expected = (name_key(name), Some(key.clone().into()));
        let rows = vec![(name_key(name), None), (key, None)];
        Ok(self.store.write_table(Table::Tokens, TableWrite { expected, rows }).await?)
    }
}

fn digest_key(digest: TokenDigest) -> Vec<u8> {
    [BY_DIGEST, &digest.0].concat()
}

fn name_key(name: &str) -> Vec<u8> {
    [BY_NAME, blake3::hash(name.as_bytes()).as_bytes()].concat()
}

fn parse(row: &[u8]) -> Result<TokenInfo> {
    Ok(serde_json::from_slice(row).map_err(StoreError::damaged)?)
}

fn works(token: &TokenInfo) -> bool {
    token.expires_at.is_none_or(|at| seconds(now_ms()) < at)
}

fn checked(params: TokenCreateParams) -> Result<TokenInfo> {
    let TokenCreateParams { name, owner, expires_at, requests_per_second, max_connections, .. } =
        params;
    let now = seconds(now_ms());
    if name.trim().is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        return Err(invalid(format!("name takes 1 to {MAX_NAME_BYTES} bytes, on one line")));
    }
    if expires_at.is_some_and(|at| at <= now || at > LATEST_SECOND) {
        return Err(invalid(format!(
            "expiresAt must be still to come, in Unix seconds; now is {now}"
        )));
    }
    if requests_per_second == Some(0) || max_connections == Some(0) {
        return Err(invalid("requestsPerSecond and maxConnections must be 1 or more"));
    }
    let read_only = params.read_only == Some(true);
    Ok(TokenInfo {
        name,
        read_only,
        shared_agents: params.shared_agents.unwrap_or(false) || (owner.is_none() && !read_only),
        created_at: now,
        expires_at,
        requests_per_second: requests_per_second
            .or(owner.as_ref().and(Some(OWNER_REQUESTS_PER_SECOND))),
        max_connections: max_connections.or(owner.as_ref().and(Some(OWNER_CONNECTIONS))),
        owner,
    })
}
