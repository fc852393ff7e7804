//! The sanitizer's code for `unwritten-memory`. Undefined memory holds a mark. Loading and storing it is only a copy,
//! so a loaded scalar is compared with the mark again where an instruction computes with it.
//!
//! A scalar is followed for as long as it stays one value of the IR: through variables, calls and composites, but not
//! through a choice between two values.

use super::memory::Run;
use super::{Call, Emitter, Object, Place};
use crate::ir::{Bool, Int, Value, Word};
use crate::settings::Kind;
use crate::spirv::event::{Event, UNWRITTEN_MARK};
use crate::spirv::family::Family;
use crate::spirv::functions::Chain;
use crate::spirv::module::Instruction;
use rspirv::spirv::{Op, StorageClass};

/// Where a value comes from. It holds no value of the IR, since trying out a loop may have taken those back.
#[derive(Clone, Copy)]
pub struct Loaded {
    position: u32,
    offset: u32,
    bytes: u32,
    is_shared: bool,
}

/// Whether a scalar of so many bytes is any such part of the mark.
fn looks_marked(scalar: Value, bytes: u32) -> Bool {
    let bits = 8 * bytes;
    let parts = (0..u32::BITS / bits).map(|part| UNWRITTEN_MARK >> (part * bits) & u32::MAX >> (u32::BITS - bits));
    parts.fold(false.into(), |any: Bool, part| any | Int(scalar).eq(part))
}

impl Emitter<'_> {
    /// Comes after a load from memory.
    pub(super) fn watch_load(&mut self, pointer: &Object, runs: &[Run], words: &[Value]) {
        let (Some(checks), Some(load), Place::Memory { class, .. }) = (&self.checks, self.current, pointer.place)
        else {
            return;
        };
        if !checks.kinds.has(Kind::UnwrittenMemory) || class == StorageClass::PushConstant {
            return;
        }
        let is_shared = class == StorageClass::Workgroup;
        let mut rest = words;
        for run in runs {
            let Some((own, later)) = rest.split_at_checked(run.words) else { return };
            rest = later;
            if !is_shared {
                self.question_run(pointer, run, own);
            } else if run.bytes < size_of_val(&UNWRITTEN_MARK) as u32 {
                // Nothing confirms a mark in shared memory, and a part of one is too easily met by chance.
                continue;
            }
            for (number, &word) in (0..).zip(own).filter(|&(_, &word)| Int(word).constant().is_none()) {
                let offset = run.offset.wrapping_add(number * run.bytes);
                let loaded = Loaded { position: load.position, offset, bytes: run.bytes, is_shared };
                if let Some(checks) = &mut self.checks {
                    checks.loaded.insert(word, loaded);
                }
            }
        }
    }

    fn question_run(&self, pointer: &Object, run: &Run, words: &[Value]) {
        let looks_so = words.iter().fold(false.into(), |any: Bool, &word| any | looks_marked(word, run.bytes));
        let address = self.checked_address(pointer);
        let has_size = !matches!(pointer.place, Place::Memory { class: StorageClass::PhysicalStorageBuffer, .. });
        let size = if has_size { pointer.size() } else { u32::MAX.into() };
        let operands =
            [address.low, address.high, run.offset.into(), run.bytes.into(), (run.words as u32).into(), size];
        self.report(Event::Suspect, looks_so, &operands);
    }

    /// A boolean in a buffer is a word, which even a copy of its structure compares with zero. That is a use only if the
    /// result soon decides something.
    fn is_copy_of_boolean(&self, call: Call) -> bool {
        const SOON: usize = 32;
        let is_zero = |id| self.shader.constants.get(id).is_some_and(|words| words.iter().all(|&word| word == 0));
        let module = &self.shader.module;
        let position = self.current.map_or(0, |current| current.position);
        let later = &module.instructions[module.instructions.partition_point(|it| it.position <= position)..];
        let decides = |it: &Instruction| {
            matches!(it.op, Op::BranchConditional | Op::LogicalAnd | Op::LogicalOr | Op::LogicalNot)
                && module.operands(it).contains(&call.id)
        };
        call.args.iter().any(is_zero) && !later.iter().take(SOON).any(decides)
    }

    /// The operands whose values an instruction depends on, and does not only move.
    fn computed_operands<'a>(&self, call: Call<'a>) -> &'a [u32] {
        let args = call.args;
        let class = |id| self.shader.type_of(id).and_then(|ty| self.shader.types.pointer(ty)).map(|(class, _)| class);
        match (call.op, Family::of(call.op)) {
            (Op::Bitcast | Op::SampledImage, _) => &[],
            (Op::INotEqual, _) if self.is_copy_of_boolean(call) => &[],
            (_, Some(Family::Float | Family::Integer | Family::Conversion | Family::Derivative)) => args,
            (_, Some(Family::DotProduct)) => args.get(..2).unwrap_or_default(),
            (_, Some(Family::Image | Family::SparseImage)) => args.get(1..2).unwrap_or_default(),
            (Op::Store, _) if matches!(class(args[0]), Ok(StorageClass::Output)) => &args[1..2],
            (Op::ExtInst, _) if self.current.is_some_and(|it| self.shader.extended(it, "GLSL.std.450").is_some()) => {
                &args[2..]
            }
            (op, _) => Chain::of(op, args).map_or(&[], |chain| chain.indices),
        }
    }

    /// Comes before an instruction.
    pub(super) fn check_operands(&self, call: Call) {
        let Some(checks) = self.checks.as_ref().filter(|checks| !checks.loaded.is_empty()) else { return };
        for &id in self.computed_operands(call).iter().filter(|id| self.objects.contains_key(id)) {
            let Ok(Object { words, place: Place::None }) = self.object(id) else { continue };
            for word in words {
                if let Some(&Loaded { position, offset, bytes, is_shared }) = checks.loaded.get(&word) {
                    let operands = [position, offset, is_shared.into()].map(Int::from);
                    self.report(Event::Compute, looks_marked(word, bytes), &operands);
                }
            }
        }
    }
}
