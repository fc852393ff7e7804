//! Loads and stores through pointers to buffers, push constants and shared memory.

use super::heaps::HEAP_CLASS;
use super::{Call, Emitter, Object, Place};
use crate::ir::memory::{Bounded, Memory, WINDOW};
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Float, Int, Ptr, Stability, Value, Var, Word};
use crate::spirv::event::Access;
use crate::spirv::types::{Kind, MatrixLayout};
use crate::spirv::{At, Descriptor, Result, refuse};
use rspirv::spirv::{Op, StorageClass};

const LARGEST_ACCESS: u32 = 16;

/// Scalars of one width that follow each other without a gap.
pub struct Run {
    pub offset: u32,
    /// Of each word.
    pub bytes: u32,
    pub words: usize,
    pub float: bool,
}

impl Run {
    fn size(&self) -> u32 {
        self.bytes * self.words as u32
    }

    fn load(&self, site: Site) -> Vec<Value> {
        let bits = 8 * self.bytes;
        let mut scalars = Vec::new();
        for (offset, size) in self.accesses(LARGEST_ACCESS) {
            for word in site.load(offset, size) {
                scalars.extend((0..size.min(4) / self.bytes).map(|part| Int(word).field(part * bits, bits).0));
            }
        }
        scalars
    }

    fn store(&self, site: Site, mut scalars: &[Value]) {
        // Only a scalar is sure to lie in one block of a sparse buffer.
        let largest = if site.has_holes { self.bytes } else { LARGEST_ACCESS };
        for (offset, size) in self.accesses(largest) {
            let (stored, rest) = scalars.split_at((size / self.bytes) as usize);
            let words: Vec<Value> = stored.chunks(4 / self.bytes as usize).map(|parts| self.pack(parts)).collect();
            site.store(offset, size, &words);
            scalars = rest;
        }
    }

    /// The word of memory that holds these scalars.
    fn pack(&self, scalars: &[Value]) -> Value {
        let mut word = Int::from(0);
        for (part, &scalar) in (0..).zip(scalars) {
            let bits = if self.float { Float(scalar).observe() } else { Int(scalar) };
            word = word | (bits << (8 * self.bytes * part));
        }
        word.0
    }

    /// The accesses of up to `largest` bytes that cover the run: for each its offset and size.
    fn accesses(&self, largest: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let start = self.offset;
        let total = self.size();
        let mut done = 0;
        std::iter::from_fn(move || {
            let size = 1 << (total - done).min(largest).checked_ilog2()?;
            done += size;
            Some((start.wrapping_add(done - size), size))
        })
    }
}

/// Where some lanes' accesses go.
#[derive(Clone, Copy)]
pub struct Site {
    pub memory: Memory,
    /// Memory reached by its device address has no known size.
    pub size: Option<Int>,
    pub offset: Int,
    pub mask: Bool,
    /// Whether it may be in a sparse buffer.
    pub has_holes: bool,
}

impl Site {
    fn load(self, offset: u32, size: u32) -> Vec<Value> {
        match self.size {
            Some(limit) => Bounded { memory: self.memory, size: limit }.load(self.offset + offset, size),
            None => self.memory.load(self.offset + offset, size),
        }
    }

    fn store(self, offset: u32, size: u32, words: &[Value]) {
        self.memory.store(self.offset + offset, size, words, self.writable(offset, size));
    }

    /// The lanes that may write `size` bytes.
    pub fn writable(self, offset: u32, size: u32) -> Bool {
        let mut lanes = self.mask;
        if let Some(limit) = self.size {
            lanes = lanes & Bounded { memory: self.memory, size: limit }.contains(self.offset + offset, size);
        }
        if self.has_holes {
            lanes = lanes & !self.memory.is_hole(self.offset + offset);
        }
        lanes
    }
}

fn is_writable(pointer: &Object) -> bool {
    use StorageClass::{PushConstant, ShaderRecordBufferKHR, Uniform};
    let Place::Memory { class, .. } = pointer.place else { return false };
    !matches!(class, PushConstant | Uniform | ShaderRecordBufferKHR | HEAP_CLASS)
}

/// Gives idle lanes the offset of a running one, where no size would keep them inside the memory.
fn follow_running(offset: Int, mask: Bool) -> Int {
    mask.select(offset, offset.extract(mask.first_lane()))
}

/// What each lane's pointer says, and what is known of all of them.
#[derive(Clone, Copy)]
struct Pointers {
    base: Long,
    size: Int,
    offset: Int,
    stability: Stability,
    has_holes: bool,
    /// Whether the size may be no bound for the offsets of idle lanes.
    may_stray: bool,
}

impl Pointers {
    /// For an access that may not move out of the condition that it is under.
    fn guarded(self) -> Pointers {
        let stability = if self.stability == Stability::Constant { Stability::ReadOnly } else { self.stability };
        Pointers { stability, ..self }
    }

    fn offset_in(self, mask: Bool) -> Int {
        if self.may_stray { follow_running(self.offset, mask) } else { self.offset }
    }

