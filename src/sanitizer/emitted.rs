//! What shaders hand to the driver: the counts and indices of meshes, and the addresses in generated commands.
//!
//! The driver keeps these in bounds itself, so a check only has to say that it had to.

use super::findings::{self, Report};
use super::live::LIVE;
use crate::settings::{Kind, SETTINGS};
use crate::spirv::SpirvShader;
use std::fmt::Display;

/// What a task or mesh workgroup may get wrong.
#[derive(Clone, Copy)]
pub enum Excess {
    Workgroups([u32; 3]),
    Outputs { vertices: u32, primitives: u32 },
    Index { primitive: usize, vertex: u32, vertices: u32 },
}

fn report(kind: Kind, site: String, message: impl FnOnce() -> String) {
    findings::report_at_site(kind, site, |site| Report {
        message: message(),
        site,
        instruction: None,
        is_robust: false,
    });
}

/// `program` names the shader.
#[cold]
pub fn report_excess(shader: &SpirvShader, program: &dyn Display, [x, y, z]: [u32; 3], excess: Excess) {
    let (part, deed) = match excess {
        Excess::Workgroups([x, y, z]) => {
            ("launch", format!("launches {x} by {y} by {z} workgroups, which is past the limit"))
        }
        Excess::Outputs { vertices, primitives } => {
            let [max_vertices, max_primitives] = shader.mesh_limits();
            let declared = format!("{max_vertices} and {max_primitives}");
            ("counts", format!("emits {vertices} vertices and {primitives} primitives, but declares {declared}"))
        }
        Excess::Index { primitive, vertex, vertices } => {
            ("indices", format!("gives primitive {primitive} the vertex {vertex}, but emits {vertices} vertices"))
        }
    };
    report(Kind::OutOfRange, format!("the {part} of {program}"), || {
        format!("workgroup ({x}, {y}, {z}) of {program} {deed}")
    });
}

/// Reports the bytes that a generated command names, unless one buffer has them all.
pub fn check_generated_range(address: u64, bytes: u64) {
    if SETTINGS.check && address != 0 && bytes != 0 && LIVE.read().buffer_at(address, bytes).is_none() {
        let message = || format!("a generated command names {bytes} bytes at {address:#x}, which no buffer has");
        report(Kind::BadAddress, "a generated command".into(), message);
    }
}
