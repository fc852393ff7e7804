//! Building and updating, from every kind of input.

use super::*;
use ash::vk::Handle;

#[test]
fn vertices_have_any_of_the_formats_and_indices_any_width_and_offset() {
    let gpu = Gpu::new();
    let half = |value: f32| half::f16::from_f32(value).to_bits();
    let corners = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, 0.0], [1.0, 1.0, 0.0f32]];
    let encodings: [(vk::Format, Vec<u8>); 5] = [
        (vk::Format::R32G32_SFLOAT, bytes(&corners.map(|[x, y, _]| [x, y, 7.0, 7.0]))),
        (vk::Format::R32G32B32_SFLOAT, bytes(&corners.map(|[x, y, z]| [x, y, z, 7.0]))),
        (vk::Format::R16G16B16A16_SFLOAT, bytes(&corners.map(|[x, y, z]| [x, y, z, 7.0].map(half)))),
        (vk::Format::R16G16_SNORM, bytes(&corners.map(|[x, y, _]| [x, y].map(|it| (it * 32767.0) as i16)))),
        (vk::Format::R8G8B8A8_SNORM, bytes(&corners.map(|[x, y, z]| [x, y, z, 1.0].map(|it| (it * 127.0) as i8)))),
    ];
    let raised = [[[0f32; 4]; 3], [[2.0, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 1.0, 3.0]]];
    let indices = [9, 9, 0, 1, 2, 2, 1, 3u16];
    let widths = [(vk::IndexType::UINT16, bytes(&indices)), (vk::IndexType::UINT32, bytes(&indices.map(u32::from)))];
    for ((format, vertices), (index_type, indices)) in encodings.iter().zip(widths.iter().cycle()) {
        let stride = vertices.len() / corners.len();
        let data = triangle_data(gpu.buffer(&[&vec![0; stride][..], vertices].concat()).address, 5)
            .vertex_format(*format)
            .vertex_stride(stride as u64)
            .index_type(*index_type)
            .index_data(device_address(gpu.buffer(indices).address))
            .transform_data(device_address(gpu.buffer(&raised).address));
        let mut shapes = Shapes::of_triangles(data, 2);
        shapes.range = shapes.range.primitive_offset(indices.len() as u32 / 4).first_vertex(1).transform_offset(48);
        let found = cast(&gpu, &gpu.world(&[shapes]), &[down(-1.9, 1.0), down(1.9, 1.0), down(2.1, 1.0)]);
        let found: Vec<_> = found.iter().map(|probe| (probe.primitive, probe.t)).collect();
        assert_eq!(found, [(0, 7.0), (1, 7.0), (MISSED, 1e6)], "{format:?}");
    }
}

#[test]
fn an_update_moves_triangles_and_instances_in_place_or_into_another_structure() {
    let gpu = Gpu::new();
    let update = |source: &Structure, target: &Structure, shapes: Shapes| {
        let plan = BuildPlan::new(&[shapes], BuildFlags::PREFER_FAST_TRACE);
        let info = plan.info(target.handle, gpu.scratch_for(&plan)).src_acceleration_structure(source.handle);
        gpu.run(|commands| commands.build(info.mode(vk::BuildAccelerationStructureModeKHR::UPDATE), &plan));
    };
    let mut triangles = stairs(100);
    let before = gpu.build(&[gpu.triangles(&triangles)]);
    let world = top(&gpu, &[before.placed()]);
    triangles.reverse();
    let after = gpu.unbuilt(vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL, before.storage.size());
    update(&before, &after, gpu.triangles(&triangles));
    assert_eq!(primitives_below(&gpu, &world, 100), counting(100));

    update(&world, &world, gpu.instances(&[after.placed().moved([-97.0, 0.0, 0.0])]));
    assert_eq!(primitives_below(&gpu, &world, 4), [2, 1, 0, MISSED]);
}

#[test]
fn an_indirect_build_reads_its_range_when_it_runs() {
    let gpu = Gpu::unvalidated();
    let plan = BuildPlan::new(&[gpu.triangles(&stairs(30))], BuildFlags::empty());
    let bottom = gpu.unbuilt(plan.level, plan.sizes(&gpu).acceleration_structure_size);
    let range = gpu.buffer(&[0u32; 4]);
    let recorded = gpu.record(|commands| {
        let infos = [plan.info(bottom.handle, gpu.scratch_for(&plan))];
        let structures = gpu.structures();
        vulkan!(structures.cmd_build_acceleration_structures_indirect(
            commands.handle,
            &infos,
            &[range.address],
            &[16],
            &[&[30]]
        ));
    });
    range.write(&[2, 0, 3, 0]);
    gpu.wait(gpu.submit(recorded)).unwrap();
    assert_eq!(primitives_below(&gpu, &top(&gpu, &[bottom.placed()]), 4), [MISSED, 0, 1, MISSED]);
}

#[test]
fn an_address_before_its_buffer_is_brought_back_by_the_offset() {
    let gpu = Gpu::unvalidated();
    let mut shapes = Shapes::of_triangles(triangle_data(gpu.buffer(&stairs(2)).address - 4096, 6), 2);
    shapes.range.primitive_offset = 4096;
    assert_eq!(primitives_below(&gpu, &gpu.world(&[shapes]), 2), [0, 1]);
}

