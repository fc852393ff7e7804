//! Loops: unrolled while constants decide their turns and they stay small, and real otherwise.
//!
//! A real loop guesses what it carries, and is emitted again while the guess proves too narrow. Each wrong guess is
//! widened further than the one before, so the rounds are few whatever the shader.

use super::frames::{EXIT_FRAME, Role};
use super::slots::Slot;
use super::{Call, Emitter, Object};
use crate::ir::{self, Carried, Checkpoint, Int, Loop, Value, Var, Word};
use crate::spirv::Result;
use crate::spirv::hints::LoopKey;
use crate::spirv::lifetimes::End;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

const MAX_TURNS: usize = 64;
/// In SPIR-V instructions, which unlike IR count the same for every routine.
const MAX_UNROLLED_STEPS: usize = 6000;
/// The same, for a loop that some lanes leave early, and that may well end long before its last turn.
const MAX_DIVERGENT_STEPS: usize = 300;
/// No loop is unrolled in a shader that has grown this much.
const MAX_EMITTED: usize = 100_000;
/// Each level that tries things out emits all those inside it again. So a loop at this depth, and those around
/// it, are never unrolled, and leave their wrong guesses for the outermost to mend all at once.
const MAX_TRYING_DEPTH: usize = 12;
/// After this many wrong guesses a loop carries all that it writes, changed or not.
const MISSES_TO_CARRY_ALL: usize = 2;
/// After this many it also takes all but its counters to differ by lane.
const MISSES_TO_WIDEN_ALL: usize = 5;
/// How many turns a loop that may be waiting takes before other invocations get theirs. A power of two.
const PATIENCE: u32 = 64;
/// An odd number with well mixed bits, which spreads call paths apart.
const KEY_MULTIPLIER: u64 = 0xff51_afd7_ed55_8ccd;

/// What a loop was last found to do. Were it found anew each time, every level of nesting would double the work.
#[derive(Default)]
struct Guess {
    carried: Carried,
    /// Whether some lanes leave before others.
    parks: bool,
    /// How often in a row `carried` has been too narrow.
    misses: usize,
}

/// What is known of the loops so far.
pub struct Loops {
    /// How many are open.
    depth: usize,
    guesses: FxHashMap<LoopKey, Guess>,
    /// How many have been met that lie too deep to be tried out.
    too_deep: usize,
    /// How many wrong guesses inner loops have left for an outer one to mend.
    unmended_guesses: usize,
    /// The slots that have been written inside loops.
    stored: Vec<Slot>,
    /// The values read inside loops that another invocation may be changing.
    polled: Vec<Value>,
    /// Counts the turns of the loops that may be waiting for another invocation.
    waited_turns: Var,
}

impl Loops {
    pub fn new() -> Loops {
        Loops {
            depth: 0,
            guesses: FxHashMap::default(),
            too_deep: 0,
            unmended_guesses: 0,
            stored: Vec::new(),
            polled: Vec::new(),
            waited_turns: Var::zero(),
        }
    }

    pub fn note_store(&mut self, slot: Slot) {
        if self.depth > 0 {
            self.stored.push(slot);
        }
    }
}

#[derive(Clone, Copy)]
struct Blocks {
    header: u32,
    continuation: u32,
    key: LoopKey,
}

/// A point that a loop can be emitted again from.
#[derive(Clone, Copy)]
struct Restart {
    checkpoint: Checkpoint,
    steps: usize,
    stored: usize,
    polled: usize,
    unmended_guesses: usize,
}

