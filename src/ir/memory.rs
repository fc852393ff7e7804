//! Loads and stores. Each picks its form from what is known of the offset: uniform, stepping by lane, or anything.

use super::builder::{Builder, ZERO, with};
use super::helper::Atomic;
use super::{Access, Bool, Class, Float, Form, Helper, Int, Op, Ptr, Stability, Value, Word, call, lanes, when};

/// Memory at a base address, without bounds.
#[derive(Clone, Copy)]
pub struct Memory {
    pub base: Ptr,
    pub stability: Stability,
    /// Whether to test at run time if lanes have neighbouring addresses.
    pub probe: bool,
}

/// An address as `base + displacement`, plus `steps` in each lane.
struct Address {
    base: Value,
    displacement: i32,
    steps: Option<Value>,
}

/// An access has a base and signed 32-bit offsets. Lanes that may lie further apart take turns by windows of this size.
pub const WINDOW: u32 = 1 << 30;

/// Constant offsets beyond this are not folded, so that sums of them stay far from overflow.
const MAX_DISPLACEMENT: u32 = 1 << 24;

impl Builder {
    fn address(&mut self, mut base: Value, offset: Value) -> Address {
        let small = |steps: Value| self.facts[steps.index()].max < MAX_DISPLACEMENT;
        let (uniform, steps) = match self.affine(offset) {
            Some((uniform, steps)) if small(steps) => (uniform, Some(steps)),
            _ if self.is_uniform(offset) => (offset, None),
            _ => (ZERO, Some(offset)),
        };
        let (rest, mut displacement) = match self.function.constant(uniform) {
            Some(bits) if bits < MAX_DISPLACEMENT => (ZERO, bits),
            _ => self.displaced(uniform).filter(|&(_, bits)| bits < MAX_DISPLACEMENT).unwrap_or((uniform, 0)),
        };
        let inner = &self.function[base];
        if inner.op == Op::PtrAdd
            && let Some(bits @ ..MAX_DISPLACEMENT) = self.function.constant(inner.args[1])
        {
            (base, displacement) = (inner.args[0], displacement + bits);
        }
        Address { base: self.pointer_add(base, rest), displacement: displacement as i32, steps }
    }
}

impl Ptr {
    pub fn memory(self, stability: Stability) -> Memory {
        Memory { base: self, stability, probe: false }
    }

    /// Memory that is always there and does not change while the routine runs.
    pub fn constants(self) -> Memory {
        self.memory(Stability::Constant)
    }

    pub fn mutable(self) -> Memory {
        self.memory(Stability::Mutable)
    }
}

/// Cuts so many words into runs of four, two and one.
fn pieces(count: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let first = done;
        done += 1 << (count - done).min(4).checked_ilog2()?;
        Some(first..done)
    })
}

impl Memory {
    pub fn probing(self) -> Memory {
        Memory { probe: true, ..self }
    }

    fn access(self, form: Form, size: u32, displacement: i32) -> Access {
        Access { form, size: size as u8, displacement, stability: self.stability }
    }

    fn load_as(self, form: Form, class: Class, offset: Int, extra: &[Value]) -> Value {
        with(|builder| {
            let Address { base, displacement, .. } = builder.address(self.base.0, offset.0);
            builder.add(Op::Load(self.access(form, 4, displacement)), class, &[&[base], extra].concat())
        })
    }

    /// The field of a `repr(C)` structure.
    pub fn field<T: Word>(self, offset: usize) -> T {
        self.word(offset as u32)
    }

    pub fn word<T: Word>(self, offset: impl Into<Int>) -> T {
        T::of(self.load(offset.into(), 4)[0])
    }

    pub fn pointer(self, offset: usize) -> Ptr {
        Ptr(self.load_as(Form::Pointer, Class::Pointer, (offset as u32).into(), &[]))
    }

    /// One word for each lane, consecutive from a uniform offset.
    pub fn row<T: Word>(self, offset: impl Into<Int>) -> T {
        self.word(offset.into() + Int::lane() * 4)
    }

    pub fn store_row(self, offset: impl Into<Int>, value: impl Word) {
        self.store(offset.into() + Int::lane() * 4, 4, &[value.value()], true.into());
    }

