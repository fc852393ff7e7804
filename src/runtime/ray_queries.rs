//! Carries out the steps of ray queries, whose states lie in the calling routine's locals.

use crate::abi::ray::Ray;
use crate::bvh::{self, Query};
use crate::ir::helper::ray_query_rows::{BASE, MASK, OFFSET, OPERANDS};
use crate::ir::helper::{RayStep, Rows};
use std::mem::MaybeUninit;

/// The lanes that run, each with the room of its query.
fn rooms(rows: &Rows) -> impl Iterator<Item = (usize, *mut MaybeUninit<Query<'static>>)> {
    let base = rows.get64(BASE, 0) as usize;
    let room = move |lane| std::ptr::with_exposed_provenance_mut(base + rows.get(OFFSET, lane) as usize);
    (0..rows.lanes).filter(|&lane| rows.get(MASK, lane) != 0).map(move |lane| (lane, room(lane)))
}

/// # Safety
/// Each running lane's address is that of its own `QUERY_BYTES` in a frame, and unless the step is `Initialize`, that
/// step has been taken there. The structure of each ray is as `Query::start` needs it.
pub unsafe fn run(step: RayStep, rows: &mut Rows) {
    // SAFETY: the bytes are one lane's own, and this is used only where they are a query.
    let queries = || rooms(rows).map(|(lane, room)| (lane, unsafe { (*room).assume_init_mut() }));
    match step {
        RayStep::Initialize => {
            for (lane, room) in rooms(rows) {
                let words: [u32; Ray::WORDS] = std::array::from_fn(|word| rows.get(OPERANDS + word, lane));
                // SAFETY: a frame has no uninitialized bytes, and the caller answers for the structure.
                unsafe { Query::occupy(&mut *room).start(bytemuck::cast(words)) };
            }
        }
        RayStep::Proceed => {
            bvh::advance(queries().map(|(_, query)| query));
            let waiting = queries().fold(0u64, |lanes, (lane, query)| lanes | u64::from(query.has_candidate()) << lane);
            for lane in 0..rows.lanes {
                rows.set(0, lane, if waiting >> lane & 1 != 0 { !0 } else { 0 });
            }
        }
        RayStep::Confirm | RayStep::Generate | RayStep::Terminate => {
            for (lane, query) in queries() {
                match step {
                    RayStep::Confirm => query.confirm(),
                    RayStep::Generate => query.generate(f32::from_bits(rows.get(OPERANDS, lane))),
                    _ => query.terminate(),
                }
            }
        }
    }
}
