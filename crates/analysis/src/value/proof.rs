//! What is proved of a piece of data: the characters that it lacks, the form that it has, and the
//! rules that someone vouches it cannot break. Sinks say which of these they need, in
//! `specs/common/contexts.toml`.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::RuleId;

/// The characters that can be syntax somewhere. Letters and digits never are.
const TRACKED: &[u8; 36] = b"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ \t\r\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Property {
    /// It is one of some values that the server chose, so no change to it can make it harmful.
    Constant,
    /// One component of a path, which may still be `..`.
    Segment,
    /// It is not `..` itself.
    NotDotDot,
    /// None of its components is `..`.
    NoDotDot,
    LeadingSlash,
    NoLeadingSlash,
    NoLeadingBackslash,
    /// It does not start with `//`.
    NoDoubleSlash,
    /// It does not start with `/\`, which a browser reads as `//`.
    NoSlashBackslash,
    /// It starts with `http:` or `https:`.
    WebScheme,
    /// It ends in a domain that the server chose, dot included.
    DomainSuffix,
    NotLoopback,
    NotPrivate,
    NotLinkLocal,
    UrlEncoded,
    LeadingQuote,
    /// It cannot end a string in single quotes, though the character may be there.
    EscapedSingleQuote,
    EscapedDoubleQuote,
    /// A whole literal or identifier of SQL, with quotes of its own.
    SqlLiteral,
    /// One word of a shell, with quotes of its own.
    ShellWord,
    /// A whole literal of a script that cannot end the script's element.
    ScriptValue,
    /// Escaped for a string of a script, and for the script's element.
    ScriptText,
    /// HTML with no active content. Its tags and quotes are still there.
    SafeMarkup,
    /// Each single quote in it closes a shell's string, stands for itself and opens the next.
    SplicedQuote,
    /// It does not start with `///`, where a URL's parser finds no host and a browser does.
    NoTripleSlash,
    /// A URL's parser finds no host in it.
    NoHost,
    NoScheme,
    TrailingSlash,
    /// What was tested of its host is an IP address: a literal one, or what its name resolves to.
    Address,
    /// It is a name. Only a test can say so, and nothing keeps it.
    NoAddress,
    // The parts of the private ranges, which code refuses one at a time.
    #[serde(skip)]
    NotIn10,
    #[serde(skip)]
    NotIn172Low,
    #[serde(skip)]
    NotIn172High,
    #[serde(skip)]
    NotIn192,
    Ipv6,
    #[serde(skip)]
    NotIpv6Loopback,
}

/// A larger proof never makes data more harmful, so paths are joined by taking what is common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(Rust, packed(8))]
pub struct Proof {
    rules: [u64; 2],
    /// A bit for each tracked character, then one for each property.
    text: u128,
}

const fn lacking(characters: &str) -> u128 {
    let (characters, mut bits, mut at) = (characters.as_bytes(), 0, 0);
    while at < characters.len() * TRACKED.len() {
        let (character, bit) = (characters[at / TRACKED.len()], at % TRACKED.len());
        bits |= ((TRACKED[bit] == character) as u128) << bit;
        at += 1;
    }
    bits
}

const fn having(mut properties: &[Property]) -> u128 {
    let mut bits = 0;
    while let [first, rest @ ..] = properties {
        bits |= 1 << (TRACKED.len() + *first as usize);
        properties = rest;
    }
    bits
}

const EVERY_CHARACTER: u128 = (1 << TRACKED.len()) - 1;

/// Premises and conclusions, in an order that needs one pass.
const CONSEQUENCES: [(u128, u128); 14] = {
    use Property::*;
    [
        (lacking("."), having(&[NoDotDot])),
        (lacking("/\\"), having(&[Segment])),
        (having(&[Segment, NotDotDot]), having(&[NoDotDot])),
        (having(&[NoDotDot]), having(&[NotDotDot])),
        (having(&[Segment]), lacking("/")),
        (lacking("/"), having(&[NoLeadingSlash])),
        (lacking("\\"), having(&[NoLeadingBackslash, NoSlashBackslash])),
        (having(&[NoLeadingSlash]), having(&[NoDoubleSlash, NoSlashBackslash])),
        (having(&[NoHost, NoTripleSlash]), having(&[NoDoubleSlash])),
        (lacking(":"), having(&[NoScheme])),
        (having(&[NotIn10, NotIn172Low, NotIn172High, NotIn192]), having(&[NotPrivate])),
        (having(&[Ipv6, NotIpv6Loopback]), having(&[NotLoopback, NotPrivate, NotLinkLocal])),
        (lacking("'"), having(&[EscapedSingleQuote])),
        (lacking("\""), having(&[EscapedDoubleQuote])),
    ]
};

