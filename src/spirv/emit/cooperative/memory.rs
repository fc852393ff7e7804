//! Loads and stores of matrices that lie by rows or by columns.

use super::whole::Placement;
use crate::ir::{self, Int, Value, Word};
use crate::spirv::Result;
use crate::spirv::emit::memory::Run;
use crate::spirv::emit::{Call, Emitter, Object};
use crate::spirv::event::Access;
use crate::spirv::types::{Kind, Scalar, UNTYPED};
use rspirv::spirv::CooperativeMatrixLayout;

/// Where in memory each lane has some consecutive components.
struct Piece {
    pointer: Object,
    run: Run,
}

/// The operands of a load or a store that say where the matrix is.
struct Location {
    /// Of the pointer.
    id: u32,
    start: Object,
    placement: Placement,
}

pub(super) fn run_of(scalar: Scalar, words: usize) -> Run {
    Run { offset: 0, bytes: scalar.bits / 8, words, float: scalar == Scalar::FLOAT }
}

impl Emitter<'_> {
    pub(super) fn load_matrix(&mut self, call: Call) -> Result<Object> {
        let location = self.locate_matrix(call.ty, call.args[0], &call.args[1..])?;
        let placement = location.placement;
        let by_pieces = || -> Vec<Value> {
            let load = |Piece { pointer, run }| self.load_runs(&pointer, &[run]).expect("it points to memory");
            self.pieces(&location, Access::Read).into_iter().flat_map(load).collect()
        };
        let is_uniform = placement.stride.is_uniform() && location.start.words.iter().all(|word| word.is_uniform());
        let words = if is_uniform && self.checks.is_none() {
            self.reach(&location.start, self.mask(), placement.shape.components(), |site| {
                ir::choose(placement.fits(site), || placement.load(site), by_pieces)
            })?
        } else {
            by_pieces()
        };
        Ok(words.into_iter().collect())
    }

    pub(super) fn store_matrix(&mut self, call: Call) -> Result<Object> {
        let matrix = call.args[1];
        let location = self.locate_matrix(self.shader.type_of(matrix)?, call.args[0], &call.args[2..])?;
        let pieces = self.pieces(&location, Access::Write);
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

    /// `operands` start with the layout and the stride.
    fn locate_matrix(&mut self, ty: u32, id: u32, operands: &[u32]) -> Result<Location> {
        let shape = self.shape(ty)?;
        let scalar = self.ty(ty)?.scalar;
        let start = self.agreed_pointer(id)?;
        let stride = operands.get(1).map_or(Ok(Int::from(0)), |&stride| self.index(stride))?;
        let stride = self.agreed(stride * self.stride_unit(id, ty)?);
        let by_columns = self.shader.scalar_constant(operands[0])? == CooperativeMatrixLayout::ColumnMajorKHR as u32;
        Ok(Location { id, start, placement: Placement { shape, scalar, stride, by_columns } })
    }

    /// In the order of the components.
    fn pieces(&self, &Location { id, ref start, placement }: &Location, access: Access) -> Vec<Piece> {
        let Placement { shape, scalar, stride, by_columns } = placement;
        let bytes = scalar.bits / 8;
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
        pieces
    }
}
