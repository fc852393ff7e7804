//! The memory that the two halves of a draw touch.

use crate::render::draw::{DrawCall, Item};
use crate::render::framebuffer::{FlushDepth, Framebuffer};
use crate::resource::MemoryAccess;
use std::sync::Arc;

/// The fragment shaders of more draws than this are taken to reach any memory, which saves looking at each.
const MAX_EXAMINED: usize = 64;

/// Visits what the stages before rasterization access, but for the descriptors themselves.
pub fn of_geometry(call: &DrawCall, visit: &mut impl FnMut(MemoryAccess)) {
    if call.draw.vertex_offset.is_some() {
        visit(MemoryAccess::of(call.indices.0, false));
    }
    for buffer in call.vertex_buffers.iter().filter(|buffer| buffer.size != 0) {
        visit(MemoryAccess::at(buffer.address, buffer.size, false));
    }
    for shader in call.pipeline.front.shaders() {
        shader.program.visit_accesses(&call.bindings, visit);
    }
}

/// Visits what the tiles of a round access. `has_side_effects` says whether any shader of the items has.
pub fn of_tiles(
    framebuffer: &Framebuffer,
    items: &[Item],
    depth: FlushDepth,
    has_side_effects: bool,
    visit: &mut impl FnMut(MemoryAccess),
) {
    for slot in framebuffer.slots.iter().flatten() {
        visit(MemoryAccess::of_surface(&slot.surface, slot.store || depth != FlushDepth::End));
        if let Some((surface, _)) = &slot.resolve {
            visit(MemoryAccess::of_surface(surface, true));
        }
    }
    if let Some(rates) = &framebuffer.shading_rate {
        visit(MemoryAccess::of_surface(&rates.surface, false));
    }
    if items.len() > MAX_EXAMINED {
        return visit(MemoryAccess::anywhere(has_side_effects));
    }
    let mut last: Option<&DrawCall> = None;
    for call in items.iter().filter_map(Item::draw) {
        let is_alike = |last: &DrawCall| {
            Arc::ptr_eq(&last.pipeline, &call.pipeline) && Arc::ptr_eq(&last.bindings, &call.bindings)
        };
        if last.replace(call).is_some_and(is_alike) {
            continue;
        }
        if let Some(shader) = &call.pipeline.pixel_key().shader {
            for access in call.bindings.accesses() {
                visit(access);
            }
            shader.program.visit_accesses(&call.bindings, visit);
        }
    }
}
