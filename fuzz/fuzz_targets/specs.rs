//! Any spec loads or is refused.

#![no_main]

use lurcher_analysis::{SpecFile, Specs};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = lurcher_fuzz::file(input);
    let _ = Specs::load(&[SpecFile { path: file.path, text: file.text.to_string() }]);
});
