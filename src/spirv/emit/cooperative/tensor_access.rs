//! Loads and stores of matrices through a tensor layout, by the addressing of SPV_NV_cooperative_matrix2.
//!
//! An element's cell becomes an index into the slice, through the view if there is one. That index becomes coordinates
//! in the tensor, and those the index of a block in memory.

use super::memory::run_of;
use super::tensor::{Layout, View, packed_axes};
use super::{Cell, Shape};
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Checkpoint, Int, Label, Value, Var, Word};
use crate::spirv::emit::{Call, Emitter, Object, Place, Words};
use crate::spirv::event::Access;
use crate::spirv::functions::TensorOperands;
use crate::spirv::types::{Kind, TensorView};
use crate::spirv::{OrRefuse, Result, refuse};
use rspirv::spirv::{StorageClass, TensorClampMode};

/// All that says where a matrix's elements are.
struct Addressing {
    shape: Shape,
    layout: Layout,
    clamp: TensorClampMode,
    view: Option<(View, TensorView)>,
}

/// Where the lanes' elements of one component are.
struct Element {
    /// The lanes that the view does not clip.
    is_kept: Bool,
    /// The lanes whose coordinates lie in the tensor, or have been brought into it.
    is_inside: Bool,
    /// Of the block in memory.
    index: Int,
    block: Vec<Int>,
    in_block: Vec<Int>,
}

/// The remainder of a signed number, which is never negative.
fn modulo(number: Int, divisor: Int) -> Int {
    // The inverse of a negative number is its magnitude less one.
    number.lt(0).select(divisor - 1 - !number % divisor, number % divisor)
}

fn clamped(coordinate: Int, length: Int, clamp: TensorClampMode) -> Int {
    match clamp {
        TensorClampMode::Undefined | TensorClampMode::Constant => coordinate,
        TensorClampMode::ClampToEdge => coordinate.clamp(0, length - 1),
        TensorClampMode::Repeat => modulo(coordinate, length),
        TensorClampMode::RepeatMirrored => {
            let period = (length * 2 - 2).umax(1);
            let phase = modulo(coordinate, period);
            phase.below(length).select(phase, period - phase)
        }
    }
}

impl Addressing {
    /// The index into the slice, and the lanes that have one.
    fn slice_index(&self, Cell { row, column }: Cell<Int>) -> (Int, Bool) {
        let Some((view, declared)) = &self.view else { return (row * self.shape.columns + column, true.into()) };
        let width = view.columns.span.umin(self.shape.columns);
        let mut rest = (row - view.rows.offset) * width + column - view.columns.offset;
        let spans = self.layout.axes.iter().map(|axis| axis.span);
        let axes = if declared.has_dimensions { view.axes.clone() } else { packed_axes(spans) };
        let mut index = Int::from(0);
        for axis in declared.permutation().iter().rev().filter_map(|&number| axes.get(usize::from(number))) {
            index = index + rest % axis.length * axis.stride;
            rest = rest / axis.length;
        }
        (index, view.rows.contains(row) & view.columns.contains(column))
    }

    fn element(&self, component: usize) -> Element {
        let (mut rest, is_kept) = self.slice_index(self.shape.cells(component));
        let mut element = Element { is_kept, is_inside: true.into(), index: 0.into(), block: vec![], in_block: vec![] };
        for axis in self.layout.axes.iter().rev() {
            let coordinate = clamped(rest % axis.span + axis.offset, axis.length, self.clamp);
            rest = rest / axis.span;
            if self.clamp == TensorClampMode::Constant {
                element.is_inside = element.is_inside & coordinate.below(axis.length);
            }
            element.index = element.index + coordinate / axis.block_size * axis.stride;
            element.block.insert(0, coordinate / axis.block_size);
            element.in_block.insert(0, coordinate % axis.block_size);
        }
        element
    }
}

