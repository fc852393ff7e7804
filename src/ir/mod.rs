//! The lane IR: SSA for "N invocations at once", with no Vulkan and no instruction set in it.
//!
//! Invariants:
//! - A value is a pointer, one 32-bit word (uniform), or one word per lane (varying). Words have no type: an
//!   operation says how it reads them. A boolean is 0 or all ones.
//! - Every jump is taken by all lanes together. Divergence is masks and selects.
//! - Instructions lie in one list. Jumps go forward to a `Label` or back to an enclosing `Loop`, and carry one
//!   argument for each `Phi` that follows their target. Constants belong to no position.
//! - Arithmetic never traps and has exactly the result that `operation` gives it, up to the payload of a NaN, which
//!   `lower_observe` hides.
#![forbid(unsafe_code)]

mod builder;
pub mod double;
mod double_operation;
pub mod helper;
#[cfg(test)]
pub mod interpreter;
pub mod liveness;
pub mod lookahead;
mod lower_observe;
pub mod math;
pub mod memory;
mod operation;
mod opt_dead_code;
mod opt_hoist;
mod opt_loop_exits;
mod print;
mod rows;
pub mod small_float;
pub mod strands;
mod value;
mod verify;
pub mod wide;

pub use builder::control::{
    Carried, Checkpoint, Label, Loop, Var, choose, choose_usually, for_range, in_turns, reachable, repeat, suspend,
    when,
};
pub use builder::{add_data, build, call, emitted, lanes, reserve_local};
pub use helper::Helper;
pub use operation::{Binary, CANONICAL_NAN, SIGN, Unary, fused_multiply_add};
pub use value::{Bool, Float, Int, Ptr, Word};

use crate::numbered::{NumberMap, NumberSet};
use smallvec::SmallVec;

/// Bytes of zeros that a routine's data starts with. Refused loads read them.
pub const ZERO_BYTES: usize = 64;

/// An instruction, and the value that it defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Class {
    Uniform,
    Varying,
    Pointer,
}

/// The pointers that a routine receives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Param {
    /// What the caller passes for this call.
    Arguments,
    /// `Function::local_bytes` of scratch memory that survive `Suspend`.
    Locals,
    /// The worker's context, which helpers receive.
    Context,
    /// `Function::data`.
    Data,
}

/// How an access finds its addresses. Offsets are signed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Form {
    /// One word at the base. Load: `[base]`. Store: `[base, value]`.
    Scalar,
    /// A pointer at the base. Load: `[base]`.
    Pointer,
    /// An offset per lane. Load: `[base, offsets]`. Store: `[base, offsets, mask, words..]`, in lane order.
    /// `probe` says that neighbouring lanes are likely to have neighbouring addresses.
    Lanes { probe: bool },
    /// Only a store, `[base, offsets, addends]`: each lane in turn adds its word to the one at its offset.
    Sums,
    /// Only a store, `[base, addend]`: adds a uniform word to the 64-bit number at the base.
    Total,
    /// Consecutive words. Load: `[base, mask]`; the other lanes touch no memory and get zero.
    Masked,
    /// Each group of four lanes has four consecutive words, at the offset in its lane of this number.
    /// Load: `[base, offsets]`. Store: `[base, offsets, value]`.
    Quads(u8),
    /// Only a load. The same with four 16-bit floats, which it widens as `Unary::FromHalf` does. With a size of two words,
    /// the second has the next four.
    Halves(u8),
}

impl Form {
    /// Whether its second argument has offsets, which are taken out of their lanes one by one.
    pub fn has_offsets(self) -> bool {
        matches!(self, Form::Lanes { .. } | Form::Sums | Form::Quads(_) | Form::Halves(_))
    }
}

/// What may be done with a load.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Stability {
    /// The memory never changes and the address is always valid: merged and hoisted.
    Constant,
    /// The memory never changes, but the load must stay behind its guard: merged.
    ReadOnly,
    /// Only removed when unused.
    Mutable,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Access {
    pub form: Form,
    /// Bytes per lane: 1, 2, 4, 8 or 16. Loads extend with zeros; words after the first are `Result`s.
    pub size: u8,
    pub displacement: i32,
    pub stability: Stability,
}

