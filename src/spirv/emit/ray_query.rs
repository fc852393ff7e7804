//! Ray queries. Each lane's query is a block of the routine's locals, which the driver moves on and the routine reads.

use super::arrays::LocalArray;
use super::{Call, Emitter, Object, Place};
use crate::abi::ray::{Hit, InstanceFacts, QUERY_BYTES, QueryFacts, Ray};
use crate::ir::helper::RayStep;
use crate::ir::{self, Bool, Helper, Int, Param, Ptr, Value};
use crate::spirv::types::ADDRESS_WORDS;
use crate::spirv::{Descriptor, OrRefuse, Result, refuse};
use rspirv::spirv::{Op, RayQueryIntersection};
use std::mem::offset_of;

/// A variable that is a ray query or an array of them.
#[derive(Clone, Copy)]
pub struct QueryVariable {
    /// In the routine's locals.
    states: u32,
    count: u32,
    /// All ones for each query that has been initialized. The state of any other is what an earlier routine left there.
    started: LocalArray,
}

/// The query that an instruction names, in each lane.
struct QueryPointer {
    variable: QueryVariable,
    element: Int,
}

impl QueryPointer {
    fn base(&self) -> Ptr {
        Ptr::param(Param::Locals) + self.variable.states
    }

    fn offset(&self) -> Int {
        (self.element * ir::lanes() as u32 + Int::lane()) * QUERY_BYTES as u32
    }

    fn is_started(&self) -> Bool {
        Bool(self.variable.started.load(self.element, 1)[0])
    }

    fn step(&self, step: RayStep, mask: Bool, operands: &[Value]) -> Value {
        let [low, high] = self.base().words();
        ir::call(Helper::RayQuery(step), &[&[mask.0, low.0, high.0, self.offset().0], operands].concat(), 1)[0]
    }

    /// Words of its `QueryFacts`.
    fn read(&self, field: usize, count: usize) -> Vec<Int> {
        let words = self.base().mutable().load_words(self.offset() + field as u32, count);
        let is_started = self.is_started();
        words.into_iter().map(|word| is_started.keep(Int(word))).collect()
    }

    /// Words of the `Hit` at this place in them, or zeros if there is none.
    fn read_hit(&self, hit: usize, field: usize, count: usize) -> Vec<Int> {
        let exists = self.read(hit + offset_of!(Hit, shape), 1)[0].ne(Hit::NONE);
        self.read(hit + field, count).into_iter().map(|word| exists.keep(word)).collect()
    }
}

/// Where an instruction that asks about an intersection finds its answer in the `Hit`, and how many words that has.
fn hit_field(op: Op) -> Option<(usize, usize)> {
    let of_instance = |field: usize| offset_of!(Hit, instance) + field;
    Some(match op {
        Op::RayQueryGetIntersectionTypeKHR => (offset_of!(Hit, shape), 1),
        Op::RayQueryGetIntersectionTKHR => (offset_of!(Hit, t), 1),
        Op::RayQueryGetIntersectionBarycentricsKHR => (offset_of!(Hit, barycentrics), 2),
        Op::RayQueryGetIntersectionPrimitiveIndexKHR => (offset_of!(Hit, primitive), 1),
        Op::RayQueryGetIntersectionGeometryIndexKHR => (offset_of!(Hit, geometry), 1),
        Op::RayQueryGetIntersectionFrontFaceKHR => (offset_of!(Hit, kind), 1),
        Op::RayQueryGetIntersectionObjectRayOriginKHR => (offset_of!(Hit, object_origin), 3),
        Op::RayQueryGetIntersectionObjectRayDirectionKHR => (offset_of!(Hit, object_direction), 3),
        Op::RayQueryGetIntersectionTriangleVertexPositionsKHR => (offset_of!(Hit, positions), 9),
        Op::RayQueryGetIntersectionObjectToWorldKHR => (of_instance(offset_of!(InstanceFacts, object_to_world)), 12),
        Op::RayQueryGetIntersectionWorldToObjectKHR => (of_instance(offset_of!(InstanceFacts, world_to_object)), 12),
        Op::RayQueryGetIntersectionInstanceIdKHR => (of_instance(offset_of!(InstanceFacts, id)), 1),
        Op::RayQueryGetIntersectionInstanceCustomIndexKHR => (of_instance(offset_of!(InstanceFacts, custom_index)), 1),
        Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => {
            (of_instance(offset_of!(InstanceFacts, record_offset)), 1)
        }
        _ => return None,
    })
}

