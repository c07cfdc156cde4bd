//! The operations that the interpreter performs exactly. Specs say which library functions they
//! are.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    // Collections.
    NewList,
    NewMap,
    ListOf,
    MapOf,
    Copy,
    Get,
    Set,
    SetDefault,
    Compute,
    Append,
    Prepend,
    Insert,
    Extend,
    Concatenated,
    Remove,
    Pop,
    Shift,
    Clear,
    Element,
    Shuffled,
    Reverse,
    Fill,
    Keys,
    Values,
    Entries,
    Enumerate,
    Zip,
    Pair,
    Range,
    Length,
    IsEmpty,
    Contains,
    Position,
    Slice,
    Pick,
    // Collections with a callback.
    Map,
    FlatMap,
    Filter,
    Find,
    Each,
    Any,
    Every,
    Reduce,
    // Text.
    Text,
    Concat,
    Format,
    /// The same, where a culture may come first.
    FormatAfterCulture,
    Join,
    JoinPath,
    ResolvePath,
    Split,
    /// A split whose last part may still hold the separator.
    Cut,
    /// One whose first part may.
    CutLast,
    CharAt,
    Lower,
    Upper,
    Trim,
    TrimStart,
    Replace,
    ReplaceFirst,
    ReplacePattern,
    Equals,
    EqualsIgnoringCase,
    StartsWith,
    EndsWith,
    ContainsAny,
    InNetwork,
    Translate,
    Search,
    MatchStart,
    MatchWhole,
    Group,
    Scalar,
    // Functions, objects and the project.
    Identity,
    Either,
    Not,
    Truth,
    Require,
    Call,
    CallOn,
    Apply,
    Bind,
    Partial,
    Promise,
    Promisify,
    AwaitCallback,
    Reject,
    Listen,
    Emit,
    Subscribe,
    Publish,
    CallEach,
    State,
    Conform,
    Arity,
    HandlerMember,
    Enter,
    Method,
    CallMethod,
    GetMember,
    SetMember,
    ClassOf,
    TypeName,
    ParameterType,
    InstanceOf,
    Cast,
    Import,
    Setting,
    Remember,
    Recall,
    Render,
    RenderAction,
    // Scripts.
    Scope,
    NewScope,
    Include,
    IncludeOnce,
    View,
    Exit,
    Alias,
    RoutePath,
    /// The path below where the running code is mounted.
    RouteSubpath,
    PathMatches,
    RouteMethod,
    Next,
    Refuse,
    Spawn,
    Throw,
}

impl Operation {
    pub fn changes_collection(self) -> bool {
        matches!(self, Self::Set | Self::Append | Self::Prepend | Self::Insert | Self::Extend)
    }
}

/// An operation, and the operands that it is given: `"join(0, self)"`. With none named, it gets the
/// receiver, if the call is on a value, and then the positional arguments.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Builtin {
    pub operation: Operation,
    pub operands: Vec<super::Operand>,
}

impl TryFrom<String> for Builtin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (name, operands) =
            text.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or((&text, ""));
        let name = serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name);
        let operands = operands.split(',').filter(|operand| !operand.is_empty());
        Ok(Self {
            operation: Operation::deserialize(name).map_err(|error| error.to_string())?,
            operands: operands
                .map(|operand| operand.to_owned().try_into())
                .collect::<Result<_, _>>()?,
        })
    }
}
