//! The tables that say where data comes from, how it moves and where it must not go.

use lurcher_base::{Confidence, Name};

use super::{CallbackResult, Carry, Condition, Outcome, Word};
use crate::spec::{Cleans, Lacks, Literal, Many, Only, Operand, Pattern, RuleId};
use crate::value::{LabelKind, Proof, Property, Trait};

call_tables! {
    /// A call that gives data worth following. With no `key`, `to` or `when`, reading the path
    /// gives it too.
    Source {
        /// Rules of your own, for which alone the data is followed.
        rule: Many<RuleId>,
        /// If set-up has set this mark, the data comes with the proof that `cleans` names.
        marked: Option<Name>,
        /// What is proved of the data under `marked`.
        cleans: Cleans,
        /// The kind of data. The default is `input`.
        label: LabelKind,
        /// For input: `query`, `body`, `path`, `header`, `cookie`, `file`, `message`, or `page` for
        /// the address of a browser's page. For an identity: `session` if it rests on a cookie, and
        /// `token` if the call verifies one.
        origin: Name,
        /// The operand that names the part that is read.
        key: Option<Operand>,
        /// The operand that receives the data. The default is the result.
        to: Option<Operand>,
        /// The traits that the data has.
        traits: Many<Trait>,
    }

    /// A call that some data must not reach.
    Sink {
        /// The rule that such data breaks. The default is `untrusted-data`.
        rule: RuleId,
        /// The operand that matters. The default is the first argument.
        arg: Operand,
        /// The operand is a list of a program's arguments.
        argv: bool,
        /// A bare `..` does harm, as in the listing of a folder.
        folder: bool,
        /// The characters that the sink escapes itself.
        escapes: Lacks,
        /// The properties that the sink ensures itself.
        proves: Many<Property>,
        /// Fields of the operand whose contents are harmless.
        skips: Many<Name>,
        /// Origins of input that it ignores.
        unless_origin: Many<Name>,
        /// It is a sink only if set-up has set this mark.
        marked: Option<Name>,
        /// It is no sink if set-up has set this mark.
        unless_marked: Option<Name>,
        /// The kinds of data that count here, in place of the rule's.
        label: Many<LabelKind>,
        /// The data's name must suggest one of these words.
        word: Many<Word>,
        /// The data must have these traits.
        traits: Many<Trait>,
        /// Data is harmless after text that matches.
        safe_after: Option<Pattern>,
        /// Data does harm only after text that matches.
        only_after: Option<Pattern>,
        /// The most that a finding here gets. The default is `high`.
        confidence: Option<Confidence>,
    }

    /// A call whose result holds the data that it is given, with a proof about it. To name an
    /// exception's class says that its text is meant for users.
    Sanitizer {
        /// Its `xss` holds only between tags.
        keeps_quotes: bool,
        /// The operand whose data the result holds. The default is all of them. With `none`, it
        /// only adds its proof to what a flow has put there.
        arg: Option<Operand>,
        /// The rules that the result cannot break, wherever it lands.
        cleans: Cleans,
        /// The result holds none of these characters.
        lacks: Lacks,
        /// The result holds only letters, digits and these characters.
        only: Only,
        /// The result has these properties.
        proves: Many<Property>,
    }

    /// A call whose outcome proves something of a value.
    Guard {
        /// It also holds of a body that the function gave the response just before.
        buffered: bool,
        /// The operand that is tested. Without it the proof holds of all data, as when a response
        /// is declared to be JSON.
        arg: Option<Operand>,
        /// The rules that the value cannot break, wherever it lands.
        cleans: Cleans,
        /// The value holds none of these characters.
        lacks: Lacks,
        /// The value holds only letters, digits and these characters.
        only: Only,
        /// The value has these properties.
        proves: Many<Property>,
        /// The outcome that proves it: `true`, `false` (also null, and a Go error of nil), or
        /// `return` for a call that otherwise throws.
        on: Outcome,
        /// It speaks only of data with these traits.
        traits: Many<Trait>,
    }

    /// Moves data through a call. With no `from` or `value`, it only stops the default.
    Flow {
        /// The operand that the data comes from.
        from: Option<Operand>,
        /// A constant to put there instead.
        value: Option<Literal>,
        /// Where it goes. The default is `result`, and `self.secure` sets a field.
        to: Option<Operand>,
        /// What arrives. The default is `derive`: something made from the data.
        how: Carry,
        /// Traits that the data gains.
        adds: Many<Trait>,
        /// Traits that the data loses.
        drops: Many<Trait>,
        /// For a decoder: it ends what was proved of the text, and the `cleans` named here.
        undoes: Cleans,
        /// The decoder leaves alone a text that lacks this character.
        escape: Option<char>,
        /// It applies when the path is read, and not only when it is called.
        attribute: bool,
    }

    /// A call that calls a function which it is given. Several run in order, and each finds the
    /// value of the one before it in `result`.
    Callback {
        /// The function, or the object whose `method` is called.
        arg: Operand,
        /// The arguments that it is given.
        with: Vec<Operand>,
        /// The receiver that it is given.
        this: Option<Operand>,
        /// The method of `arg` to call.
        method: Option<Name>,
        /// What the outer call then gives. The default is the function's `value`.
        result: CallbackResult,
    }

    /// A call that sends a request, or that prepares one for a later call to send.
    Sending {
        /// The client that sends it.
        through: Option<Operand>,
        /// It only builds a request, which the next function that sends anything sends.
        prepares: bool,
    }

    /// A part of a client that may refuse a destination. Its `path` is a type and `.<connect>`.
    Screen {
        /// The part that may refuse. Without it, the type always refuses private addresses.
        arg: Option<Operand>,
        /// The method of that part to call.
        method: Option<Name>,
        /// What the part is called with: `destination`, `address` or `next`. Without this, the
        /// part is judged by the screens of its own type.
        with: Vec<Operand>,
        /// The outcome on which it lets the request through.
        on: Outcome,
        /// It lets the request through by calling `next`.
        calls_back: bool,
        /// The client never asks it about a literal address, so it cannot clear a flow alone.
        names_only: bool,
    }
}

impl Sanitizer {
    pub fn proof(&self) -> Proof {
        let proof = proof_of(&self.cleans, self.lacks, self.only, &self.proves);
        if self.keeps_quotes {
            proof.without(RuleId::named("xss")).with(Property::SafeMarkup)
        } else {
            proof
        }
    }
}

impl Guard {
    pub fn proof(&self) -> Proof {
        proof_of(&self.cleans, self.lacks, self.only, &self.proves)
    }
}

fn proof_of(cleans: &Cleans, lacks: Lacks, only: Only, properties: &[Property]) -> Proof {
    cleans.0.with(lacks.0).with(only.0).with(Proof::having(properties))
}
