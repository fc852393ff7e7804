//! The limits on what a shader may cost to emit. The probe enforces them, so that no routine has to.

use crate::ir;
use crate::spirv::{Result, refuse};

/// The most instructions that a shader may run through once its calls are inlined.
const MAX_STEPS: usize = 2_000_000;
/// The most that may be undone, as loops are tried out.
const MAX_REWOUND_STEPS: usize = 16 * MAX_STEPS;
/// The most operations of the IR.
const MAX_OPERATIONS: usize = 8_000_000;
/// SPIR-V allows 1,023 levels in each function. This bounds them and the calls together.
const MAX_DEPTH: usize = 1 << 14;
const MAX_LOCAL_BYTES: usize = 1 << 21;

/// What has been spent so far.
#[derive(Default)]
pub struct Budget {
    /// SPIR-V instructions that have been emitted, and not undone.
    pub steps: usize,
    pub rewound_steps: usize,
    /// Of one invocation's variables in memory.
    pub local_bytes: usize,
    /// Of the constructs and calls that are open.
    depth: usize,
}

impl Budget {
    pub fn check(&self) -> Result<()> {
        if self.steps > MAX_STEPS || self.rewound_steps > MAX_REWOUND_STEPS || ir::emitted() > MAX_OPERATIONS {
            refuse!(
                "the shader has more than {MAX_STEPS} instructions or {MAX_OPERATIONS} operations once its calls are inlined"
            );
        }
        Ok(())
    }

    pub fn check_locals(&self) -> Result<()> {
        if self.local_bytes > MAX_LOCAL_BYTES {
            refuse!("an invocation's variables take more than {MAX_LOCAL_BYTES} bytes");
        }
        Ok(())
    }

    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            refuse!("control flow and calls nest more than {MAX_DEPTH} deep");
        }
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}