#[test]
fn the_host_builds_what_the_device_traces() {
    let gpu = Gpu::unvalidated();
    let operations = ash::khr::deferred_host_operations::Device::new(&gpu.instance, &gpu);
    let operation = vulkan!(operations.create_deferred_operation(None)).unwrap();
    let build = |shapes: Shapes| {
        let plan = BuildPlan::new(&[shapes], BuildFlags::empty());
        let sizes = plan.sizes(&gpu);
        let structure = gpu.unbuilt(plan.level, sizes.acceleration_structure_size);
        let mut scratch = vec![0u64; sizes.build_scratch_size as usize / 8];
        let infos = [plan.info(structure.handle, scratch.as_mut_ptr().expose_provenance() as u64)];
        let result = vulkan!(gpu.structures().build_acceleration_structures(operation, &infos, &[&plan.ranges]));
        assert_eq!(result, Err(vk::Result::OPERATION_NOT_DEFERRED_KHR));
        vulkan!(operations.get_deferred_operation_result(operation)).unwrap();
        structure
    };
    let triangles = stairs(50);
    let bottom = build(Shapes::of_triangles(triangle_data(triangles.as_ptr().expose_provenance() as u64, 150), 50));
    let mut instance = bottom.placed();
    instance.reference = bottom.handle.as_raw();
    let world = build(Shapes::of_instances(std::ptr::from_ref(&instance).expose_provenance() as u64, 1));
    assert_eq!(primitives_below(&gpu, &world, 50), counting(50));
    vulkan!(operations.destroy_deferred_operation(operation, None));
}

#[test]
fn odd_triangles_and_instances_leave_the_others_as_they_are() {
    let gpu = Gpu::unvalidated();
    let (nan, endless) = (f32::NAN, f32::INFINITY);
    let mut triangles = stairs(20);
    triangles.extend([
        [[nan, 0.0, 9.0], [9.0, 0.0, 9.0], [0.0, 9.0, 9.0]],
        [[0.0, nan, 9.0]; 3],
        tile(0.0, 0.0, endless),
    ]);
    triangles.push([[-3e38, -3e38, -3e38], [3e38, -3e38, -3e38], [0.0, 3e38, -3e38]]);
    triangles.extend(vec![[[1.0, 0.0, 9.0]; 3]; 3000]);
    triangles.extend(vec![[[-5.0, 0.0, 9.0], [0.0, 0.0, 9.0], [50.0, 0.0, 9.0]]; 50]);
    // Each is twice as far as the last, so that every split by position takes off only one.
    triangles.extend((0..250).map(|power| [[2f32.powi(power - 125), 5.0, 0.0]; 3]));
    let empty = gpu.build(&[gpu.triangles(&[])]);
    for flags in [BuildFlags::PREFER_FAST_TRACE, BuildFlags::PREFER_FAST_BUILD] {
        let good = gpu.build_plan(&BuildPlan::new(&[gpu.triangles(&triangles), gpu.triangles(&[])], flags)).placed();
        let mut instances = [good.moved([0.0, 0.0, 1.0]); 5];
        instances[0].reference = 0;
        instances[1].reference = 0x1234_5600;
        instances[2].transform[1] = [0.0; 4];
        instances[3].transform[0][0] = nan;
        instances[4] = empty.placed();
        let world = top(&gpu, &[&instances[..], &[good]].concat());
        let probes: Vec<_> = (0..20u8).map(|x| down(x.into(), 0.0)).collect();
        for (step, found) in (0..).zip(cast(&gpu, &world, &probes)) {
            assert_eq!((found.instance, found.primitive), (5, step));
        }
    }
    assert_eq!(primitives_below(&gpu, &top(&gpu, &[]), 1), [MISSED]);
}

#[test]
fn an_index_past_the_vertices_makes_its_triangle_inactive() {
    let gpu = Gpu::unvalidated();
    let indices = gpu.buffer(&[0, 1, 2, 3, 4, 1 << 28, 6, 7, u32::MAX, 9, 10, 11u32]);
    let data = triangle_data(gpu.buffer(&stairs(4)).address, 12).index_type(vk::IndexType::UINT32);
    // There are not even indices for so many.
    let world = gpu.world(&[Shapes::of_triangles(data.index_data(device_address(indices.address)), 5000)]);
    assert_eq!(primitives_below(&gpu, &world, 4), [0, MISSED, MISSED, 3]);
}

#[test]
fn a_build_without_room_leaves_an_empty_structure_and_says_why() {
    let child = child(|_| {
        let gpu = Gpu::unvalidated();
        let plan = BuildPlan::new(&[gpu.triangles(&stairs(1000))], BuildFlags::empty());
        let cramped = gpu.unbuilt(plan.level, 4096);
        let roomy = gpu.unbuilt(plan.level, plan.sizes(&gpu).acceleration_structure_size);
        gpu.run(|commands| {
            commands.build(plan.info(cramped.handle, gpu.scratch_for(&plan)), &plan);
            commands.build(plan.info(roomy.handle, gpu.buffer(&[0u8; 256]).address), &plan);
        });
        bytes(&primitives_below(&gpu, &top(&gpu, &[cramped.placed(), roomy.placed()]), 1))
    });
    let outcome = child.run([]);
    assert_eq!(outcome.output, bytes(&[MISSED]));
    outcome.expect_message(&["left empty", "1000 primitives", "it has 4096"]);
    outcome.expect_message(&["left empty", "scratch", "32000"]);
}
