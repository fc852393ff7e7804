//! Loads and stores of matrices that lie by rows or by columns.

use crate::ir::{self, Int, Word};
use crate::spirv::Result;
use crate::spirv::emit::memory::Run;
use crate::spirv::emit::{Call, Emitter, Object, Words};
use crate::spirv::event::Access;
use crate::spirv::types::{Kind, Scalar, UNTYPED};
use rspirv::spirv::CooperativeMatrixLayout;

/// Where in memory each lane has some consecutive components.
struct Piece {
    pointer: Object,
    run: Run,
}

pub(super) fn run_of(scalar: Scalar, words: usize) -> Run {
    Run { offset: 0, bytes: scalar.bits / 8, words, float: scalar == Scalar::FLOAT }
}

impl Emitter<'_> {
    pub(super) fn load_matrix(&mut self, call: Call) -> Result<Object> {
        let mut words = Words::new();
        for Piece { pointer, run } in self.pieces(call.ty, call.args[0], &call.args[1..], Access::Read)? {
            words.extend(self.load_runs(&pointer, &[run])?);
        }
        Ok(Object::value(words))
    }

    pub(super) fn store_matrix(&mut self, call: Call) -> Result<Object> {
        let matrix = call.args[1];
        let pieces = self.pieces(self.shader.type_of(matrix)?, call.args[0], &call.args[2..], Access::Write)?;
        let words = self.words(matrix)?;
        for (words, Piece { pointer, run }) in words.chunks(words.len() / pieces.len()).zip(pieces) {
            self.store_runs(&pointer, &[run], words)?;
        }
        Ok(Object::nothing())
    }

    /// An operand on which all invocations of a subgroup must agree: uniform, if they are all the lanes.
    pub(super) fn agreed<W: Word>(&self, word: W) -> W {
        if self.shader.subgroup_size as usize == ir::lanes() { word.extract(self.mask().first_lane()) } else { word }
    }

    pub(super) fn agreed_pointer(&self, id: u32) -> Result<Object> {
        let mut pointer = self.memory_pointer(id)?;
        for word in &mut pointer.words {
            *word = self.agreed(*word);
        }
        Ok(pointer)
    }

    /// A stride counts what the pointer points to, or else the matrix's elements.
    fn stride_unit(&self, pointer: u32, matrix_type: u32) -> Result<u32> {
        let mut unit = self.pointee(pointer)?;
        if unit == UNTYPED {
            unit = self.element_type(matrix_type)?;
        }
        while let Kind::Array { element, .. } = self.ty(unit)?.kind {
            unit = element;
        }
        Ok(self.ty(unit)?.bytes)
    }

    /// The pieces, in the order of the components. `operands` start with the layout and the stride.
    fn pieces(&mut self, ty: u32, id: u32, operands: &[u32], access: Access) -> Result<Vec<Piece>> {
        let shape = self.shape(ty)?;
        let scalar = self.ty(ty)?.scalar;
        let bytes = scalar.bits / 8;
        let start = self.agreed_pointer(id)?;
        let stride = operands.get(1).map_or(Ok(Int::from(0)), |&stride| self.index(stride))?;
        let stride = self.agreed(stride * self.stride_unit(id, ty)?);
        let by_columns = self.shader.scalar_constant(operands[0])? == CooperativeMatrixLayout::ColumnMajorKHR as u32;
        // A lane that has one column reads it at once.
        let words = if by_columns && shape.columns == shape.lanes { shape.components() } else { 1 };

        let mut pieces = Vec::new();
        for component in (0..shape.components()).step_by(words) {
            let cells = shape.cells(component);
            let (major, minor) = if by_columns { (cells.column, cells.row) } else { (cells.row, cells.column) };
            let mut pointer = start.clone();
            pointer.add_bytes(major * stride);
            pointer.add_bytes(minor * bytes);
            let pointer = self.checked_piece(id, pointer, bytes * words as u32, access);
            pieces.push(Piece { pointer, run: run_of(scalar, words) });
        }
        Ok(pieces)
    }
}
