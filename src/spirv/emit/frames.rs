//! The constructs that are open, and the lanes that wait at their ends.
//!
//! Each construct is a *frame* with a target block. Lanes that head for a target while others still have work to do
//! are *parked* at its frame, and join in again when the frame ends. The mask is never empty, except in an arm that
//! touches no memory.

use super::Emitter;
use crate::ir::{self, Bool, Checkpoint, Label, Var, Word};
use crate::numbered::NumberMap;
use std::ops::{Index, IndexMut};

/// The target of a frame that no branch names.
pub const NO_BLOCK: u32 = 0;
/// The outermost frame, whose role is `Exit`.
pub const EXIT_FRAME: usize = 0;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Where discarded lanes go.
    Exit,
    Function(u32),
    /// One way of a branch on which lanes differ. The lanes of the other ways wait meanwhile.
    Arm,
    /// The target of a branch that is decided at run time.
    Choice,
    /// The target of a branch that is decided by constants, or a part of a loop.
    Certain,
    Loop {
        unrolled: bool,
        /// Whether constants have decided in this turn if the loop goes on.
        decided: bool,
    },
}

pub struct Frame {
    pub role: Role,
    pub target: u32,
    pub label: Label,
    pub start: Checkpoint,
    pub entry_mask: Bool,
    pub has_parked: bool,
    /// Whether any lanes reach the target, parked or by a jump.
    pub has_arrivals: bool,
    /// Whether lanes that entered have been parked at a frame further out.
    pub leaks: bool,
    /// The innermost frame of a function, this one included.
    function: usize,
    /// The next frame outwards that has the same target.
    shadowed: Option<usize>,
}

impl Frame {
    pub fn holds_lanes(&self) -> bool {
        self.has_parked || self.role == Role::Arm
    }
}

/// The open frames. A frame's number is its depth.
#[derive(Default)]
pub struct Frames {
    open: Vec<Frame>,
    /// The innermost frame with each target.
    by_target: NumberMap<u32, usize>,
    /// A variable for the lanes that wait at each depth.
    parked: Vec<Var>,
}

impl Index<usize> for Frames {
    type Output = Frame;

    fn index(&self, number: usize) -> &Frame {
        &self.open[number]
    }
}

impl IndexMut<usize> for Frames {
    fn index_mut(&mut self, number: usize) -> &mut Frame {
        &mut self.open[number]
    }
}

impl Frames {
    fn push(&mut self, role: Role, target: u32, entry_mask: Bool) {
        let number = self.open.len();
        if self.parked.len() == number {
            self.parked.push(Var::zero());
        }
        let frame = Frame {
            role,
            target,
            label: Label::ahead(),
            start: Checkpoint::now(),
            entry_mask,
            has_parked: false,
            has_arrivals: false,
            leaks: false,
            function: if let Role::Function(_) = role { number } else { self.function() },
            shadowed: self.by_target.insert(target, number),
        };
        self.open.push(frame);
    }

    fn pop(&mut self) -> Frame {
        let frame = self.open.pop().expect("frames are opened and ended in pairs");
        match frame.shadowed {
            Some(outer) => self.by_target.insert(frame.target, outer),
            None => self.by_target.remove(&frame.target),
        };
        frame
    }

    fn park(&mut self, frame: usize, lanes: Bool) {
        self.parked[frame].set(self.parked[frame].get::<Bool>() | lanes);
        self.open[frame].has_parked = true;
        self.open[frame].has_arrivals = true;
        for inner in &mut self.open[frame + 1..] {
            inner.leaks = true;
        }
    }

    pub fn innermost(&self) -> usize {
        self.open.len() - 1
    }

    pub fn innermost_loop(&mut self) -> Option<&mut Frame> {
        self.open.iter_mut().rfind(|frame| matches!(frame.role, Role::Loop { .. }))
    }

    /// The frame of the present function.
    pub fn function(&self) -> usize {
        self.open.last().map_or(EXIT_FRAME, |frame| frame.function)
    }

    /// The innermost frame of the present function that a branch to this block ends.
    pub fn ended_by(&self, block: u32) -> Option<usize> {
        self.by_target.get(&block).copied().filter(|&frame| frame > self.function())
    }

    /// How many frames have lanes waiting.
    pub fn holding_lanes(&self) -> usize {
        self.open.iter().filter(|frame| frame.holds_lanes()).count()
    }
}

impl Emitter<'_> {
    pub fn open(&mut self, role: Role, target: u32) {
        self.frames.push(role, target, self.mask());
    }

    /// Ends the innermost frame. Its lanes run again.
    pub fn rejoin(&mut self) -> Frame {
        let depth = self.frames.innermost();
        let frame = self.frames.pop();
        frame.label.bind();
        if frame.has_parked {
            let parked = self.frames.parked[depth];
            self.mask.set(self.mask() | parked.get::<Bool>());
            parked.set(Bool::from(false));
            self.activate_all_lanes(frame.start);
        }
        if !frame.leaks {
            self.mask.set(frame.entry_mask);
        }
        frame.start.condense();
        frame
    }

    /// Ends the innermost frame, and tells whether its target is reached.
    pub fn close(&mut self) -> bool {
        let frame = self.rejoin();
        self.go_on(frame.has_arrivals, frame.leaks)
    }

    /// Goes on at the target of a frame that has ended, and tells whether that is reached.
    pub fn go_on(&mut self, has_arrivals: bool, may_be_empty: bool) -> bool {
        if !has_arrivals {
            self.mask.set(Bool::from(false));
        }
        if !has_arrivals || may_be_empty {
            self.skip_if_empty();
        }
        ir::reachable()
    }

    /// Jumps to the next lanes that wait, if none is running.
    pub fn skip_if_empty(&mut self) {
        let next = self.frames.open.iter().rposition(Frame::holds_lanes).unwrap_or(EXIT_FRAME);
        self.frames[next].label.jump_if_none(self.mask());
    }

    /// Sends the running lanes for which `condition` holds to a frame's target.
    pub fn leave(&mut self, frame: usize, condition: Bool) {
        let inner = &self.frames.open[frame + 1..];
        let conditional =
            condition.constant().is_none() || inner.iter().any(|frame| matches!(frame.role, Role::Arm | Role::Choice));
        self.left_early |= conditional && !matches!(self.frames[frame].role, Role::Arm | Role::Choice);
        if condition.constant() == Some(0) {
            return;
        }
        if condition.is_uniform() && !inner.iter().any(Frame::holds_lanes) {
            self.frames[frame].has_arrivals = true;
            return self.frames[frame].label.jump_if_any(condition);
        }
        let mask = self.mask();
        self.frames.park(frame, mask & condition);
        self.mask.set(mask & !condition);
        self.skip_if_empty();
    }

    /// Whether the lanes that run this point are all that started.
    pub fn is_converged(&self) -> bool {
        self.mask() == self.frames[EXIT_FRAME].entry_mask
    }

    /// Whether every invocation runs this point, so that the descriptors it uses are valid.
    pub fn is_unconditional(&self) -> bool {
        let is_conditional =
            |frame: &Frame| matches!(frame.role, Role::Arm | Role::Choice | Role::Loop { unrolled: false, .. });
        !self.left_early && !self.frames.open.iter().any(is_conditional)
    }
}
