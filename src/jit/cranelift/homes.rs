//! Gives a *home* in the frame to each value that registers cannot carry to its users.
//!
//! A *segment* is code without a label, a call, a suspension or the edge of a part loop. A vector that leaves its
//! segment has a home. It would be spilled anyway, and Cranelift's register allocator takes time for each block that
//! each value lives through. So has a varying value that goes to a phi, or whose lanes are read one by one. A scalar
//! has a home only if it lives across a `Suspend` or across many labels.
//!
//! Homes are used again once their values are dead. A phi's inputs share its home where they can, so jumps copy little.

use super::banks::{Bank, Banks};
use super::lanes::picks_of_shuffle;
use super::sharing::{self, Sharing};
use super::stretches::PartLoop;
use super::{PART_BYTES, double};
use crate::ir::{Access, Class, Function, Inst, Op, Value, liveness};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A scalar that lives across more labels and part loops than this has a home.
const MAX_LABELS_CROSSED: usize = 32;

/// Offsets in the frame, by value.
pub struct Homes {
    pub scalars: Vec<Option<i32>>,
    pub vectors: Vec<Option<i32>>,
    pub end: i32,
    /// For each value, the last position that needs it.
    pub last_uses: Vec<Value>,
}

struct Slot {
    offset: i32,
    /// The last use of the value in it.
    busy_until: Value,
    /// Until here it is kept for a phi and its inputs.
    kept_until: Value,
    /// The phis that need it again after their loops.
    lenders: Vec<Lender>,
}

struct Lender {
    loop_end: Value,
    last_use: Value,
}

impl Slot {
    fn has_room(&self, defined: Value, last_use: Value) -> bool {
        let is_clear_of = |lender: &Lender| last_use <= lender.loop_end || lender.last_use <= defined;
        self.busy_until <= defined && self.lenders.iter().all(is_clear_of)
    }
}

/// Homes of one size.
struct Pool {
    bytes: i32,
    slots: Vec<Slot>,
    /// When each slot may be free. An entry is stale if its slot has been taken since.
    endings: BinaryHeap<Reverse<(Value, usize)>>,
}

impl Pool {
    fn new(bytes: i32) -> Pool {
        Pool { bytes, slots: Vec::new(), endings: BinaryHeap::new() }
    }

    /// A slot that is free at `position`. If there is none, the frame grows at `end`.
    fn free_slot(&mut self, position: Value, end: &mut i32) -> usize {
        while let Some(&Reverse((ending, number))) = self.endings.peek()
            && ending <= position
        {
            self.endings.pop();
            if self.slots[number].busy_until.max(self.slots[number].kept_until) <= position {
                return number;
            }
        }
        self.slots.push(Slot { offset: *end, busy_until: position, kept_until: position, lenders: Vec::new() });
        *end += self.bytes;
        self.slots.len() - 1
    }

    /// Returns the slot's offset.
    fn occupy(&mut self, number: usize, busy_until: Value, kept_until: Value) -> i32 {
        let slot = &mut self.slots[number];
        slot.busy_until = busy_until;
        slot.kept_until = slot.kept_until.max(kept_until);
        self.endings.push(Reverse((busy_until.max(slot.kept_until), number)));
        slot.offset
    }
}

/// The operands whose lanes an instruction reads from memory.
fn read_by_lane<'a>(function: &Function, inst: &'a Inst) -> &'a [Value] {
    match inst.op {
        Op::Load(Access { form, .. }) | Op::Store(Access { form, .. }) if form.has_offsets() => &inst.args[1..2],
        Op::Extract => &inst.args[..1],
        Op::Shuffle if picks_of_shuffle(function, inst.args[1]).is_none() => &inst.args,
        _ => &[],
    }
}

