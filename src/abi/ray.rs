//! What shaders see of a ray on its way through an acceleration structure, and of the calls between ray tracing shaders.

use bytemuck::{Pod, Zeroable};

/// The most bytes of hit attributes. Each byte may be a scalar of its own, which takes a word here.
pub const MAX_HIT_ATTRIBUTE_BYTES: usize = 32;

pub type HitAttributes = [u32; MAX_HIT_ATTRIBUTE_BYTES];

/// An affine transform as four columns, the translation last.
pub type Columns = [[f32; 3]; 4];

/// The operands that `OpTraceRayKHR` and `OpRayQueryInitializeKHR` have in common, in their order.
#[derive(Clone, Copy, Default, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// The address of a top-level structure, or 0.
    pub structure: u64,
    /// SPIR-V's `RayFlags`.
    pub flags: u32,
    pub cull_mask: u32,
    pub origin: [f32; 3],
    pub t_min: f32,
    pub direction: [f32; 3],
    /// It shrinks to the distance of each hit that is committed.
    pub t_max: f32,
}

impl Ray {
    pub const WORDS: usize = size_of::<Ray>() / 4;
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceFacts {
    pub object_to_world: Columns,
    pub world_to_object: Columns,
    pub id: u32,
    pub custom_index: u32,
    /// Added to the index of each of its hit groups in the shader binding table.
    pub record_offset: u32,
}

/// A candidate or a committed intersection.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    /// `NONE`, `TRIANGLE` or `BOX`, which are the values of SPIR-V's `RayQueryCommittedIntersectionType`. With
    /// `NONE`, the other fields are whatever an earlier ray has left there.
    pub shape: u32,
    pub t: f32,
    pub barycentrics: [f32; 2],
    pub primitive: u32,
    pub geometry: u32,
    /// The `HitKindKHR` built-in.
    pub kind: u32,
    /// 0 or 1.
    pub is_opaque: u32,
    pub object_origin: [f32; 3],
    pub object_direction: [f32; 3],
    /// The triangle's vertices, in object space.
    pub positions: [[f32; 3]; 3],
    pub instance: InstanceFacts,
}

impl Hit {
    pub const NONE: u32 = 0;
    pub const TRIANGLE: u32 = 1;
    pub const BOX: u32 = 2;

    pub const FRONT_FACING: u32 = 0xfe;
    pub const BACK_FACING: u32 = 0xff;
}

/// The part of a traversal's state that routines read. The rest follows it, up to `QUERY_BYTES`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct QueryFacts {
    pub ray: Ray,
    pub candidate: Hit,
    pub committed: Hit,
}

/// The state of a traversal. A routine sets so much aside for each ray query of each lane.
pub const QUERY_BYTES: usize = 44 * 64;

/// What a shader that suspends wants done, for one lane. Zero is nothing.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::FromRepr)]
#[repr(u32)]
pub enum Request {
    Trace = 1,
    ExecuteCallable,
    ReportIntersection,
}

/// What becomes of a candidate.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::FromRepr)]
#[repr(u32)]
pub enum Verdict {
    Accept,
    Ignore,
    /// It is accepted, and the ray goes no further.
    Terminate,
}

/// One invocation's call of another shader. The caller writes it, and the shaders that serve it read it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RayCall {
    pub ray: Ray,
    /// A `Request`.
    pub request: u32,
    /// Of the instruction that made the request, in its module.
    pub position: u32,
    /// With the next two: the shader binding table operands of `OpTraceRayKHR`, in their order.
    pub record_offset: u32,
    pub record_stride: u32,
    /// Of the miss or the callable shader's record.
    pub record_index: u32,
    /// A `Verdict`, from the any-hit shader and to the intersection shader.
    pub verdict: u32,
    /// With the next: the operands of `OpReportIntersectionKHR`.
    pub reported_t: f32,
    pub reported_kind: u32,
    pub candidate_attributes: HitAttributes,
    pub committed_attributes: HitAttributes,
}

/// The addresses of the calls at one level of nesting. Each array has a *place* for every invocation of the ray
/// generation shader that the worker has in hand, since each has at most one call at a level.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub struct RayCalls {
    pub calls: u64,
    /// The state of each call's traversal, `QUERY_BYTES` apart.
    pub queries: u64,
    pub payloads: u64,
}

/// The most lanes of a routine.
pub const MAX_RAY_LANES: usize = 64;

/// For a routine of any of the six ray tracing stages.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub struct RayArguments {
    pub bindings: u64,
    /// The calls that the lanes serve.
    pub incoming: RayCalls,
    /// The calls that they make.
    pub outgoing: RayCalls,
    /// The address of the launch ID of each place, as four words.
    pub launch_ids: u64,
    /// The address and size of the stage's region of the shader binding table.
    pub table: u64,
    pub table_bytes: u32,
    pub payload_bytes: u32,
    pub launch_size: [u32; 3],
    /// How many lanes run.
    pub count: u32,
    /// Each lane's place among the calls. Idle lanes have a valid one too.
    pub places: [u32; MAX_RAY_LANES],
    /// Where each lane's shader record data starts in the table.
    pub records: [u32; MAX_RAY_LANES],
}