    fn site(self, base: Long, size: Option<Int>, offset: Int, mask: Bool) -> Site {
        let memory = Ptr::from_words(base.low, base.high).memory(self.stability).probing();
        Site { memory, size, offset, mask, has_holes: self.has_holes }
    }

    fn reach_bounded(self, mask: Bool, results: usize, access: impl Fn(Site) -> Vec<Value>) -> Vec<Value> {
        let key = [self.base.low, self.base.high, self.size];
        let pointers = if key.iter().all(|word| word.is_uniform()) { self } else { self.guarded() };
        ir::in_turns(&key, mask, results, |key, mask| {
            access(pointers.site(Long { low: key[0], high: key[1] }, Some(key[2]), self.offset_in(mask), mask))
        })
    }

    /// For buffers that are larger than an offset can cover.
    fn reach_by_window(self, mask: Bool, results: usize, access: impl Fn(Site) -> Vec<Value>) -> Vec<Value> {
        let key = [self.base.low, self.base.high, self.size, self.offset & !(WINDOW - 1)];
        ir::in_turns(&key, mask, results, |key, mask| {
            let window = key[3];
            let start = Long { low: key[0], high: key[1] } + Long::unsigned(window);
            let size = (key[2].umax(window) - window).umin(2 * WINDOW);
            access(self.guarded().site(start, Some(size), self.offset_in(mask) & (WINDOW - 1), mask))
        })
    }

    fn reach_by_address(self, mask: Bool, results: usize, access: impl Fn(Site) -> Vec<Value>) -> Vec<Value> {
        if self.base.low.is_uniform() && self.base.high.is_uniform() {
            let are_all_valid = self.offset.is_uniform() || mask.constant() == Some(!0);
            let offset = if are_all_valid { self.offset } else { follow_running(self.offset, mask) };
            return access(self.guarded().site(self.base, None, offset, mask));
        }
        let address = self.base + Long::signed(self.offset);
        ir::in_turns(&[address.high, address.low & !(WINDOW - 1)], mask, results, |key, mask| {
            let offset = follow_running(address.low & (WINDOW - 1), mask);
            access(self.guarded().site(Long { low: key[1], high: key[0] }, None, offset, mask))
        })
    }
}