impl Emitter<'_> {
    pub fn note_if_polled(&mut self, call: Call, result: &Object) {
        if self.is_probe && self.loops.depth > 0 && self.polls(call) {
            self.loops.polled.extend(&result.words);
        }
    }

    /// Notes that constants decide whether the innermost loop goes on, if one of `targets` leaves it.
    pub fn note_decision(&mut self, condition: u32, targets: [u32; 2]) -> Result<()> {
        let shader = self.shader;
        // A literal is the same in every turn, so it brings no loop closer to its end.
        if self.loops.depth == 0 || shader.constants.contains_key(&condition) {
            return Ok(());
        }
        let frame = self.frames.innermost_loop().expect("each level of loops has a frame");
        for target in targets {
            let last = &shader.module.instructions[shader.functions.block(target)?.terminator];
            let goes_to_merge = last.op == Op::Branch && shader.module.operands(last)[0] == frame.target;
            if let Role::Loop { decided, .. } = &mut frame.role {
                *decided |= target == frame.target || goes_to_merge;
            }
        }
        Ok(())
    }

    fn restart(&self) -> Restart {
        Restart {
            checkpoint: Checkpoint::now(),
            steps: self.budget.steps,
            stored: self.loops.stored.len(),
            polled: self.loops.polled.len(),
            unmended_guesses: self.loops.unmended_guesses,
        }
    }

    fn rewind(&mut self, restart: Restart) {
        restart.checkpoint.rewind();
        self.budget.rewound_steps += self.budget.steps - restart.steps;
        self.budget.steps = restart.steps;
        self.loops.stored.truncate(restart.stored);
        self.loops.polled.truncate(restart.polled);
        self.loops.unmended_guesses = restart.unmended_guesses;
    }

    /// Emits one turn, and tells whether any lane goes on to the next.
    fn turn(&mut self, Blocks { header, continuation, .. }: Blocks) -> Result<bool> {
        self.open(Role::Certain, header);
        if continuation == header {
            self.run_header(header)?;
        } else {
            self.open(Role::Certain, continuation);
            self.run_header(header)?;
            if self.close() {
                self.run(continuation)?;
            }
        }
        self.retire(End::Turn(header));
        Ok(self.close())
    }

    /// Tells whether the merge block is reached.
    pub fn run_loop(&mut self, header: u32, merge: u32, continuation: u32) -> Result<bool> {
        let key = self.calls.path.wrapping_mul(KEY_MULTIPLIER) ^ u64::from(header);
        let blocks = Blocks { header, continuation, key };
        self.loops.depth += 1;
        self.open(Role::Loop { unrolled: true, decided: false }, merge);
        let mut guess = self.loops.guesses.remove(&key).unwrap_or_default();
        let mut foreseen = Vec::new();
        if !self.unroll(blocks, &mut guess)? {
            foreseen = self.real_loop(blocks, &mut guess)?;
            self.loops.guesses.insert(key, guess);
        }
        self.loops.depth -= 1;
        self.retire(End::Construct(header));
        let frame = self.rejoin();
        if !foreseen.is_empty() {
            // This code will be thrown away. It only has to show the enclosing loops, in this round, what changes.
            for (var, value) in foreseen {
                if self.slots.is_half(var) && var.get::<Value>().is_uniform() {
                    var.set(value);
                }
            }
            self.retire(End::Construct(header));
        }
        Ok(self.go_on(frame.has_arrivals, frame.leaks))
    }

    /// Emits turn after turn, and tells whether that brought the loop to its end. If not, it is undone.
    fn unroll(&mut self, blocks: Blocks, guess: &mut Guess) -> Result<bool> {
        if self.loops.depth >= MAX_TRYING_DEPTH {
            self.hints.tall.insert(blocks.key);
        }
        if self.hints.tall.contains(&blocks.key) {
            self.loops.too_deep += 1;
            return Ok(false);
        }
        if self.hints.rolled.contains(&blocks.key) {
            return Ok(false);
        }
        let too_deep = self.loops.too_deep;
        let own = self.frames.innermost();
        let start = self.restart();
        for _ in 0..=MAX_TURNS {
            self.frames[own].role = Role::Loop { unrolled: true, decided: false };
            let goes_on = self.turn(blocks)?;
            if self.loops.too_deep != too_deep {
                self.hints.tall.insert(blocks.key);
                if self.loops.depth == 1 {
                    break;
                }
                // The outermost loop will start again.
                self.loops.unmended_guesses += 1;
                self.leave(own, goes_on.into());
                return Ok(true);
            }
            if !goes_on {
                return Ok(true);
            }
            let frame = &self.frames[own];
            let budget = if frame.has_parked { MAX_DIVERGENT_STEPS } else { MAX_UNROLLED_STEPS };
            let decided = matches!(frame.role, Role::Loop { decided: true, .. });
            if !decided || self.budget.steps - start.steps > budget || self.is_probe && ir::emitted() > MAX_EMITTED {
                break;
            }
        }
        self.hints.rolled.insert(blocks.key);
        guess.carried.include(start.checkpoint.changes().into_iter().map(|(var, _)| var));
        self.rewind(start);
        Ok(false)
    }

    /// Where a wrong guess is left for an enclosing loop to mend, returns what the variables hold after a turn.
    fn real_loop(&mut self, blocks: Blocks, guess: &mut Guess) -> Result<Vec<(Var, Value)>> {
        let own = self.frames.innermost();
        self.frames[own].role = Role::Loop { unrolled: false, decided: false };
        self.frames[own].has_parked |= guess.parks;
        let start = self.restart();
        loop {
            let holding = self.frames.holding_lanes();
            let body = Loop::begin(&mut guess.carried);
            for (var, _) in guess.carried.values() {
                if let Some(full) = self.slots.full_half_beside(var) {
                    body.allow_stand_in(var, full);
                }
            }
            if self.turn(blocks)? {
                self.end_turn(blocks, &body, start);
            }
            let carries_all = self.confirm(&body, guess, start);
            // Lanes parked late in one turn are waiting early in the next, where jumps must not pass them by.
            let holds = carries_all && self.frames.holding_lanes() == holding;
            guess.parks = self.frames[own].has_parked;
            if self.loops.depth > 1 && self.hints.tall.contains(&blocks.key) {
                self.loops.unmended_guesses += usize::from(!holds);
                let foreseen = if holds { Vec::new() } else { guess.carried.values() };
                body.end(&guess.carried);
                return Ok(foreseen);
            }
            if holds && self.loops.unmended_guesses == start.unmended_guesses {
                body.end(&guess.carried);
                return Ok(Vec::new());
            }
            self.rewind(start);
        }
    }

    /// Whether the guess covers what the body did. If not, it is widened.
    fn confirm(&self, body: &Loop, guess: &mut Guess, start: Restart) -> bool {
        if body.confirm(&mut guess.carried) {
            guess.misses = 0;
            return true;
        }
        guess.misses += 1;
        if guess.misses >= MISSES_TO_CARRY_ALL {
            guess.carried.include(self.loops.stored[start.stored..].iter().flat_map(|slot| slot.halves()));
        }
        if guess.misses >= MISSES_TO_WIDEN_ALL {
            body.widen_all_but_counters(&mut guess.carried);
        }
        false
    }

    /// What lanes do before they go round again.
    fn end_turn(&mut self, blocks: Blocks, body: &Loop, start: Restart) {
        if self.is_probe && body.branches_on(&self.loops.polled[start.polled..]) {
            self.hints.waiting.insert(blocks.key);
        }
        if self.hints.waiting.contains(&blocks.key) && self.stage.can_give_way() {
            let turns = self.loops.waited_turns.get::<Int>() + 1;
            self.loops.waited_turns.set(turns);
            ir::when((turns & (PATIENCE - 1)).eq(0), || self.stage.give_way());
        }
        if let Some(cancelled) = self.resources.is_cancelled() {
            self.frames[EXIT_FRAME].label.jump_if_any(cancelled);
        }
    }
}
