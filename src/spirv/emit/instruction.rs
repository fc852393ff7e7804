//! Sends each instruction of a block to the code that emits it.

use super::{Call, Emitter, Object};
use crate::ir::{self, Helper, Int, Word};
use crate::spirv::family::Family;
use crate::spirv::functions::Chain;
use crate::spirv::{OrRefuse, Result, refuse};
use rspirv::spirv::{Op, StorageClass};

impl<'a> Emitter<'a> {
    /// Makes the instruction with this number the present one.
    pub fn step(&mut self, number: usize) -> Result<Call<'a>> {
        let module = &*self.shader.module;
        let instruction = &module.instructions[number];
        self.current = Some(instruction);
        self.count_before(instruction);
        self.budget.steps += 1;
        if self.is_probe {
            self.budget.check()?;
        }
        Ok(Call { op: instruction.op, id: instruction.id, ty: instruction.ty, args: module.operands(instruction) })
    }

    /// Emits an instruction that is not a terminator.
    ///
    /// A routine knows more than the probe did, and may leave out a block whose results a faulty module uses
    /// elsewhere. They are undefined there, and so is whatever cannot be computed without them.
    pub fn instruction(&mut self, number: usize) -> Result<()> {
        let call = self.step(number)?;
        self.check(call);
        let Err(refusal) = self.execute(call) else {
            self.note_acquire(call);
            return Ok(());
        };
        if self.is_probe || call.op == Op::FunctionCall {
            return Err(refusal);
        }
        crate::log::fault!("a shader's instruction is left out: {}", self.locate(refusal));
        match self.undefined(call.ty) {
            Ok(object) => self.define(call, object),
            Err(_) => Ok(()),
        }
    }

    /// The value of the operation in an `OpSpecConstantOp`, which constant folding finds.
    pub fn fold(&mut self, call: Call) -> Result<Vec<u32>> {
        if !Family::of(call.op).is_some_and(Family::is_arithmetic) {
            refuse!("Op{:?} cannot make a constant", call.op);
        }
        let object = self.compute(call)?;
        object.words.iter().map(|word| word.constant().or_not(call.id, "a constant")).collect()
    }

    fn execute(&mut self, call: Call) -> Result<()> {
        use Op::*;
        match call.op {
            Nop | Line | NoLine | AssumeTrueKHR | UntypedPrefetchKHR => {}
            // One worker takes each pixel through its fragments in order.
            BeginInvocationInterlockEXT | EndInvocationInterlockEXT => {}
            Store | CopyMemory => self.store_instruction(call)?,
            CopyMemorySized => self.copy_sized(call)?,
            ControlBarrier | MemoryBarrier => self.barrier(call)?,
            DemoteToHelperInvocation => self.discard(),
            SetMeshOutputsEXT => self.emit_counts(&call.args[..2])?,
            EmitVertex | EmitStreamVertex => self.emit_vertex(call)?,
            EndPrimitive | EndStreamPrimitive => self.end_primitive(call)?,
            _ => {
                let object = self.compute(call)?;
                if call.id != 0 {
                    self.note_if_polled(call, &object);
                    self.define(call, object)?;
                    self.trace_result(call);
                }
            }
        }
        Ok(())
    }

    /// The result of an instruction. One that has none gives an empty object.
    fn compute(&mut self, call: Call) -> Result<Object> {
        use Op::*;
        let args = call.args;
        match call.op {
            Phi => self.phi(call),
            Variable => self.local_variable(call),
            FunctionCall => self.call(call),
            Undef => self.undefined(call.ty),
            CopyObject | CopyLogical | ExpectKHR | ConvertUToAccelerationStructureKHR => self.object(args[0]),
            Bitcast if self.is_logical_pointer(call.ty) => self.object(args[0]),
            Load => self.load_instruction(call),
            BufferPointerEXT => self.buffer_from_heap(call),
            op if let Some(chain) = Chain::of(op, args) => self.access_chain(chain, call.ty),
            ArrayLength => self.array_length(self.pointee(args[0])?, args[0], args[1]),
            UntypedArrayLengthKHR => self.array_length(args[0], args[1], args[2]),
            PtrEqual | PtrNotEqual | PtrDiff => self.compare_pointers(call),
            ExtInst | ExtInstWithForwardRefsKHR => self.extended(call),
            IsHelperInvocationEXT => Ok(Object::scalar(self.helpers())),
            ReadClockKHR => Ok(ir::call(Helper::Clock, &[], 2).into_iter().collect()),
            ImageSparseTexelsResident => Ok(Object::scalar(self.word::<Int>(args[0])?.eq(0))),
            MatrixTimesScalar if !self.ty(call.ty)?.scalar.float => self.integer_matrix_times_scalar(call),
            _ => self.compute_by_family(call),
        }
    }

    fn compute_by_family(&mut self, call: Call) -> Result<Object> {
        let Some(family) = Family::of(call.op) else { refuse!("the instruction is not supported") };
        match family {
            Family::Composite => self.composite(call),
            Family::Conversion => self.convert(call),
            Family::Float => self.float(call),
            Family::Derivative => self.derivative(call),
            Family::Integer => self.integer(call),
            Family::DotProduct => self.dot_product(call),
            Family::Image => self.image(call, false),
            Family::SparseImage => self.sparse_image(call),
            Family::Cooperative => self.cooperative(call),
            Family::Tensor => self.tensor(call),
            Family::Atomic => self.atomic(call),
            Family::Subgroup => self.subgroup(call),
            Family::RayQuery => self.ray_query(call),
            Family::RayCall => self.ray_call(call),
        }
    }

    /// Whether the type is a pointer, and not a device address.
    fn is_logical_pointer(&self, ty: u32) -> bool {
        self.shader.types.pointer(ty).is_ok_and(|(class, _)| class != StorageClass::PhysicalStorageBuffer)
    }

    /// The vertex stream that an instruction of the geometry stage names.
    fn stream(&self, call: Call) -> Result<u32> {
        call.args.first().map_or(Ok(0), |&id| self.shader.scalar_constant(id))
    }

    /// Says how many mesh workgroups a task workgroup launches, or how many vertices and primitives a mesh has.
    pub fn emit_counts(&mut self, ids: &[u32]) -> Result<()> {
        let counts: Vec<Int> = ids.iter().map(|&id| self.word(id)).collect::<Result<_>>()?;
        self.stage.emit_counts(&counts, self.mask());
        Ok(())
    }

    fn emit_vertex(&mut self, call: Call) -> Result<()> {
        let stream = self.stream(call)?;
        let outputs = self.outputs()?;
        self.stage.emit_vertex(stream, &outputs, self.mask());
        Ok(())
    }

    fn end_primitive(&mut self, call: Call) -> Result<()> {
        self.stage.end_primitive(self.stream(call)?, self.mask());
        Ok(())
    }
}
