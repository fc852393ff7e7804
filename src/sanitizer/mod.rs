//! The driver's side of the sanitizer and of `debugPrintfEXT`: it answers the events that routines raise.

mod bounds;
mod descriptors;
mod findings;
pub mod live;
mod printf;
mod workgroup;

pub use findings::{save_counts, summarize};

use crate::ir::helper::Rows;
use crate::resource::{Binding, Bindings};
use crate::spirv::event::{Access, Event, INVOCATION_ROW, MASK_ROW, OPERAND_ROW, POSITION_ROW, REAL_ROW};
use crate::spirv::{Resource, ShaderStage, SpirvShader};
use findings::Kind;

/// What one worker remembers between events.
#[derive(Default)]
pub struct Checker {
    workgroup: workgroup::Workgroup,
    printer: printf::Printer,
}

/// An event, and the shader that raised it.
pub struct Raised<'a, 'b> {
    pub shader: &'a SpirvShader,
    /// For each of the shader's resources.
    pub layout: &'a [Option<Binding>],
    /// Names the shader for a message.
    pub name: &'a dyn std::fmt::Display,
    pub bindings: &'a Bindings,
    pub rows: &'a mut Rows<'b>,
    pub is_cancelled: bool,
}

impl Checker {
    pub fn answer(&mut self, event: Event, mut raised: Raised) {
        match event {
            Event::BadIndex => bounds::bad_index(&raised),
            Event::BadOffset => bounds::bad_offset(&raised),
            Event::BadTexel => bounds::bad_texel(&raised),
            Event::DeviceAddress => bounds::device_address(&mut raised),
            Event::TestDescriptor => descriptors::test(&mut raised),
            Event::BadDescriptor => descriptors::bad_descriptor(&raised),
            Event::Arguments => self.printer.collect(&raised),
            Event::Print => self.printer.print(&raised),
            // Chunks that a time limit has stopped leave the others at their barriers.
            _ if raised.is_cancelled => {}
            Event::Start => self.workgroup.start(&raised),
            Event::Shared => self.workgroup.access(&raised),
            Event::Barrier => self.workgroup.barrier(&raised),
            Event::SubgroupBarrier => self.workgroup.subgroup_barrier(&raised),
            Event::End => self.workgroup.end(&raised),
        }
    }
}

fn verb(access: Access) -> &'static str {
    match access {
        Access::Read => "reads",
        Access::Write => "writes",
        Access::Atomic => "atomically accesses",
    }
}

impl Raised<'_, '_> {
    fn is_running(&self, lane: usize) -> bool {
        self.rows.get(MASK_ROW, lane) != 0
    }

    fn is_real(&self, lane: usize) -> bool {
        self.rows.get(REAL_ROW, lane) != 0
    }

    fn real_lanes(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.lanes).filter(|&lane| self.is_real(lane))
    }

    fn operands<const COUNT: usize>(&self, lane: usize) -> [u32; COUNT] {
        std::array::from_fn(|number| self.rows.get(OPERAND_ROW + number, lane))
    }

    /// From the last lane, which results overwrite last.
    fn position(&self) -> u32 {
        self.rows.get(POSITION_ROW, self.rows.lanes - 1)
    }

    fn invocation(&self, lane: usize) -> [u32; 3] {
        std::array::from_fn(|number| self.rows.get(INVOCATION_ROW + number, lane))
    }

    fn describe_invocation(&self, [x, y, z]: [u32; 3]) -> String {
        match self.shader.stage {
            ShaderStage::Vertex => format!("vertex {x} of instance {y}"),
            ShaderStage::Fragment => format!("fragment ({x}, {y})"),
            ShaderStage::TessellationEvaluation => format!("a point of patch {x}"),
            ShaderStage::TessellationControl => format!("invocation {y} of patch {x}"),
            ShaderStage::Geometry => format!("invocation {y} of primitive {x}"),
            _ => format!("invocation ({x}, {y}, {z})"),
        }
    }

    fn describe_position(&self, position: u32) -> String {
        match self.shader.line_at(position) {
            Some((file, line)) if file.is_empty() => format!("line {line}"),
            Some((file, line)) => format!("{}:{line}", file.replace(char::is_control, "?")),
            None => format!("word {position} of the SPIR-V"),
        }
    }

    fn describe_variable(&self, variable: u32) -> String {
        let shader = self.shader;
        match (shader.name_of(variable), shader.resource_of(variable)) {
            (Some(name), Some(Resource { set, binding, .. })) => format!("{name:?} (set {set}, binding {binding})"),
            (None, Some(Resource { set, binding, .. })) => format!("set {set}, binding {binding}"),
            (Some(name), None) => format!("{name:?}"),
            (None, None) if variable == 0 => "what a pointer leads to".into(),
            (None, None) => format!("%{variable}"),
        }
    }

    /// Reports what an invocation did at an instruction. `deed` is called only for the first of a kind there.
    fn report_at(&self, position: u32, kind: Kind, invocation: [u32; 3], deed: impl FnOnce() -> String) {
        findings::report((self.shader.module.hash, position, kind), || {
            let (place, invocation) = (self.describe_position(position), self.describe_invocation(invocation));
            format!("{place}: {invocation} {}, in {}", deed(), self.name)
        });
    }

    fn report(&self, kind: Kind, lane: usize, deed: impl FnOnce() -> String) {
        self.report_at(self.position(), kind, self.invocation(lane), deed);
    }
}