    /// Loads 1, 2, 4, 8 or 16 bytes in every lane, so every lane's offset must be valid.
    pub fn load(self, offset: Int, size: u32) -> Vec<Value> {
        with(|builder| {
            let Address { base, displacement, steps } = builder.address(self.base.0, offset.0);
            let words = size.div_ceil(4);
            let Some(steps) = steps else {
                let access = |word| self.access(Form::Scalar, size.min(4), displacement + 4 * word as i32);
                return (0..words).map(|word| builder.add(Op::Load(access(word)), Class::Uniform, &[base])).collect();
            };
            let access = self.access(Form::Lanes { probe: self.probe }, size, displacement);
            let first = builder.add(Op::Load(access), Class::Varying, &[base, steps]);
            builder.results(first, words as usize)
        })
    }

    /// Stores 1, 2, 4, 8 or 16 bytes in the lanes of `mask`. Where lanes collide, one of them wins, the same always.
    pub fn store(self, offset: Int, size: u32, words: &[Value], mask: Bool) {
        if offset.is_uniform() {
            return when(mask, || {
                let lane = mask.first_lane();
                for (number, word) in words.iter().enumerate() {
                    let word = word.extract(lane);
                    with(|builder| {
                        let address = builder.address(self.base.0, offset.0);
                        let access = self.access(Form::Scalar, size.min(4), address.displacement + 4 * number as i32);
                        builder.add(Op::Store(access), Class::Uniform, &[address.base, word]);
                    });
                }
            });
        }
        with(|builder| {
            let Address { base, displacement, steps } = builder.address(self.base.0, offset.0);
            let access = self.access(Form::Lanes { probe: self.probe }, size, displacement);
            builder.add(Op::Store(access), Class::Uniform, &[&[base, steps.unwrap_or(ZERO), mask.0], words].concat());
        });
    }

    /// Loads consecutive words in every lane, as many at a time as can be.
    pub fn load_words(self, offset: Int, count: usize) -> Vec<Value> {
        pieces(count).flat_map(|piece| self.load(offset + 4 * piece.start as u32, 4 * piece.len() as u32)).collect()
    }

    pub fn store_words(self, offset: Int, words: &[Value], mask: Bool) {
        for piece in pieces(words.len()) {
            self.store(offset + 4 * piece.start as u32, 4 * piece.len() as u32, &words[piece], mask);
        }
    }

    /// Four words for each group of four lanes, from the offset that `offsets` has in lane `lane` of the group.
    pub fn load_quads<T: Word>(self, offsets: Int, lane: u8, displacement: u32) -> T {
        T::of(self.load_as(Form::Quads(lane), Class::Varying, displacement.into(), &[offsets.0]))
    }

    /// The same for four 16-bit floats, or for two such fours in a row.
    pub fn load_halves<const FOURS: usize>(self, offsets: Int, lane: u8) -> [Float; FOURS] {
        let load = Op::Load(self.access(Form::Halves(lane), 4 * FOURS as u32, 0));
        let fours = with(|builder| {
            let first = builder.add(load, Class::Varying, &[self.base.0, offsets.0]);
            builder.results(first, FOURS)
        });
        std::array::from_fn(|four| Float(fours[four]))
    }

    pub fn store_quads(self, offsets: Int, lane: u8, displacement: u32, value: impl Word) {
        let access = self.access(Form::Quads(lane), 4, displacement as i32);
        with(|builder| builder.add(Op::Store(access), Class::Uniform, &[self.base.0, offsets.0, value.value()]));
    }

    /// Whether each lane's offset leads into a block of a sparse resource that has no memory.
    pub fn is_hole(self, offset: Int) -> Bool {
        let [low, high] = self.base.words();
        Bool(call(Helper::Absence, &[low.0, high.0, offset.0], 1)[0])
    }

    /// Adds each lane's word in turn, in memory that has a word at offset 0 and that no other thread uses.
    pub fn add_to(self, offset: Int, addend: Int, mask: Bool) {
        let (offset, addend) = (mask.keep(offset), mask.keep(addend));
        let store = Op::Store(self.access(Form::Sums, 4, 0));
        with(|builder| builder.add(store, Class::Uniform, &[self.base.0, offset.0, addend.0]));
    }

    /// Adds a uniform word to a 64-bit number that no other thread writes.
    pub fn add_to_total(self, offset: usize, addend: Int) {
        if addend.constant() != Some(0) {
            let store = Op::Store(self.access(Form::Total, 8, offset as i32));
            with(|builder| builder.add(store, Class::Uniform, &[self.base.0, addend.0]));
        }
    }