impl Emitter<'_> {
    /// How a value lies in memory.
    fn runs(&self, ty: u32, matrix: MatrixLayout) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        self.add_runs(ty, matrix, 0, &mut runs)?;
        Ok(runs)
    }

    fn add_runs(&self, id: u32, matrix: MatrixLayout, offset: u32, runs: &mut Vec<Run>) -> Result<()> {
        let ty = self.ty(id)?;
        let is_run = matches!(ty.kind, Kind::Scalar | Kind::Pointer { .. })
            || matches!(ty.kind, Kind::Vector { .. }) && !matrix.row_major;
        if is_run {
            let float = ty.scalar.float && ty.scalar.bits == 32;
            runs.push(Run { offset, bytes: ty.bytes / ty.words, words: ty.words as usize, float });
        } else if ty.words != 0 {
            for index in 0..self.shader.types.count(id)? {
                let part = self.shader.types.part(id, Some(index), matrix)?;
                let step = if part.count.is_some() { index.wrapping_mul(part.bytes) } else { part.bytes };
                self.add_runs(part.ty, part.matrix, offset.wrapping_add(step), runs)?;
            }
        }
        Ok(())
    }

    /// The offset and size of each run of bytes that a value has in memory.
    pub fn extents(&self, ty: u32, matrix: MatrixLayout) -> Result<Vec<(u32, u32)>> {
        let runs = self.runs(ty, matrix)?;
        Ok(runs.iter().map(|run| (run.offset, run.size())).collect())
    }

    pub fn stability(&self, class: StorageClass) -> Stability {
        let fixed = if self.is_unconditional() { Stability::Constant } else { Stability::ReadOnly };
        match class {
            StorageClass::PushConstant => Stability::Constant,
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::ShaderRecordBufferKHR => fixed,
            StorageClass::Workgroup => Stability::Mutable,
            _ if self.shader.has_side_effects => Stability::Mutable,
            StorageClass::PhysicalStorageBuffer => Stability::ReadOnly,
            _ => fixed,
        }
    }

    /// Lets `access` reach the memory of the lanes in `mask`. Lanes that point into different buffers take turns.
    pub fn reach(
        &self,
        pointer: &Object,
        mask: Bool,
        results: usize,
        access: impl Fn(Site) -> Vec<Value>,
    ) -> Result<Vec<Value>> {
        let (Place::Memory { class, .. }, &[low, high, size, offset, ..]) = (pointer.place, &pointer.words[..]) else {
            refuse!("the pointer is not to memory")
        };
        let reach = self.resources.reach();
        let is_buffer = matches!(class, StorageClass::StorageBuffer | StorageClass::Uniform);
        let is_address = class == StorageClass::PhysicalStorageBuffer;
        let pointers = Pointers {
            base: Long { low: Int(low), high: Int(high) },
            size: Int(size),
            offset: Int(offset),
            stability: self.stability(class),
            // The sanitizer turns a device address into a pointer to a buffer, so one flag serves both.
            has_holes: (is_buffer || is_address) && reach.holes,
            may_stray: !offset.is_uniform() && self.may_be_unbounded(pointer),
        };
        Ok(if is_address {
            pointers.reach_by_address(mask, results, access)
        } else if is_buffer && reach.by_descriptor {
            pointers.reach_by_window(mask, results, access)
        } else {
            pointers.reach_bounded(mask, results, access)
        })
    }

    pub fn load(&mut self, pointer: &Object, ty: u32) -> Result<Object> {
        let count = self.shader.words_of(ty)?;
        let matrix = match pointer.place {
            Place::Memory { class: HEAP_CLASS, .. } if self.ty(ty)?.has_handle => {
                return self.load_from_heap(pointer, ty);
            }
            Place::Memory { matrix, .. } => matrix,
            Place::Descriptors(resource) => {
                return self.load_handles(Descriptor { resource, index: Int(pointer.words[0]) }, ty);
            }
            Place::None => return Ok(pointer.clone()),
            _ => return Ok(Object::value(self.load_variable(pointer, count, At::Declared)?)),
        };
        let runs = self.runs(ty, matrix)?;
        let words = self.load_runs(pointer, &runs)?;
        self.watch_load(pointer, &runs, &words);
        Ok(words.into_iter().collect())
    }

    pub fn load_runs(&self, pointer: &Object, runs: &[Run]) -> Result<Vec<Value>> {
        let count = runs.iter().map(|run| run.words).sum();
        self.reach(pointer, self.mask(), count, |site| runs.iter().flat_map(|run| run.load(site)).collect())
    }

    pub fn store(&mut self, pointer: &Object, ty: u32, words: &[Value]) -> Result<()> {
        let Place::Memory { matrix, .. } = pointer.place else { return self.store_variable(pointer, words) };
        self.shader.words_of(ty)?;
        let runs = self.runs(ty, matrix)?;
        self.store_runs(pointer, &runs, words)
    }

    pub fn store_runs(&self, pointer: &Object, runs: &[Run], words: &[Value]) -> Result<()> {
        if words.len() != runs.iter().map(|run| run.words).sum::<usize>() || !is_writable(pointer) {
            refuse!("the value does not fit the pointer, or the memory cannot be written");
        }
        self.reach(pointer, self.writers(), 0, |site| {
            let mut first = 0;
            for run in runs {
                run.store(site, &words[first..first + run.words]);
                first += run.words;
            }
            Vec::new()
        })?;
        Ok(())
    }

    pub fn store_instruction(&mut self, call: Call) -> Result<()> {
        if self.store_at_once(call) {
            return Ok(());
        }
        let ty = self.accessed_type(call)?;
        let words = match call.op {
            Op::Store => self.words(call.args[1])?,
            _ => {
                let loaded = self.load(&self.pointer(call.args[1])?, ty)?;
                self.note_escape(loaded.place);
                loaded.words
            }
        };
        self.store(&self.pointer(call.args[0])?, ty, &words)
    }

    /// Each lane copies words for as long as it has whole ones left, and then bytes.
    pub fn copy_sized(&mut self, call: Call) -> Result<()> {
        let target = self.pointer(call.args[0])?;
        let source = self.pointer(call.args[1])?;
        let total = self.longs(call.args[2], false)?[0].low;
        if !is_writable(&target) || !matches!(source.place, Place::Memory { .. }) {
            refuse!("the copy is not from memory to memory that can be written");
        }

        let copy = |at: Int, size: u32, lanes: Bool| {
            let moved = |pointer: &Object, id: u32, access: Access| {
                let mut pointer = pointer.clone();
                pointer.add_bytes(lanes.keep(at));
                self.checked_piece(id, pointer, size, access)
            };
            let from = moved(&source, call.args[1], Access::Read);
            let word = self.reach(&from, lanes, 1, |site| site.load(0, size)).expect("it points to memory");
            let to = moved(&target, call.args[0], Access::Write);
            _ = self.reach(&to, lanes, 0, |site| {
                site.store(0, size, &word);
                Vec::new()
            });
        };
        for_each_piece(0.into(), total, 4, self.writers(), copy);
        for_each_piece(total & !3, total, 1, self.writers(), copy);
        Ok(())
    }
}

/// Runs `body` with the offset and the size of each whole piece from `start` to `end`, and the lanes that have it.
fn for_each_piece(start: Int, end: Int, size: u32, mask: Bool, body: impl Fn(Int, u32, Bool)) {
    let next = Var::new(start);
    let has_piece = |at: Int| mask & (end - at).above(size - 1);
    ir::when(has_piece(start), || {
        ir::repeat(&[], &[next], |exit| {
            let at: Int = next.get();
            let lanes = has_piece(at);
            body(at, size, lanes);
            next.set(lanes.select(at + size, at));
            exit.jump_if_none(has_piece(next.get()));
        })
    });
}
