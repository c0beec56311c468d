//! Making, listing and revoking tokens.

use crate::{
    protocol::*,
    service::{Service, connections::Caller},
};

pub(crate) async fn token_create(
    service: &Service,
    caller: &Caller,
    mut params: TokenCreateParams,
) -> Result<TokenCreateResponse> {
    params.owner = caller.peer().acting_for(params.owner)?;
    Ok(TokenCreateResponse { token: service.tokens.create(params).await? })
}

pub(crate) async fn token_list(
    service: &Service,
    _: &Caller,
    _: TokenListParams,
) -> Result<TokenListResponse> {
    Ok(TokenListResponse { data: service.tokens.list().await? })
}

pub(crate) async fn token_revoke(
    service: &Service,
    _: &Caller,
    params: TokenRevokeParams,
) -> Result<TokenRevokeResponse> {
    service.tokens.revoke(&params.name).await.map(|()| TokenRevokeResponse {})
}
