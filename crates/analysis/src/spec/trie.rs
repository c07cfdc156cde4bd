//! Matches library paths against the patterns of specs, through `returns` and `extends`.

use lurcher_base::Name;
use rustc_hash::FxHashMap;

use super::{Builtin, Family, Holds};

#[derive(Default)]
pub struct Node {
    exact: FxHashMap<Name, usize>,
    /// Segments with a `*`, as the text before and after it.
    wild: Vec<(String, String, usize)>,
    /// Indexes into `Specs::calls`.
    pub calls: Vec<usize>,
    pub builtin: Option<Builtin>,
    pub returns: Option<Name>,
    pub extends: Vec<Name>,
    pub holds: Option<Holds>,
    /// The same for the tables of a team's own rules, and indexes into their requirements.
    pub watches: Vec<usize>,
    pub requirements: Vec<usize>,
    /// Some pattern that is not one of those names it or goes through it.
    pub is_named: bool,
    pub has_members: bool,
}

pub struct Trie {
    /// The first are the roots, one a family.
    nodes: Vec<Node>,
    /// Bytes of paths and nodes that may still be made.
    room: usize,
}

/// Each pair of braces in a pattern multiplies its paths. The built-in specs take under a tenth of
/// this.
const ROOM: usize = 128 << 20;
/// A cycle through types with several parents each would multiply the paths of one look-up.
const MAX_DETOURS: usize = 10_000;

/// A cycle of `extends` or `returns` ends here; real hierarchies are a few levels deep.
const MAX_INDIRECTION: usize = 8;

/// The `extends` and `returns` that one look-up has followed.
#[derive(Default)]
struct Detours {
    open: usize,
    taken: usize,
}

impl Trie {
    pub fn new() -> Self {
        Self { nodes: Family::ALL.iter().map(|_| Node::default()).collect(), room: ROOM }
    }

    /// Whether patterns have been dropped.
    pub fn is_full(&self) -> bool {
        self.room == 0
    }

    /// Calls `fill` on the node of each path that the pattern's braces spell.
    pub fn insert(&mut self, family: Family, pattern: &str, fill: &mut impl FnMut(&mut Node)) {
        self.add(family, pattern, true, fill);
    }

    /// The same for a table of a team's own rule, which leaves its paths as unknown as they were.
    pub fn watch(&mut self, family: Family, pattern: &str, fill: &mut impl FnMut(&mut Node)) {
        self.add(family, pattern, false, fill);
    }

    fn add(
        &mut self,
        family: Family,
        pattern: &str,
        names: bool,
        fill: &mut impl FnMut(&mut Node),
    ) {
        self.room = self.room.saturating_sub(pattern.len() + size_of::<Node>());
        let Some(choices) = choices(pattern) else {
            let node = segments(pattern).fold(family as usize, |parent, segment| {
                let child = self.child(parent, segment);
                self.nodes[parent].has_members |= names;
                self.nodes[child].is_named |= names;
                child
            });
            return fill(&mut self.nodes[node]);
        };
        for choice in choices {
            if self.is_full() {
                break;
            }
            self.add(family, &choice, names, fill);
        }
    }

    /// The nodes that a path matches, the most specific first.
    pub fn find(&self, family: Family, path: &str) -> Vec<&Node> {
        self.walk(family, path, &mut Detours::default())
            .into_iter()
            .map(|node| &self.nodes[node])
            .collect()
    }

    /// Whether the value at `path` is a `ty`, or one of its subtypes.
    pub fn is_a(&self, family: Family, path: &str, ty: &str) -> bool {
        if let Some(mut choices) = choices(ty) {
            return choices.any(|ty| self.is_a(family, path, &ty));
        }
        let detours = &mut Detours::default();
        let mut nodes = self.walk(family, path, detours);
        let mut names = vec![path];
        self.follow(family, &mut nodes, detours, |node| node.returns.as_slice());
        let parents = nodes
            .iter()
            .flat_map(|&node| self.nodes[node].extends.iter().chain(&self.nodes[node].returns));
        names.extend(parents.map(|name| name.as_str()));
        names.into_iter().any(|name| segments(name).eq(segments(ty)))
    }

    fn walk(&self, family: Family, path: &str, detours: &mut Detours) -> Vec<usize> {
        let mut nodes = vec![family as usize, Family::Common as usize];
        for segment in segments(path) {
            if nodes.is_empty() {
                break;
            }
            self.follow(family, &mut nodes, detours, |node| node.returns.as_slice());
            let name = Name::from(segment);
            let exact = nodes.iter().filter_map(|&node| self.nodes[node].exact.get(&name).copied());
            let wild = nodes.iter().flat_map(|&node| &self.nodes[node].wild).filter(
                |(before, after, _)| {
                    let is_write = |text: &str| text.ends_with('=');
                    segment
                        .strip_prefix(before.as_str())
                        .is_some_and(|rest| rest.ends_with(after.as_str()))
                        && is_write(segment) == is_write(after)
                },
            );
            nodes = exact.chain(wild.map(|&(.., node)| node)).collect();
            self.follow(family, &mut nodes, detours, |node| &node.extends);
        }
        nodes
    }

    fn follow(
        &self,
        family: Family,
        nodes: &mut Vec<usize>,
        detours: &mut Detours,
        edges: impl Fn(&Node) -> &[Name],
    ) {
        let targets: Vec<Name> =
            nodes.iter().flat_map(|&node| edges(&self.nodes[node])).copied().collect();
        for target in targets {
            if detours.open == MAX_INDIRECTION || detours.taken == MAX_DETOURS {
                return;
            }
            (detours.open, detours.taken) = (detours.open + 1, detours.taken + 1);
            for node in self.walk(family, &target, detours) {
                if !nodes.contains(&node) {
                    nodes.push(node);
                }
            }
            detours.open -= 1;
        }
    }

    fn child(&mut self, parent: usize, segment: &str) -> usize {
        let fresh = self.nodes.len();
        let node = &mut self.nodes[parent];
        let child = match segment.split_once('*') {
            None => *node.exact.entry(segment.into()).or_insert(fresh),
            Some((before, after)) => {
                match node.wild.iter().find(|known| known.0 == before && known.1 == after) {
                    Some(&(.., child)) => child,
                    None => {
                        node.wild.push((before.to_owned(), after.to_owned(), fresh));
                        fresh
                    }
                }
            }
        };
        if child == fresh {
            self.nodes.push(Node::default());
            self.room = self.room.saturating_sub(size_of::<Node>());
        }
        child
    }
}

/// Calls are transparent: `a().b` and `a.b` are one path.
fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').map(|segment| segment.trim_end_matches("()"))
}

/// What a pattern's first innermost braces spell, if it has any.
fn choices(pattern: &str) -> Option<impl Iterator<Item = String>> {
    let close = pattern.find('}')?;
    let open = pattern[..close].rfind('{')?;
    let spelt =
        move |choice: &str| [&pattern[..open], choice.trim(), &pattern[close + 1..]].concat();
    Some(pattern[open + 1..close].split(',').map(spelt))
}
