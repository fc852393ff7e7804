//! The sanitizer's code in a shader. Bounds are tested inline, and the rest is left to the driver.
//!
//! The probe has no checks, so a check must never refuse a shader: where it cannot be made, it is left out.

use super::marks::Loaded;
use super::non_finite::Makers;
use super::object::ORIGIN_WORD;
use super::{Call, Emitter, Object, Place};
use crate::ir::{self, Bool, Float, Helper, Int, Value, Word};
use crate::settings::{self, Kind as Check};
use crate::spirv::conduct::Conduct;
use crate::spirv::event::{Access, BAD_DESCRIPTOR, Event, OPERAND_ROW, USAGE_BITS, Usage};
use crate::spirv::family::is_atomic;
use crate::spirv::functions::Chain;
use crate::spirv::shader::Global;
use crate::spirv::types::{ImageType, Kind, MatrixLayout};
use crate::spirv::{
    At, BindPoint, BuiltIn, Descriptor, Dimension, ImageAccess, ImageInstruction, ImageOperation, Io, Result,
    ShaderStage,
};
use rspirv::spirv::{Op, Scope, StorageClass};
use rustc_hash::FxHashMap;

pub struct Checks {
    pub kinds: settings::Checks,
    pub conduct: Conduct,
    /// The values that may be the mark of unwritten memory.
    pub loaded: FxHashMap<Value, Loaded>,
    /// Present if NaNs and infinities are looked for.
    pub makers: Option<Makers>,
    invocation: [Int; 3],
    /// The variable that each pointer leads into.
    origins: FxHashMap<u32, u32>,
    /// For the present instruction: its device addresses, as bounded pointers into their buffers.
    pub bounded: Vec<(u32, Object)>,
}

fn number(value: usize) -> Int {
    (value as u32).into()
}

