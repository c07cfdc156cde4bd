//! Recognises well-known PHP libraries by their names, wherever they were copied.

use lurcher_base::{Language, LeftOut, SourceFile};

use crate::left_out::opening;

/// Before Composer, PHP applications copied these into any folder. Each is the name of a folder, or
/// of a file of classes, less its version.
const PHP_LIBRARIES: &[&str] = &[
    "adldap",
    "adodb",
    "dompdf",
    "ezsql",
    "fpdf",
    "fpdi",
    "geshi",
    "getid3",
    "htmlawed",
    "htmlpurifier",
    "jpgraph",
    "magpierss",
    "mpdf",
    "nusoap",
    "parsedown",
    "pchart",
    "pclzip",
    "pear",
    "phpcas",
    "phpexcel",
    "phpmailer",
    "phpqrcode",
    "phpseclib",
    "phpspreadsheet",
    "phpthumb",
    "phpword",
    "phpxmlrpc",
    "securimage",
    "simplepie",
    "smarty",
    "snoopy",
    "spyc",
    "swiftmailer",
    "tcpdf",
    "tfpdf",
];

/// The first names of namespaces that are no application's own.
const PHP_VENDORS: &[&str] = &[
    "illuminate",
    "symfony",
    "doctrine",
    "guzzlehttp",
    "monolog",
    "psr",
    "phpoffice",
    "twig",
    "zend",
    "laminas",
];

/// A file of fewer lines, though named like a library, only sets it up.
const SHORTEST_LIBRARY: usize = 500;

pub(crate) fn mark(files: &[SourceFile], reasons: &mut [Option<LeftOut>]) {
    let manifest = files.iter().find(|it| it.path == "composer.json");
    let own_package = manifest
        .and_then(|it| it.text.lines().find(|line| line.contains("\"name\"")))
        .unwrap_or_default()
        .to_lowercase();
    for (file, reason) in files.iter().zip(reasons) {
        if file.language == Some(Language::Php) && is_known_php_library(file, &own_package) {
            *reason = Some(LeftOut::Vendored);
        }
    }
}

/// A file under a namespace of the project's is its wrapper of the library.
fn is_known_php_library(file: &SourceFile, own_package: &str) -> bool {
    let named = |part: &str| {
        let part = part.to_ascii_lowercase();
        let part =
            part.trim_end_matches(".php").trim_start_matches("class.").trim_start_matches("class-");
        let bare = part
            .trim_end_matches("-master")
            .trim_end_matches(|it: char| it.is_ascii_digit() || "._-".contains(it));
        PHP_LIBRARIES.iter().copied().find(|&name| name == bare || name == part)
    };
    let namespace = opening(file).lines().find_map(|line| line.strip_prefix("namespace "));
    let root = namespace.and_then(|it| it.split(['\\', ';']).next());
    let has_classes =
        || file.text.contains("class ") && file.text.lines().nth(SHORTEST_LIBRARY).is_some();
    let folder = file.folder().split('/').find_map(named);
    let library = folder.or_else(|| named(file.name()).filter(|_| has_classes()));
    let root = root.map(str::to_ascii_lowercase);
    let library = library.filter(|name| root.as_ref().is_none_or(|root| root.contains(&name[..4])));
    let vendor = PHP_VENDORS.iter().copied().find(|&name| root.as_deref() == Some(name));
    let vendor = vendor.filter(|_| !file.path.starts_with("src/"));
    library.or(vendor).is_some_and(|name| !own_package.contains(&name[..name.len().min(6)]))
}
