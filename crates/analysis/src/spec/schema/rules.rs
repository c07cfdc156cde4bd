//! The tables that define rules, say how they judge data, and report what needs no flow.

use std::collections::BTreeMap;

use lurcher_base::{Confidence, Name, Severity};

use super::{Condition, Excuse, Presumes};
use crate::spec::{Lacks, Many, Operand, Pattern, RuleId};
use crate::value::{LabelKind, Property, Status, Trait};

tables! {
    /// The definition of a rule of your own, and how values are judged at every sink of a rule.
    RuleTraits {
        /// Your own rule needs it: what is wrong. Each finding's message starts with it.
        message: String,
        /// Your own rule needs it: the severity of its findings.
        severity: Option<Severity>,
        /// Your own rule needs it: what to do instead.
        fix: String,
        /// For your own rule: a few words that name it. The default is its id.
        title: String,
        /// For your own rule: the number of its weakness in the CWE list.
        cwe: Option<u32>,
        /// For your own rule: it reports only in these files. Patterns are as in `.gitignore`.
        files: Many<String>,
        /// For your own rule: it does not report in these files.
        except_files: Many<String>,
        /// For your own rule: the sinks of these built-in rules are its sinks too.
        sinks_of: Many<RuleId>,
        /// The kinds of data that count. The default is `input` or, for a rule with sources of
        /// its own, only their data.
        labels: Many<LabelKind>,
        /// Data is harmless after text that matches. `\x00` stands for text that is not known.
        safe_after: Option<Pattern>,
        /// Data that lacks all of these characters is harmless.
        needs: Lacks,
        /// Data is harmless once it is known to lack one of these texts.
        absent: Vec<String>,
        /// Data is harmless once every one of these texts has been removed.
        removed: Vec<String>,
        /// Data that cannot end a quote is harmless inside that quote.
        quoted: bool,
        /// Numbers, booleans and enums count too.
        scalars: bool,
        /// The sinks forbid literals, and not data.
        constants: bool,
        /// Data is harmless once it is known to be none of these texts.
        refused: Vec<String>,
        /// Data is harmless once it is known to start with none of these texts.
        refused_start: Vec<String>,
        /// A search of the data for a text that matches is a check, which a finding shows if it
        /// was not enough. A rule without this shows no checks.
        sought: Option<Pattern>,
        /// For `ssrf`: from a library's name for a range of addresses to what is proved of an
        /// address outside it, as in `loopback = "not-loopback"`.
        ranges: BTreeMap<String, Many<Property>>,
        /// Text that is built from values of unknown source is a lead.
        leads: bool,
        /// The finding is reported where the value is made.
        at_source: bool,
        /// Stored data is only a lead, even if a route writes input there.
        stored_leads: bool,
        /// A column that people fill with text counts as input, though no write to it is seen.
        authored: bool,
        /// When data of unknown origin counts as input. With `table`, a field does if a route
        /// writes input to that column of a table named like its class or holder; with `column`,
        /// of any table. With `argument`, so does whatever is given to a function that nothing is
        /// seen to call.
        presumes: Presumes,
        /// The rule is about who sees data, so stored data counts by the name of its column.
        secrecy: bool,
        /// Input that reaches several sinks in one function is one finding.
        once_per_function: bool,
        /// The facts that make a case `info`.
        excuses: Many<Excuse>,
        /// What an attacker can do by it, as a verb and its object. The message ends with it.
        gain: String,
    }

    /// A guard that some routes must have. Given both `guard` and `grants`, a route needs both.
    Requirement {
        /// The rule of your own that a route without it breaks.
        rule: RuleId,
        /// The routes, such as `/internal/*` or `POST /orders/*`. `*` is any text. The default is
        /// every route.
        routes: Many<String>,
        /// The routes among those that need not have it.
        except_routes: Many<String>,
        /// The path of a function, class, decorator or annotation. Of several, any one will do.
        guard: Many<String>,
        /// What some guard of the route must ask for: `authentication`, `role`, `rate-limit` or
        /// `csrf`.
        grants: Option<Status>,
    }

    /// A kind of place in the text that reaches a rule's sinks, and what makes data harmless there.
    Context {
        /// The rules that it is for.
        rule: Many<RuleId>,
        /// Matches the text before the data. The first context that matches decides, and yours are
        /// tried before the built-in ones.
        after: Option<Pattern>,
        /// Data that meets one of these is harmless.
        safe: Vec<Need>,
        /// Data that meets one of these is only a lead.
        lead: Vec<Need>,
    }

    /// It is met if all that it names holds.
    Need {
        /// The data holds none of these characters.
        lacks: Lacks,
        /// The data has these properties.
        proves: Many<Property>,
        /// The data has these traits.
        traits: Many<Trait>,
        /// The data has none of these traits.
        without: Many<Trait>,
        /// Matches the text before the data.
        after: Option<Pattern>,
        /// Matches the next character, or nothing at the end of the text.
        before: Option<Pattern>,
    }

    /// A flaw in a configuration file. Files and values are also tried in lower case.
    SettingCheck {
        /// Matches the file's path.
        file: Option<Pattern>,
        /// Matches the setting's dotted key.
        key: Pattern,
        /// Matches its value.
        value: Option<Pattern>,
        /// A file whose path matches is passed over.
        unless_file: Option<Pattern>,
        /// Nothing is reported if this matches a `key=value` beside it.
        unless_setting: Option<Pattern>,
        /// The rule to report.
        rule: RuleId,
        /// What the finding says.
        message: String,
        /// The default is `high`.
        confidence: Option<Confidence>,
    }

    /// A flaw that is the lack of something.
    Absence {
        /// It is reported where a check sets this mark.
        mark: Name,
        /// The service must have all of these marks.
        with: Many<Name>,
        /// The service must have none of these marks.
        without: Many<Name>,
        /// The rule to report.
        rule: RuleId,
        /// What the finding says.
        message: String,
        /// The default is `medium`.
        confidence: Option<Confidence>,
    }
}

call_tables! {
    /// A call that is reported, or that sets a mark, whatever data it is given.
    Check {
        /// The rule to report.
        rule: Option<RuleId>,
        /// A name to set, for `[[absence]]`, `marked` and the rules of access.
        mark: Option<Name>,
        /// The finding is at the literal that this selects, and not at the call.
        at: Option<Operand>,
        /// Under an `if`, which may test the environment, it is only a lead.
        lead_in_branch: bool,
        /// For your own rule: reading the path is reported too, as for a property.
        attribute: bool,
        /// What the finding says. Under your own rule, it follows the rule's message.
        message: String,
        /// The default is `high`.
        confidence: Option<Confidence>,
    }
}
