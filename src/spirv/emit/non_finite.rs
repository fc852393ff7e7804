//! The sanitizer's search for the instruction that made a NaN or an infinity which leaves a shader.
//!
//! Each value with floats in it, and each word of a variable, has a row of the routine's locals for its *maker*: the
//! position of the first instruction on its way whose result was not finite. A row is written only when its value is
//! not finite, and read only then. So the usual path is one test for each result, and no row is ever cleared.

use super::float_controls::exponent_mask;
use super::{Call, Emitter, Object, Place};
use crate::ir::memory::Memory;
use crate::ir::small_float::SmallFloat;
use crate::ir::{self, Bool, Float, Int, Param, Ptr, SIGN, Value};
use crate::numbered::NumberMap;
use crate::spirv::event::Event;
use crate::spirv::module::is_id_operand;
use crate::spirv::shader::Global;
use crate::spirv::types::{Kind, MatrixLayout, Scalar};
use crate::spirv::{At, Result, ShaderStage};
use rspirv::spirv::{Op, StorageClass};

/// The words of a larger variable share this many rows.
const MAX_ROWS: u32 = 256;
/// How many copies a stored integer is followed back through, to the float that it is the bits of.
const MAX_COPIES: usize = 4;

/// The offset in the locals of the rows of each value and variable.
#[derive(Default)]
pub struct Makers(NumberMap<u32, u32>);

/// One float of a value.
#[derive(Clone, Copy)]
struct Component {
    /// The word with the exponent, and its number in the value.
    high: Int,
    word: u32,
    scalar: Scalar,
}

impl Component {
    fn is_non_finite(self) -> Bool {
        if self.scalar.small == Some(SmallFloat::E4M3) {
            return self.is_nan();
        }
        (self.high & exponent_mask(self.scalar)).eq(exponent_mask(self.scalar))
    }

    fn is_nan(self) -> Bool {
        match (self.scalar.small, self.scalar.bits) {
            (Some(small), _) => small.widen(self.high).is_nan(),
            (None, 64) => (self.high & !SIGN).gt(exponent_mask(self.scalar)),
            (None, _) => Float(self.high.0).is_nan(),
        }
    }
}

fn any(components: &[Component], test: fn(Component) -> Bool) -> Bool {
    components.iter().fold(false.into(), |any: Bool, &component| any | test(component))
}

fn row_bytes() -> u32 {
    4 * ir::lanes() as u32
}

fn locals() -> Memory {
    Ptr::param(Param::Locals).mutable()
}

fn read_row(row: Int) -> Int {
    locals().word(row + Int::lane() * 4)
}

fn write_row(row: Int, maker: Int, lanes: Bool) {
    locals().store(row + Int::lane() * 4, 4, &[maker.0], lanes);
}

