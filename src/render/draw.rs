//! Draws with the state that they need, and clears.

use super::constants::Constants;
use super::pipeline::Pipeline;
use super::rect::Rect;
use crate::abi::vertex::VertexBuffer;
use crate::resource::Span;
use crate::routine::Bindings;
use std::ops::Range;
use std::sync::Arc;

/// The arguments of a draw command.
#[derive(Clone, Copy, Default)]
pub struct Draw {
    pub count: u32,
    pub first: u32,
    /// Present for an indexed draw.
    pub vertex_offset: Option<i32>,
    pub instances: u32,
    pub first_instance: u32,
    pub draw_index: u32,
}

impl Draw {
    /// Whether it has no vertex, as the draws that an application culls on the device have.
    pub fn is_empty(&self) -> bool {
        self.count == 0 || self.instances == 0
    }
}

/// One view of a draw, with all the state that it needs.
#[derive(Clone, Copy)]
pub struct DrawCall<'a> {
    pub pipeline: &'a Arc<Pipeline>,
    pub bindings: &'a Bindings,
    pub constants: &'a Arc<Constants>,
    /// As many as the pipeline reads.
    pub vertex_buffers: &'a [VertexBuffer],
    /// It changes too often to be shared with the others in `constants`.
    pub first_scissor: Rect,
    /// The indices, and the bytes of each.
    pub indices: (Span, u32),
    /// The index that restarts a strip, if one does.
    pub restart: Option<u32>,
    pub draw: Draw,
    pub view: u32,
}

pub struct Clear {
    pub slot: usize,
    pub words: [u32; 4],
    pub area: Rect,
    pub layers: Range<u32>,
}
