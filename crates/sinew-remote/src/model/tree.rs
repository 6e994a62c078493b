//! The entities, as a tree along `ChildOf`.

use std::collections::HashSet;
use std::sync::Arc;

use sinew::Entity;
use sinew::reflect::View;

/// The roots start unfolded if that makes no more than this many rows.
const FIRST_ROWS: usize = 60;
/// The most descendants of a tree that starts unfolded beside a crowd.
const SMALL_TREE: usize = 20;

#[derive(Clone, Copy)]
pub struct Node {
    pub entity: Entity,
    pub depth: u32,
}

/// The rows that are not folded away. Folding and unfolding cost the rows that come or go.
#[derive(Default)]
pub struct Tree {
    pub rows: Vec<Node>,
    open: HashSet<Entity>,
    roots: Arc<[Entity]>,
}

/// Named ones come first, so that a crowd cannot bury them.
pub fn roots(view: View<'_>) -> Arc<[Entity]> {
    let (named, unnamed): (Vec<_>, Vec<_>) = view.roots().partition(|&root| view.name(root).is_some());
    named.into_iter().chain(unnamed).collect()
}

impl Tree {
    /// An empty tree, in which these will be unfolded.
    pub fn with_open(open: impl IntoIterator<Item = Entity>) -> Tree {
        Tree { open: open.into_iter().collect(), ..Tree::default() }
    }

    pub fn open(&self) -> &HashSet<Entity> {
        &self.open
    }

    /// Shows another frame, with the same entities unfolded.
    pub fn load(&mut self, view: View<'_>, roots: Arc<[Entity]>) {
        self.roots = roots;
        self.rows = self.flatten(view, &self.roots, 0);
    }

    /// Unfolds the roots, unless that would show a crowd. Then the small trees are unfolded, all the way.
    pub fn open_top(&mut self, view: View<'_>) {
        let room = FIRST_ROWS.saturating_sub(self.roots.len());
        if room > 0 && self.roots.iter().flat_map(|&root| view.children(root)).nth(room).is_none() {
            self.open.extend(self.roots.iter());
        } else if room > 0 {
            self.open.extend(self.roots.iter().filter_map(|&root| small_tree(view, root)).flatten());
        } else {
            return;
        }
        self.load(view, self.roots.clone());
    }

    /// `None` if it has no children.
    pub fn is_open(&self, view: View<'_>, entity: Entity) -> Option<bool> {
        view.children(entity).next().map(|_| self.open.contains(&entity))
    }

    pub fn unfold(&mut self, view: View<'_>, row: usize) {
        let Node { entity, depth } = self.rows[row];
        if self.open.insert(entity) {
            let children: Vec<Entity> = view.children(entity).collect();
            let below = self.flatten(view, &children, depth + 1);
            self.rows.splice(row + 1..row + 1, below);
        }
    }

    pub fn fold(&mut self, row: usize) {
        let Node { entity, depth } = self.rows[row];
        self.open.remove(&entity);
        let below = self.rows[row + 1..].iter().take_while(|node| node.depth > depth).count();
        self.rows.drain(row + 1..row + 1 + below);
    }

    pub fn parent_row(&self, row: usize) -> Option<usize> {
        self.rows[..row].iter().rposition(|node| node.depth < self.rows[row].depth)
    }

    /// Unfolds the entity's ancestors, and gives its row.
    pub fn reveal(&mut self, view: View<'_>, entity: Entity) -> Option<usize> {
        let were_open = self.open.len();
        self.open.extend(std::iter::successors(view.parent(entity), |&ancestor| view.parent(ancestor)));
        if self.open.len() != were_open {
            self.load(view, self.roots.clone());
        }
        self.rows.iter().position(|node| node.entity == entity)
    }

    fn flatten(&self, view: View<'_>, top: &[Entity], depth: u32) -> Vec<Node> {
        let (mut rows, mut due) = (Vec::with_capacity(top.len()), Vec::new());
        for &entity in top {
            due.push(Node { entity, depth });
            while let Some(node) = due.pop() {
                rows.push(node);
                if self.open.contains(&node.entity) {
                    let start = due.len();
                    due.extend(
                        view.children(node.entity).map(|entity| Node { entity, depth: node.depth + 1 }),
                    );
                    due[start..].reverse();
                }
            }
        }
        rows
    }
}

/// `root` and its descendants, if they are few.
fn small_tree(view: View<'_>, root: Entity) -> Option<Vec<Entity>> {
    let (mut tree, mut visited) = (vec![root], 0);
    while let Some(&entity) = tree.get(visited).filter(|_| tree.len() <= SMALL_TREE + 1) {
        tree.extend(view.children(entity).take(SMALL_TREE + 1));
        visited += 1;
    }
    (visited == tree.len()).then_some(tree)
}