impl Emitter<'_> {
    /// Sets room aside for a variable if it holds ray queries, and marks them as not initialized.
    pub(super) fn declare_ray_queries(&mut self, id: u32) -> Result<()> {
        let ty = self.ty(self.pointee(id)?)?;
        if !ty.has_ray_query {
            return Ok(());
        }
        if !self.ray_queries.contains_key(&id) {
            let count = ty.words.max(1);
            self.count_local_bytes(count as usize * QUERY_BYTES)?;
            let states = ir::reserve_local(count * (ir::lanes() * QUERY_BYTES) as u32);
            self.ray_queries.insert(id, QueryVariable { states, count, started: LocalArray::new(count) });
        }
        self.ray_queries[&id].started.clear();
        Ok(())
    }

    /// Loads an acceleration structure, which is its address, or an array of them.
    pub(super) fn load_structures(&self, first: Descriptor, ty: u32) -> Result<Object> {
        let address = |element: u32| {
            let [low, high, _] =
                self.resources.buffer(Descriptor { index: first.index + element, ..first }, self.mask());
            [low, high]
        };
        Ok((0..self.shader.words_of(ty)? as u32 / ADDRESS_WORDS).flat_map(address).collect())
    }

    fn query_pointer(&self, id: u32) -> Result<QueryPointer> {
        let pointer = self.pointer(id)?;
        let Place::Variable { variable, .. } = pointer.place else { refuse!("%{id} does not point to a ray query") };
        let variable = *self.ray_queries.get(&variable).or_not(variable, "a ray query")?;
        Ok(QueryPointer { variable, element: Int(pointer.words[0]).umin(variable.count - 1) })
    }

    /// The words of a `Ray`, from the operands that stand for its fields.
    pub(super) fn ray_words(&mut self, operands: [u32; 7]) -> Result<Vec<Value>> {
        let mut words = Vec::with_capacity(Ray::WORDS);
        for id in operands {
            words.extend(self.words(id)?);
        }
        if words.len() != Ray::WORDS {
            refuse!("the operands do not describe a ray");
        }
        self.check_ray(&mut words);
        Ok(words)
    }

    pub(super) fn ray_query(&mut self, call: Call) -> Result<Object> {
        let query = self.query_pointer(call.args[0])?;
        let (step, operands) = match (call.op, call.args) {
            (Op::RayQueryInitializeKHR, &[_, structure, flags, mask, origin, t_min, direction, t_max]) => {
                query.variable.started.store(query.element, &[Bool::from(true).0], self.mask());
                (RayStep::Initialize, self.ray_words([structure, flags, mask, origin, t_min, direction, t_max])?)
            }
            (Op::RayQueryProceedKHR, _) => (RayStep::Proceed, Vec::new()),
            (Op::RayQueryConfirmIntersectionKHR, _) => (RayStep::Confirm, Vec::new()),
            (Op::RayQueryGenerateIntersectionKHR, &[_, t]) => (RayStep::Generate, vec![self.word(t)?]),
            (Op::RayQueryTerminateKHR, _) => (RayStep::Terminate, Vec::new()),
            _ => return self.read_ray_query(call, &query),
        };
        Ok(Object::scalar(query.step(step, self.mask() & query.is_started(), &operands)))
    }

    fn read_ray_query(&self, call: Call, query: &QueryPointer) -> Result<Object> {
        let words = match call.op {
            Op::RayQueryGetRayFlagsKHR => query.read(offset_of!(QueryFacts, ray.flags), 1),
            Op::RayQueryGetRayTMinKHR => query.read(offset_of!(QueryFacts, ray.t_min), 1),
            Op::RayQueryGetWorldRayOriginKHR => query.read(offset_of!(QueryFacts, ray.origin), 3),
            Op::RayQueryGetWorldRayDirectionKHR => query.read(offset_of!(QueryFacts, ray.direction), 3),
            Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => {
                vec![Int(query.read_hit(offset_of!(QueryFacts, candidate), offset_of!(Hit, is_opaque), 1)[0].ne(0).0)]
            }
            _ => self.read_intersection(call, query)?,
        };
        Ok(words.into_iter().collect())
    }

    fn read_intersection(&self, call: Call, query: &QueryPointer) -> Result<Vec<Int>> {
        let (Some((field, count)), &[_, which]) = (hit_field(call.op), call.args) else {
            refuse!("the operands do not fit the instruction")
        };
        let is_committed =
            self.shader.scalar_constant(which)? == RayQueryIntersection::RayQueryCommittedIntersectionKHR as u32;
        // Shaders compare their own hits with it before any is committed, and GPUs then give the ray's end.
        if is_committed && call.op == Op::RayQueryGetIntersectionTKHR {
            return Ok(query.read(offset_of!(QueryFacts, ray.t_max), 1));
        }
        let hit = if is_committed { offset_of!(QueryFacts, committed) } else { offset_of!(QueryFacts, candidate) };
        let words = query.read_hit(hit, field, count);
        Ok(match call.op {
            // The types of candidates have no "none", and so are one lower.
            Op::RayQueryGetIntersectionTypeKHR if !is_committed => vec![words[0].eq(Hit::BOX).keep(Int::from(1))],
            Op::RayQueryGetIntersectionFrontFaceKHR => vec![Int(words[0].eq(Hit::FRONT_FACING).0)],
            _ => words,
        })
    }
}
