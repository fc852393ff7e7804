//! Compaction, serialization and their queries.

use super::*;
use vk::{AccelerationStructureTypeKHR as Level, CopyAccelerationStructureModeKHR as Mode, QueryType};

/// The two UUIDs and the three sizes that Vulkan puts before the references.
const PREAMBLE_BYTES: usize = 56;

fn property(gpu: &Gpu, structure: &Structure, kind: QueryType) -> u64 {
    let info = vk::QueryPoolCreateInfo::default().query_type(kind).query_count(1);
    let pool = gpu.own(vulkan!(gpu.create_query_pool(&info, None)), ash::Device::destroy_query_pool);
    gpu.run(|commands| {
        vulkan!(gpu.cmd_reset_query_pool(commands.handle, pool, 0, 1));
        vulkan!(gpu.structures().cmd_write_acceleration_structures_properties(
            commands.handle,
            &[structure.handle],
            kind,
            pool,
            0
        ));
    });
    let mut value = [0u64];
    vulkan!(gpu.get_query_pool_results(pool, 0, &mut value, vk::QueryResultFlags::TYPE_64)).unwrap();
    value[0]
}

fn serialize(gpu: &Gpu, structure: &Structure) -> Vec<u8> {
    let size = property(gpu, structure, QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR);
    let data = gpu.buffer(&vec![0u8; size as usize]);
    let target = vk::DeviceOrHostAddressKHR { device_address: data.address };
    let info =
        vk::CopyAccelerationStructureToMemoryInfoKHR::default().src(structure.handle).dst(target).mode(Mode::SERIALIZE);
    gpu.run(|commands| vulkan!(gpu.structures().cmd_copy_acceleration_structure_to_memory(commands.handle, &info)));
    data.read()
}

fn deserialize<'gpu>(gpu: &'gpu Gpu, level: Level, size: u64, data: &[u8]) -> Structure<'gpu> {
    let structure = gpu.unbuilt(level, size);
    let source = device_address(gpu.buffer(data).address);
    let info = vk::CopyMemoryToAccelerationStructureInfoKHR::default()
        .src(source)
        .dst(structure.handle)
        .mode(Mode::DESERIALIZE);
    gpu.run(|commands| vulkan!(gpu.structures().cmd_copy_memory_to_acceleration_structure(commands.handle, &info)));
    structure
}

/// The total size, the size of the structure, and the number of references.
fn sizes(data: &[u8]) -> [u64; 3] {
    bytemuck::pod_read_unaligned(&data[2 * vk::UUID_SIZE..PREAMBLE_BYTES])
}

fn is_compatible(gpu: &Gpu, data: &[u8]) -> bool {
    let version = vk::AccelerationStructureVersionInfoKHR::default().version_data(data.first_chunk().unwrap());
    let answer = vulkan!(gpu.structures().get_device_acceleration_structure_compatibility(&version));
    answer == vk::AccelerationStructureCompatibilityKHR::COMPATIBLE
}

#[test]
fn a_compacted_copy_is_smaller_and_has_the_same_hits() {
    let gpu = Gpu::new();
    let whole = gpu.build(&[gpu.triangles(&stairs(500))]);
    let size = property(&gpu, &whole, QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR);
    assert!(size < whole.storage.size());
    let compact = gpu.unbuilt(Level::BOTTOM_LEVEL, size);
    let info =
        vk::CopyAccelerationStructureInfoKHR::default().src(whole.handle).dst(compact.handle).mode(Mode::COMPACT);
    gpu.run(|commands| vulkan!(gpu.structures().cmd_copy_acceleration_structure(commands.handle, &info)));
    whole.storage.write(&vec![0; whole.storage.size() as usize]);
    assert_eq!(property(&gpu, &compact, QueryType::ACCELERATION_STRUCTURE_SIZE_KHR), size);
    assert_eq!(primitives_below(&gpu, &top(&gpu, &[compact.placed()]), 500), counting(500));
}

#[test]
fn serialized_structures_open_on_another_device_with_new_references() {
    let (bottom, mut world) = {
        let gpu = Gpu::new();
        let bottom = gpu.build(&[gpu.triangles(&stairs(30))]);
        let world = top(&gpu, &[bottom.placed().moved([0.0, 9.0, 0.0]), bottom.placed()]);
        assert_eq!(
            property(&gpu, &world, QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR),
            2
        );
        let data = serialize(&gpu, &world);
        assert_eq!(data[PREAMBLE_BYTES..][..16], bytes(&[bottom.address; 2]));
        (serialize(&gpu, &bottom), data)
    };
    let gpu = Gpu::new();
    assert!(is_compatible(&gpu, &bottom));
    assert_eq!([sizes(&bottom)[0], sizes(&bottom)[2], sizes(&world)[2]], [bottom.len() as u64, 0, 2]);
    let bottom = deserialize(&gpu, Level::BOTTOM_LEVEL, sizes(&bottom)[1], &bottom);
    world[PREAMBLE_BYTES..][..16].copy_from_slice(&bytes(&[bottom.address; 2]));
    let world = deserialize(&gpu, Level::TOP_LEVEL, sizes(&world)[1], &world);
    assert_eq!(primitives_below(&gpu, &world, 30), counting(30));
}

#[test]
fn damaged_or_foreign_data_gives_an_empty_structure_and_a_message() {
    let child = child(|_| {
        let gpu = Gpu::unvalidated();
        let data = serialize(&gpu, &gpu.build(&[gpu.triangles(&stairs(30))]));
        let random = &mut Random(5);
        let places = (0..PREAMBLE_BYTES + 24).chain((0..40).map(|_| random.below(data.len())));
        let mut damaged = vec![data[..data.len() / 2].to_vec()];
        for place in places {
            let mut copy = data.clone();
            copy[place] ^= 0x10;
            assert_eq!(is_compatible(&gpu, &copy), place >= 2 * vk::UUID_SIZE);
            damaged.push(copy);
        }
        let open = |copy: &Vec<u8>| deserialize(&gpu, Level::BOTTOM_LEVEL, sizes(&data)[1], copy).placed();
        bytes(&primitives_below(&gpu, &top(&gpu, &damaged.iter().map(open).collect::<Vec<_>>()), 30))
    });
    let outcome = child.run([]);
    assert_eq!(outcome.output, bytes(&[MISSED; 30]));
    outcome.expect_message(&["serialized data", "damaged"]);
    outcome.expect_message(&["serialized data", "not from this build"]);
}
