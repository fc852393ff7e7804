//! The operators of `VkCompareOp`, for the depth and stencil tests and for samplers that compare.

use crate::ir::{Bool, Float, Int};
use ash::vk::CompareOp;

pub fn floats(op: CompareOp, a: Float, b: Float) -> Bool {
    match op {
        CompareOp::NEVER => false.into(),
        CompareOp::LESS => a.lt(b),
        CompareOp::EQUAL => a.eq(b),
        CompareOp::LESS_OR_EQUAL => a.le(b),
        CompareOp::GREATER => b.lt(a),
        CompareOp::NOT_EQUAL => !a.eq(b),
        CompareOp::GREATER_OR_EQUAL => b.le(a),
        _ => true.into(),
    }
}

/// Signed.
pub fn integers(op: CompareOp, a: Int, b: Int) -> Bool {
    match op {
        CompareOp::NEVER => false.into(),
        CompareOp::LESS => a.lt(b),
        CompareOp::EQUAL => a.eq(b),
        CompareOp::LESS_OR_EQUAL => !a.gt(b),
        CompareOp::GREATER => b.lt(a),
        CompareOp::NOT_EQUAL => !a.eq(b),
        CompareOp::GREATER_OR_EQUAL => !b.gt(a),
        _ => true.into(),
    }
}
