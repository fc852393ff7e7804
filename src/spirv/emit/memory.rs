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
    /// The accesses of up to `largest` bytes that cover the run: for each its offset and size.
    fn accesses(&self, largest: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let (start, total, mut done) = (self.offset, self.bytes * self.words as u32, 0);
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

impl Emitter<'_> {
    fn runs(&self, id: u32, matrix: MatrixLayout, offset: u32, runs: &mut Vec<Run>) -> Result<()> {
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
                self.runs(part.ty, part.matrix, offset.wrapping_add(step), runs)?;
            }
        }
        Ok(())
    }

    /// The offset and size of each run of bytes that a value has in memory.
    pub fn extents(&self, ty: u32, matrix: MatrixLayout) -> Result<Vec<(u32, u32)>> {
        let mut runs = Vec::new();
        self.runs(ty, matrix, 0, &mut runs)?;
        Ok(runs.iter().map(|run| (run.offset, run.bytes * run.words as u32)).collect())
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
        let [low, high, size, offset] = [low, high, size, offset].map(Int);
        let has_holes = match class {
            StorageClass::StorageBuffer | StorageClass::Uniform => self.resources.reach().holes_by_descriptor,
            StorageClass::PhysicalStorageBuffer => self.resources.reach().holes_by_address,
            _ => false,
        };
        // No size keeps idle lanes inside such a buffer, so they follow a running one.
        let follows = !offset.is_uniform() && self.may_be_unbounded(pointer);
        let offset_in =
            |mask: Bool| if follows { mask.select(offset, offset.extract(mask.first_lane())) } else { offset };
        let stability = self.stability(class);
        let memory = |low, high, stability| Ptr::from_words(low, high).memory(stability).probing();
        let guarded = if stability == Stability::Constant { Stability::ReadOnly } else { stability };
        if matches!(class, StorageClass::StorageBuffer | StorageClass::Uniform) && self.resources.reach().by_descriptor
        {
            return Ok(ir::in_turns(&[low, high, size, offset & !(WINDOW - 1)], mask, results, |key, mask| {
                let start = Long { low: key[0], high: key[1] } + Long::unsigned(key[3]);
                let size = (key[2].umax(key[3]) - key[3]).umin(2 * WINDOW);
                let memory = memory(start.low, start.high, guarded);
                access(Site { memory, size: Some(size), offset: offset_in(mask) & (WINDOW - 1), mask, has_holes })
            }));
        }
        if class != StorageClass::PhysicalStorageBuffer {
            let stability = if [low, high, size].iter().all(|word| word.is_uniform()) { stability } else { guarded };
            return Ok(ir::in_turns(&[low, high, size], mask, results, |key, mask| {
                access(Site {
                    memory: memory(key[0], key[1], stability),
                    size: Some(key[2]),
                    offset: offset_in(mask),
                    mask,
                    has_holes,
                })
            }));
        }
        if low.is_uniform() && high.is_uniform() && (offset.is_uniform() || mask.constant() == Some(!0)) {
            return Ok(access(Site { memory: memory(low, high, guarded), size: None, offset, mask, has_holes }));
        }
        if low.is_uniform() && high.is_uniform() {
            // Idle lanes follow a running one, whose address is valid.
            let offset = mask.select(offset, offset.extract(mask.first_lane()));
            return Ok(access(Site { memory: memory(low, high, guarded), size: None, offset, mask, has_holes }));
        }
        let address = Long { low, high } + Long::signed(offset);
        Ok(ir::in_turns(&[address.high, address.low & !(WINDOW - 1)], mask, results, |key, mask| {
            let offset = address.low & (WINDOW - 1);
            let offset = mask.select(offset, offset.extract(mask.first_lane()));
            access(Site { memory: memory(key[1], key[0], guarded), size: None, offset, mask, has_holes })
        }))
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
        let mut runs = Vec::new();
        self.runs(ty, matrix, 0, &mut runs)?;
        let words = self.load_runs(pointer, &runs)?;
        self.watch_load(pointer, &runs, &words);
        Ok(words.into_iter().collect())
    }

    pub fn load_runs(&self, pointer: &Object, runs: &[Run]) -> Result<Vec<Value>> {
        self.reach(pointer, self.mask(), runs.iter().map(|run| run.words).sum(), |site| {
            let unpack = |run: &Run| {
                let loaded = run.accesses(LARGEST_ACCESS).flat_map(|(offset, size)| {
                    site.load(offset, size).into_iter().map(move |word| (word, size.min(4)))
                });
                let (bytes, bits) = (run.bytes, 8 * run.bytes);
                loaded.flat_map(move |(word, size)| {
                    (0..size / bytes).map(move |part| Int(word).field(part * bits, bits).0)
                })
            };
            runs.iter().flat_map(unpack).collect()
        })
    }

    pub fn store(&mut self, pointer: &Object, ty: u32, words: &[Value]) -> Result<()> {
        let Place::Memory { matrix, .. } = pointer.place else { return self.store_variable(pointer, words) };
        self.shader.words_of(ty)?;
        let mut runs = Vec::new();
        self.runs(ty, matrix, 0, &mut runs)?;
        self.store_runs(pointer, &runs, words)
    }

    pub fn store_runs(&self, pointer: &Object, runs: &[Run], words: &[Value]) -> Result<()> {
        if words.len() != runs.iter().map(|run| run.words).sum::<usize>() || !is_writable(pointer) {
            refuse!("the value does not fit the pointer, or the memory cannot be written");
        }
        self.reach(pointer, self.writers(), 0, |site| {
            let mut rest = words.iter();
            for run in runs {
                let mut next =
                    || rest.next().map_or(0.into(), |&word| if run.float { Float(word).observe() } else { Int(word) });
                // Only a scalar is sure to lie in one block of a sparse buffer.
                let largest = if site.has_holes { run.bytes } else { LARGEST_ACCESS };
                for (offset, size) in run.accesses(largest) {
                    let mut pack = |_| {
                        (0..size.min(4) / run.bytes)
                            .fold(Int::from(0), |word, part| word | (next() << (8 * run.bytes * part)))
                            .0
                    };
                    let packed: Vec<Value> = (0..size.div_ceil(4)).map(&mut pack).collect();
                    site.memory.store(site.offset + offset, size, &packed, site.writable(offset, size));
                }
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

        let writers = self.writers();
        for (size, start) in [(4, Int::from(0)), (1, total & !3)] {
            let (done, has_more) = (Var::new(start), |at: Int| writers & (total - at).above(size - 1));
            ir::when(has_more(start), || {
                ir::repeat(&[], &[done], |exit| {
                    let (at, lanes) = (done.get::<Int>(), has_more(done.get()));
                    let moved = |pointer: &Object, id: u32, access: Access| {
                        let mut pointer = pointer.clone();
                        pointer.add_bytes(lanes.keep(at));
                        self.checked_piece(id, pointer, size, access)
                    };
                    let word =
                        self.reach(&moved(&source, call.args[1], Access::Read), lanes, 1, |from| from.load(0, size));
                    let word = word.expect("it points to memory");
                    _ = self.reach(&moved(&target, call.args[0], Access::Write), lanes, 0, |to| {
                        to.memory.store(to.offset, size, &word, to.writable(0, size));
                        Vec::new()
                    });
                    done.set(lanes.select(at + size, at));
                    exit.jump_if_none(has_more(done.get()));
                })
            });
        }
        Ok(())
    }
}