/// Forms that are harmless wherever they land. Saying so lets them meet an allow-list at a join.
static HARMLESS_FORMS: LazyLock<[(u128, Proof); 3]> = LazyLock::new(|| {
    use Property::*;
    [
        (
            having(&[LeadingSlash, NoDoubleSlash, NoSlashBackslash]),
            Proof::for_rules(&["open-redirect", "ssrf"]),
        ),
        (
            having(&[NoScheme, NoDoubleSlash, NoSlashBackslash, NoLeadingBackslash]),
            Proof::for_rules(&["open-redirect"]),
        ),
        (having(&[Address, NotLoopback, NotPrivate, NotLinkLocal]), Proof::for_rules(&["ssrf"])),
    ]
});

impl Proof {
    /// How many rules it tells apart. Any others share one bit, which only validation sets.
    pub const RULES: usize = 127;
    pub const NONE: Self = Self::of_text(0);
    pub const ALL: Self = Self { rules: [u64::MAX; 2], text: u128::MAX };
    /// All that is about the text, and no rule.
    pub const OF_TEXT: Self = Self::of_text(u128::MAX);
    /// All that a test of an IP address can prove.
    pub const OF_ADDRESS: Self = {
        use Property::*;
        Self::having(&[
            Address,
            NotLoopback,
            NotPrivate,
            NotLinkLocal,
            NotIn10,
            NotIn172Low,
            NotIn172High,
            NotIn192,
            Ipv6,
            NotIpv6Loopback,
        ])
    };

    const fn of_text(text: u128) -> Self {
        Self { rules: [0; 2], text }
    }

    pub fn words(self) -> [u64; 4] {
        [self.rules[0], self.rules[1], self.text as u64, (self.text >> 64) as u64]
    }

    /// For ids written in lurcher's own source.
    pub fn for_rules(ids: &[&str]) -> Self {
        ids.iter().map(|id| RuleId::named(id)).collect()
    }

    /// These properties alone, without their consequences.
    pub const fn having(properties: &[Property]) -> Self {
        Self::of_text(having(properties))
    }

    /// The lack of these characters alone, without its consequences.
    pub const fn lacking(characters: &str) -> Self {
        Self::of_text(lacking(characters))
    }

    pub fn lacking_where(lacks: impl Fn(char) -> bool) -> Self {
        let bits = TRACKED
            .iter()
            .enumerate()
            .map(|(bit, &character)| u128::from(lacks(character.into())) << bit);
        Self::of_text(bits.sum())
    }

    /// For text of letters, digits and these characters.
    pub fn only(characters: &str) -> Self {
        Self::of_text(EVERY_CHARACTER & !lacking(characters))
    }

    /// The tracked characters that it proves absent.
    pub fn lacked(self) -> String {
        let lacked = TRACKED.iter().enumerate().filter(|(bit, _)| self.text >> bit & 1 == 1);
        lacked.map(|(_, &character)| char::from(character)).collect()
    }

    /// All that validation can prove. It says nothing about who owns a record or who may see a
    /// secret.
    pub fn validated() -> Self {
        static VALIDATED: LazyLock<Proof> = LazyLock::new(|| {
            let not_about_form = [
                "idor",
                "sensitive-log",
                "sensitive-response",
                "sensitive-cookie",
                "plaintext-password",
                "weak-random",
            ];
            let beyond =
                Proof { text: having(&[Property::Constant]), ..Proof::for_rules(&not_about_form) };
            Proof::ALL.without(beyond)
        });
        *VALIDATED
    }

    /// For data that equals something the server chose.
    pub fn constant() -> Self {
        Self::validated().with(Property::Constant)
    }

