//! The `threadle` command.

// sled copies a page for each key that it writes, so allocation is much of a write's work.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How long freed memory is kept for reuse. With the default of a second, indexing holds on to
/// tens of megabytes more.
const PURGE_DELAY_MS: std::ffi::c_long = 25;

fn main() -> std::process::ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MS);
    threadle::cli::main()
}
