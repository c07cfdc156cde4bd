//! The keys of a spec that take one of a few words. The first is the default.

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($body:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name {
            #[default]
            $($body)*
        }
    )*};
}

choices! {
    /// How instances of a library type are modelled.
    Holds { Object, Any, Text, Scalar, List, Set, Map, Builder, Wrapper }
    ShapeTest { Text, Constant, Dynamic, Scalar, List, Map, Object, Library, Function, EmptyFunction, Null, Unknown }
    /// What an identifier suggests.
    Word {
        Accounts, Address, Admin, Administration, Alternative, Anonymous, Asking, Authenticating, Authored, Authorisation,
        Browser, Caller, Check, Cleaning, Comparing, Counterpart, Credential, Database, Deleting, Denial, Descriptor, Digest,
        Either, Filler, Forgery, Forwarded, Fresh, Guard, Guarded, Hiding, Identity, Journal, Key, Lesser,
        Limit, Link, Logger, Login, Loopback, Managing, Measure, Open, Operator, Owner, Ownership, Password, Permission, Personal, PlugIn, Policy,
        Privilege, Probe, Published, Rank, Refusal, Reset, Secret, Settings, Shell, Signature, SingleRow, SlowHash, Standing,
        Subject, Switch, Tenant, Terminal, Token, Transient, Unguessable, UnknownAccount, Verdict, Verbose, Verification, Visibility, Waiver, WrongPassword
    }
    /// A fact that shows that nobody gains by a case of a rule.
    Excuse {
        PlainError, ForAdministrators, OwnFeature, OwnServer, BackToSender, Unsendable, OnlyProbes, GuardsNothing, Optional,
        BesideStrongHash, HoldsNoCredential, DecidesNothing, SendsNoLinks, OnlyWhenDebugging, NoCookieLogin
    }
    Outcome { True, False, Return }
    /// What shows that data of unknown origin is input, once it reaches a rule's sink.
    Presumes { Nothing, Table, Column, Argument }
    Carry { Derive, Whole, Same, Join, List, Type, Model, JoinPath, ResolvePath }
    CallbackResult { Value, Ignored, Receiver, List, Join }
    AccessMode { Read, Create, Update, Delete }
    /// How middleware hands on to what follows it.
    Chain { Next, Sequence, UntilResult, WhileTrue, Wrap }
    /// How a pattern of paths is written.
    Matching { Prefix, Ant, Servlet }
    EntryRole { Handler, Setup, Subscriber, Middleware }
}

impl Matching {
    /// The same pattern as `url_matches` takes it.
    pub fn pattern(self, written: &str) -> String {
        let below = |prefix: &str| crate::urls::join_urls(prefix.trim_end_matches('*'), "**");
        match self {
            Self::Servlet if written.starts_with("*.") => format!("**/{written}"),
            Self::Ant if !written.is_empty() => written.to_owned(),
            Self::Servlet if !written.ends_with('*') && !["", "/"].contains(&written) => {
                written.to_owned()
            }
            _ => below(written),
        }
    }
}
