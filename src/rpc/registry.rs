//! Methods by name: jsonrpsee's registry, filled from the protocol's table.

use std::{env::consts, sync::Arc};

use jsonrpsee::{
    ConnectionId, Extensions, MethodCallback, MethodResponse, Methods,
    types::{Id, Params},
};
use serde::{Serialize, de::DeserializeOwned};

use super::{Home, VERSION, envelope};
use crate::{
    model::Json,
    protocol::*,
    service::{Caller, Identity, Peer, Service},
};

/// The service, behind the names of its methods.
pub(super) struct Registry {
    service: Service,
    methods: Methods,
    greeting: InitializeResponse,
}

/// A request. It rides in jsonrpsee's extensions, whose own params would be a copy, and whose ids
/// are only some of those that clients use.
#[derive(Clone)]
struct Call {
    service: Service,
    caller: Arc<Caller>,
    id: Json,
    params: Json,
}

/// A reply's text. It rides back the same way, since jsonrpsee would parse all of it again.
#[derive(Clone)]
struct Reply(String);

impl Registry {
    pub fn new(service: Service, home: &Home) -> Self {
        let mut methods = Methods::new();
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

    /// Runs a method, and gives its reply. Any other name is a notification, for the service to
    /// take or leave, and its reply is empty since none is sent.
    pub async fn call(&self, caller: &Arc<Caller>, id: Json, method: &str, params: Json) -> String {
        let Some(MethodCallback::Async(handler)) = self.methods.method(method) else {
            self.service.on_notification(caller.peer(), method, params).await;
            return String::new();
        };
        let mut extensions = Extensions::new();
        extensions.insert(Call {
            service: self.service.clone(),
            caller: caller.clone(),
            id,
            params,
        });
        let mut response =
            handler(Id::Null, Params::new(None), ConnectionId(0), usize::MAX, extensions).await;
        let Reply(text) = response.extensions_mut().remove().expect("`register` put it there");
        text
    }

    pub fn initialize(&self, peer: &Arc<Peer>, params: &Json) -> Result<&InitializeResponse> {
        let InitializeParams { client_info, capabilities } = read_params(params.clone())?;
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
    methods: &mut Methods,
    name: &'static str,
    handler: impl Fn(Service, Arc<Caller>, P) -> F + Copy + Send + Sync + 'static,
) where
    P: DeserializeOwned + Send,
    R: Serialize,
    F: Future<Output = Result<R>> + Send,
{
    let answer = move |mut extensions: Extensions| async move {
        let Call { service, caller, id, params } =
            extensions.remove().expect("`Registry::call` put it there");
        let outcome = async move { handler(service, caller, read_params(params)?).await };
        extensions.insert(Reply(envelope::reply(&id, outcome.await)));
        MethodResponse::notification().with_extensions(extensions)
    };
    let callback =
        MethodCallback::Async(Arc::new(move |_, _, _, _, extensions| Box::pin(answer(extensions))));
    methods.verify_and_insert(name, callback).expect("the table names each method once");
}

fn read_params<P: DeserializeOwned>(params: Json) -> Result<P> {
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
