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
}

impl Node {
    pub fn has_members(&self) -> bool {
        !self.exact.is_empty() || !self.wild.is_empty()
    }
}

/// Its first nodes are the roots, one a family.
pub struct Trie(Vec<Node>);

/// A cycle of `extends` or `returns` ends here; real hierarchies are a few levels deep.
const MAX_INDIRECTION: usize = 8;

impl Trie {
    pub fn new() -> Self {
        Self(Family::ALL.iter().map(|_| Node::default()).collect())
    }

    /// Calls `fill` on the node of each path that the pattern's braces spell.
    pub fn insert(&mut self, family: Family, pattern: &str, fill: &mut impl FnMut(&mut Node)) {
        let Some((open, close)) = pattern.find('}').and_then(|close| Some((pattern[..close].rfind('{')?, close)))
        else {
            let node = segments(pattern).fold(family as usize, |node, segment| self.child(node, segment));
            return fill(&mut self.0[node]);
        };
        for choice in pattern[open + 1..close].split(',') {
            self.insert(family, &[&pattern[..open], choice.trim(), &pattern[close + 1..]].concat(), fill);
        }
    }

    /// The nodes that a path matches, the most specific first.
    pub fn find(&self, family: Family, path: &str) -> Vec<&Node> {
        self.walk(family, path, 0).into_iter().map(|node| &self.0[node]).collect()
    }

    /// Whether the value at `path` is a `ty`, or one of its subtypes.
    pub fn is_a(&self, family: Family, path: &str, ty: &str) -> bool {
        let mut nodes = self.walk(family, path, 0);
        let mut names = vec![path];
        self.follow(family, &mut nodes, 0, |node| node.returns.as_slice());
        let parents = nodes.iter().flat_map(|&node| self.0[node].extends.iter().chain(&self.0[node].returns));
        names.extend(parents.map(|name| name.as_str()));
        names.into_iter().any(|name| segments(name).eq(segments(ty)))
    }

    fn walk(&self, family: Family, path: &str, depth: usize) -> Vec<usize> {
        let mut nodes = vec![family as usize, Family::Common as usize];
        for segment in segments(path) {
            if nodes.is_empty() {
                break;
            }
            self.follow(family, &mut nodes, depth, |node| node.returns.as_slice());
            let name = Name::from(segment);
            let exact = nodes.iter().filter_map(|&node| self.0[node].exact.get(&name).copied());
            let wild = nodes.iter().flat_map(|&node| &self.0[node].wild).filter(|(before, after, _)| {
                let is_write = |text: &str| text.ends_with('=');
                segment.strip_prefix(before.as_str()).is_some_and(|rest| rest.ends_with(after.as_str()))
                    && is_write(segment) == is_write(after)
            });
            nodes = exact.chain(wild.map(|&(.., node)| node)).collect();
            self.follow(family, &mut nodes, depth, |node| &node.extends);
        }
        nodes
    }

    fn follow(&self, family: Family, nodes: &mut Vec<usize>, depth: usize, edges: impl Fn(&Node) -> &[Name]) {
        let targets: Vec<Name> = nodes.iter().flat_map(|&node| edges(&self.0[node])).copied().collect();
        for target in targets.into_iter().filter(|_| depth < MAX_INDIRECTION) {
            for node in self.walk(family, &target, depth + 1) {
                if !nodes.contains(&node) {
                    nodes.push(node);
                }
            }
        }
    }

    fn child(&mut self, parent: usize, segment: &str) -> usize {
        let fresh = self.0.len();
        let node = &mut self.0[parent];
        let child = match segment.split_once('*') {
            None => *node.exact.entry(segment.into()).or_insert(fresh),
            Some((before, after)) => match node.wild.iter().find(|known| known.0 == before && known.1 == after) {
                Some(&(.., child)) => child,
                None => {
                    node.wild.push((before.to_owned(), after.to_owned(), fresh));
                    fresh
                }
            },
        };
        if child == fresh {
            self.0.push(Node::default());
        }
        child
    }
}

/// Calls are transparent: `a().b` and `a.b` are one path.
fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').map(|segment| segment.trim_end_matches("()"))
}
