//! Methods by name: jsonrpsee's registry, filled from the protocol's table.

use std::{env::consts, sync::Arc};

use jsonrpsee::{
    ConnectionId, Extensions, MethodCallback, RpcModule,
    types::{ErrorObjectOwned, Id, Params},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::{Home, VERSION, envelope};
use crate::{
    model::Json,
    protocol::*,
    service::{Caller, Identity, Peer, Service},
};

/// The service, behind the names of its methods.
pub(super) struct Registry {
    service: Service,
    methods: RpcModule<Service>,
    greeting: InitializeResponse,
}

/// A request's own data. The params ride here, as jsonrpsee's own would be a copy of them.
#[derive(Clone)]
struct Call {
    caller: Arc<Caller>,
    params: Json,
}

/// A reply that still lacks its id, since jsonrpsee takes only some of the ids that clients use.
pub(super) enum Reply {
    WithNullId(Box<RawValue>),
    Failure(Error),
}

impl Reply {
    pub fn addressed_to(self, id: &Json) -> String {
        match self {
            Self::WithNullId(text) => {
                text.get().replacen(r#""id":null"#, &format!(r#""id":{id}"#), 1)
            }
            Self::Failure(error) => envelope::failure(id, &error),
        }
    }
}

impl Registry {
    pub fn new(service: Service, home: &Home) -> Self {
        let mut methods = RpcModule::new(service.clone());
        macro_rules! register_all {
            ($($(#[$doc:meta])* $method:literal => $handler:ident($params:ident) -> $response:ident;)*) => {$(
                register(&mut methods, $method, |service, caller, params: $params| async move {
                    service.$handler(&caller, params).await
                });
            )*};
        }
        for_each_method!(register_all);
        for &method in RELAYED_REQUESTS {
            register(&mut methods, method, move |service, caller, params: Json| async move {
                service.relay(&caller, method, params).await
            });
        }
        let greeting = InitializeResponse {
            user_agent: format!(
                "threadle/{CODEX_VERSION} ({}; {}) (threadle; {VERSION})",
                consts::OS,
                consts::ARCH
            ),
            threadle_version: VERSION.to_owned(),
            codex_home: home.path().to_string_lossy().into_owned(),
            platform_family: consts::FAMILY.to_owned(),
            platform_os: consts::OS.to_owned(),
        };
        Self { service, methods, greeting }
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    pub fn has(&self, method: &str) -> bool {
        self.methods.method(method).is_some()
    }

    pub fn unknown(method: &str) -> Error {
        let shown: String = method.chars().take(100).collect();
        Error::new(ErrorKind::MethodNotFound, format!("Method not found: `{shown}`"))
    }

    /// Runs a method. Any other name is a notification, for the service to take or leave.
    pub async fn call(&self, caller: &Arc<Caller>, method: &str, params: Json) -> Reply {
        let Some(MethodCallback::Async(handler)) = self.methods.method(method) else {
            self.service.on_notification(caller.peer(), method, params).await;
            return Reply::Failure(Self::unknown(method));
        };
        let mut extensions = Extensions::new();
        extensions.insert(Call { caller: caller.clone(), params });
        let response =
            handler(Id::Null, Params::new(None), ConnectionId(0), usize::MAX, extensions);
        Reply::WithNullId(response.await.into_json())
    }

    pub fn initialize(&self, peer: &Arc<Peer>, params: &Json) -> Result<&InitializeResponse> {
        let InitializeParams { client_info, capabilities } = read_params(params)?;
        let name = client_info.name;
        if name.len() > 256 || name.contains(char::is_control) {
            let why = "Invalid params: clientInfo.name takes up to 256 bytes, on one line";
            return Err(Error::new(ErrorKind::InvalidParams, why));
        }
        let wishes = capabilities.unwrap_or_default();
        let identity = Identity {
            name,
            extended_items: wishes.extended_items.unwrap_or(false),
            opted_out: wishes.opt_out_notification_methods.into_iter().flatten().collect(),
        };
        if !peer.identify(identity) {
            return Err(Error::new(ErrorKind::InvalidRequest, "Already initialized"));
        }
        self.service.connect(peer);
        Ok(&self.greeting)
    }
}

fn register<P, R, F>(
    methods: &mut RpcModule<Service>,
    name: &'static str,
    handler: impl Fn(Arc<Service>, Arc<Caller>, P) -> F + Copy + Send + Sync + 'static,
) where
    P: DeserializeOwned + Send,
    R: Serialize + Clone + 'static,
    F: Future<Output = Result<R>> + Send,
{
    let callback = move |_: Params<'static>, service, mut extensions: Extensions| async move {
        let Call { caller, params } = extensions.remove().expect("`Registry::call` put it there");
        let params = read_params(&params).map_err(error_object)?;
        handler(service, caller, params).await.map_err(error_object)
    };
    methods.register_async_method(name, callback).expect("the table names each method once");
}

fn read_params<P: DeserializeOwned>(params: &Json) -> Result<P> {
    let invalid = |why| Error::new(ErrorKind::InvalidParams, format!("Invalid params: {why}"));
    if !params.as_str().starts_with('{') {
        return Err(invalid("`params` must be an object".to_owned()));
    }
    params.parse().map_err(|cause| invalid(shortened(cause.to_string())))
}

/// The parser quotes a wrong value, however long it is. What it expected comes last.
fn shortened(mut message: String) -> String {
    const KEPT: usize = 400;
    if message.len() > 3 * KEPT {
        let boundary = |at| (at..).find(|&at| message.is_char_boundary(at)).unwrap_or(at);
        message.replace_range(boundary(KEPT)..boundary(message.len() - KEPT), "…");
    }
    message
}

fn error_object(error: Error) -> ErrorObjectOwned {
    let (code, data) = (error.code(), error.wire_data());
    ErrorObjectOwned::owned(code, error.message, Some(data))
}
