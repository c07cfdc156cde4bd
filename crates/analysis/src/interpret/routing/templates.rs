//! Patterns of paths with places for a controller and an action.

use lurcher_base::Name;

const TOKENS: [&str; 3] = ["area", "controller", "action"];

/// Its places are written `[controller]`.
pub struct Template(pub String);

impl Template {
    /// A variable of the same name, such as `{controller=Home}`, is such a place too.
    pub fn new(pattern: &str) -> Self {
        let spelled = |segment: &str| {
            let name =
                segment.strip_prefix('{').and_then(|it| it.split(['=', ':', '?', '}']).next());
            match name.filter(|it| TOKENS.contains(it)) {
                Some(token) => format!("[{token}]"),
                None => segment.to_owned(),
            }
        };
        Self(Vec::from_iter(pattern.split('/').map(spelled)).join("/"))
    }

    /// Whether it has a place for the controller, and one for an area just if there is one.
    pub fn fits(&self, tokens: &[(Name, String)]) -> bool {
        self.0.contains("[controller]")
            && self.0.contains("[area]") == tokens.iter().any(|it| it.0 == "area")
    }
}

/// The first value of each token takes its place. A segment that is left empty is dropped.
pub fn filled(template: &str, tokens: &[(Name, String)]) -> String {
    let given = tokens.iter().map(|(token, value)| (token.as_str(), value.as_str()));
    let all = given.chain(TOKENS.map(|token| (token, "")));
    let path = all.fold(template.to_owned(), |path, (token, value)| {
        let mut capitalised = format!("[{token}]");
        let path = path.replace(&capitalised, value);
        capitalised.get_mut(1..2).into_iter().for_each(str::make_ascii_uppercase);
        path.replace(&capitalised, value)
    });
    Vec::from_iter(path.split('/').filter(|it| !it.is_empty())).join("/")
}
