#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|bytes: &[u8]| threadle::fuzzing::streams(bytes));

fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    threadle_fuzz::mutate(buffer, size, max_size, seed)
});