    pub fn contains(self, other: impl Into<Self>) -> bool {
        other.into().without(self).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Both, and what follows from them.
    pub fn with(self, other: impl Into<Self>) -> Self {
        let mut both = self.combine(other.into(), |a, b| a | b);
        if both.text != 0 && both.text != u128::MAX {
            for (premise, conclusion) in CONSEQUENCES {
                both.text |= if both.text & premise == premise { conclusion } else { 0 };
            }
            for (premise, rules) in *HARMLESS_FORMS {
                if both.text & premise == premise {
                    both = both.combine(rules, |a, b| a | b);
                }
            }
        }
        both
    }

    pub fn without(self, other: impl Into<Self>) -> Self {
        self.combine(other.into(), |a, b| a & !b)
    }

    pub fn common(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    fn combine(self, other: Self, by: impl Fn(u128, u128) -> u128) -> Self {
        Self {
            rules: [0, 1].map(|at| by(self.rules[at].into(), other.rules[at].into()) as u64),
            text: by(self.text, other.text),
        }
    }
}

impl From<RuleId> for Proof {
    fn from(rule: RuleId) -> Self {
        let mut proof = Self::NONE;
        let bit = rule.index().min(Self::RULES);
        proof.rules[bit / 64] = 1 << (bit % 64);
        proof
    }
}

impl From<Property> for Proof {
    fn from(property: Property) -> Self {
        Self::having(&[property])
    }
}

impl<T: Into<Proof>> FromIterator<T> for Proof {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        parts.into_iter().fold(Self::NONE, Self::with)
    }
}

/// How one piece of data was made from another, as far as that bears on proofs about either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Derivation {
    /// What holds of the original still holds.
    #[default]
    Plain,
    /// The host of a URL. A check of it says where the URL leads.
    Host,
    /// The extension of a file's name. A check of it says what kind of file it is.
    Extension,
    /// The scheme of a URL. A check of it says that the URL runs no script.
    Scheme,
    /// The IP address that a text spells or that a name resolves to.
    Address,
    /// Each part of a path between its slashes.
    Component,
    /// Each backslash was made a slash, as browsers and Windows read it.
    Slashes,
    /// A part that need not start where the original does.
    Later,
    /// Text was taken out, which may bring other text together.
    Deletion,
    /// Slashes were put in.
    Separation,
    /// Escapes were decoded: those that start with this character or, with none, the whole text.
    Decoding(Option<u8>),
    /// It now stands for other data as well, of which nothing carries over.
    Mixture,
}

static ABOUT_THE_START: LazyLock<Proof> = LazyLock::new(|| {
    use Property::*;
    let properties = [
        LeadingSlash,
        NoLeadingSlash,
        NoLeadingBackslash,
        NoDoubleSlash,
        NoSlashBackslash,
        NoTripleSlash,
        NoHost,
        NoScheme,
        TrailingSlash,
        WebScheme,
        LeadingQuote,
        NotDotDot,
        SqlLiteral,
        ShellWord,
        ScriptValue,
    ];
    Proof {
        text: having(&properties) | Proof::OF_ADDRESS.text & !having(&[Address]),
        ..Proof::for_rules(&["ssrf", "open-redirect", "argument-injection"])
    }
});

static ABOUT_THE_HOST: LazyLock<Proof> =
    LazyLock::new(|| Proof::for_rules(&["ssrf", "open-redirect"]));

impl Derivation {
    /// What still holds of the result.
    pub fn carry(self, proof: Proof) -> Proof {
        let about_order = || Proof {
            text: ABOUT_THE_START.text | having(&[Property::NoDotDot]),
            ..*ABOUT_THE_START
        };
        let lost = match self {
            Self::Mixture => Proof::NONE,
            Self::Plain | Self::Host | Self::Scheme | Self::Address => return proof,
            _ if proof.contains(Property::Constant) => return proof,
            Self::Decoding(Some(escape)) if proof.lacked().contains(char::from(escape)) => {
                return proof;
            }
            Self::Decoding(_) => Proof::validated(),
            Self::Later | Self::Extension | Self::Component => *ABOUT_THE_START,
            Self::Deletion => about_order(),
            Self::Slashes if proof.contains(Proof::lacking("\\")) => return proof,
            Self::Separation | Self::Slashes => {
                let lost = about_order();
                Proof { text: lost.text | lacking("/") | having(&[Property::Segment]), ..lost }
            }
        };
        Proof::NONE.with(proof.without(lost))
    }

    /// What a proof about the result says of the original.
    pub fn lift(self, proof: Proof) -> Proof {
        use Property::*;
        match self {
            Self::Host if proof.contains(DomainSuffix) => *ABOUT_THE_HOST,
            Self::Host | Self::Address => {
                proof.common(Proof { text: Proof::OF_ADDRESS.text, ..*ABOUT_THE_HOST })
            }
            Self::Component if proof.contains(NotDotDot) => Proof::NONE.with(NoDotDot),
            Self::Slashes => {
                let lacks = |slash, backslash| {
                    Proof::of_text(if proof.contains(slash) { having(&[backslash]) } else { 0 })
                };
                proof
                    .without(Constant)
                    .with(lacks(NoLeadingSlash, NoLeadingBackslash))
                    .with(lacks(NoDoubleSlash, NoSlashBackslash))
                    .with(lacks(NoHost, NoSlashBackslash))
                    .with(match [NoDoubleSlash, NoHost].iter().any(|&it| proof.contains(it)) {
                        // One backslash alone starts a local path.
                        true => NoLeadingBackslash.into(),
                        false => Proof::NONE,
                    })
            }
            // Decoding takes away no dot or slash.
            Self::Decoding(Some(b'%')) => proof
                .common(Proof::of_text(lacking("/\\.") | having(&[NoDotDot, NotDotDot, Segment]))),
            Self::Extension => proof.common(RuleId::named("unrestricted-upload").into()),
            Self::Scheme if proof.contains(Constant) => WebScheme.into(),
            _ => Proof::NONE,
        }
    }
}
