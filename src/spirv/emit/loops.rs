//! Loops: unrolled while constants decide their turns and they stay small, and real otherwise.

use super::Emitter;
use super::control::{Frame, Role};
use crate::ir::{self, Carried, Checkpoint, Loop};
use crate::spirv::Result;

const MAX_TURNS: usize = 64;
/// In SPIR-V instructions, which unlike IR count the same for every routine.
const MAX_UNROLLED_STEPS: usize = 6000;
/// The same, for a loop that some lanes leave early, and that may well end long before its last turn.
const MAX_DIVERGENT_STEPS: usize = 300;
/// No loop is unrolled in a shader that has grown this much.
const MAX_EMITTED: usize = 100_000;

/// What a loop was last found to do. Were it found anew each time, every level of nesting would double the work.
#[derive(Default)]
pub struct Guess {
    carried: Carried,
    /// Whether some lanes leave before others.
    parks: bool,
}

impl Emitter<'_> {
    /// Emits one turn, and tells whether any lane goes on to the next.
    fn turn(&mut self, header: u32, continuation: u32) -> Result<bool> {
        self.open(Role::Certain, header);
        if continuation == header {
            self.run(header, true)?;
        } else {
            self.open(Role::Certain, continuation);
            self.run(header, true)?;
            if self.close() {
                self.run(continuation, false)?;
            }
        }
        Ok(self.close())
    }

    /// Tells whether the merge block is reached.
    pub fn run_loop(&mut self, header: u32, merge: u32, continuation: u32) -> Result<bool> {
        let key = self.call_path.wrapping_mul(0xff51_afd7_ed55_8ccd) ^ u64::from(header);
        let Guess { mut carried, parks } = self.guesses.remove(&key).unwrap_or_default();
        self.open(Role::Loop { unrolled: true, decided: false }, merge);
        let (own, start) = (self.frames.len() - 1, Checkpoint::now());
        if !self.hints.rolled.contains(&key) {
            if self.unroll(header, continuation)? {
                return Ok(self.close());
            }
            self.hints.rolled.insert(key);
            carried.learn(start);
            start.rewind();
        }
        self.frames[own].role = Role::Loop { unrolled: false, decided: false };
        self.frames[own].has_parked |= parks;
        loop {
            // Lanes parked late in one turn are waiting early in the next, where jumps must not pass them by.
            let holding = |frames: &[Frame]| frames.iter().filter(|frame| frame.holds_lanes()).count();
            let (held, body) = (holding(&self.frames), Loop::begin(&mut carried));
            if self.turn(header, continuation)?
                && let Some(cancelled) = self.resources.is_cancelled()
            {
                self.frames[0].label.jump_if_any(cancelled);
            }
            if body.confirm(&mut carried) && holding(&self.frames) == held {
                body.end(&carried);
                break;
            }
            start.rewind();
        }
        self.guesses.insert(key, Guess { carried, parks: self.frames[own].has_parked });
        Ok(self.close())
    }

    /// Emits turn after turn, and tells whether that brought the loop to its end.
    fn unroll(&mut self, header: u32, continuation: u32) -> Result<bool> {
        let (own, first_step) = (self.frames.len() - 1, self.steps);
        for _ in 0..=MAX_TURNS {
            self.frames[own].role = Role::Loop { unrolled: true, decided: false };
            if !self.turn(header, continuation)? {
                return Ok(true);
            }
            let frame = &self.frames[own];
            let budget = if frame.has_parked { MAX_DIVERGENT_STEPS } else { MAX_UNROLLED_STEPS };
            let decided = matches!(frame.role, Role::Loop { decided: true, .. });
            if !decided || self.steps - first_step > budget || self.is_probe && ir::emitted() > MAX_EMITTED {
                break;
            }
        }
        Ok(false)
    }
}
