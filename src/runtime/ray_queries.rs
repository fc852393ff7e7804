//! Carries out the steps of ray queries, whose states lie in the calling routine's locals.

use crate::abi::ray::Ray;
use crate::bvh::{self, Query};
use crate::ir::helper::ray_query_rows::{BASE, MASK, OFFSET, OPERANDS};
use crate::ir::helper::{RayStep, Rows};
use smallvec::SmallVec;
use std::mem::MaybeUninit;

/// # Safety
/// Each running lane's address is that of its own `QUERY_BYTES` in a frame, and unless the step is `Initialize`, that
/// step has been taken there. The structure of each ray is as `Query::start` needs it.
pub unsafe fn run(step: RayStep, rows: &mut Rows) {
    let base = rows.get64(BASE, 0) as usize;
    let mut queries: SmallVec<[(usize, &mut Query); crate::abi::LANES]> = SmallVec::new();
    for lane in (0..rows.lanes).filter(|&lane| rows.get(MASK, lane) != 0) {
        let address = base + rows.get(OFFSET, lane) as usize;
        // SAFETY: the bytes are this lane's own, a frame has no uninitialized ones, and the caller answers for the rest.
        let query = unsafe {
            let room = &mut *std::ptr::with_exposed_provenance_mut::<MaybeUninit<Query>>(address);
            if step == RayStep::Initialize { Query::occupy(room) } else { room.assume_init_mut() }
        };
        queries.push((lane, query));
    }
    if step == RayStep::Proceed {
        bvh::advance(queries.iter_mut().map(|(_, query)| &mut **query));
    }
    for (lane, query) in queries {
        let operand = |number: usize| rows.get(OPERANDS + number, lane);
        match step {
            // SAFETY: the caller answers for the structure.
            RayStep::Initialize => unsafe {
                query.start(bytemuck::cast::<[u32; Ray::WORDS], _>(std::array::from_fn(operand)))
            },
            RayStep::Proceed => rows.set(0, lane, if query.has_candidate() { !0 } else { 0 }),
            RayStep::Confirm => query.confirm(),
            RayStep::Generate => query.generate(f32::from_bits(operand(0))),
            RayStep::Terminate => query.terminate(),
        }
    }
}