impl Emitter<'_> {
    pub fn event(&self, event: Event, mask: Bool, operands: &[Int], results: usize) -> Vec<Value> {
        let invocation = self.checks.as_ref().map_or([0.into(); 3], |checks| checks.invocation);
        let position = Int::from(self.current.map_or(0, |instruction| instruction.position));
        let header = [mask.0, (mask & !self.helpers()).0, position.0];
        let rows: Vec<Value> = header.into_iter().chain(invocation.iter().chain(operands).map(|word| word.0)).collect();
        ir::call(Helper::Event { event: event as u32 }, &rows, results)
    }

    pub(super) fn report(&self, event: Event, fails: Bool, operands: &[Int]) {
        let lanes = self.writers() & fails;
        ir::when(lanes, || _ = self.event(event, lanes, operands, 0));
    }

    pub fn begin_checks(&mut self) {
        let kinds = self.resources.checks();
        if !kinds.any() {
            return;
        }
        let stage = self.shader.stage;
        let mut input = |built_in, component| self.input(Io::built_in(built_in, component), 0.into(), At::Declared);
        let none = Int::from(0).0;
        let invocation = match stage {
            ShaderStage::Vertex => [input(BuiltIn::VertexIndex, 0), input(BuiltIn::InstanceIndex, 0), none],
            ShaderStage::Fragment => {
                let [x, y] = [0, 1].map(|axis| Float(input(BuiltIn::FragCoord, axis)).to_int().0);
                [x, y, none]
            }
            ShaderStage::TessellationEvaluation => [input(BuiltIn::PrimitiveId, 0), none, none],
            ShaderStage::TessellationControl | ShaderStage::Geometry => {
                [input(BuiltIn::PrimitiveId, 0), input(BuiltIn::InvocationId, 0), none]
            }
            _ if stage.bind_point() == BindPoint::RayTracing => [0, 1, 2].map(|axis| input(BuiltIn::LaunchIdKHR, axis)),
            _ => [0, 1, 2].map(|axis| input(BuiltIn::GlobalInvocationId, axis)),
        };
        self.checks = Some(Checks {
            kinds,
            conduct: self.shader.conduct(),
            loaded: FxHashMap::default(),
            makers: kinds.has(Check::NonFinite).then(Makers::default),
            invocation: invocation.map(Int),
            origins: FxHashMap::default(),
            bounded: vec![],
        });
        self.mark_workgroup(Event::Start);
    }

    fn checks_any_of(&self, kinds: &[Check]) -> bool {
        self.checks.as_ref().is_some_and(|checks| checks.kinds.has_any_of(kinds))
    }

    /// Takes the words of a `Ray`, and replaces the address of a structure that cannot be used.
    pub fn check_ray(&self, words: &mut [Value]) {
        if self.checks_any_of(&[Check::BadRay, Check::BadStructure]) {
            let operands: Vec<Int> = words.iter().copied().map(Int).collect();
            let address = self.event(Event::Ray, self.mask(), &operands, 2);
            words[..2].copy_from_slice(&address);
        }
    }

    fn checks_workgroup(&self) -> bool {
        let shader = self.shader;
        self.checks_any_of(&[Check::UnwrittenShared, Check::SharedRace, Check::DivergentBarrier, Check::DataRace])
            && shader.stage.has_workgroups()
            && (shader.has_barriers || shader.workgroup_bytes > 0)
    }

    pub fn mark_workgroup(&self, event: Event) {
        if self.checks_workgroup() && ir::reachable() {
            self.event(event, self.invocation.mask, &[], 0);
        }
    }

    /// Checks an instruction before it is emitted.
    pub fn check(&mut self, call: Call) {
        if let Some(checks) = &mut self.checks {
            checks.bounded.clear();
            self.check_operands(call);
            self.note_release(call);
            self.trace_operands(call);
            _ = self.check_instruction(call);
        }
    }

    pub(super) fn origin(&self, pointer: u32) -> u32 {
        match self.shader.module.definition(pointer) {
            Some(definition) if matches!(definition.op, Op::Variable | Op::UntypedVariableKHR) => pointer,
            _ => self.checks.as_ref().and_then(|checks| checks.origins.get(&pointer).copied()).unwrap_or(0),
        }
    }

    fn inherit_origin(&mut self, pointer: u32, from: u32) {
        let origin = self.origin(from);
        self.checks.iter_mut().for_each(|checks| _ = checks.origins.insert(pointer, origin));
    }

    fn check_instruction(&mut self, call: Call) -> Result<()> {
        use Op::*;
        let args = call.args;
        match call.op {
            op if let Some(chain) = Chain::of(op, args) => {
                self.inherit_origin(call.id, *chain.base);
                self.check_indices(chain)?;
            }
            CopyObject => self.inherit_origin(call.id, args[0]),
            FunctionCall => {
                let parameters = self.shader.functions.function(args[0])?.parameters.iter();
                parameters.zip(&args[1..]).for_each(|(&parameter, &argument)| self.inherit_origin(parameter, argument));
            }
            Load => self.check_access(call, args[0], Access::Read, true)?,
            Store => self.check_access(call, args[0], Access::Write, false)?,
            CopyMemory => {
                self.check_access(call, args[1], Access::Read, true)?;
                self.check_access(call, args[0], Access::Write, false)?;
            }
            ArrayLength | UntypedArrayLengthKHR => {
                if let [low, high, size, offset, ..] = self.pointer(args[args.len() - 2])?.words[..] {
                    let operands =
                        [0.into(), number(Access::Read as usize), Int(low), Int(high), Int(size), Int(offset)];
                    self.report(Event::BadOffset, Int(high).lt(0), &[&operands[..], &[0.into()]].concat());
                }
            }
            TraceRayKHR => self.touch_structure(args[0])?,
            RayQueryInitializeKHR => self.touch_structure(args[1])?,
            ControlBarrier if self.checks_workgroup() => {
                let is_whole = self.shader.scalar_constant(args[0])? == Scope::Workgroup as u32;
                let event = if is_whole { Event::Barrier } else { Event::SubgroupBarrier };
                self.event(event, self.mask(), &[(self.calls.path as u32).into()], 0);
            }
            op if is_atomic(op) => {
                self.check_access(call, args[0], Access::Atomic, !matches!(op, AtomicStore | AtomicExchange))?
            }
            _ => {}
        }
        Ok(())
    }

    fn check_indices(&self, chain: Chain) -> Result<()> {
        let (class, pointee) = self.shader.types.pointer(self.shader.type_of(*chain.base)?)?;
        let mut ty = chain.base_type.unwrap_or(pointee);
        // Behind a device address, arrays of one element commonly stand for any number.
        if class == StorageClass::PhysicalStorageBuffer || !self.checks_any_of(&[Check::OutOfRange]) {
            return Ok(());
        }
        let mut is_descriptor = matches!(self.pointer(*chain.base)?.place, Place::Descriptors(_));
        for &id in chain.indices {
            is_descriptor &= matches!(self.ty(ty)?.kind, Kind::Array { .. });
            let part = self.shader.types.part(ty, self.shader.scalar_constant(id).ok(), MatrixLayout::default())?;
            ty = part.ty;
            let Some(count) = part.count.filter(|_| !is_descriptor) else { continue };
            // The buffer's size bounds a runtime array, unless the offset wraps around.
            let most_bytes = if self.resources.reach().by_descriptor { u32::MAX } else { 1 << 31 };
            let (index, limit) = (self.index(id)?, if count == 0 { most_bytes / part.bytes.max(1) } else { count });
            self.report(Event::BadIndex, !index.below(limit), &[self.origin(*chain.base).into(), index, count.into()]);
        }
        Ok(())
    }

    /// `reads` says whether the result depends on what the memory held.
    fn check_access(&mut self, call: Call, id: u32, access: Access, reads: bool) -> Result<()> {
        let pointer = self.pointer(id)?;
        let Place::Memory { matrix, .. } = pointer.place else { return Ok(()) };
        let extents = self.extents(self.accessed_type(call)?, matrix)?;
        if let Some(bounded) = self.check_extents(id, pointer, &extents, access, reads) {
            self.checks.iter_mut().for_each(|checks| checks.bounded.push((id, bounded.clone())));
        }
        Ok(())
    }

    /// The pointer through which `bytes` bytes may be reached, where they lie at some distance from what `id` points to.
    pub fn checked_piece(&self, id: u32, pointer: Object, bytes: u32, access: Access) -> Object {
        let check = |_| self.check_extents(id, pointer.clone(), &[(0, bytes)], access, matches!(access, Access::Read));
        self.checks.as_ref().and_then(check).unwrap_or(pointer)
    }

    /// Returns a bounded pointer to use in place of a device address.
    fn check_extents(
        &self,
        id: u32,
        pointer: Object,
        extents: &[(u32, u32)],
        access: Access,
        reads: bool,
    ) -> Option<Object> {
        let (Place::Memory { class, matrix }, &[low, high, size, offset, ..]) = (pointer.place, &pointer.words[..])
        else {
            return None;
        };
        let ([low, high, size, offset], variable) = ([low, high, size, offset].map(Int), self.origin(id));
        self.touch_memory(variable, &pointer, extents, access, reads);
        let (access, end) =
            (number(access as usize), extents.iter().map(|&(start, bytes)| start.saturating_add(bytes)).max()?);
        let has_known_origin = pointer.words.get(ORIGIN_WORD).is_some_and(|&tag| Int(tag).constant().is_some());
        let is_by_address = has_known_origin && self.may_be_unbounded(&pointer);
        match if is_by_address { StorageClass::PhysicalStorageBuffer } else { class } {
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                let fails = size.below(end) | (size - end).below(offset);
                self.report(Event::BadOffset, fails, &[variable.into(), access, low, high, size, offset, end.into()]);
            }
            StorageClass::PhysicalStorageBuffer if self.checks_any_of(&[Check::BadAddress]) => {
                let address = pointer.address().words();
                let operands = [access, Int(address[0]), Int(address[1]), end.into()];
                let words = self.event(Event::DeviceAddress, self.mask(), &operands, 4).into_iter().collect();
                return Some(Object { words, place: Place::Memory { class: StorageClass::StorageBuffer, matrix } });
            }
            StorageClass::Workgroup
                if self.checks_workgroup() && self.checks_any_of(&[Check::UnwrittenShared, Check::SharedRace]) =>
            {
                let (start, is_zeroed) = self.shared_variable(variable);
                let hands_off = number(self.follows_handoffs().into());
                for &(at, bytes) in extents {
                    let may_be_unwritten = number((is_zeroed || !reads).into());
                    let operands =
                        [variable.into(), access, offset + at, bytes.into(), start.into(), may_be_unwritten, hands_off];
                    self.event(Event::Shared, self.mask(), &operands, 0);
                }
            }
            _ => {}
        }
        None
    }

    /// Where a shared variable starts, and whether it or one that it may lie over has an initializer.
    fn shared_variable(&self, variable: u32) -> (u32, bool) {
        let globals = &self.shader.globals;
        let start_of =
            |id| if let Some(&Global::Workgroup { offset }) = globals.get(&id) { Some(offset) } else { None };
        let start = start_of(variable);
        let overlaps = |id: &&u32| start_of(**id).is_some_and(|own| start.is_none_or(|start| start == own));
        let has_initializer = |&id: &u32| matches!(self.shader.variable(id), Ok((_, _, Some(_))));
        let is_given = self.shader.stage == ShaderStage::Mesh && self.shader.is_payload(variable);
        (start.unwrap_or(0), is_given || globals.keys().filter(overlaps).any(has_initializer))
    }

    /// A buffer's address and size, or the mark of a bad descriptor.
    pub fn checked_buffer(&self, descriptor: Descriptor, class: StorageClass, mask: Bool) -> [Int; 3] {
        let [low, high, size] = self.resources.buffer(descriptor, mask);
        if self.checks.is_none() {
            return [low, high, size];
        }
        let usage = if class == StorageClass::Uniform { Usage::UniformBuffer } else { Usage::StorageBuffer };
        let mark = BAD_DESCRIPTOR | (descriptor.resource as u32) << USAGE_BITS | usage as u32;
        let is_good = self.is_good(descriptor, usage);
        [is_good.select(low, descriptor.index), is_good.select(high, mark.into()), is_good.keep(size)]
    }

    /// The question has nothing of the invocation in it, so it leaves every loop that does not change the index.
    fn is_good(&self, Descriptor { resource, index }: Descriptor, usage: Usage) -> Bool {
        let mut rows = vec![super::zero(); OPERAND_ROW];
        rows.extend([number(resource), number(usage as usize), index].map(|word| word.0));
        Int(ir::call(Helper::Query { event: Event::TestDescriptor as u32 }, &rows, 1)[0]).ne(0)
    }

    /// The descriptors that an image instruction may use: a bad one is replaced by a null one.
    pub fn checked_image(
        &self,
        access: &ImageAccess,
        ty: ImageType,
        image: Descriptor,
        sampler: Option<Descriptor>,
    ) -> (Descriptor, Option<Descriptor>) {
        if self.checks.is_none() {
            return (image, sampler);
        }
        let checked = |descriptor: Descriptor, usage| {
            let is_good = self.is_good(descriptor, usage);
            let operands = [number(descriptor.resource), number(usage as usize), descriptor.index];
            self.report(Event::BadDescriptor, !is_good, &operands);
            Descriptor { index: is_good.select(descriptor.index, u32::MAX.into()), ..descriptor }
        };
        let image = checked(image, Usage::of_image(ty));
        if !ty.subpass && self.checks_any_of(&[Check::OutOfRange]) {
            self.check_texel(access, ty, image);
        }
        (image, sampler.map(|sampler| checked(sampler, Usage::Sampler)))
    }

    fn check_texel(&self, access: &ImageAccess, ty: ImageType, image: Descriptor) {
        let kind = match access.instruction.operation {
            ImageOperation::Fetch | ImageOperation::Read => Access::Read,
            ImageOperation::Write => Access::Write,
            ImageOperation::Address => Access::Atomic,
            _ => return,
        };
        // A cube's faces are addressed as layers.
        let (dimension, arrayed) =
            if ty.dimension == Dimension::Cube { (Dimension::Two, true) } else { (ty.dimension, ty.arrayed) };
        let instruction = |operation| ImageInstruction::new(operation, dimension, arrayed);
        let query = |operation, lod: Int| {
            let query = ImageAccess { lod: lod.0, ..ImageAccess::new(instruction(operation), access.mask) };
            self.resources.image(&query, image, None, ir::Stability::ReadOnly).map(Int)
        };
        let (layer, zero) = (Int(access.lod), Int::from(0));
        let size = query(ImageOperation::Size, if ty.multisampled { zero } else { layer });
        let layers = query(if ty.multisampled { ImageOperation::Samples } else { ImageOperation::Levels }, zero)[0];
        let axes = (instruction(ImageOperation::Size).axes() + usize::from(arrayed)).min(3);
        let at: [Int; 3] = std::array::from_fn(|axis| Int(access.coordinates[axis]) + access.offset[axis]);
        let inside = (0..axes).fold(layer.below(layers), |inside, axis| inside & at[axis].below(size[axis]));
        let (first, last) = ([image.resource, kind as usize].map(number), [axes, ty.multisampled.into()].map(number));
        // A null descriptor has no size, and may be used anywhere.
        self.report(
            Event::BadTexel,
            !inside & layers.ne(0),
            &[&first[..], &at, &[layer], &size[..3], &[layers], &last, &[image.index]].concat(),
        );
    }
}
