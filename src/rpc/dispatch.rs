//! From a method's name to its handler. jsonrpsee carries the params there, and the result or the
//! error back.

use std::{env::consts, sync::Arc, time::Instant};

use jsonrpsee::{
    ConnectionId, Extensions, MethodCallback, RpcModule,
    types::{ErrorObjectOwned, Id, Params},
};
use rustc_hash::FxHashMap;
use serde::{Serialize, de::DeserializeOwned};

use super::{Home, VERSION, gate};
use crate::{
    model::{Json, ThreadId},
    protocol::*,
    service::{Caller, Identity, Peer, Service, methods},
    wire::{envelope, json},
};

/// The service, behind the names of its methods.
pub(super) struct Dispatcher {
    service: Arc<Service>,
    module: RpcModule<Service>,
    /// What each request and each relayed notification needs.
    access: FxHashMap<&'static str, Access>,
    greeting: InitializeResponse,
}

impl Dispatcher {
    pub fn new(service: Service, home: &Home) -> Self {
        let service = Arc::new(service);
        let mut module = RpcModule::from_arc(service.clone());
        let relayed = RELAYED_REQUESTS.iter().chain(RELAYED_NOTIFICATIONS);
        let mut access: FxHashMap<_, _> = relayed.map(|method| (*method, Access::Write)).collect();
        macro_rules! register_all {
            ($($(#[$doc:meta])* $method:literal => $handler:ident($params:ident) -> $response:ident, $access:ident;)*) => {$(
                access.insert($method, Access::$access);
                register_request(&mut module, $method, |service, caller, params| async move {
                    methods::$handler(&service, &caller, params).await
                });
            )*};
        }
        for_each_method!(register_all);
        for &method in RELAYED_REQUESTS {
            register(&mut module, method, move |service, caller, params| async move {
                methods::relayed_request(&service, &caller, method, params).await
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
        Self { service, module, access, greeting }
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    pub fn has(&self, method: &str) -> bool {
        self.module.method(method).is_some()
    }

    pub fn unknown(method: &str) -> Error {
        let shown: String = method.chars().take(100).collect();
        Error::new(ErrorKind::MethodNotFound, format!("Method not found: `{shown}`"))
    }

    /// Runs a method, and gives its reply. Any other name is a notification, for the service to
    /// take or leave, and its reply is empty since none is sent.
    pub async fn call(
        &self,
        caller: &Arc<Caller>,
        id: &Json,
        method: &str,
        params: Json,
        thread: Option<ThreadId>,
    ) -> String {
        let Some((&method, &access)) = self.access.get_key_value(method) else {
            return String::new();
        };
        let (peer, call) = (caller.peer(), gate::Call { method, access, params: &params, thread });
        let allowed = gate::check(&self.service, peer, call).await;
        let Some(MethodCallback::Async(handler)) = self.module.method(method) else {
            let params = allowed.map(|()| params);
            methods::relayed_notification(&self.service, caller, method, params).await;
            return String::new();
        };
        if let Err(error) = allowed.and_then(|()| check_members(peer, method, &params)) {
            self.note_refusal(method, &error);
            return envelope::failure(id, &error);
        }
        let mut extensions = Extensions::new();
        extensions.insert((caller.clone(), thread));
        // Codex's clients use ids that jsonrpsee has no form for, such as negative numbers. So it
        // is given none, and the id goes into the reply as it was written.
        let owned = Params::new(Some(params.as_str())).into_owned();
        drop(params);
        let response = handler(Id::Null, owned, ConnectionId(0), usize::MAX, extensions).await;
        let mut reply = String::from(Box::<str>::from(response.into_json()));
        const NO_ID: &str = "null";
        let at = reply.find(NO_ID).expect("the id comes before the result");
        reply.replace_range(at..at + NO_ID.len(), id.as_str());
        reply
    }

    /// Counts a request that no handler has seen.
    pub fn note_refusal(&self, method: &str, error: &Error) {
        if let Some((method, _)) = self.access.get_key_value(method) {
            self.service.note_request(method, Default::default(), Some(error.kind));
        }
    }

    pub fn initialize(
        &self,
        peer: &Arc<Peer>,
        params: &Json,
    ) -> Result<Extended<InitializeResponse>> {
        let Extended { base: InitializeParams { client_info, capabilities }, ext } =
            read_params(params.as_str())?;
        let name = client_info.name;
        if name.len() > 256 || name.contains(char::is_control) {
            let why = "Invalid params: clientInfo.name takes up to 256 bytes, on one line";
            return Err(Error::new(ErrorKind::InvalidParams, why));
        }
        let capabilities = capabilities.unwrap_or_default();
        let identity = Identity {
            name,
            extended_items: capabilities.extended_items.unwrap_or(false),
            strict_params: ext.capabilities.is_some_and(|it| it.strict_params == Some(true)),
            opted_out: capabilities.opt_out_notification_methods.into_iter().flatten().collect(),
        };
        if !peer.identify(identity) {
            return Err(Error::new(ErrorKind::InvalidRequest, "Already initialized"));
        }
        self.service.connect(peer);
        Ok(self
            .greeting
            .clone()
            .extended(|ext| ext.token = peer.grant().map(|it| it.token.clone())))
    }
}

/// Registers a row of the method table. The handler takes the row's params, or their [`Extended`]
/// form, and the types hold it to the result that goes with them.
fn register_request<P, F>(
    module: &mut RpcModule<Service>,
    name: &'static str,
    handler: impl Fn(Arc<Service>, Arc<Caller>, P) -> F + Copy + Send + Sync + 'static,
) where
    P: Request<Response: Clone + Send + 'static> + Send,
    F: Future<Output = Result<P::Response>> + Send,
{
    assert_eq!(P::METHOD, name, "the handler takes another method's params");
    register(module, name, handler);
}

fn register<P, R, F>(
    module: &mut RpcModule<Service>,
    name: &'static str,
    handler: impl Fn(Arc<Service>, Arc<Caller>, P) -> F + Copy + Send + Sync + 'static,
) where
    P: DeserializeOwned + Send,
    R: Serialize + Clone + Send + 'static,
    F: Future<Output = Result<R>> + Send,
{
    let answer = move |params: Params<'static>,
                       service: Arc<Service>,
                       mut extensions: Extensions| async move {
        let (caller, thread) = extensions.remove().expect("`Dispatcher::call` put it there");
        let read = read_params(params.as_str().unwrap_or_default());
        // The text may be large, and the handler slow.
        drop(params);
        let began = Instant::now();
        let outcome = match async { handler(service.clone(), caller, read?).await }.await {
            Err(error) => Err(service.explain(thread, error).await),
            done => done,
        };
        let (took, error) = (began.elapsed(), outcome.as_ref().err().map(|error| error.kind));
        service.note_request(name, took, error);
        tracing::debug!(method = name, ?took, error = error.map(tracing::field::debug), "answered");
        outcome.map_err(|it| ErrorObjectOwned::owned(it.code(), &it.message, Some(it.wire_data())))
    };
    module.register_async_method(name, answer).expect("the table names each method once");
}

fn check_members(peer: &Peer, method: &str, params: &Json) -> Result<()> {
    match peer.wants_strict_params().then(|| unknown_members(method, params)).flatten() {
        Some(why) => Err(Error::new(ErrorKind::InvalidParams, format!("Invalid params: {why}"))),
        None => Ok(()),
    }
}

pub(super) fn read_params<P: DeserializeOwned>(params: &str) -> Result<P> {
    let invalid = |why| Error::new(ErrorKind::InvalidParams, format!("Invalid params: {why}"));
    if !params.starts_with('{') {
        return Err(invalid("`params` must be an object".to_owned()));
    }
    json::parse(params).map_err(|cause| invalid(shortened(cause.to_string())))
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
