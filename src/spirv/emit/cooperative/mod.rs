//! Cooperative matrices, which the invocations of a subgroup hold together.
//!
//! The *elements* go by rows across the lanes of a subgroup, and then on to the next *component*. That is so whatever a
//! matrix is used for, so changing its use costs nothing.

mod memory;
mod product;
mod rearrange;
mod staged;
mod tensor;
mod tensor_access;
mod whole;

pub use staged::Staging;

use super::{Call, Emitter, Object};
use crate::ir::Int;
use crate::spirv::types::Kind;
use crate::spirv::{Result, ShaderStage, refuse};
use rspirv::spirv::Op;

#[derive(Clone, Copy, PartialEq)]
struct Shape {
    rows: u32,
    columns: u32,
    /// Of a subgroup.
    lanes: u32,
}

/// Where an element is in its matrix.
#[derive(Clone, Copy)]
struct Cell<T = u32> {
    row: T,
    column: T,
}

impl Shape {
    fn components(self) -> usize {
        (self.rows * self.columns).div_ceil(self.lanes) as usize
    }

    /// Of a component in one lane. Where the last component has lanes to spare, they start over.
    fn cell(self, component: usize, lane: u32) -> Cell {
        let number = (component as u32 * self.lanes + lane % self.lanes) % (self.rows * self.columns);
        Cell { row: number / self.columns, column: number % self.columns }
    }

    /// The same, in all lanes.
    fn cells(self, component: usize) -> Cell<Int> {
        let row = Int::pattern(|lane| self.cell(component, lane).row);
        Cell { row, column: Int::pattern(|lane| self.cell(component, lane).column) }
    }
}

impl Emitter<'_> {
    pub fn cooperative(&mut self, call: Call) -> Result<Object> {
        match call.op {
            Op::CooperativeMatrixLengthKHR => Ok(Object::scalar(Int::from(self.shader.types.count(call.args[0])?))),
            Op::CooperativeMatrixLoadKHR => self.load_matrix(call),
            Op::CooperativeMatrixStoreKHR => self.store_matrix(call),
            Op::CooperativeMatrixLoadTensorNV => self.load_tensor(call),
            Op::CooperativeMatrixStoreTensorNV => self.store_tensor(call),
            Op::CooperativeMatrixMulAddKHR => self.matrix_multiply_add(call),
            Op::CooperativeMatrixConvertNV => self.words(call.args[0]).map(Object::value),
            Op::CooperativeMatrixTransposeNV => self.transpose_matrix(call),
            Op::CooperativeMatrixReduceNV => self.reduce_matrix(call),
            Op::CooperativeMatrixPerElementOpNV => self.map_matrix(call),
            _ => refuse!("the instruction is not supported"),
        }
    }

    /// Only cooperative matrices can have integer components.
    pub fn integer_matrix_times_scalar(&mut self, call: Call) -> Result<Object> {
        let factor = self.longs(call.args[1], false)?[0];
        self.integers(call.ty, self.longs(call.args[0], false)?.into_iter().map(|component| component * factor))
    }

    fn shape(&self, ty: u32) -> Result<Shape> {
        if self.shader.stage != ShaderStage::Compute {
            refuse!("only compute shaders have cooperative matrices");
        }
        let Kind::Cooperative { rows, columns, .. } = self.ty(ty)?.kind else {
            refuse!("%{ty} is not a cooperative matrix type")
        };
        Ok(Shape { rows, columns, lanes: self.shader.subgroup_size })
    }

    fn shape_of(&self, id: u32) -> Result<Shape> {
        self.shape(self.shader.type_of(id)?)
    }

    /// The type of a matrix type's elements. Each is one word.
    fn element_type(&self, ty: u32) -> Result<u32> {
        Ok(self.shader.types.part(ty, None, Default::default())?.ty)
    }
}