impl Access {
    pub fn words(self) -> usize {
        usize::from(self.size).div_ceil(4)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Const(u32),
    /// A constant that differs by lane: an index into `Function::patterns`.
    Pattern(u32),
    Unary(Unary),
    Binary(Binary),
    /// `a * b + c`, rounded once.
    Fma,
    /// `[condition, if true, if false]`, of words or of pointers.
    Select,
    /// The bits of a float, with any NaN made by arithmetic replaced by the canonical one.
    Observe,
    /// One bit for each lane of a boolean, starting at lane 32 times this number.
    Bits(u8),
    /// `[value, lane]`, with a uniform lane below the lane count.
    Extract,
    /// Lane `i` of each group of four reads the lane named by bits `2i` and `2i + 1`.
    QuadSwizzle(u8),
    /// `[first, second]`: the same, but lanes 0 and 1 of each group read the first value, and the others the second.
    QuadMerge(u8),
    /// `[value, lanes]`: each lane reads the lane that it names, which is below the lane count.
    Shuffle,
    Param(Param),
    /// `[pointer, signed offset]`.
    PtrAdd,
    /// `[low word, high word]`.
    MakePtr,
    PtrWord(u8),
    Load(Access),
    Store(Access),
    /// Calls the driver with every argument spread over all lanes.
    Call(Helper),
    /// A further result of the load or call that is its argument, which it follows directly.
    Result(u8),
    /// `[pointer]`: a hint that the memory will be read soon. Any address will do.
    Prefetch,
    Label(u32),
    /// A label that is entered by the jump just before it, and by back edges.
    Loop(u32),
    Phi,
    Jump(u32),
    /// Jumps if the first argument's being non-zero equals the flag. The other arguments go to the phis.
    JumpIf(u32, bool),
    /// Returns to the caller, who resumes the routine here with the same frame.
    Suspend,
    /// `[count]`: all up to the `Join` runs for each number below the count, which is this value. See `strands`.
    Fork,
    Join,
    /// Begins or ends a stretch that a strand runs through before another enters it.
    Exclusive(bool),
    /// See `strands::pause`.
    Pause,
    /// `[value]`: does nothing, but is merged with an equal one. Nothing uses it, so it is removed as dead.
    Question,
    /// `[first, second]`: the first value, unless the second is needed anyway. `opt_dead_code` decides.
    Either,
    Nop,
}

/// The lanes that the control of a `QuadSwizzle` or a `QuadMerge` names.
pub fn quad_sources(control: u8) -> [u8; 4] {
    [0, 2, 4, 6].map(|bit| control >> bit & 3)
}

impl Op {
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const(_) | Op::Pattern(_))
    }

    /// Whether the instruction must stay even if nothing uses its value.
    pub fn has_effect(self) -> bool {
        match self {
            Op::Store(_) | Op::Prefetch | Op::Label(_) | Op::Loop(_) | Op::Jump(_) | Op::JumpIf(..) => true,
            Op::Suspend | Op::Fork | Op::Join | Op::Exclusive(_) | Op::Pause => true,
            Op::Call(helper) => helper.has_effect(),
            _ => false,
        }
    }

    /// Whether equal arguments give an equal value.
    fn is_repeatable(self) -> bool {
        match self {
            Op::Load(access) => access.stability != Stability::Mutable,
            Op::Call(helper) => matches!(helper, Helper::Query { .. }),
            Op::Phi | Op::Nop => false,
            op => !op.has_effect(),
        }
    }
}

pub type Args = SmallVec<[Value; 4]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub class: Class,
    pub args: Args,
}

