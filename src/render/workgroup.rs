//! Running workgroups on one worker: their shared memory, and their chunks from barrier to barrier.

use crate::abi::address_of;
use crate::abi::compute::ComputeArguments;
use crate::jit::Frame;
use crate::routine::compute::ComputeKey;
use crate::runtime::{Routine, Worker};
use smallvec::SmallVec;
use std::cell::Cell;

/// After this many rounds in which chunks gave way, the thread does too: what they wait for may need its CPU.
const ROUNDS_BEFORE_YIELD: u32 = 16;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u32; 16]);

/// How far a chunk has come.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// With the token that the routine goes on from.
    Ready(u32),
    AtBarrier(u32),
    Ended,
}

#[derive(Default)]
pub struct WorkgroupRoom {
    /// One for each chunk.
    frames: Vec<Frame>,
    shared: Vec<CacheLine>,
}

impl WorkgroupRoom {
    /// As the last workgroup left it.
    pub fn shared(&self) -> &[u8] {
        bytemuck::cast_slice(&self.shared)
    }

    /// Runs the workgroups that `arguments` names. Their shared memory starts as `payload`, and then zeros.
    ///
    /// # Safety
    /// The bindings and outputs in `arguments` must be valid for the routine.
    pub unsafe fn run(
        &mut self,
        worker: &Worker,
        routine: &Routine<ComputeKey>,
        mut arguments: ComputeArguments,
        payload: &[u8],
    ) {
        let shader = routine.key.0.shader();
        self.shared.clear();
        self.shared
            .resize((shader.workgroup_bytes as usize).div_ceil(size_of::<CacheLine>()) + 1, CacheLine::default());
        bytemuck::cast_slice_mut(&mut self.shared)[..payload.len()].copy_from_slice(payload);
        arguments.shared = address_of(self.shared.as_mut_ptr());
        let chunks = if routine.key.suspends() { shader.chunks() } else { 1 };
        if self.frames.len() < chunks as usize {
            self.frames.resize_with(chunks as usize, Frame::default);
        }
        if !routine.key.suspends() {
            // SAFETY: shared memory has the shader's size, and the caller answers for the rest.
            return unsafe { worker.run(routine, &arguments, &mut self.frames[0]) };
        }
        let gave_way = Cell::new(0u32);
        arguments.gave_way = address_of(gave_way.as_ptr());
        let mut turns: SmallVec<[_; 16]> =
            (0..chunks).map(|chunk| (ComputeArguments { chunk, ..arguments }, Progress::Ready(0))).collect();
        let mut rounds_of_waiting = 0u32;
        while turns.iter().any(|&(_, progress)| progress != Progress::Ended) {
            let mut is_waiting = false;
            for ((arguments, progress), frame) in turns.iter_mut().zip(&mut self.frames) {
                let Progress::Ready(token) = *progress else { continue };
                // SAFETY: as above, and each chunk keeps its frame and its arguments' place until it ends.
                *progress = match unsafe { worker.resume(routine, arguments, frame, token) } {
                    0 => Progress::Ended,
                    token if gave_way.take() != 0 => Progress::Ready(token),
                    token => Progress::AtBarrier(token),
                };
                is_waiting |= matches!(progress, Progress::Ready(_));
            }
            if is_waiting {
                rounds_of_waiting = rounds_of_waiting.wrapping_add(1);
                if rounds_of_waiting.is_multiple_of(ROUNDS_BEFORE_YIELD) {
                    std::thread::yield_now();
                }
                continue;
            }
            for (_, progress) in &mut turns {
                if let Progress::AtBarrier(token) = *progress {
                    *progress = Progress::Ready(token);
                }
            }
        }
    }
}
