//! One test body, run on every backend.
