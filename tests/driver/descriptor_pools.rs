//! The room in descriptor pools.

use crate::harness::*;

#[test]
fn a_pool_runs_out_of_descriptors_until_sets_are_given_back() {
    let (gpu, ty) = (Gpu::unvalidated(), vk::DescriptorType::STORAGE_BUFFER);
    let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 5 }];
    let info = vk::DescriptorPoolCreateInfo::default().flags(vk::DescriptorPoolCreateFlags::FREE_DESCRIPTOR_SET);
    let pool = vulkan!(gpu.create_descriptor_pool(&info.max_sets(8).pool_sizes(&sizes), None));
    let pool = gpu.own(pool, ash::Device::destroy_descriptor_pool);
    let allocate = |sets: usize| {
        let layouts = vec![gpu.layout(&[(ty, 2)]).set; sets];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        vulkan!(gpu.allocate_descriptor_sets(&info))
    };
    assert_eq!(allocate(3), Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY));
    let sets = allocate(2).unwrap();
    assert_eq!(allocate(1), Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY));
    vulkan!(gpu.free_descriptor_sets(pool, &sets[1..])).unwrap();
    allocate(1).unwrap();
    vulkan!(gpu.reset_descriptor_pool(pool, Default::default())).unwrap();
    allocate(2).unwrap();
}
