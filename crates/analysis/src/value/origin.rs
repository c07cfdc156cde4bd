//! The parts of a request that input comes from. A spec may name others, and stored data names its
//! table instead.

use lurcher_base::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Body,
    Message,
    Query,
    Path,
    Header,
    Cookie,
    File,
    /// The whole address of the page that a browser's code runs in.
    Page,
    /// Input of no particular part.
    Input,
    /// What the server keeps for the caller.
    Session,
}

impl Origin {
    pub fn of(name: Name) -> Option<Self> {
        use Origin::*;
        [Body, Message, Query, Path, Header, Cookie, File, Page, Input, Session]
            .into_iter()
            .find(|&it| name == it)
    }

    /// As specs spell it.
    pub fn name(self) -> Name {
        match self {
            Self::Body => name!("body"),
            Self::Message => name!("message"),
            Self::Query => name!("query"),
            Self::Path => name!("path"),
            Self::Header => name!("header"),
            Self::Cookie => name!("cookie"),
            Self::File => name!("file"),
            Self::Page => name!("page"),
            Self::Input => name!("input"),
            Self::Session => name!("session"),
        }
    }

    pub fn is_input(self) -> bool {
        self != Self::Session
    }

    /// Whether it may hold objects and lists.
    pub fn is_structured(self) -> bool {
        matches!(self, Self::Body | Self::Message)
    }
}

impl PartialEq<Origin> for Name {
    fn eq(&self, origin: &Origin) -> bool {
        *self == origin.name()
    }
}
