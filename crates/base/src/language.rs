//! The languages that lurcher recognises, and how deeply it reads each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    Java,
    Kotlin,
    JavaScript,
    TypeScript,
    Go,
    /// HTML, a server-side template or a mapper file. Its dialect is told from the name and text.
    Template,
    Rust,
    Php,
    Ruby,
    CSharp,
    C,
    Cpp,
    Scala,
    Swift,
    Dart,
    Elixir,
    Perl,
    Lua,
    Groovy,
    Clojure,
    Haskell,
    ObjectiveC,
    VisualBasic,
    Vue,
    Svelte,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Support {
    /// Only searched as text.
    Text,
    /// Definitions, references and imports, with no data flow.
    Navigation,
    DataFlow,
}

impl Language {
    pub fn of_path(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        Some(match extension.to_ascii_lowercase().as_str() {
            "py" | "pyw" | "wsgi" => Self::Python,
            "java" => Self::Java,
            "kt" => Self::Kotlin,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "tsx" | "mts" | "cts" => Self::TypeScript,
            "go" => Self::Go,
            "html" | "htm" | "xhtml" | "jinja" | "jinja2" | "j2" | "njk" | "twig" | "jsp"
            | "jspf" | "jspx" | "ejs" | "hbs" | "handlebars" | "mustache" | "tmpl" | "tpl"
            | "gohtml" | "pug" | "jade" | "ftlh" | "ftlx" | "erb" | "haml" | "slim" | "cshtml"
            | "xml" => Self::Template,
            "rs" => Self::Rust,
            "php" | "phtml" => Self::Php,
            "rb" => Self::Ruby,
            "cs" => Self::CSharp,
            "c" | "h" => Self::C,
            "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => Self::Cpp,
            "scala" => Self::Scala,
            "swift" => Self::Swift,
            "dart" => Self::Dart,
            "ex" | "exs" => Self::Elixir,
            "pl" | "pm" => Self::Perl,
            "lua" => Self::Lua,
            "groovy" => Self::Groovy,
            "clj" | "cljs" => Self::Clojure,
            "hs" => Self::Haskell,
            "m" | "mm" => Self::ObjectiveC,
            "vb" => Self::VisualBasic,
            "vue" => Self::Vue,
            "svelte" => Self::Svelte,
            _ => return None,
        })
    }

    /// Also tells the templates whose extensions other formats share: `.ftl` is Fluent's too, and
    /// `.vm` that of several virtual machines. The same goes for PHP's rarer extensions.
    pub fn of_file(path: &str, text: &str) -> Option<Self> {
        Self::of_path(path).or_else(|| {
            let marks: &[&str] = match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
                "inc" | "module" | "install" | "theme" | "ctp" | "php3" | "php4" | "php5" => {
                    return text.contains("<?php").then_some(Self::Php);
                }
                "ftl" => &["${", "<#", "<@", "[#", "[@", "<form", "<script"],
                "vm" | "vtl" => &["$", "#parse", "#macro", "<form", "<script"],
                _ => return None,
            };
            marks.iter().any(|mark| text.contains(mark)).then_some(Self::Template)
        })
    }

    pub fn support(self) -> Support {
        use Language::*;
        match self {
            Python | Java | Kotlin | JavaScript | TypeScript | Go | CSharp | Php | Ruby
            | Template | Vue | Svelte => Support::DataFlow,
            Rust | C | Cpp => Support::Navigation,
            _ => Support::Text,
        }
    }
}

impl std::fmt::Display for Language {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Php => out.pad("PHP"),
            Self::CSharp => out.pad("C#"),
            Self::Cpp => out.pad("C++"),
            Self::ObjectiveC => out.pad("Objective-C"),
            Self::VisualBasic => out.pad("Visual Basic"),
            other => out.pad(&format!("{other:?}")),
        }
    }
}
