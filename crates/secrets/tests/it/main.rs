//! Tokens are built from parts, so that this repository holds nothing that looks like a live key.

mod finding;
mod harmless;
mod masking;
mod placed;
#[path = "../planted/mod.rs"]
mod planted;
mod providers;
mod tiers;

/// Random-looking text of the given alphabet, the same on every run.
fn random(alphabet: &str, length: usize) -> String {
    let mut state = 0x9e37_79b9_u32 ^ length as u32;
    let mut next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        char::from(alphabet.as_bytes()[(state >> 16) as usize % alphabet.len()])
    };
    (0..length).map(|_| next()).collect()
}

fn base62(length: usize) -> String {
    random("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789", length)
}

fn hex(length: usize) -> String {
    random("0123456789abcdef", length)
}

fn github_token() -> String {
    format!("{}_{}", "ghp", base62(36))
}

fn private_key(line_end: &str) -> String {
    let marker = |edge: &str| format!("-----{edge} RSA {} KEY-----", "PRIVATE");
    [marker("BEGIN"), base62(64), base62(63), base62(22), marker("END")].join(line_end)
}

fn find_in(file: &lurcher_base::SourceFile) -> Vec<lurcher_base::Candidate> {
    lurcher_secrets::find(&lurcher_base::Snapshot::new(vec![file.clone()])).candidates
}
