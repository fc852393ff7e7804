//! Transposing and reducing matrices, and applying a function of the shader's to their elements.

use super::staged::Staged;
use super::{Cell, Shape};
use crate::ir::Value;
use crate::spirv::emit::{Call, Emitter, Object, Words};
use crate::spirv::{OrRefuse, Result, refuse};
use rspirv::spirv::{CooperativeMatrixReduce as Reduce, Op};
use std::ops::Range;

/// The shape of a reduction's results, before they are spread over the result matrix. Each covers a *block* of the source.
fn reduced_shape(source: Shape, reduce: Reduce) -> Result<Shape> {
    let (rows, columns) = match reduce {
        Reduce::ROW => (source.rows, 1),
        Reduce::COLUMN => (1, source.columns),
        Reduce::_2X2 => (source.rows / 2, source.columns / 2),
        _ if reduce == Reduce::ROW | Reduce::COLUMN => (1, 1),
        _ => refuse!("the kind of reduction is not valid"),
    };
    Ok(Shape { rows, columns, ..source })
}

impl Emitter<'_> {
    pub(super) fn transpose_matrix(&mut self, call: Call) -> Result<Object> {
        let from = self.shape_of(call.args[0])?;
        let to = self.shape(call.ty)?;
        if to.rows != from.columns || to.columns != from.rows {
            refuse!("the result does not have the transposed shape");
        }
        let [source] = self.staging.room([from]);
        source.fill(self.converted(call)?.words);
        let mirrored = |Cell { row, column }| Cell { row: column, column: row };
        Ok((0..to.components()).map(|component| source.pick(|lane| mirrored(to.cell(component, lane)))).collect())
    }

    /// The operand's components in the result's type, which a transposition may change as well.
    fn converted(&mut self, call: Call) -> Result<Object> {
        let from = self.number_of(call.args[0])?;
        let to = self.numeric_type(call.ty)?;
        let op = match (from.float, to.float) {
            _ if from == to => return self.words(call.args[0]).map(Object::value),
            (true, true) => Op::FConvert,
            (true, false) if to.signed => Op::ConvertFToS,
            (true, false) => Op::ConvertFToU,
            (false, true) if from.signed => Op::ConvertSToF,
            (false, true) => Op::ConvertUToF,
            (false, false) if from.signed => Op::SConvert,
            (false, false) => Op::UConvert,
        };
        self.convert(Call { op, ..call })
    }

    pub(super) fn reduce_matrix(&mut self, call: Call) -> Result<Object> {
        let from = self.shape_of(call.args[0])?;
        let to = self.shape(call.ty)?;
        let reduced = reduced_shape(from, Reduce::from_bits_retain(call.args[1]))?;
        if ![1, to.rows].contains(&reduced.rows) || ![1, to.columns].contains(&reduced.columns) {
            refuse!("the result does not have the reduced shape");
        }
        let [mut source, rows, results] = self.staging.room([from, Shape { columns: 1, ..from }, reduced]);
        source.fill(self.words(call.args[0])?);
        if reduced.rows == 1 && reduced.columns == 1 {
            // By rows first, so that all lanes have work.
            self.reduce_blocks(call, source, rows)?;
            source = rows;
        }
        self.reduce_blocks(call, source, results)?;
        let result_for =
            |Cell { row, column }: Cell| Cell { row: row % reduced.rows, column: column % reduced.columns };
        Ok((0..to.components()).map(|component| results.pick(|lane| result_for(to.cell(component, lane)))).collect())
    }

    /// Each lane combines the elements of one block.
    fn reduce_blocks(&mut self, call: Call, source: Staged, results: Staged) -> Result<()> {
        let block_rows = source.shape.rows / results.shape.rows;
        let block_columns = source.shape.columns / results.shape.columns;
        let mut components = Words::new();
        for component in 0..results.shape.components() {
            let element = |number: u32| {
                source.pick(|lane| {
                    let block = results.shape.cell(component, lane);
                    let row = block.row * block_rows + number / block_columns;
                    Cell { row, column: block.column * block_columns + number % block_columns }
                })
            };
            components.push(self.combine_halves(call, 0..block_rows * block_columns, &element)?);
        }
        results.fill(components);
        Ok(())
    }

    /// Combines elements as a balanced tree. A running sum of narrow floats would soon be too large to feel the next one.
    fn combine_halves(&mut self, call: Call, numbers: Range<u32>, element: &impl Fn(u32) -> Value) -> Result<Value> {
        if numbers.len() <= 1 {
            return Ok(element(numbers.start));
        }
        let middle = numbers.start.midpoint(numbers.end);
        let first = self.combine_halves(call, numbers.start..middle, element)?;
        let second = self.combine_halves(call, middle..numbers.end, element)?;
        self.call_for_element(call, call.args[2], vec![Object::scalar(first), Object::scalar(second)])
    }

    pub(super) fn map_matrix(&mut self, call: Call) -> Result<Object> {
        let shape = self.shape(call.ty)?;
        // Each further argument, and whether it is a matrix, of which the function gets one element.
        let mut operands = Vec::new();
        for &id in [call.args[0]].iter().chain(&call.args[2..]) {
            operands.push(if self.shader.types.is_cooperative(self.shader.type_of(id)?) {
                (Object::value(self.exact_words(id, shape.components())?), true)
            } else {
                (self.object(id)?, false)
            });
        }
        let mut results = Words::new();
        for component in 0..shape.components() {
            let cells = shape.cells(component);
            let mut arguments = vec![Object::scalar(cells.row), Object::scalar(cells.column)];
            for (operand, is_matrix) in &operands {
                arguments.push(if *is_matrix { Object::scalar(operand.words[component]) } else { operand.clone() });
            }
            results.push(self.call_for_element(call, call.args[1], arguments)?);
        }
        Ok(Object::value(results))
    }

    /// Runs a function that gives one element of the instruction's result.
    pub(super) fn call_for_element(&mut self, call: Call, function: u32, arguments: Vec<Object>) -> Result<Value> {
        let caller = self.current;
        let result = self.call_function(function, call.id, arguments, self.element_type(call.ty)?)?;
        self.current = caller;
        result.words.first().copied().or_not(function, "a function that gives an element")
    }
}