impl Inst {
    /// For a jump: its label, and the values that it passes to that label's phis.
    pub fn edge(&self) -> Option<(u32, &[Value])> {
        match self.op {
            Op::Jump(label) => Some((label, &self.args)),
            Op::JumpIf(label, _) => Some((label, &self.args[1..])),
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Function {
    /// 8, 16, 32 or 64.
    pub lanes: usize,
    pub insts: Vec<Inst>,
    pub patterns: Vec<Vec<u32>>,
    pub labels: usize,
    pub data: Vec<u32>,
    pub local_bytes: u32,
    pub has_strands: bool,
    pub has_long_strides: bool,
    /// The labels that start the second arm of a choice, where that arm is seldom taken.
    pub rare_labels: NumberSet<u32>,
}

impl std::ops::Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

type Pass = (&'static str, fn(&mut Function));

const PASSES: [Pass; 4] = [
    ("opt_dead_code", opt_dead_code::run),
    ("lower_observe", lower_observe::run),
    ("opt_hoist", opt_hoist::run),
    ("opt_loop_exits", opt_loop_exits::run),
];

impl Function {
    /// Runs every pass, and shows the function to `trace` after each.
    pub fn optimize(&mut self, mut trace: impl FnMut(&str, &Function)) {
        for (name, pass) in PASSES {
            pass(self);
            trace(name, self);
            if cfg!(debug_assertions) {
                verify::run(self).unwrap_or_else(|fault| panic!("after {name}: {fault}"));
            }
        }
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (0..self.insts.len() as u32).map(Value)
    }

    pub fn constant(&self, value: Value) -> Option<u32> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn pattern(&self, value: Value) -> Option<&[u32]> {
        match self[value].op {
            Op::Pattern(index) => Some(&self.patterns[index as usize]),
            _ => None,
        }
    }

    /// If a rare arm starts at this position, the label at which it ends.
    pub fn end_of_rare_arm(&self, start: Value) -> Option<u32> {
        let is_rare =
            matches!(self.insts.get(start.index())?.op, Op::Label(label) if self.rare_labels.contains(&label));
        match self[Value(start.0.checked_sub(1)?)].op {
            Op::Jump(end) if is_rare => Some(end),
            _ => None,
        }
    }

    /// The instruction that places each label.
    pub fn label_positions(&self) -> Vec<Value> {
        let mut positions = vec![Value(0); self.labels];
        for value in self.values() {
            if let Op::Label(label) | Op::Loop(label) = self[value].op {
                positions[label as usize] = value;
            }
        }
        positions
    }

    /// By label: the first jump to it, or its own position if that comes first.
    pub fn first_jumps(&self, label_positions: &[Value]) -> Vec<Value> {
        let mut first_jumps = label_positions.to_vec();
        for position in self.values() {
            if let Some((label, _)) = self[position].edge() {
                first_jumps[label as usize] = first_jumps[label as usize].min(position);
            }
        }
        first_jumps
    }

    pub fn phis(&self, label: Value) -> impl Iterator<Item = Value> {
        self.following(label).take_while(|&value| self[value].op == Op::Phi)
    }

    /// The results of a load or call that are still there, each with its number.
    pub fn results(&self, first: Value) -> impl Iterator<Item = (usize, Value)> {
        let further = self.following(first).map_while(|value| match self[value].op {
            Op::Result(number) => Some((usize::from(number), value)),
            _ => None,
        });
        std::iter::once((0, first)).chain(further)
    }

    fn following(&self, value: Value) -> impl Iterator<Item = Value> + use<> {
        (value.0 + 1..self.insts.len() as u32).map(Value)
    }

    /// For each phi, the values that flow into it.
    pub fn phi_inputs(&self) -> NumberMap<Value, Args> {
        let positions = self.label_positions();
        let mut inputs = NumberMap::<Value, Args>::default();
        for (label, passed) in self.insts.iter().filter_map(Inst::edge) {
            for (phi, &value) in self.phis(positions[label as usize]).zip(passed) {
                inputs.entry(phi).or_default().push(value);
            }
        }
        inputs
    }

    /// Keeps only the instructions in `order`, and renumbers them. Constants move to the front.
    pub fn reorder(&mut self, order: &[Value]) {
        self.insts = self.renumbered(order);
    }

    /// The same, as a copy. An instruction may be named again, and later ones then use its new value.
    pub fn in_order(&self, order: &[Value]) -> Function {
        let Function { patterns, data, rare_labels, .. } = self;
        let insts = self.renumbered(order);
        Function { insts, patterns: patterns.clone(), data: data.clone(), rare_labels: rare_labels.clone(), ..*self }
    }

    fn renumbered(&self, order: &[Value]) -> Vec<Inst> {
        let is_constant = |value: &&Value| self[**value].op.is_constant();
        let mut numbers = vec![Value(u32::MAX); self.insts.len()];
        let mut insts = Vec::with_capacity(order.len());
        for &value in order.iter().filter(is_constant).chain(order.iter().filter(|value| !is_constant(value))) {
            // `clone` would copy the operands one by one.
            let Inst { op, class, ref args } = self[value];
            let mut inst = Inst { op, class, args: Args::from_slice(args) };
            for arg in &mut inst.args {
                *arg = numbers[arg.index()];
            }
            numbers[value.index()] = Value(insts.len() as u32);
            insts.push(inst);
        }
        insts
    }
}