impl Emitter<'_> {
    fn agreed_words(&self, id: u32) -> Result<Vec<Int>> {
        Ok(self.words(id)?.into_iter().map(|word| self.agreed(Int(word))).collect())
    }

    fn addressing(&self, call: Call, operands: &TensorOperands) -> Result<Addressing> {
        let layout = call.args[2];
        let Kind::TensorLayout { clamp } = self.ty(self.shader.type_of(layout)?)?.kind else {
            refuse!("%{layout} is not a tensor layout")
        };
        let mut view = None;
        if let Some(id) = operands.view {
            let Kind::TensorView(declared) = self.ty(self.shader.type_of(id)?)?.kind else {
                refuse!("%{id} is not a tensor view")
            };
            view = Some((View::from_words(&self.agreed_words(id)?), declared));
        }
        let layout = Layout::from_words(&self.agreed_words(layout)?);
        Ok(Addressing { shape: self.shape_of(call.args[1])?, layout, clamp, view })
    }

    /// Runs `body` for the running lanes in which `condition` holds, if there are any, and gives its word.
    fn in_lanes(&mut self, condition: Bool, body: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        if condition.constant() == Some(!0) {
            return body(self);
        }
        let mask = self.mask();
        let result = Var::zero();
        let end = Label::ahead();
        end.jump_if_none(mask & condition);
        if ir::reachable() {
            let left_early = std::mem::replace(&mut self.left_early, true);
            let start = Checkpoint::now();
            self.mask.set(mask & condition);
            result.set(body(self)?);
            self.mask.set(mask);
            self.activate_all_lanes(start);
            self.left_early = left_early;
        }
        end.bind();
        let word = result.get();
        result.retire();
        Ok(word)
    }

    pub(super) fn load_tensor(&mut self, call: Call) -> Result<Object> {
        let operands = TensorOperands::of(call.args).or_not(call.id, "a load with all its operands")?;
        let addressing = self.addressing(call, &operands)?;
        let scalar = self.numeric_type(call.ty)?;
        let start = self.agreed_pointer(call.args[0])?;
        let outside = addressing.layout.clamp_value.field(0, scalar.bits.min(32)).0;
        let mut words = Words::new();
        for (component, old) in self.words(call.args[1])?.into_iter().enumerate() {
            let element = addressing.element(component);
            let loaded = self.in_lanes(element.is_kept & element.is_inside, |emitter| match operands.decode {
                Some(function) => emitter.decode(call, function, &start, &element),
                None => {
                    let pointer = emitter.element_pointer(call, &start, &element, scalar.bits / 8, Access::Read);
                    Ok(emitter.load_runs(&pointer, &[run_of(scalar, 1)])?[0])
                }
            })?;
            words.push(element.is_kept.select(element.is_inside.select(loaded, outside), old));
        }
        Ok(Object::value(words))
    }

    fn element_pointer(&self, call: Call, start: &Object, element: &Element, bytes: u32, access: Access) -> Object {
        let mut pointer = start.clone();
        pointer.add_bytes(element.index * bytes);
        self.checked_piece(call.args[0], pointer, bytes, access)
    }

    /// Lets a function of the shader's read an element from its block, which it reaches by a device address.
    fn decode(&mut self, call: Call, function: u32, start: &Object, element: &Element) -> Result<Value> {
        let parameters = &self.shader.functions.function(function)?.parameters;
        let block_type = self.pointee(*parameters.first().or_not(function, "a function that takes a block")?)?;
        let bytes = Long::from(u64::from(self.ty(block_type)?.bytes));
        let offset = Long::unsigned(element.index) * bytes;
        let address = start.address() + offset;
        // What the function reads is not checked, so a block outside its buffer is not decoded.
        let is_in_buffer = match start.place {
            Place::Memory { class: StorageClass::PhysicalStorageBuffer, .. } => true.into(),
            _ => !Long::unsigned(start.size()).less(Long::unsigned(start.offset()) + offset + bytes, false),
        };
        let arguments = vec![
            address.words().into_iter().collect(),
            element.block.iter().copied().collect(),
            element.in_block.iter().copied().collect(),
        ];
        let decoded = self.in_lanes(is_in_buffer, |emitter| emitter.call_for_element(call, function, arguments))?;
        Ok(is_in_buffer.keep(decoded))
    }

    pub(super) fn store_tensor(&mut self, call: Call) -> Result<Object> {
        let Some(operands) = TensorOperands::of(call.args) else { refuse!("an operand is missing") };
        let mut addressing = self.addressing(call, &operands)?;
        if addressing.clamp != TensorClampMode::Undefined {
            // In any mode, what lies outside is dropped.
            addressing.clamp = TensorClampMode::Constant;
        }
        let scalar = self.number_of(call.args[1])?;
        let start = self.agreed_pointer(call.args[0])?;
        for (component, word) in self.words(call.args[1])?.into_iter().enumerate() {
            let element = addressing.element(component);
            self.in_lanes(element.is_kept & element.is_inside, |emitter| {
                let pointer = emitter.element_pointer(call, &start, &element, scalar.bits / 8, Access::Write);
                emitter.store_runs(&pointer, &[run_of(scalar, 1)], &[word])?;
                Ok(word)
            })?;
        }
        Ok(Object::nothing())
    }
}
