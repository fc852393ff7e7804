//! Decides which primitives share a leaf and which leaves a node, from the top down.

use super::group::{Group, Halves};
use super::items::CHUNK;
use super::plane::Plane;
use crate::bvh::{Content, Link, MAX_DEPTH, WIDTH};
use crate::schedule::Pool;
use smallvec::SmallVec;

const OCTANTS: usize = 8;

/// A node without its boxes.
#[derive(Clone, Copy)]
pub struct Branch {
    pub children: [Link; WIDTH],
    pub orders: [u32; OCTANTS],
}

/// For each child and octant: how many children a ray meets later.
struct Ranks([[u8; OCTANTS]; WIDTH]);

impl Ranks {
    fn new() -> Ranks {
        Ranks(std::array::from_fn(|child| [child as u8; OCTANTS]))
    }

    /// Notes that the new child `upper` has been split off above `lower`.
    fn split(&mut self, lower: usize, upper: usize, axis: usize) {
        let whole = self.0[lower];
        for ranks in &mut self.0[..upper] {
            *ranks = std::array::from_fn(|octant| ranks[octant] + u8::from(ranks[octant] > whole[octant]));
        }
        let goes_down = |octant: usize| (octant >> axis & 1) as u8;
        self.0[lower] = std::array::from_fn(|octant| whole[octant] + 1 - goes_down(octant));
        self.0[upper] = std::array::from_fn(|octant| whole[octant] + goes_down(octant));
    }

    fn orders(&self) -> [u32; OCTANTS] {
        std::array::from_fn(|octant| (0..WIDTH).map(|child| (child as u32) << (4 * self.0[child][octant])).sum())
    }
}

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
                    branches[node].children[child] = Link::node(self.content, first);
                }
                let moved =
                    |branch: &Branch| Branch { children: branch.children.map(|link| link.moved(first)), ..*branch };
                branches.extend(growth.branches.iter().map(moved));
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
        let (children, ranks) = self.divide(group, depth);
        let node = growth.branches.len();
        growth.branches.push(Branch { children: [Link::NONE; WIDTH], orders: ranks.orders() });
        for (child, group) in children.into_iter().enumerate() {
            growth.branches[node].children[child] = match group.items.len() {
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
    fn divide<'a>(&self, group: Group<'a>, depth: usize) -> (SmallVec<[Group<'a>; WIDTH]>, Ranks) {
        // What a child can hold in the levels that are left, if they are all full.
        let room = (self.content.leaf_size() as u64) << (WIDTH.ilog2() as usize * (MAX_DEPTH - depth - 1));
        let must_balance = group.items.len() as u64 > room;
        let size =
            |group: &Group| if must_balance { group.items.len() as f32 } else { group.spread.bounds.half_area() };
        let mut children: SmallVec<[Group; WIDTH]> = SmallVec::from_iter([group]);
        let mut ranks = Ranks::new();
        while children.len() < WIDTH {
            let divisible = (0..children.len()).filter(|&child| children[child].items.len() > self.content.leaf_size());
            let larger =
                |one: usize, other: usize| if size(&children[other]) > size(&children[one]) { other } else { one };
            let Some(largest) = divisible.reduce(larger) else { break };
            let place = &mut children[largest];
            let group = Group { items: std::mem::take(&mut place.items), ..*place };
            let Halves { axis, lower, upper } = if must_balance { group.split_evenly() } else { self.split(group) };
            *place = lower;
            ranks.split(largest, children.len(), axis);
            children.push(upper);
        }
        (children, ranks)
    }

    fn split<'a>(&self, group: Group<'a>) -> Halves<'a> {
        let cheapest =
            if self.is_hasty { None } else { Plane::cheapest(group.items, &group.spread, self.content.leaf_size()) };
        let plane = cheapest.unwrap_or_else(|| Plane::in_middle(&group.spread));
        group.split(plane, self.pool)
    }
}
