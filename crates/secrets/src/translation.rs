//! Bundles of messages, in which what stands under `password` is a label.

use lurcher_base::SourceFile;

use crate::context::extension;
use crate::outline;
use crate::vocabulary::WORDS;

/// How many of a file's entries are looked at.
const SAMPLE: usize = 200;

pub fn is_bundle(file: &SourceFile) -> bool {
    is_filed_under_a_language(file) || is_named_for_a_language(file) && is_mostly_prose(file)
}

fn is_language_code(text: &str) -> bool {
    let (language, region) = text.split_once(['_', '-']).unwrap_or((text, "US"));
    language.len() == 2
        && language.bytes().all(|byte| byte.is_ascii_lowercase())
        && region.len() <= 4
}

/// As `Language/pt-BR/shop.php`, `Localization/Core/de.json` and `lang_nl.properties` are.
fn is_filed_under_a_language(file: &SourceFile) -> bool {
    let is_heading = |word: &str| {
        let word = word.to_ascii_lowercase();
        WORDS.files.language_folders.has(&word) || WORDS.files.catalogue_folders.has(&word)
    };
    let stem = file.name().split('.').next().unwrap_or_default();
    let mut parts = file
        .folder()
        .split('/')
        .chain(stem.splitn(2, '_').filter(|_| !is_language_code(stem)))
        .chain([stem]);
    parts.any(is_heading) && parts.take(2).any(is_language_code)
}

/// As `shop_de.properties`, `shop_pt_BR.properties` and `language/pt-BR/admin/shop.json` are.
fn is_named_for_a_language(file: &SourceFile) -> bool {
    let stem = file.name().rsplit_once('.').map_or("", |(stem, _)| stem);
    match &*extension(file) {
        "properties" | "ini" if stem.rsplit('_').take(2).any(is_language_code) => true,
        "properties" | "ini" | "json" | "yml" | "yaml" => {
            file.folder().split('/').any(|it| WORDS.files.language_folders.has(it))
        }
        _ => false,
    }
}

/// `shop_us.properties` may also be the settings of a region.
fn is_mostly_prose(file: &SourceFile) -> bool {
    let entries = file.text.lines().filter(|it| !outline::is_blank_or_comment(it));
    let values =
        entries.filter_map(|line| Some(line.split_once(['=', ':'])?.1.trim())).take(SAMPLE);
    let is_prose = |value: &&str| value.contains(' ') || value.contains("\\u") || !value.is_ascii();
    values.clone().filter(is_prose).count() * 2 > values.count()
}
