use std::{fs, path::Path};

use super::*;

/// Checks each file under a folder of the fixtures, and the first half of it.
fn check_each(folder: &str, check: fn(&[u8])) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(folder);
    for file in walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap) {
        if file.file_type().is_file() {
            let bytes = fs::read(file.path()).unwrap();
            check(&bytes);
            check(&bytes[..bytes.len() / 2]);
        }
    }
}

#[test]
fn the_seeds_pass_their_checks() {
    check_each("messages", envelope);
    check_each("sessions", importers);
    check_each("streams", streams);
}