impl Emitter<'_> {
    fn makers(&mut self) -> Option<&mut Makers> {
        self.checks.as_mut()?.makers.as_mut()
    }

    fn known_rows(&self, id: u32) -> Option<Int> {
        Some((*self.checks.as_ref()?.makers.as_ref()?.0.get(&id)?).into())
    }

    fn rows(&mut self, id: u32, count: u32) -> Int {
        let Some(makers) = self.makers() else { return 0.into() };
        (*makers.0.entry(id).or_insert_with(|| ir::reserve_local(count * row_bytes()))).into()
    }

    fn position(&self) -> Int {
        self.current.map_or(0, |instruction| instruction.position).into()
    }

    fn find_floats(&self, ty: u32, words: &[Value], first: u32, found: &mut Vec<Component>) -> Result<()> {
        let declared = self.ty(ty)?;
        if declared.scalar.float {
            let step = declared.scalar.words() as u32;
            for word in (first + step - 1..first + declared.words).step_by(step as usize) {
                found.extend(words.get(word as usize).map(|&high| Component {
                    high: Int(high),
                    word,
                    scalar: declared.scalar,
                }));
            }
        } else if matches!(declared.kind, Kind::Struct(_) | Kind::Array { .. }) && declared.words > 0 {
            for index in 0..self.shader.types.count(ty)? {
                let part = self.shader.types.part(ty, Some(index), MatrixLayout::default())?;
                let offset = if part.count.is_some() { index * part.words } else { part.words };
                self.find_floats(part.ty, words, first + offset, found)?;
            }
        }
        Ok(())
    }

    /// The floats of a value. What is no value has none.
    fn floats_in(&self, id: u32) -> Vec<Component> {
        let mut found = Vec::new();
        if let Ok(ty) = self.shader.type_of(id)
            && let Ok(Object { words, place: Place::None }) = self.object(id)
        {
            _ = self.find_floats(ty, &words, 0, &mut found);
        }
        found
    }

    /// Right in the lanes in which the value is not finite. That of a constant is the instruction that uses it.
    fn maker_of(&self, id: u32) -> Int {
        self.known_rows(id).map_or_else(|| self.position(), read_row)
    }

    /// Gives `holder` a maker in those of the lanes in which the value `id` is not finite.
    fn note_maker(&mut self, holder: u32, id: u32, lanes: Bool, maker: impl FnOnce(&Self) -> Int) {
        let floats = self.floats_in(id);
        if floats.is_empty() {
            return;
        }
        let row = self.rows(holder, 1);
        let lanes = lanes & any(&floats, Component::is_non_finite);
        ir::when(lanes, || write_row(row, maker(self), lanes));
    }

    /// Passes the maker of a value on to a phi, a parameter or a function's result, in these lanes.
    pub fn pass_maker(&mut self, from: u32, to: u32, lanes: Bool) {
        if self.makers().is_some() {
            self.note_maker(to, from, lanes, |emitter| emitter.maker_of(from));
        }
    }

    /// Follows an instruction whose result has just been defined.
    pub fn trace_result(&mut self, call: Call) {
        if self.makers().is_none() || call.op == Op::Phi {
            return;
        }
        if let Op::CompositeExtract | Op::CopyObject | Op::CopyLogical | Op::FNegate = call.op
            && let Some(makers) = self.makers()
            && let Some(&row) = makers.0.get(&call.args[0])
        {
            makers.0.insert(call.id, row);
            return;
        }
        self.note_maker(call.id, call.id, self.mask(), |emitter| match call.op {
            Op::FunctionCall => emitter.maker_of(call.args[0]),
            Op::Load => emitter.maker_in_variable(call.args[0], &emitter.floats_in(call.id)),
            Op::Select if let Ok(&[condition]) = emitter.words(call.args[0]).as_deref() => {
                Bool(condition).select(emitter.maker_of(call.args[1]), emitter.maker_of(call.args[2]))
            }
            _ => emitter.maker_among_operands(call),
        });
    }

    /// That of the first operand that is not finite, or else the instruction itself.
    fn maker_among_operands(&self, call: Call) -> Int {
        let mut maker = self.position();
        for (number, &operand) in call.args.iter().enumerate().rev() {
            if is_id_operand(call.op, number) {
                maker = any(&self.floats_in(operand), Component::is_non_finite).select(self.maker_of(operand), maker);
            }
        }
        maker
    }

    /// The row of the word so many words past a pointer, if that is into a variable which has rows.
    fn row_in_variable(&self, pointer: u32, word: u32) -> Option<Int> {
        let Object { words, place: Place::Variable { variable, .. } } = self.object(pointer).ok()? else { return None };
        Some(self.known_rows(variable)? + (Int(words[0]) + word) % self.row_count(variable)? * row_bytes())
    }

    fn row_count(&self, variable: u32) -> Option<u32> {
        Some(self.ty(self.pointee(variable).ok()?).ok()?.words.clamp(1, MAX_ROWS))
    }

    /// The maker of the first of these floats behind a pointer that is not finite. What is not known starts here.
    fn maker_in_variable(&self, pointer: u32, floats: &[Component]) -> Int {
        let mut maker = Int::from(0);
        for float in floats.iter().rev() {
            if let Some(row) = self.row_in_variable(pointer, float.word) {
                maker = float.is_non_finite().select(read_row(row), maker);
            }
        }
        maker.eq(0).select(self.position(), maker)
    }

    /// Gives a variable of the invocation's own its rows. Nothing is known of what its initializer has.
    pub fn trace_variable(&mut self, variable: u32, has_initializer: bool) {
        if self.makers().is_none() {
            return;
        }
        let Some(count) = self.row_count(variable) else { return };
        let rows = self.rows(variable, count);
        if has_initializer {
            ir::for_range(0.into(), count.into(), &[], |row| {
                write_row(rows + row * row_bytes(), 0.into(), true.into())
            });
        }
    }

    /// Follows what an instruction is about to write or to pass to a function.
    pub fn trace_operands(&mut self, call: Call) {
        if self.makers().is_none() {
            return;
        }
        let args = call.args;
        match call.op {
            Op::FunctionCall if let Ok(function) = self.shader.functions.function(args[0]) => {
                for (&parameter, &argument) in function.parameters.iter().zip(&args[1..]) {
                    self.pass_maker(argument, parameter, self.mask());
                }
            }
            Op::Store => {
                self.trace_store(args[0], args[1]);
                self.check_write(args[0], args[1]);
            }
            Op::CopyMemory => self.trace_copy(args[0], args[1]),
            Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreTensorNV => self.check_write(args[0], args[1]),
            Op::AtomicStore | Op::AtomicExchange | Op::AtomicFAddEXT => self.check_write(args[0], args[3]),
            Op::ImageWrite => {
                let loaded_from = self.shader.module.definition(args[0]).filter(|image| image.op == Op::Load);
                let variable = loaded_from.map_or(0, |load| self.origin(self.shader.module.operands(load)[0]));
                self.report_non_finite(&self.floats_in(args[2]), variable, || self.maker_of(args[2]));
            }
            _ => {}
        }
    }

    fn trace_store(&self, pointer: u32, value: u32) {
        let floats = self.floats_in(value);
        if self.row_in_variable(pointer, 0).is_none() {
            return;
        }
        let lanes = self.mask() & any(&floats, Component::is_non_finite);
        ir::when(lanes, || {
            let maker = self.maker_of(value);
            for row in floats.iter().filter_map(|float| self.row_in_variable(pointer, float.word)) {
                write_row(row, maker, lanes);
            }
        });
    }

    fn trace_copy(&self, target: u32, source: u32) {
        let words = self.pointee(target).and_then(|ty| self.ty(ty)).map_or(0, |ty| ty.words.min(MAX_ROWS));
        for word in 0..words {
            if let Some(row) = self.row_in_variable(target, word) {
                write_row(row, self.row_in_variable(source, word).map_or(0.into(), read_row), self.mask());
            }
        }
    }

    /// The float whose bits an integer is, as when HLSL stores to a buffer of bytes.
    fn float_behind(&self, mut id: u32) -> Option<u32> {
        for _ in 0..MAX_COPIES {
            let definition = self.local_definition(id)?;
            id = *self.shader.module.operands(definition).first()?;
            match definition.op {
                Op::Bitcast => return (self.scalar_of(id).ok()? == Scalar::FLOAT).then_some(id),
                Op::CompositeExtract | Op::CopyObject => {}
                _ => return None,
            }
        }
        None
    }

    fn check_write(&self, pointer: u32, mut value: u32) {
        use StorageClass::{Image, PhysicalStorageBuffer, StorageBuffer, Uniform};
        if !matches!(self.shader.class_of(pointer), Some(StorageBuffer | PhysicalStorageBuffer | Uniform | Image)) {
            return;
        }
        let mut floats = self.floats_in(value);
        if self.scalar_of(value).is_ok_and(|scalar| scalar.bits == 32 && !scalar.float)
            && let (Some(float), Ok(words)) = (self.float_behind(value), self.words(value))
        {
            floats =
                words.into_iter().map(|word| Component { high: Int(word), word: 0, scalar: Scalar::FLOAT }).collect();
            value = float;
        }
        self.report_non_finite(&floats, self.origin(pointer), || self.maker_of(value));
    }

    /// Checks what a fragment shader has left in its outputs.
    pub fn check_outputs(&mut self) {
        if self.makers().is_none() || self.shader.stage != ShaderStage::Fragment || !ir::reachable() {
            return;
        }
        let mut globals: Vec<_> = self.shader.globals.iter().collect();
        globals.sort_by_key(|&(&id, _)| id);
        for (&id, global) in globals {
            let Global::Output { interface, .. } = global else { continue };
            let Ok(words) = self.load_variable(&Object::variable(id), interface.words.len(), At::Declared) else {
                continue;
            };
            let mut floats = Vec::new();
            _ = self.pointee(id).and_then(|ty| self.find_floats(ty, &words, 0, &mut floats));
            floats.retain(|float| self.stage.keeps_output(interface.words[float.word as usize]));
            self.report_non_finite(&floats, id, || self.maker_in_variable(id, &floats));
        }
    }

    fn report_non_finite(&self, floats: &[Component], variable: u32, maker: impl FnOnce() -> Int) {
        let lanes = self.writers() & any(floats, Component::is_non_finite);
        ir::when(lanes, || {
            let is_nan = any(floats, Component::is_nan);
            self.event(Event::NonFinite, lanes, &[variable.into(), maker(), is_nan.to_int()], 0);
        });
    }
}
