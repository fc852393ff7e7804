//! Tensor layouts and views as values, with the state that SPV_NV_tensor_addressing gives them.

use crate::ir::{Bool, Int};
use crate::spirv::emit::{Call, Emitter, Object};
use crate::spirv::types::Kind;
use crate::spirv::{Result, refuse};
use rspirv::spirv::Op;

/// One dimension of a layout. The first is the outermost.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub block_size: Int,
    pub length: Int,
    /// In blocks.
    pub stride: Int,
    /// The slice that is accessed.
    pub offset: Int,
    pub span: Int,
}

pub(super) struct Layout {
    pub axes: Vec<Axis>,
    /// What a load outside the tensor may give.
    pub clamp_value: Int,
}

/// One dimension of a view, which takes the slice as a tensor of its own.
#[derive(Clone, Copy)]
pub(super) struct ViewAxis {
    pub length: Int,
    pub stride: Int,
}

/// The rows or the columns of a matrix that are accessed.
#[derive(Clone, Copy)]
pub(super) struct Clip {
    pub offset: Int,
    pub span: Int,
}

pub(super) struct View {
    pub axes: Vec<ViewAxis>,
    pub rows: Clip,
    pub columns: Clip,
}

impl Clip {
    pub fn contains(self, coordinate: Int) -> Bool {
        !coordinate.below(self.offset) & (coordinate - self.offset).below(self.span)
    }
}

/// The axes of a view whose elements follow each other without gaps.
pub(super) fn packed_axes(lengths: impl DoubleEndedIterator<Item = Int>) -> Vec<ViewAxis> {
    let mut stride = Int::from(1);
    let mut axes = Vec::new();
    for length in lengths.rev() {
        axes.insert(0, ViewAxis { length, stride });
        stride = stride * length;
    }
    axes
}

impl Layout {
    /// The words must be those of a layout type.
    pub fn from_words(words: &[Int]) -> Layout {
        let axis =
            |&[block_size, length, stride, offset, span]: &[Int; 5]| Axis { block_size, length, stride, offset, span };
        Layout { axes: words[1..].as_chunks().0.iter().map(axis).collect(), clamp_value: words[0] }
    }

    fn into_object(self) -> Object {
        let axes =
            self.axes.into_iter().flat_map(|axis| [axis.block_size, axis.length, axis.stride, axis.offset, axis.span]);
        [self.clamp_value].into_iter().chain(axes).collect()
    }

    /// Also makes the slice the whole tensor, and packs the strides.
    fn set_lengths(&mut self, lengths: &[Int]) {
        let blocks =
            self.axes.iter().zip(lengths).map(|(axis, &length)| (length + axis.block_size - 1) / axis.block_size);
        let packed = packed_axes(blocks);
        for ((axis, &length), packed) in self.axes.iter_mut().zip(lengths).zip(packed) {
            *axis = Axis { length, stride: packed.stride, offset: 0.into(), span: length, ..*axis };
        }
    }
}

impl View {
    /// The words must be those of a view type.
    pub fn from_words(words: &[Int]) -> View {
        let (pairs, _) = words.as_chunks();
        let clip = |[offset, span]: [Int; 2]| Clip { offset, span };
        let axes = pairs[2..].iter().map(|&[length, stride]| ViewAxis { length, stride }).collect();
        View { axes, rows: clip(pairs[0]), columns: clip(pairs[1]) }
    }

    fn into_object(self) -> Object {
        let clips = [self.rows, self.columns].into_iter().flat_map(|clip| [clip.offset, clip.span]);
        clips.chain(self.axes.into_iter().flat_map(|axis| [axis.length, axis.stride])).collect()
    }
}

impl Emitter<'_> {
    /// Creates a layout or a view, or gives a changed copy of one.
    pub fn tensor(&mut self, call: Call) -> Result<Object> {
        let count = self.shader.words_of(call.ty)?;
        let old: Vec<Int> = match call.args.first() {
            Some(&id) => self.exact_words(id, count)?.into_iter().map(Int).collect(),
            None => vec![0.into(); count],
        };
        let operands = call.args.iter().skip(1).map(|&id| self.word(id)).collect::<Result<Vec<Int>>>()?;
        match self.ty(call.ty)?.kind {
            Kind::TensorLayout { .. } => changed_layout(call.op, Layout::from_words(&old), &operands),
            Kind::TensorView(_) => changed_view(call.op, View::from_words(&old), &operands),
            _ => refuse!("%{} is not a tensor layout or view type", call.ty),
        }
    }
}

fn changed_layout(op: Op, mut layout: Layout, operands: &[Int]) -> Result<Object> {
    let dimensions = layout.axes.len();
    match op {
        Op::CreateTensorLayoutNV => {
            for axis in &mut layout.axes {
                axis.block_size = 1.into();
            }
        }
        Op::TensorLayoutSetClampValueNV => layout.clamp_value = operands[0],
        Op::TensorLayoutSetDimensionNV if operands.len() == dimensions => layout.set_lengths(operands),
        Op::TensorLayoutSetBlockSizeNV if operands.len() == dimensions => {
            for (axis, &size) in layout.axes.iter_mut().zip(operands) {
                axis.block_size = size;
            }
        }
        Op::TensorLayoutSetStrideNV if operands.len() == dimensions => {
            for (axis, &stride) in layout.axes.iter_mut().zip(operands) {
                axis.stride = stride;
            }
        }
        Op::TensorLayoutSliceNV if operands.len() == 2 * dimensions => {
            for (axis, &[offset, span]) in layout.axes.iter_mut().zip(operands.as_chunks().0) {
                axis.offset = axis.offset + offset;
                axis.span = span;
            }
        }
        _ => refuse!("the operands do not fit a tensor layout of {dimensions} dimensions"),
    }
    Ok(layout.into_object())
}

fn changed_view(op: Op, mut view: View, operands: &[Int]) -> Result<Object> {
    let dimensions = view.axes.len();
    match op {
        Op::CreateTensorViewNV => {
            view.rows.span = u32::MAX.into();
            view.columns.span = u32::MAX.into();
        }
        Op::TensorViewSetClipNV => {
            view.rows = Clip { offset: operands[0], span: operands[1] };
            view.columns = Clip { offset: operands[2], span: operands[3] };
        }
        Op::TensorViewSetDimensionNV if operands.len() == dimensions => {
            view.axes = packed_axes(operands.iter().copied())
        }
        Op::TensorViewSetStrideNV if operands.len() == dimensions => {
            for (axis, &stride) in view.axes.iter_mut().zip(operands) {
                axis.stride = stride;
            }
        }
        _ => refuse!("the operands do not fit a tensor view of {dimensions} dimensions"),
    }
    Ok(view.into_object())
}
