//! The web viewer's files. The page is a client of the protocol, over the listener's websocket.
//!
//! `assets/` is built from `clients/viewer` and committed, so that building the crate needs no Node.

#[cfg(test)]
mod tests;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::{
    Router,
    extract::Path,
    http::{HeaderName, StatusCode, header},
    middleware::map_response,
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use subtle::ConstantTimeEq;
use uuid::Uuid;

/// Each file's path, type and content.
const FILES: [(&str, &str, &str); 5] = [
    ("/", "text/html; charset=utf-8", include_str!("assets/index.html")),
    ("/assets/viewer.js", "text/javascript; charset=utf-8", include_str!("assets/viewer.js")),
    ("/assets/viewer.css", "text/css; charset=utf-8", include_str!("assets/viewer.css")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
    ("/assets/licenses.txt", "text/plain; charset=utf-8", include_str!("assets/licenses.txt")),
];

/// Only the viewer's own files load, and no string can become markup.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_DNS_PREFETCH_CONTROL, "off"),
    // The next binary on this port may bring other files.
    (header::CACHE_CONTROL, "no-store"),
];

/// A path that redirects to the viewer's address, once.
///
/// The address holds the token, and other users can read a browser's arguments. So a browser is
/// started on this instead, which is worthless as soon as it has been followed.
#[derive(Debug)]
pub(crate) struct Launch {
    code: String,
    address: String,
    used: AtomicBool,
}

impl Launch {
    pub fn new(address: String) -> Self {
        Self { code: Uuid::new_v4().simple().to_string(), address, used: AtomicBool::new(false) }
    }

    pub fn path(&self) -> String {
        format!("/launch/{}", self.code)
    }

    fn redeem(&self, code: &str) -> Response {
        let matches: bool = code.as_bytes().ct_eq(self.code.as_bytes()).into();
        if matches && !self.used.swap(true, Ordering::Relaxed) {
            return Redirect::to(&self.address).into_response();
        }
        let why = "this link works once; open the address that `threadle ui` printed\n";
        (StatusCode::GONE, why).into_response()
    }
}

/// The viewer's pages. They hold nothing from the store, so they need no token.
pub(crate) fn routes(launch: Launch) -> Router {
    let launch = Arc::new(launch);
    let redeem = move |Path(code): Path<String>| async move { launch.redeem(&code) };
    let files = FILES.into_iter().fold(Router::new(), |router, (path, r#type, content)| {
        router.route(path, get(([(header::CONTENT_TYPE, r#type)], content)))
    });
    files
        .route("/launch/{code}", get(redeem))
        .layer(map_response(async |response: Response| (HEADERS, response)))
}
