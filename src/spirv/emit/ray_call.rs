//! The calls between ray tracing shaders.
//!
//! Payloads and hit attributes are private variables. They are copied from the call's memory when a shader starts and
//! back when it ends, as flat lists of words. To make a call, the lanes write a request, and the routine suspends until
//! the driver has served it.

use super::frames::EXIT_FRAME;
use super::{Call, Emitter, Object, Place, Words};
use crate::abi::ray::{MAX_HIT_ATTRIBUTE_BYTES, RayCall, Request, Verdict};
use crate::ir::{self, Bool, Float, Int, Value};
use crate::spirv::{At, BindPoint, CallMemory, RayMemory, Result, ShaderStage, refuse};
use rspirv::spirv::{Op, StorageClass};
use std::mem::offset_of;

/// The variables that are copied to the call's memory later.
#[derive(Default)]
pub struct RayData {
    incoming_payloads: Vec<IncomingPayload>,
    /// Of an intersection shader.
    hit_attributes: Vec<u32>,
}

struct IncomingPayload {
    variable: u32,
    /// What it held at the start.
    words: Words,
}

impl CallMemory {
    fn write_field(self, field: usize, words: &[Value], mask: Bool) {
        self.calls.mutable().store_words(self.call + field as u32, words, mask);
    }

    fn read_field(self, field: usize, count: usize) -> Vec<Value> {
        self.calls.mutable().load_words(self.call + field as u32, count)
    }

    fn write_payload(self, first: usize, words: &[Value], mask: Bool) {
        self.payloads.mutable().store_words(self.payload + 4 * first as u32, &observed(words), mask);
    }

    fn read_payload(self, count: usize) -> Vec<Value> {
        self.payloads.mutable().load_words(self.payload, count)
    }
}

/// The other side may read a float's bits.
fn observed(words: &[Value]) -> Vec<Value> {
    words.iter().map(|&word| Float(word).observe().0).collect()
}

