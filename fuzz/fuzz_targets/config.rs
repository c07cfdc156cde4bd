//! Any configuration file gives settings that lie in its text.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = lurcher_fuzz::file(input);
    for setting in lurcher_syntax::config::read(&file) {
        lurcher_fuzz::assert_inside(&file, setting.span);
    }
});
