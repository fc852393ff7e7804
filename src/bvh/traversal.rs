//! Takes many rays through their structures in turns.
//!
//! A lone ray is slow for two reasons: each step waits for the loads of the one before, and whether a node or a leaf
//! comes next cannot be predicted. So a step through a node has no branch (as in Fuetterling et al., "Accelerated Single
//! Ray Tracing for Wide Vector Units", 2017), and all rays that are at the same kind of step take it one after another.
//! The CPU then overlaps them.

use super::layout::Link;
use super::query::Query;
use crate::os::eight::{self, Eight, WithEight};
use crate::settings::{CpuLevel, SETTINGS};
use smallvec::SmallVec;

/// So many rays take turns. When they stop, others get their seats.
const SEATS: usize = 16;

#[derive(Clone, Copy)]
enum Step {
    Node,
    Leaf,
    Instance,
    /// The ray has ended, or waits at a candidate.
    Stop,
}

/// For each kind of step, a bit for each seat whose ray takes it next.
#[derive(Clone, Copy, Default)]
struct Waiting(u64);

impl Waiting {
    #[inline(always)]
    fn add(&mut self, seat: usize, next: Link) {
        const fn first_seat(step: Step) -> u64 {
            1 << (SEATS * step as usize)
        }
        const NODE: u64 = first_seat(Step::Node);
        const LEAF: u64 = first_seat(Step::Leaf);
        const BY_TAG: [u64; 8] =
            [NODE, NODE, first_seat(Step::Instance), first_seat(Step::Stop), LEAF, LEAF, LEAF, LEAF];
        self.0 |= BY_TAG[next.tag()] << seat;
    }

    #[inline(always)]
    fn at(self, step: Step) -> u16 {
        (self.0 >> (SEATS * step as usize)) as u16
    }

    /// Removes the seats that wait for a step, and gives their numbers.
    #[inline(always)]
    fn take(&mut self, step: Step) -> impl Iterator<Item = usize> + use<> {
        let mut seats = self.at(step);
        self.0 ^= u64::from(seats) << (SEATS * step as usize);
        std::iter::from_fn(move || {
            let seat = (seats != 0).then(|| seats.trailing_zeros() as usize)?;
            seats &= seats - 1;
            Some(seat)
        })
    }
}

struct Turns<I>(I);

impl<'q, 'a: 'q, I: Iterator<Item = &'q mut Query<'a>>> WithEight for Turns<I> {
    #[inline(always)]
    fn run<V: Eight>(self) {
        let mut queries = self.0;
        let mut seats: SmallVec<[&mut Query; SEATS]> = queries.by_ref().take(SEATS).collect();
        let seats = &mut seats[..];
        let mut queries = queries.peekable();
        let mut waiting = Waiting::default();
        for (seat, query) in seats.iter().enumerate() {
            waiting.add(seat, query.next);
        }
        loop {
            let count = |step| waiting.at(step).count_ones();
            let (nodes, leaves, instances) = (count(Step::Node), count(Step::Leaf), count(Step::Instance));
            let most = nodes.max(leaves).max(instances);
            if count(Step::Stop) > most && queries.peek().is_some() {
                for (seat, query) in waiting.take(Step::Stop).zip(&mut queries) {
                    waiting.add(seat, query.next);
                    seats[seat] = query;
                }
            } else if most == 0 {
                return;
            } else if most == nodes {
                for seat in waiting.take(Step::Node) {
                    waiting.add(seat, seats[seat].visit_node::<V>());
                }
            } else if most == leaves {
                for seat in waiting.take(Step::Leaf) {
                    waiting.add(seat, seats[seat].visit_leaf::<V>());
                }
            } else {
                for seat in waiting.take(Step::Instance) {
                    waiting.add(seat, seats[seat].visit_instance());
                }
            }
        }
    }
}

/// Takes each ray to its next candidate that a shader must judge, or to its end.
pub fn advance<'q, 'a: 'q>(queries: impl Iterator<Item = &'q mut Query<'a>>) {
    eight::run(Turns(queries), SETTINGS.cpu >= CpuLevel::Avx2);
}
