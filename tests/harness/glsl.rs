//! GLSL to SPIR-V.

use ash::vk;
use glslang::{CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target, VulkanVersion};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;

pub const VERTEX: vk::ShaderStageFlags = vk::ShaderStageFlags::VERTEX;
pub const CONTROL: vk::ShaderStageFlags = vk::ShaderStageFlags::TESSELLATION_CONTROL;
pub const EVALUATION: vk::ShaderStageFlags = vk::ShaderStageFlags::TESSELLATION_EVALUATION;
pub const GEOMETRY: vk::ShaderStageFlags = vk::ShaderStageFlags::GEOMETRY;
pub const TASK: vk::ShaderStageFlags = vk::ShaderStageFlags::TASK_EXT;
pub const MESH: vk::ShaderStageFlags = vk::ShaderStageFlags::MESH_EXT;
pub const FRAGMENT: vk::ShaderStageFlags = vk::ShaderStageFlags::FRAGMENT;
pub const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// Enabled in every shader. A module declares only the capabilities that it uses.
const EXTENSIONS: &str = "
    EXT_buffer_reference EXT_buffer_reference_uvec2 EXT_demote_to_helper_invocation EXT_multiview
    EXT_nonuniform_qualifier EXT_samplerless_texture_functions EXT_scalar_block_layout EXT_shader_16bit_storage
    EXT_shader_8bit_storage EXT_shader_atomic_float EXT_shader_atomic_int64 EXT_shader_explicit_arithmetic_types
    EXT_shader_image_load_formatted KHR_shader_subgroup_arithmetic KHR_shader_subgroup_ballot
    KHR_shader_subgroup_basic KHR_shader_subgroup_clustered KHR_shader_subgroup_quad KHR_shader_subgroup_shuffle
    KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_vote EXT_debug_printf EXT_null_initializer
    ARB_sparse_texture2 EXT_spirv_intrinsics KHR_cooperative_matrix KHR_memory_scope_semantics
    EXT_shader_image_int64 EXT_fragment_shader_barycentric EXT_fragment_shading_rate NV_conservative_raster_underestimation
    NV_compute_shader_derivatives EXT_ray_query EXT_ray_flags_primitive_culling EXT_ray_tracing_position_fetch
    EXT_bfloat16 EXT_float_e4m3 EXT_float_e5m2 NV_cooperative_matrix2 EXT_integer_dot_product";

pub(super) fn with_preamble(source: &str) -> String {
    // With these, a module declares ray tracing pipelines whether it uses them or not.
    let of_pipelines =
        if source.contains("gl_Launch") || source.contains("rayPayload") || source.contains("hitAttribute") {
            "EXT_ray_tracing EXT_ray_cull_mask"
        } else {
            ""
        };
    // This one changes how all of a shader is compiled.
    let of_heaps = source.contains("descriptor_heap").then_some("EXT_descriptor_heap");
    let extensions = EXTENSIONS
        .split_whitespace()
        .chain(of_pipelines.split_whitespace())
        .chain(of_heaps)
        .map(|name| format!("#extension GL_{name} : enable\n"));
    format!("#version 460\n{}#line 1\n{source}\n", extensions.collect::<String>())
}

/// Compiles a shader, which has no `#version` or `#extension` lines.
///
/// Results are kept on disk, because glslang takes longer to start than most child processes take to run.
pub fn spirv(stage: vk::ShaderStageFlags, source: &str) -> Vec<u32> {
    let text = with_preamble(source);
    let mut hasher = DefaultHasher::new();
    (include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.lock")), stage, &text).hash(&mut hasher);
    let directory = super::scratch("spirv");
    let path = directory.join(format!("{:016x}.spv", hasher.finish()));
    if let Ok(mut file) = std::fs::File::open(&path) {
        return ash::util::read_spv(&mut file).unwrap();
    }
    let words = compile(stage, text).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let mut file = tempfile::NamedTempFile::new_in(directory).unwrap();
    file.write_all(bytemuck::cast_slice(&words)).unwrap();
    // On Windows this fails while another test reads its own copy, which is as good.
    _ = file.persist(path);
    words
}

fn compile(stage: vk::ShaderStageFlags, text: String) -> Result<Vec<u32>, glslang::error::GlslangError> {
    let stage = match stage {
        VERTEX => ShaderStage::Vertex,
        CONTROL => ShaderStage::TesselationControl,
        EVALUATION => ShaderStage::TesselationEvaluation,
        GEOMETRY => ShaderStage::Geometry,
        TASK => ShaderStage::Task,
        MESH => ShaderStage::Mesh,
        FRAGMENT => ShaderStage::Fragment,
        super::RAY_GENERATION => ShaderStage::RayGeneration,
        super::MISS => ShaderStage::Miss,
        super::CLOSEST_HIT => ShaderStage::ClosestHit,
        super::ANY_HIT => ShaderStage::AnyHit,
        super::INTERSECTION => ShaderStage::Intersect,
        super::CALLABLE => ShaderStage::Callable,
        _ => ShaderStage::Compute,
    };
    let target = Target::Vulkan { version: VulkanVersion::Vulkan1_3, spirv_version: SpirvVersion::SPIRV1_6 };
    let options = CompilerOptions { target, ..Default::default() };
    let source = ShaderSource::from(text);
    let input = ShaderInput::new(&source, stage, &options, None::<&[(&str, Option<&str>)]>, None)?;
    glslang::Compiler::acquire().expect("glslang starts").create_shader(input)?.compile()
}
