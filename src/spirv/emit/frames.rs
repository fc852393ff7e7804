//! The constructs that are open, and the lanes that wait at their ends.
//!
//! Each construct is a *frame* with a target block. Lanes that head for a target while others still have work to do
//! are *parked* at its frame, and join in again when the frame ends. The mask is never empty, except in an arm that
//! touches no memory.

use super::Emitter;
use crate::ir::{self, Bool, Checkpoint, Label, Var, Word};

/// The target of a frame that no branch names.
pub const NO_BLOCK: u32 = 0;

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

impl Emitter<'_> {
    pub fn open(&mut self, role: Role, target: u32) {
        let number = self.frames.len();
        if self.parked.len() == number {
            self.parked.push(Var::zero());
        }
        let frame = Frame {
            role,
            target,
            label: Label::ahead(),
            start: Checkpoint::now(),
            entry_mask: self.mask(),
            has_parked: false,
            has_arrivals: false,
            leaks: false,
            function: if let Role::Function(_) = role { number } else { self.function_frame() },
            shadowed: self.frames_by_target.insert(target, number),
        };
        self.frames.push(frame);
    }

    /// Ends the innermost frame. Its lanes run again.
    pub fn rejoin(&mut self) -> Frame {
        let frame = self.frames.pop().expect("frames are opened and ended in pairs");
        match frame.shadowed {
            Some(outer) => self.frames_by_target.insert(frame.target, outer),
            None => self.frames_by_target.remove(&frame.target),
        };
        frame.label.bind();
        if frame.has_parked {
            let parked = self.parked[self.frames.len()];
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
        let next = self.frames.iter().rposition(Frame::holds_lanes).unwrap_or(0);
        self.frames[next].label.jump_if_none(self.mask());
    }

    fn park(&mut self, frame: usize, lanes: Bool) {
        self.parked[frame].set(self.parked[frame].get::<Bool>() | lanes);
        self.frames[frame].has_parked = true;
        self.frames[frame].has_arrivals = true;
        for inner in &mut self.frames[frame + 1..] {
            inner.leaks = true;
        }
    }

    /// Sends the running lanes for which `condition` holds to a frame's target.
    pub fn leave(&mut self, frame: usize, condition: Bool) {
        let inner = &self.frames[frame + 1..];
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
        self.park(frame, mask & condition);
        self.mask.set(mask & !condition);
        self.skip_if_empty();
    }

    /// Whether every invocation runs this point, so that the descriptors it uses are valid.
    pub fn is_unconditional(&self) -> bool {
        let is_conditional =
            |frame: &Frame| matches!(frame.role, Role::Arm | Role::Choice | Role::Loop { unrolled: false, .. });
        !self.left_early && !self.frames.iter().any(is_conditional)
    }

    pub fn function_frame(&self) -> usize {
        self.frames.last().map_or(0, |frame| frame.function)
    }

    /// The innermost frame of the present function that a branch to this block ends.
    pub fn frame_for(&self, block: u32) -> Option<usize> {
        self.frames_by_target.get(&block).copied().filter(|&frame| frame > self.function_frame())
    }
}
