//! The English forms by which Rails goes from one name to another.

const IRREGULAR: &[(&str, &str)] = &[
    ("person", "people"),
    ("child", "children"),
    ("status", "statuses"),
    ("alias", "aliases"),
    ("quiz", "quizzes"),
    ("movie", "movies"),
    ("cookie", "cookies"),
    ("cache", "caches"),
    ("index", "indices"),
    ("analysis", "analyses"),
    ("series", "series"),
    ("news", "news"),
];

pub fn singular(word: &str) -> String {
    let regular = [("y", "ies"), ("ss", "sses"), ("x", "xes"), ("ch", "ches"), ("sh", "shes")];
    let endings = IRREGULAR.iter().chain(&regular).chain(&[("ss", "ss"), ("us", "us"), ("", "s")]);
    let mut forms =
        endings.filter_map(|(one, many)| Some([word.strip_suffix(many)?, one].concat()));
    forms.next().unwrap_or_else(|| word.to_owned())
}

pub fn plural(word: &str) -> String {
    if let Some((one, many)) = IRREGULAR.iter().find(|(one, _)| word.ends_with(one)) {
        return [&word[..word.len() - one.len()], many].concat();
    }
    match word.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if ["ss", "x", "ch", "sh"].iter().any(|it| word.ends_with(it)) => format!("{word}es"),
        None if word.ends_with('s') => word.to_owned(),
        None => format!("{word}s"),
    }
}

/// `Admin::LineItem` for `admin/line_item`.
pub fn camelized(path: &str) -> String {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let names = path.split('/').map(|name| name.split('_').map(capitalised).collect::<String>());
    names.collect::<Vec<_>>().join("::")
}

/// `admin/line_item` for `Admin::LineItem`.
pub fn underscored(constant: &str) -> String {
    let mut path = String::new();
    let mut follows_word = false;
    for letter in constant.replace("::", "/").chars() {
        path.extend((follows_word && letter.is_uppercase()).then_some('_'));
        path.extend(letter.to_lowercase());
        follows_word = letter.is_lowercase() || letter.is_ascii_digit();
    }
    path
}
