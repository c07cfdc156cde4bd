//! Parts of a deployed file that apply only in tests or in development.

use std::sync::LazyLock;

use regex::Regex;

use super::Secret;
use super::peer::is_overridable;
use super::words::TIERS;
use crate::name::words;
use crate::outline;

/// The whole of a branch's head, with one comparison to a literal.
static BRANCH: LazyLock<Regex> = LazyLock::new(|| {
    crate::scan::pattern(
        r#"(?:\} *)?(?:else +)?(?:el)?if *\(? *([\w.()\[\]"']+) *===? *["'](\w+)["'] *\)? *[:{]?\z"#,
    )
});

/// The whole of a branch's head, with one flag.
static FLAG_BRANCH: LazyLock<Regex> = LazyLock::new(|| {
    crate::scan::pattern(r"(?:\} *)?(?:else +)?(?:el)?if[ (]+([\w.?]+) *\)? *[:{]\z")
});

pub fn proof(secret: &Secret) -> Option<&'static str> {
    let text = &*secret.file.text;
    // A mode that is taken when none is set is the one that a careless deployment runs in.
    let is_chosen_mode = |mode: &str| {
        let is_default = |line: &str| {
            let is_fallback = line.contains("||") || line.contains("??") || is_overridable(line);
            let mut literals = line.split(['"', '\'']).skip(1).step_by(2);
            is_fallback && !line.contains("==") && literals.any(|it| it == mode)
        };
        (TIERS.test_modes.has(mode) || TIERS.development_modes.has(mode))
            && !text.lines().any(is_default)
    };
    if runs_tests(secret) {
        return Some("It is given only to a command that runs tests.");
    }
    outline::heads(secret.file, secret.line).map(str::trim).find_map(|head| {
        if let Some(branch) = BRANCH.captures(head) {
            return (TIERS.modes.has_last(&words(&branch[1])) && is_chosen_mode(&branch[2]))
                .then_some(
                    "It is used only when the application is told to run for development or tests.",
                );
        }
        if let Some(branch) = FLAG_BRANCH.captures(head) {
            return is_opt_in_flag(text, &branch[1])
                .then_some("It is used only when the application is told to run as a demonstration or for tests.");
        }
        if secret.file.name().eq_ignore_ascii_case("makefile") {
            return is_developers_target(head)
                .then_some("It is in a Makefile's target for development or tests.");
        }
        let name = words(head.split(['(', ':', '=', '{']).next().unwrap_or(head));
        let name = Vec::from_iter(name.iter().map(String::as_str));
        let is_apart = match name[..] {
            ["class", mode, "config" | "settings"] => {
                TIERS.test_modes.has(mode) && !is_extended(text, head)
            }
            // Frameworks run in `development` unless they are told otherwise, and then sign with
            // its keys. Its stores are no use elsewhere.
            [mode] if text.contains("production") && !head.contains('&') => {
                let is_its_own = secret.is_password() || TIERS.generated_modes.has(secret.file.name());
 TIERS.test_modes.has(mode) || (TIERS.development_modes.has(mode) && is_its_own)
            }
            _ => false,
        };
        is_apart.then_some(
            "It is in the settings for development or tests, apart from those for production.",
        )
    })
}

/// As in `DB_PASSWORD=… go test`, where no other command sees the variable.
fn runs_tests(secret: &Secret) -> bool {
    let line = secret.without_value();
    let command = Vec::from_iter(line.split_whitespace().skip_while(|it| it.contains('=')));
    outline::key(&line).split_whitespace().count() == 1
        && (1..=command.len().min(3)).any(|end| TIERS.test_runs.contains(&command[..end].join(" ")))
}

fn is_extended(text: &str, class: &str) -> bool {
    let name = class.split([' ', '(', ':']).nth(1).unwrap_or_default();
    text.contains(&format!("({name}):")) || text.contains(&format!("extends {name}"))
}

/// As `settings.demo` and `isTestMode` are, unless the file turns them on. Flags for development
/// are often on until a deployment turns them off.
fn is_opt_in_flag(text: &str, flag: &str) -> bool {
    let flag = flag.rsplit('.').next().unwrap_or(flag);
    let name = words(flag).concat();
    let mode = name.strip_prefix("is").unwrap_or(&name);
    let turns_on = |line: &str| {
        line.contains(flag)
            && (line.contains('!') && line.contains('=')
                || words(line).iter().any(|it| it == "true"))
    };
    matches!(mode, "demo" | "demomode" | "testing" | "testmode") && !text.lines().any(turns_on)
}

fn is_developers_target(head: &str) -> bool {
    let name = words(outline::key(head));
    head.contains(':')
        && (TIERS.test_modes.has_any(&name) || TIERS.development_modes.has_any(&name))
        && !TIERS.deployments.has_any(&name)
}
