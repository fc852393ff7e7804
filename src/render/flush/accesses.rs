//! The memory that the two halves of a draw touch.

use crate::render::draw::DrawCall;
use crate::render::framebuffer::{FlushDepth, Framebuffer};
use crate::render::items::{Item, Items};
use crate::resource::{Bindings, MemoryAccess};

/// The fragment shaders of more draws than this are taken to reach any memory, which saves looking at each.
const MAX_EXAMINED: u32 = 64;

/// Visits what the stages before rasterization access, but for the descriptors themselves.
pub fn of_geometry(call: &DrawCall, visit: &mut impl FnMut(MemoryAccess)) {
    if call.draw.vertex_offset.is_some() {
        visit(MemoryAccess::of(call.indices.0, false));
    }
    for buffer in call.vertex_buffers.iter().filter(|buffer| buffer.size != 0) {
        visit(MemoryAccess::at(buffer.address, buffer.size, false));
    }
    for shader in call.pipeline.front.shaders() {
        shader.program.visit_accesses(call.bindings, visit);
    }
}

/// Visits what the tiles of a round access. `has_side_effects` says whether any shader of the items has.
pub fn of_tiles(
    framebuffer: &Framebuffer,
    items: &Items,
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
    if items.count() > MAX_EXAMINED {
        return visit(MemoryAccess::anywhere(has_side_effects));
    }
    let mut bindings = Bindings::default();
    let mut last = None;
    for item in items.iter() {
        let Item::Draw(draw) = item else { continue };
        if last.replace(draw).is_some_and(|last| last.is_bound_like(draw)) {
            continue;
        }
        if let Some(shader) = &draw.pipeline.pixel_key().shader {
            let call = draw.call(&mut bindings);
            for access in call.bindings.accesses() {
                visit(access);
            }
            shader.program.visit_accesses(call.bindings, visit);
        }
    }
}
