//! Any text can be searched for secrets, and masking it moves no byte and no line.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let snapshot = lurcher_fuzz::snapshot(input);
    let (file, mut found) = (&snapshot.files()[0], lurcher_secrets::find(&snapshot));
    let mask = found.mask(&snapshot, &[]);
    let shown = mask.file(file);
    assert_eq!(shown.len(), file.text.len());
    assert!(shown.match_indices('\n').eq(file.text.match_indices('\n')));
    mask.text(&file.text);
    mask.computed(&file.text);
    found.candidates.iter_mut().for_each(|candidate| mask.candidate(candidate));
});
