//! Images and samplers that pass through variables and selects. Vulkan forbids that, but Slang emits it.

use crate::harness::*;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::*;

/// Invocation `i` samples `(textures[2], other, textures[0])[i % 3]` between its two texels, with the first sampler if
/// `i` is below 4 and else with the second.
fn module() -> Vec<u32> {
    let mut b = Builder::new();
    b.set_version(1, 3);
    b.capability(Capability::Shader);
    b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, boolean, uint, float) = (b.type_void(), b.type_bool(), b.type_int(32, 0), b.type_float(32, None));
    let [zero, two, three, four] = [0, 2, 3, 4].map(|number| b.constant_bit32(uint, number));
    let [level, middle] = [0f32, 0.5].map(|number| b.constant_bit32(float, number.to_bits()));
    let (vec2, vec4) = (b.type_vector(float, 2), b.type_vector(float, 4));
    let centre = b.constant_composite(vec2, [middle, middle]);
    let image = b.type_image(float, Dim::Dim2D, 0, 0, 0, 1, ImageFormat::Unknown, None);
    let (sampler, sampled_image, images) = (b.type_sampler(), b.type_sampled_image(image), b.type_array(image, three));
    let colors = b.type_runtime_array(vec4);
    b.decorate(colors, Decoration::ArrayStride, [Operand::LiteralBit32(16)]);
    let block = b.type_struct([colors]);
    b.decorate(block, Decoration::Block, []);
    b.member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);

    let constant = StorageClass::UniformConstant;
    let bindings = [
        (StorageClass::StorageBuffer, block),
        (constant, images),
        (constant, image),
        (constant, sampler),
        (constant, sampler),
    ];
    let mut numbers = 0..;
    let [results, textures, other, first_sampler, second_sampler] = bindings.map(|(class, ty)| {
        let pointer = b.type_pointer(None, class, ty);
        let variable = b.variable(pointer, None, class, None);
        b.decorate(variable, Decoration::DescriptorSet, [Operand::LiteralBit32(0)]);
        b.decorate(variable, Decoration::Binding, numbers.next().map(Operand::LiteralBit32));
        variable
    });
    let to_input = b.type_pointer(None, StorageClass::Input, uint);
    let index = b.variable(to_input, None, StorageClass::Input, None);
    b.decorate(index, Decoration::BuiltIn, [Operand::BuiltIn(BuiltIn::LocalInvocationIndex)]);
    let to_image = b.type_pointer(None, constant, image);
    let [to_local_image, to_local_images] = [image, images].map(|ty| b.type_pointer(None, StorageClass::Function, ty));
    let to_color = b.type_pointer(None, StorageClass::StorageBuffer, vec4);

    let signature = b.type_function(void, []);
    let main = b.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
    b.begin_block(None).unwrap();
    let local = b.variable(to_local_images, None, StorageClass::Function, None);
    let [last, first] = [two, zero].map(|element| b.access_chain(to_image, None, textures, [element]).unwrap());
    let handles = [last, other, first].map(|pointer| b.load(image, None, pointer, None, []).unwrap());
    let array = b.composite_construct(images, None, handles).unwrap();
    b.store(local, array, None, []).unwrap();
    let i = b.load(uint, None, index, None, []).unwrap();
    let element = b.u_mod(uint, None, i, three).unwrap();
    let pointer = b.access_chain(to_local_image, None, local, [element]).unwrap();
    let chosen_image = b.load(image, None, pointer, None, []).unwrap();
    let samplers = [first_sampler, second_sampler].map(|pointer| b.load(sampler, None, pointer, None, []).unwrap());
    let is_early = b.u_less_than(boolean, None, i, four).unwrap();
    let chosen_sampler = b.select(sampler, None, is_early, samplers[0], samplers[1]).unwrap();
    let combined = b.sampled_image(sampled_image, None, chosen_image, chosen_sampler).unwrap();
    let lod = [Operand::IdRef(level)];
    let color = b.image_sample_explicit_lod(vec4, None, combined, centre, ImageOperands::LOD, lod).unwrap();
    let target = b.access_chain(to_color, None, results, [zero, i]).unwrap();
    b.store(target, color, None, []).unwrap();
    b.ret().unwrap();
    b.end_function().unwrap();
    b.entry_point(ExecutionModel::GLCompute, main, "main", [index]);
    b.execution_mode(main, ExecutionMode::LocalSize, [7, 1, 1]);
    b.module().assemble()
}

#[test]
fn each_invocation_picks_its_own_texture_and_sampler_from_local_values() {
    let gpu = Gpu::unvalidated();
    let texture = |right: f32| {
        let image = gpu.texture(image_2d(vk::Format::R32_SFLOAT, 2, 1), &[0.0, right]);
        image.bound_as(vk::DescriptorType::SAMPLED_IMAGE)
    };
    let sampler = |info| Binding::image(vk::DescriptorType::SAMPLER, vk::ImageView::null(), gpu.sampler(info));
    let results = gpu.buffer(&[[0f32; 4]; 7]);
    let textures = [10.0, 20.0, 30.0].map(texture).into_iter().collect();
    let set = gpu.set(&[results.storage(), textures, texture(40.0), sampler(nearest()), sampler(linear())]);
    let pipeline = gpu.try_compute(set.layout, &module(), ComputeOptions::default()).unwrap();
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [1, 1, 1]));
    let reds: Vec<f32> = results.read().iter().map(|color| color[0]).collect();
    assert_eq!(reds, [30.0, 40.0, 10.0, 30.0, 20.0, 5.0, 15.0]);
}
