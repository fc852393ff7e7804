//! The sanitizer: every check, its shadow state and its findings. `debugPrintfEXT` comes this way too.
//!
//! Routines raise events, which each worker's `Checker` answers. The queue tells of commands, barriers and the accesses
//! that need no shader, and the entry points of objects and of what the host waits for.
//!
//! No check reports what it is not sure of. Where it cannot tell, or runs out of room, it misses a bug instead.

mod barriers;
mod bounds;
mod command;
mod descriptors;
pub mod emitted;
mod findings;
mod fixed;
pub mod live;
pub mod memory;
mod non_finite;
pub mod order;
pub mod presentation;
mod printf;
mod races;
mod rays;
mod shared_memory;
mod source;
mod touches;
pub mod unwritten;
mod workgroup;

pub use barriers::{Access, Origin};
pub use command::{Command, Launch, Subpass};
pub use findings::{read_suppressions, save_counts, summarize};
pub use fixed::FixedAccesses;

use crate::ir::helper::Rows;
use crate::resource::{Bindings, ResourceSource};
use crate::settings::{Kind, SETTINGS};
use crate::spirv::event::{self, Event, INVOCATION_ROW, MASK_ROW, OPERAND_ROW, POSITION_ROW, REAL_ROW};
use crate::spirv::{Resource, ShaderStage, SpirvShader};
use findings::{Key, Report};
use source::Instruction;
use std::sync::Arc;

/// Whether the queues must tell of their commands.
#[inline]
pub fn watches_commands() -> bool {
    SETTINGS.check || SETTINGS.junk.is_some()
}

/// Whether what barriers and render passes say must be recorded.
#[inline]
pub fn wants_notes() -> bool {
    SETTINGS.checks.has(Kind::MissingBarrier) || unwritten::fills()
}

/// A submission starts to run, which the host made when it knew this much.
pub fn settle(known: &order::Clock) {
    order::order().timeline.settle(known);
    barriers::tidy();
}

fn watch_frees() {
    crate::resource::watch_frees(|span| {
        live::LIVE.write().free_memory(span);
        memory::remove(span);
    });
}

/// What one worker remembers between events.
#[derive(Default)]
pub struct Checker {
    workgroup: workgroup::Workgroup,
    shared_memory: shared_memory::SharedMemory,
    touches: touches::Touches,
    loads: unwritten::Loads,
    printer: printf::Printer,
    structures: rays::Structures,
}

/// An event, and the shader that raised it.
pub struct Raised<'a, 'b> {
    pub shader: &'a Arc<SpirvShader>,
    /// For each of the shader's resources.
    pub sources: &'a [ResourceSource],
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
            Event::Ray => self.structures.check_rays(&mut raised),
            Event::Arguments => self.printer.collect(&raised),
            Event::Print => self.printer.print(&raised),
            // Chunks that a time limit has stopped leave the others at their barriers.
            _ if raised.is_cancelled => {}
            Event::Start => self.workgroup.start(&raised),
            Event::Shared => self.shared_memory.access(&raised, &self.workgroup),
            Event::Touch => self.touches.answer(&raised, &self.workgroup),
            Event::Suspect => self.loads.suspect(&raised, &mut self.touches.nearby),
            Event::Compute => self.loads.compute(&raised),
            Event::NonFinite => non_finite::written(&raised),
            Event::Release => races::release(&raised, &self.workgroup),
            Event::Acquire => races::acquire(&raised, &self.workgroup),
            Event::Barrier => self.workgroup.barrier(&raised),
            Event::SubgroupBarrier => self.workgroup.subgroup_barrier(&raised),
            Event::End => self.workgroup.end(&raised),
        }
    }
}

fn long(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn verb(access: event::Access) -> &'static str {
    use event::Access;
    match access {
        Access::Read => "reads",
        Access::Write => "writes",
        Access::Atomic => "atomically accesses",
    }
}

impl Raised<'_, '_> {
    fn launch(&self) -> Option<&Launch> {
        self.bindings.launch.as_ref()?.downcast_ref()
    }

    fn instruction(&self, position: u32) -> Instruction {
        Instruction { shader: self.shader.clone(), position }
    }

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

    /// One operand of every lane.
    #[inline]
    fn operand_row(&self, number: usize) -> &[u32] {
        self.row(OPERAND_ROW + number)
    }

    #[inline]
    fn row(&self, number: usize) -> &[u32] {
        &self.rows.words[number * self.rows.lanes..][..self.rows.lanes]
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

    fn key(&self, position: u32, kind: Kind) -> Key {
        Key { hash: self.shader.module.hash, position, kind }
    }

    fn describe(&self, position: u32, invocation: [u32; 3], deed: String) -> Report {
        let place = self.describe_position(position);
        let invocation = self.describe_invocation(invocation);
        let labels = self.launch().map_or(String::new(), |launch| launch.command.under_labels());
        let message = format!("{place}: {invocation} {deed}, in {}{labels}", self.name);
        let instruction = self.instruction(position);
        Report { message, site: instruction.site(), instruction: Some(instruction), is_robust: false }
    }

    /// Reports what an invocation did at an instruction. `deed` is called only for the first of a kind there.
    pub fn report_at(&self, position: u32, kind: Kind, invocation: [u32; 3], deed: impl FnOnce() -> String) {
        findings::report(self.key(position, kind), || self.describe(position, invocation, deed()));
    }

    fn report(&self, kind: Kind, lane: usize, deed: impl FnOnce() -> String) {
        self.report_at(self.position(), kind, self.invocation(lane), deed);
    }

    /// `is_robust` says whether robust buffer or image access defines what comes of it.
    fn report_out_of_range(&self, lane: usize, is_robust: bool, deed: impl FnOnce() -> String) {
        let describe = || Report { is_robust, ..self.describe(self.position(), self.invocation(lane), deed()) };
        findings::report(self.key(self.position(), Kind::OutOfRange), describe);
    }
}