impl Emitter<'_> {
    fn ray_memory(&self) -> Result<RayMemory> {
        match self.stage.ray_memory() {
            Some(memory) if self.shader.stage.bind_point() == BindPoint::RayTracing => Ok(memory),
            _ => refuse!("only a ray tracing shader can have it"),
        }
    }

    pub(super) fn shader_record(&self) -> Result<Object> {
        let RayMemory { table, table_bytes, record, .. } = self.ray_memory()?;
        let [low, high] = table.words();
        Ok(Object::memory(StorageClass::ShaderRecordBufferKHR, [low, high, table_bytes, record]))
    }

    /// The words of a variable of hit attributes.
    fn attribute_words(&self, variable: u32) -> Result<usize> {
        match self.shader.words_of(self.pointee(variable)?)? {
            count @ ..=MAX_HIT_ATTRIBUTE_BYTES => Ok(count),
            _ => refuse!("hit attributes have more than {MAX_HIT_ATTRIBUTE_BYTES} bytes"),
        }
    }

    /// Fills a variable that has just been declared, if its storage class gets a value from the call.
    pub(super) fn receive_ray_data(&mut self, variable: u32) -> Result<()> {
        let (class, ty, _) = self.shader.variable(variable)?;
        let words = match (class, self.shader.stage) {
            (StorageClass::IncomingRayPayloadKHR | StorageClass::IncomingCallableDataKHR, _) => {
                self.ray_memory()?.incoming.read_payload(self.shader.words_of(ty)?)
            }
            (StorageClass::HitAttributeKHR, ShaderStage::Intersection) => {
                self.ray_data.hit_attributes.push(variable);
                return Ok(());
            }
            (StorageClass::HitAttributeKHR, stage) => {
                let field = match stage {
                    ShaderStage::AnyHit => offset_of!(RayCall, candidate_attributes),
                    _ => offset_of!(RayCall, committed_attributes),
                };
                self.ray_memory()?.incoming.read_field(field, self.attribute_words(variable)?)
            }
            _ => return Ok(()),
        };
        self.store_variable(&Object::variable(variable), &words)?;
        if class != StorageClass::HitAttributeKHR {
            self.ray_data.incoming_payloads.push(IncomingPayload { variable, words: words.into() });
        }
        Ok(())
    }

    /// Hands back the words of the incoming payload that the shader may have changed.
    pub(super) fn return_payloads(&mut self) -> Result<()> {
        for IncomingPayload { variable, words: before } in std::mem::take(&mut self.ray_data.incoming_payloads) {
            let after = self.load_variable(&Object::variable(variable), before.len(), At::Declared)?;
            let places: Vec<usize> = (0..after.len()).filter(|&place| after[place] != before[place]).collect();
            for run in places.chunk_by(|one, next| one + 1 == *next) {
                self.ray_memory()?.incoming.write_payload(run[0], &after[run[0]..][..run.len()], self.invocation.mask);
            }
        }
        Ok(())
    }

    /// `OpIgnoreIntersectionKHR` and `OpTerminateRayKHR`.
    pub(super) fn end_with_verdict(&mut self, verdict: Verdict) -> Result<()> {
        let word = Int::from(verdict as u32).0;
        self.ray_memory()?.incoming.write_field(offset_of!(RayCall, verdict), &[word], self.mask());
        self.leave(EXIT_FRAME, true.into());
        Ok(())
    }

    fn request(&mut self, request: Request) -> Result<()> {
        use ShaderStage::*;
        let may_ask = match request {
            Request::Trace => matches!(self.shader.stage, RayGeneration | ClosestHit | Miss),
            Request::ExecuteCallable => matches!(self.shader.stage, RayGeneration | ClosestHit | Miss | Callable),
            Request::ReportIntersection => self.shader.stage == Intersection,
        };
        if !may_ask {
            refuse!("a {:?} shader cannot have it", self.shader.stage);
        }
        let position = self.current.map_or(0, |instruction| instruction.position);
        let words = [Int::from(request as u32).0, Int::from(position).0];
        self.ray_memory()?.outgoing.write_field(offset_of!(RayCall, request), &words, self.mask());
        ir::suspend();
        Ok(())
    }

    /// Makes a request with a payload, which it then takes back.
    fn request_with_payload(&mut self, request: Request, payload: u32) -> Result<()> {
        let pointer = self.pointer(payload)?;
        let count = self.shader.words_of(self.pointee(payload)?)?;
        if !matches!(pointer.place, Place::Variable { .. }) || count > self.shader.payload_words as usize {
            refuse!("%{payload} is not a payload");
        }
        let outgoing = self.ray_memory()?.outgoing;
        outgoing.write_payload(0, &self.load_variable(&pointer, count, At::Declared)?, self.mask());
        self.request(request)?;
        self.store_variable(&pointer, &outgoing.read_payload(count))
    }

    fn report_intersection(&mut self, t: u32, kind: u32) -> Result<Bool> {
        let RayMemory { incoming, outgoing, .. } = self.ray_memory()?;
        for variable in self.ray_data.hit_attributes.clone() {
            let words =
                self.load_variable(&Object::variable(variable), self.attribute_words(variable)?, At::Declared)?;
            incoming.write_field(offset_of!(RayCall, candidate_attributes), &observed(&words), self.mask());
        }
        outgoing.write_field(offset_of!(RayCall, reported_t), &[self.word(t)?, self.word(kind)?], self.mask());
        self.request(Request::ReportIntersection)?;
        let verdict = Int(incoming.read_field(offset_of!(RayCall, verdict), 1)[0]);
        self.leave(EXIT_FRAME, verdict.eq(Verdict::Terminate as u32));
        Ok(verdict.eq(Verdict::Accept as u32))
    }

    pub(super) fn ray_call(&mut self, call: Call) -> Result<Object> {
        let outgoing = self.ray_memory()?.outgoing;
        match (call.op, call.args) {
            (
                Op::TraceRayKHR,
                &[structure, flags, mask, offset, stride, miss, origin, t_min, direction, t_max, payload],
            ) => {
                let ray = self.ray_words([structure, flags, mask, origin, t_min, direction, t_max])?;
                let records = [self.word(offset)?, self.word(stride)?, self.word(miss)?];
                outgoing.write_field(offset_of!(RayCall, ray), &observed(&ray), self.mask());
                outgoing.write_field(offset_of!(RayCall, record_offset), &records, self.mask());
                self.request_with_payload(Request::Trace, payload)?;
            }
            (Op::ExecuteCallableKHR, &[index, payload]) => {
                outgoing.write_field(offset_of!(RayCall, record_index), &[self.word(index)?], self.mask());
                self.request_with_payload(Request::ExecuteCallable, payload)?;
            }
            (Op::ReportIntersectionKHR, &[t, kind]) => return Ok(Object::scalar(self.report_intersection(t, kind)?)),
            _ => refuse!("the operands do not fit the instruction"),
        }
        Ok(Object::value(Words::new()))
    }
}
