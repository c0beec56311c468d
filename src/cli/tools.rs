//! The other tools: their names as arguments, and where this user's keep their sessions.

use std::env;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Context;
use crate::harness::{Harness, Places};

pub(super) fn harness_parser() -> impl TypedValueParser<Value = Harness> {
    let by_name = |name: String| {
        Harness::ALL.into_iter().find(|harness| harness.name() == name).ok_or("no such tool")
    };
    PossibleValuesParser::new(Harness::ALL.map(Harness::name)).try_map(by_name)
}

pub(super) fn places(context: &Context) -> Places {
    let set = |name| Some((name, env::var_os(name).filter(|value| !value.is_empty())?.into()));
    let variables = Places::VARIABLES.into_iter().filter_map(set).collect();
    Places {
        home: env::home_dir().unwrap_or_default(),
        cwd: context.options.cwd.clone(),
        variables,
    }
}
