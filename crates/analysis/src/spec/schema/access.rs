//! The tables that describe guards of access and stored data.

use lurcher_base::Name;

use super::{AccessMode, Condition, Matching, Outcome};
use crate::spec::{Many, Operand};
use crate::value::Status;

call_tables! {
    /// A call, decorator, annotation, base class or middleware that limits who may pass.
    Auth {
        /// What it establishes. The default is `authentication`.
        grants: Status,
        /// The types of guards that do not apply beside it.
        waives: Many<Name>,
        /// The outcome of a call on which it holds: `true`, `false` or `return`.
        on: Outcome,
        /// It is a rule of central configuration, for the patterns of URLs in this operand.
        routes: Option<Operand>,
        /// An operand that lists guards to run.
        guards: Option<Operand>,
        /// An operand that names the fields which the decorated method checks.
        validates: Option<Operand>,
        /// A path that is called with the decorator's arguments, and then what its function
        /// returns.
        respond: Option<Name>,
        /// An operand that lists HTTP methods. A method so decorated is served below its class.
        methods: Option<Operand>,
        /// What stands before the URL of a method that is served so.
        prefix: String,
        /// The URL of a method that is served so. The default is its name.
        url: Option<Operand>,
        /// With `routes`: the rule goes before every chain.
        first: bool,
        /// How the patterns in `routes` are written. The default is `ant`.
        matching: Option<Matching>,
        /// An operand that holds a function, which may tell the guard to stand aside for a request.
        skip: Option<Operand>,
    }

    /// Describes the chain of central rules that one set-up function states.
    Policy {
        /// For a call: the patterns and methods to which it limits the chain.
        scope: Option<Operand>,
        /// For an annotation on the function or its class: the chain's place, lowest first.
        order: Option<Operand>,
        /// For such an annotation: another chain may take this one's place.
        conditional: bool,
    }

    /// A call that reads or writes stored data.
    Data {
        /// What it does. The default is `read`.
        access: AccessMode,
        /// The operand that names the table. The default is the model that the call was reached
        /// through.
        table: Option<Operand>,
        /// The operand that holds a statement, which names the table.
        sql: Option<Operand>,
        /// The path of a file or the key in a store. The last word before the id stands for the
        /// table.
        place: Option<Operand>,
        /// What chooses the rows. The fields of a map are columns.
        keys: Option<Operand>,
        /// What is written. The fields of a map are columns.
        values: Option<Operand>,
        /// The operand that receives the stored data. The default is the result.
        to: Option<Operand>,
    }
}
