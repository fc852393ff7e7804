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

#[test]
fn writes_and_copies_run_on_into_the_following_bindings() {
    let gpu = Gpu::new();
    let storage = vk::DescriptorType::STORAGE_BUFFER;
    let [written, copied] = [[1, 2, 0, 3], [1, 3, 1, 1]].map(|counts| {
        let shape = counts.map(|count| (storage, count));
        gpu.allocate_set(gpu.layout(&shape), &[(storage, 6)], Default::default(), None)
    });
    let values = |values: &[u32]| values.iter().map(|&value| gpu.buffer(&[value]).storage()).collect::<Binding>();
    let result = gpu.buffer(&[0u32; 5]);
    gpu.rewrite(&copied, &[result.storage(), values(&[7; 5])]);
    let update = values(&[10, 20, 30, 40]);
    let copy = vk::CopyDescriptorSet::default().src_set(written.handle).src_binding(1).src_array_element(1);
    let copy = copy.dst_set(copied.handle).dst_binding(1).dst_array_element(1).descriptor_count(4);
    vulkan!(gpu.update_descriptor_sets(&[update.write(written.handle, 1).dst_array_element(1)], &[copy]));

    let shader = "
        layout(local_size_x = 1) in;
        layout(binding = 0) buffer Result { uint result[5]; };
        layout(binding = 1) buffer A { uint value; } a[3];
        layout(binding = 2) buffer B { uint value; } b;
        layout(binding = 3) buffer C { uint value; } c;
        void main() { result = uint[](a[0].value, a[1].value, a[2].value, b.value, c.value); }";
    let pipeline = gpu.compute(copied.layout, shader);
    gpu.run(|commands| commands.dispatch(&pipeline, &copied, [1; 3]));
    assert_eq!(result.read(), [7, 10, 20, 30, 40]);
}
