//! What a pipeline tells of the code of one of its shaders.
//!
//! The routines that really run are made when the descriptors and the state are known. This is the shader's own share of
//! them, compiled with neither known.

use crate::routine::alone::AloneKey;
use crate::routine::compute::{ComputeKey, Walk};
use crate::routine::{Program, Specialized};
use crate::runtime::translate;
use crate::spirv::ShaderStage;
use std::sync::Arc;

pub struct Statistic {
    pub name: &'static str,
    pub description: &'static str,
    pub value: u64,
}

pub struct Listing {
    pub name: &'static str,
    pub description: &'static str,
    pub text: String,
}

pub struct Executable {
    pub statistics: Vec<Statistic>,
    pub listings: [Listing; 2],
}

impl Executable {
    pub fn new(program: &Arc<Program>) -> Executable {
        let shader = &program.shader;
        let specialized = Specialized::for_any_bindings(program);
        let (function, code) = match shader.stage {
            ShaderStage::Compute => translate(&ComputeKey(specialized, Walk::Workgroups)),
            _ => translate(&AloneKey(specialized)),
        };
        let statistic = |name, description, value: usize| Statistic { name, description, value: value as u64 };
        let statistics = vec![
            statistic("Lanes", "Invocations that run at once", shader.lanes() as usize),
            statistic("Operations", "Operations of the optimised lane IR", function.insts.len()),
            statistic("Code size", "Bytes of machine code", code.text.len()),
            statistic("Data size", "Bytes of constants", size_of_val(&code.data[..])),
            statistic(
                "Frame size",
                "Bytes of spilled values and local arrays, for all lanes",
                code.frame_bytes as usize,
            ),
            statistic("Shared memory", "Bytes of workgroup memory", shader.workgroup_bytes as usize),
            statistic("Resources", "Bindings that the code uses", shader.resources.len()),
        ];
        let listings = [
            Listing { name: "Lane IR", description: "The optimised lane IR", text: function.to_string() },
            Listing {
                name: "Machine code",
                description: "The code for this CPU",
                text: crate::jit::disassemble(&code.text),
            },
        ];
        Executable { statistics, listings }
    }
}
