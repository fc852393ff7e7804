//! Decides which primitives share a leaf and which leaves a node, from the top down.

use super::group::Group;
use super::items::CHUNK;
use super::plane::Plane;
use crate::bvh::{Content, Link, MAX_DEPTH, WIDTH};
use crate::schedule::Pool;
use smallvec::SmallVec;

/// The children of a node, which has no boxes yet.
pub type Branch = [Link; WIDTH];

/// A group that is to become a node.
struct Sapling<'a> {
    group: Group<'a>,
    depth: usize,
    /// The node and the child of it that this is, unless it is the root.
    parent: Option<(usize, usize)>,
}

/// What one worker grows from a sapling. Its links count from its own first node.
#[derive(Default)]
struct Growth<'a> {
    branches: Vec<Branch>,
    /// Those that are large enough to be worth sharing out.
    saplings: Vec<Sapling<'a>>,
}

pub struct Grower<'a> {
    pub content: Content,
    /// Whether to split in the middle, which is quicker, and not by surface area.
    pub is_hasty: bool,
    pub pool: &'a Pool,
}

impl Grower<'_> {
    /// The nodes over a group, the root first. Each leaf's items end up side by side.
    pub fn grow(&self, group: Group) -> Vec<Branch> {
        let mut branches: Vec<Branch> = Vec::new();
        let mut saplings = vec![Sapling { group, depth: 0, parent: None }];
        while !saplings.is_empty() {
            let grown = self.pool.map(std::mem::take(&mut saplings), |sapling| {
                let mut growth = Growth::default();
                self.add_node(sapling.group, sapling.depth, &mut growth);
                (sapling.parent, growth)
            });
            for (parent, growth) in grown {
                let first = branches.len();
                if let Some((node, child)) = parent {
                    branches[node][child] = Link::node(self.content, first);
                }
                branches.extend(growth.branches.iter().map(|branch| branch.map(|link| link.moved(first))));
                saplings.extend(growth.saplings.into_iter().map(|sapling| Sapling {
                    parent: sapling.parent.map(|(node, child)| (first + node, child)),
                    ..sapling
                }));
            }
        }
        branches
    }

    fn add_node<'a>(&self, group: Group<'a>, depth: usize, growth: &mut Growth<'a>) -> Link {
        let is_large = group.items.len() > CHUNK;
        let children = self.divide(group, depth);
        let node = growth.branches.len();
        growth.branches.push([Link::NONE; WIDTH]);
        for (child, group) in children.into_iter().enumerate() {
            growth.branches[node][child] = match group.items.len() {
                0 => Link::NONE,
                count if count <= self.content.leaf_size() => Link::leaf(self.content, group.places()),
                _ if is_large => {
                    growth.saplings.push(Sapling { group, depth: depth + 1, parent: Some((node, child)) });
                    Link::NONE
                }
                _ => self.add_node(group, depth + 1, growth),
            };
        }
        Link::node(self.content, node)
    }

    /// Splits the largest part of a group until a node is full or has only leaves.
    fn divide<'a>(&self, group: Group<'a>, depth: usize) -> SmallVec<[Group<'a>; WIDTH]> {
        // What a child can hold in the levels that are left, if they are all full.
        let room = (self.content.leaf_size() as u64) << (WIDTH.ilog2() as usize * (MAX_DEPTH - depth - 1));
        let must_balance = group.items.len() as u64 > room;
        let size =
            |group: &Group| if must_balance { group.items.len() as f32 } else { group.spread.bounds.half_area() };
        let mut children: SmallVec<[Group; WIDTH]> = SmallVec::from_iter([group]);
        while children.len() < WIDTH {
            let divisible = (0..children.len()).filter(|&child| children[child].items.len() > self.content.leaf_size());
            let larger =
                |one: usize, other: usize| if size(&children[other]) > size(&children[one]) { other } else { one };
            let Some(largest) = divisible.reduce(larger) else { break };
            let place = &mut children[largest];
            let group = Group { items: std::mem::take(&mut place.items), ..*place };
            let [lower, upper] = if must_balance { group.split_evenly() } else { self.split(group) };
            *place = lower;
            children.push(upper);
        }
        children
    }

    fn split<'a>(&self, group: Group<'a>) -> [Group<'a>; 2] {
        let cheapest =
            if self.is_hasty { None } else { Plane::cheapest(group.items, &group.spread, self.content.leaf_size()) };
        let plane = cheapest.unwrap_or_else(|| Plane::in_middle(&group.spread));
        group.split(plane, self.pool)
    }
}