/// For each value, whether its vector needs a home.
fn find_homed_vectors(function: &Function, banks: &Banks, loops: &[PartLoop]) -> Vec<bool> {
    let is_varying = |value: Value| function[value].class == Class::Varying;
    let mut homed = vec![false; function.insts.len()];
    let mut segments = Vec::with_capacity(function.insts.len());
    let mut segment = 0;
    let mut loops = loops.iter().map(|it| &it.positions).peekable();
    for position in function.values() {
        let inst = &function[position];
        segment += usize::from(loops.next_if(|positions| positions.end == position).is_some());
        segment += usize::from(loops.peek().is_some_and(|positions| positions.start == position));
        let is_in_loop = loops.peek().is_some_and(|positions| positions.contains(&position));
        banks.operands(position, |operand, bank| {
            let distance = segment - segments[operand.index()];
            // A part loop takes the uniform values just before it in registers.
            let reach = usize::from(is_in_loop && !is_varying(operand));
            homed[operand.index()] |= bank == Bank::Vector && distance > reach;
        });
        let passed = inst.edge().map_or(&[][..], |(_, passed)| passed);
        for &operand in read_by_lane(function, inst).iter().chain(passed) {
            homed[operand.index()] |= is_varying(operand);
        }
        homed[position.index()] = inst.op == Op::Phi && is_varying(position);
        segment += usize::from(match inst.op {
            Op::Call(helper) => double::inlined(helper).is_none(),
            op => matches!(op, Op::Label(_) | Op::Loop(_) | Op::Suspend),
        });
        segments.push(segment);
    }
    homed
}

/// Places the homes from `start` on.
pub fn assign(function: &Function, banks: &Banks, loops: &[PartLoop], start: u32) -> Homes {
    let positions = |is_wanted: fn(Op) -> bool| -> Vec<Value> {
        function.values().filter(|&value| is_wanted(function[value].op)).collect()
    };
    let suspensions = positions(|op| op == Op::Suspend);
    let mut labels = positions(|op| matches!(op, Op::Label(_) | Op::Loop(_)));
    labels.extend(loops.iter().map(|part_loop| part_loop.positions.start));
    labels.sort();
    let homed_vectors = find_homed_vectors(function, banks, loops);

    let mut homes = Homes {
        scalars: vec![None; function.insts.len()],
        vectors: vec![None; function.insts.len()],
        end: start.next_multiple_of(PART_BYTES as u32) as i32,
        last_uses: liveness::last_uses(function),
    };
    let mut sharing = Sharing::new(function, &banks.labels);
    let gaps = sharing::find_gaps(function, &banks.labels);
    let mut varying = Pool::new((size_of::<u32>() * function.lanes) as i32);
    let mut uniform = Pool::new(PART_BYTES);
    // All the phis of a label get their values at once, at the label.
    let mut defined = Value(0);
    for value in function.values().filter(|&value| !function[value].op.is_constant()) {
        if function[value].op != Op::Phi {
            defined = value;
        }
        let last_use = homes.last_uses[value.index()];
        if function[value].class == Class::Varying {
            if homed_vectors[value.index()] {
                let shared = sharing.wishes(value).find(|&slot| varying.slots[slot].has_room(defined, last_use));
                let slot = shared.unwrap_or_else(|| varying.free_slot(defined, &mut homes.end));
                let kept_until = sharing.note(value, slot).max(last_use);
                let gap = gaps.get(&value).filter(|gap| gap.end < last_use);
                let lenders = &mut varying.slots[slot].lenders;
                lenders.retain(|lender| defined < lender.last_use);
                lenders.extend(gap.map(|gap| Lender { loop_end: gap.end, last_use }));
                let busy_until = gap.map_or(last_use, |gap| gap.start);
                homes.vectors[value.index()] = Some(varying.occupy(slot, busy_until, kept_until));
            }
            continue;
        }
        let crosses_more_than = |count: usize, places: &[Value]| {
            let next = places.partition_point(|&place| place <= value);
            places.get(next + count).is_some_and(|&place| place < last_use)
        };
        let is_far = crosses_more_than(0, &suspensions) || crosses_more_than(MAX_LABELS_CROSSED, &labels);
        let mut home = || {
            let slot = uniform.free_slot(defined, &mut homes.end);
            uniform.occupy(slot, last_use, last_use)
        };
        homes.scalars[value.index()] = (is_far && banks.wants(value, Bank::Scalar)).then(&mut home);
        homes.vectors[value.index()] = homed_vectors[value.index()].then(home);
    }
    homes
}
