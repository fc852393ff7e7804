//! What `VK_KHR_maintenance11` allows. The validation layer does not know it yet.

use crate::harness::*;
use crate::newer::*;

#[test]
fn a_view_of_one_layer_is_sampled_as_an_array_or_not_whichever_it_is() {
    let gpu = Gpu::unvalidated();
    let plain = gpu.texture(image_2d(RGBA8, 1, 1), &[GREEN]);
    let arrayed = gpu.view(&plain, plain.view_info().view_type(vk::ImageViewType::TYPE_2D_ARRAY));
    let sampler = gpu.sampler(nearest());
    let results = gpu.buffer(&[CLEAR; 2]);
    let set = gpu.set(&[results.storage(), plain.sampled(sampler), arrayed.sampled(sampler)]);
    let shader = "
        layout(binding = 0) buffer Results { uint results[]; };
        layout(binding = 1) uniform sampler2DArray plain;
        layout(binding = 2) uniform sampler2D arrayed;
        void main() {
            results[0] = packUnorm4x8(textureLod(plain, vec3(0.5, 0.5, 3), 0));
            results[1] = packUnorm4x8(textureLod(arrayed, vec2(0.5), 0));
        }";
    let pipeline = gpu.compute(set.layout, shader);
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
    assert_eq!(results.read(), [GREEN; 2]);
}

#[test]
fn single_texels_are_the_best_granularity_of_transfers() {
    let gpu = Gpu::unvalidated();
    let mut granularity: QueueFamilyOptimalImageTransferGranularityProperties = cleared();
    let mut families = [vk::QueueFamilyProperties2 { p_next: (&raw mut granularity).cast(), ..Default::default() }];
    vulkan!(gpu.instance.get_physical_device_queue_family_properties2(gpu.physical, &mut families));
    assert_eq!(granularity.optimal_image_transfer_granularity, vk::Extent3D { width: 1, height: 1, depth: 1 });
}