    /// Adds each lane's word atomically, at some time before the worker's job ends.
    pub fn tally(self, offset: Int, addend: Int, mask: Bool) {
        let [low, high] = self.base.words();
        call(Helper::Tally, &[mask.0, low.0, high.0, offset.0, addend.0], 0);
    }

    /// An atomic operation in each lane of `mask`, in lane order. `operands` are the value and then the comparator.
    pub fn atomic(self, update: Update, offset: Int, operands: &[Value], mask: Bool) -> Vec<Value> {
        if update.operation == Atomic::Add && update.size == 4 && offset.is_uniform() {
            return vec![self.add_together(update, offset, mask.keep(Int(operands[0])), mask).0];
        }
        self.atomic_by_lane(update, offset, operands, mask)
    }

    /// Lanes that add to one counter take one locked instruction, and share out the range that it gives.
    fn add_together(self, update: Update, offset: Int, addends: Int, mask: Bool) -> Int {
        let mut sums = addends;
        for distance in (0..lanes().ilog2()).map(|step| 1 << step) {
            sums = sums + Int::lane().gt(distance - 1).keep(sums.shuffle(Int::lane() - distance));
        }
        let total = sums.extract(lanes() as u32 - 1);
        let first = Int::lane().eq(0) & mask.any();
        let old = Int(self.atomic_by_lane(update, offset, &[total.0], first)[0]);
        mask.keep(old.extract(0) + sums - addends)
    }

    fn atomic_by_lane(self, update: Update, offset: Int, operands: &[Value], mask: Bool) -> Vec<Value> {
        let Update { operation, size, owned } = update;
        let [low, high] = self.base.words();
        let helper = Helper::Atomic { operation, wide: size == 8, owned };
        call(helper, &[&[mask.0, low.0, high.0, offset.0], operands].concat(), size as usize / 4)
    }
}

/// What an atomic access does.
#[derive(Clone, Copy)]
pub struct Update {
    pub operation: Atomic,
    /// 4 or 8 bytes.
    pub size: u32,
    /// Whether no other thread uses the memory.
    pub owned: bool,
}

/// Memory of a known size. Loads outside it give zero, and stores outside it are dropped.
#[derive(Clone, Copy)]
pub struct Bounded {
    pub memory: Memory,
    /// In bytes, uniform, at most 2^31.
    pub size: Int,
}

impl Bounded {
    /// Whether `size` bytes at `offset` lie inside.
    pub fn contains(self, offset: Int, size: u32) -> Bool {
        match offset.constant() {
            Some(offset) => self.size.above(offset.saturating_add(size - 1)),
            None => offset.below(self.size.umax(size - 1) - (size - 1)),
        }
    }

    pub fn load(self, offset: Int, size: u32) -> Vec<Value> {
        let inside = self.contains(offset, size);
        let at = |base| Memory { base, ..self.memory };
        if inside.constant() == Some(!0) {
            return self.memory.load(offset, size);
        }
        if offset.is_uniform() {
            return at(inside.select(self.memory.base + offset, Ptr::zeros())).load(0.into(), size);
        }
        if size == 4
            && let Some(start) = row_start(offset)
        {
            return vec![self.memory.load_as(Form::Masked, Class::Varying, start, &[inside.0])];
        }
        // Refused lanes read the end, or zeros if nothing is inside.
        let base = self.contains(0.into(), size).select(self.memory.base, Ptr::zeros());
        let nearest = offset.umin(self.size.umax(size) - size);
        at(base).load(nearest, size).into_iter().map(|word| nearest.eq(offset).keep(word)).collect()
    }

    #[cfg(test)]
    pub fn store(self, offset: Int, size: u32, words: &[Value], mask: Bool) {
        self.memory.store(offset, size, words, mask & self.contains(offset, size));
    }
}

/// The first lane's offset, if lanes have consecutive words.
fn row_start(offset: Int) -> Option<Int> {
    let count = lanes();
    let steps_by_word = with(|builder| {
        let steps = builder.function.pattern(builder.affine(offset.0)?.1)?;
        Some((0..count).all(|lane| steps[lane] == steps[0].wrapping_add(4 * lane as u32)))
    });
    steps_by_word?.then(|| offset.extract(0))
}
