//! Resolves outside a render pass, row by row.

use super::{JOB_BYTES, copy, for_each_piece_of_both};
use crate::resource::Surface;
use crate::routine::resolve::{ResolveKey, RowResolveArguments, RowResolveKey};
use crate::runtime::{Caller, Engine, Routine};
use crate::schedule::Order;
use ash::vk::ResolveModeFlags;

pub fn run(engine: &Engine, source: Surface, target: Surface, mode: ResolveModeFlags) {
    let Surface { format, samples, .. } = source;
    if !format.fits_tiles() || format.bytes != target.format.bytes {
        return;
    }
    target.expect_use();
    let routine = Routine::new(RowResolveKey(ResolveKey { format, samples, mode }));
    for_each_piece_of_both(&source, &target, |source, target| {
        if mode == ResolveModeFlags::SAMPLE_ZERO {
            copy(engine, &Surface { samples: 1, ..*source }, &Surface { samples: 1, ..*target });
        } else if !target.span.is_hole() {
            combine(engine, &routine, source, target);
        }
    });
}

/// Both are in plain rows, and have one extent.
fn combine(engine: &Engine, routine: &Routine<RowResolveKey>, source: &Surface, target: &Surface) {
    let [width, height, layers] = target.extent;
    let rows_per_job = JOB_BYTES.div_ceil((source.row_bytes() * u64::from(source.samples)).max(1)) as u32;
    engine.run((height * layers).div_ceil(rows_per_job) as usize, Order::Any, |caller: &mut Caller, job| {
        for number in (job as u32 * rows_per_job..height * layers).take(rows_per_job as usize) {
            let start = [0, number % height, number / height];
            let source_row = |sample: usize| source.row(start, (sample as u32).min(source.samples - 1), width);
            let sources = std::array::from_fn(source_row);
            let row = target.row(start, 0, width);
            if sources.iter().chain([&row]).any(|row| row.len() as u64 != source.row_bytes()) {
                continue;
            }
            let arguments =
                RowResolveArguments { sources: sources.map(|row| row.address()), target: row.address(), width };
            // SAFETY: each row was just checked to have `width` texels.
            unsafe { caller.worker.run(routine, &arguments, &mut caller.frame) };
        }
    });
}
