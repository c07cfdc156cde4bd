//! The tables for calls that register routes, routers and middleware.

use lurcher_base::Name;

use super::{Chain, Condition, Matching};
use crate::spec::{Many, Operand};

call_tables! {
    /// A call or a decorator that registers a route.
    Route {
        /// The name of the `[protocol]` by which the handler is called.
        protocol: Name,
        /// The router that gets the route. The default is `self`, and `result` makes one.
        router: Option<Operand>,
        /// A list of rows, each of which is read as the call's arguments.
        each: Option<Operand>,
        /// The HTTP method. `<name>` stands for the name of the function that is called.
        method: String,
        /// The operand that lists the HTTP methods.
        methods: Option<Operand>,
        /// The operand that gives the URL.
        url: Option<Operand>,
        /// The handler. Of several, all but the last are middleware. A class is served by its
        /// protocol's `methods`, and a router is mounted.
        handler: Operand,
        /// The route's own middleware.
        middleware: Option<Operand>,
        /// The call only gives `methods` to the router's routes.
        limits: bool,
        /// Each function in the `handler` table is a route.
        members: bool,
        /// What stands before the URL.
        prefix: Option<Operand>,
        /// Names the method of the class that serves it. A placeholder such as `{1}` stands for
        /// each action.
        calls: Option<Operand>,
        /// The pages that may show its result, through the protocol's `view`.
        pages: Option<Operand>,
        /// A map with which the handling class's instance starts.
        fields: Option<Operand>,
    }

    /// A call whose result is a router.
    Router {
        /// The router that it is put under.
        parent: Option<Operand>,
        /// What stands before the URLs of its routes.
        prefix: Option<Operand>,
        /// What runs before its routes.
        middleware: Option<Operand>,
        /// A function that is called with the router.
        body: Option<Operand>,
        /// What the body adds to the parent goes to this router.
        scoped: bool,
        /// So do the routes and routers that the body makes on no router.
        ambient: bool,
        /// The prefix is that of every annotated route.
        global: bool,
        /// With `global`: the prefix stands before all routes, and central configuration is matched
        /// without it.
        context: bool,
        /// With `global`: only the routes of these protocols.
        protocol: Many<Name>,
    }

    /// A call that registers a pattern of paths for the actions that name none.
    Convention {
        /// It is for the controllers of these protocols.
        protocol: Many<Name>,
        /// It is only for the class in this operand.
        class: Option<Operand>,
        /// The operand that gives the pattern.
        url: Option<Operand>,
        /// What follows that pattern.
        suffix: String,
        /// It is only for the controllers that have an annotation for this one of their `tokens`.
        token: Option<Name>,
    }

    /// A call that puts one router under another.
    Mount {
        /// The outer router. The default is `self`.
        router: Option<Operand>,
        /// The inner router.
        child: Operand,
        /// What stands before the child's URLs.
        prefix: Option<Operand>,
        /// That prefix takes the place of the child's own.
        replaces_prefix: bool,
        /// What runs before the child's routes.
        middleware: Option<Operand>,
    }

    /// A call, made on a class, that lists methods to run before the actions of that class and its
    /// heirs. A filter whose condition cannot be decided is a guard of unknown strength.
    Filter {
        /// What is to run. A text names a method.
        handler: Option<Operand>,
        /// The names of the only actions that it is for.
        only: Option<Operand>,
        /// The names of actions that it is not for.
        except: Option<Operand>,
        /// Methods or functions that must say yes to a request for it to run.
        only_if: Option<Operand>,
        /// Methods or functions that must say no.
        skip_if: Option<Operand>,
        /// The call takes it off the list.
        withdraws: bool,
        /// It goes before those that were listed earlier.
        first: bool,
    }

    /// A call that registers middleware.
    Middleware {
        /// The router before whose routes it runs. The default is `self`.
        router: Option<Operand>,
        /// It runs before the routes of the whole service.
        global: bool,
        /// It withdraws an earlier registration of the same middleware that has no prefix.
        narrows: bool,
        /// It runs only before routes with no guards of their own.
        default: bool,
        /// With `global`: only the routes of these protocols.
        protocol: Many<Name>,
        /// The paths that it is for. A class here limits it to that class's handlers.
        prefix: Option<Operand>,
        /// The middleware itself.
        handler: Operand,
        /// How it hands on, in place of the protocol's way.
        chain: Option<Chain>,
        /// How its paths are written. The default is `prefix`.
        matching: Matching,
        /// The call only names paths for which `handler` is not run.
        except: Option<Operand>,
        /// The only actions that it is for. An instance in `prefix` then limits it to the handlers
        /// of classes that are built as that one is.
        only_actions: Option<Operand>,
        /// Actions that it is not for.
        except_actions: Option<Operand>,
        /// The call only adds such names of actions to the middleware before it.
        amends: bool,
        /// The `handler` is taken off the router's routes, wherever it was put on.
        withdraws: bool,
    }
}
