//! Scaffolding: answers for the methods that have no handler yet. An inherent method wins.

use super::{Caller, Service};
use crate::{model::Json, protocol::*};

fn unbuilt<T>(method: &str) -> Result<T> {
    Err(Error::new(ErrorKind::MethodNotFound, format!("{method} is not built yet")))
}

macro_rules! declare {
    ($($(#[$doc:meta])* $method:literal => $handler:ident($params:ident) -> $response:ident;)*) => {
        pub(crate) trait Unbuilt {
            $(async fn $handler(&self, _: &Caller, _: $params) -> Result<$response> {
                unbuilt($method)
            })*

            async fn relay(&self, _: &Caller, method: &'static str, _: Json) -> Result<Json> {
                unbuilt(method)
            }
        }
    };
}
for_each_method!(declare);

impl Unbuilt for Service {}
