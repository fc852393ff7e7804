//! Asking for the memory of pipelines before the commands that bind them come up.
//!
//! A bind leads from the pipeline to its programs, and from those to their shaders. Among thousands of pipelines each
//! step misses the CPU's caches, and the next cannot start before it. So each is asked for some commands earlier than the
//! next. None of this changes a result.

use super::Command;
use crate::object::pipeline::Pipeline;
use crate::os::cpu::{CACHE_LINE_BYTES, prefetch, prefetch_to_write};
use std::sync::Arc;

/// How many commands lie between one step and the next.
const DISTANCE: usize = 8;

#[inline(always)]
fn bound_at(upcoming: &[Command], distance: usize) -> Option<&Arc<Pipeline>> {
    match upcoming.get(distance)? {
        Command::BindPipeline(pipeline) => Some(pipeline),
        _ => None,
    }
}

/// An `Arc` has its two counts just before its value.
fn prefetch_counts<T>(shared: &Arc<T>) {
    prefetch_to_write(Arc::as_ptr(shared).cast::<usize>().wrapping_sub(2));
}

fn prefetch_value<T>(shared: &Arc<T>) {
    let start = Arc::as_ptr(shared).cast::<u8>();
    for offset in (0..size_of::<T>() + CACHE_LINE_BYTES - 1).step_by(CACHE_LINE_BYTES) {
        prefetch(start.wrapping_add(offset));
    }
}

/// To be called before each command runs, with the commands from that one on.
#[inline(always)]
pub fn prepare_to_run(upcoming: &[Command]) {
    let programs = |pipeline| Pipeline::stages(pipeline).filter_map(|(_, program)| program);
    if let Some(pipeline) = bound_at(upcoming, 3 * DISTANCE) {
        prefetch_value(pipeline);
    }
    if let Some(pipeline) = bound_at(upcoming, 2 * DISTANCE) {
        for program in programs(&**pipeline) {
            prefetch_counts(program);
            prefetch_value(program);
        }
    }
    if let Some(pipeline) = bound_at(upcoming, DISTANCE) {
        for program in programs(&**pipeline) {
            prefetch_value(&program.shader);
        }
    }
}

/// The same before each command is dropped, which is much quicker than running it.
#[inline(always)]
pub(super) fn prepare_to_drop(upcoming: &[Command]) {
    if let Some(pipeline) = bound_at(upcoming, 8 * DISTANCE) {
        prefetch_counts(pipeline);
    }
}
