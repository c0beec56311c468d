//! Packs the tokenizer's vocabulary into a table that the executable reads in place.

#[cfg(feature = "server")]
#[path = "src/context/tokenizer/layout.rs"]
mod layout;

// The client counts no tokens.
#[cfg(not(feature = "server"))]
fn main() {}

#[cfg(feature = "server")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::{env, fs, path::Path};

    use layout::{HEADER_WORDS, SLOTS, TOKENS, hash};

    println!("cargo::rerun-if-changed=src/context/tokenizer/layout.rs");
    let encoding = tiktoken_rs::o200k_base()?;
    let (mut words, mut bytes) = (vec![0_u32; HEADER_WORDS], Vec::new());
    for rank in 0..TOKENS {
        let token = encoding.decode_bytes(&[rank])?;
        let mut slot = hash(&token) as usize % SLOTS;
        while words[slot] != 0 {
            slot = (slot + 1) % SLOTS;
        }
        bytes.extend(token);
        words[slot] = rank + 1;
        words[SLOTS + rank as usize + 1] = bytes.len().try_into()?;
    }
    let table: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).chain(bytes).collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("o200k_base.table"), table)?)
}
