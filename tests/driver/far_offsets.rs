//! Shaders that reach past 2 and 4 GiB of a buffer. The buffers are hardly touched, so they take little memory.

use crate::harness::*;
use vk::BufferUsageFlags as Usage;

const GIB: u64 = 1 << 30;

struct Large {
    handle: vk::Buffer,
    address: u64,
    words: *mut u32,
}

impl Large {
    fn new(gpu: &Gpu, size: u64) -> Large {
        let info =
            vk::BufferCreateInfo::default().size(size).usage(Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS);
        let handle = gpu.own(vulkan!(gpu.create_buffer(&info, None)), ash::Device::destroy_buffer);
        let memory = gpu.memory(size);
        vulkan!(gpu.bind_buffer_memory(handle, memory, 0)).unwrap();
        Large {
            handle,
            address: vulkan!(gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle))),
            words: vulkan!(gpu.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())).unwrap().cast(),
        }
    }

    fn replace(&self, index: u32, word: u32) -> u32 {
        // SAFETY: the tests' indices lie inside the mapping, and no shader is running.
        unsafe { self.words.add(index as usize).replace(word) }
    }
}

/// Each process has a heap of its own.
fn run_on_each_generator_and_checked(process: Child) {
    for (name, value) in [("VKILN_TIER", "auto"), ("VKILN_TIER", "cranelift"), ("VKILN_CHECK", "1")] {
        let outcome = process.env(name, value).run("");
        assert!(!outcome.stderr.contains("vkiln:"), "{}", outcome.stderr);
    }
}

#[test]
fn one_descriptor_covers_four_gibibytes() {
    run_on_each_generator_and_checked(child(|_| {
        let gpu = Gpu::new();
        let large = Large::new(&gpu, 4 * GIB);
        let last = (1 << 30) - 2;
        let indices = [0, (1 << 29) - 1, 1 << 29, 3 << 28, last, 77];
        for index in indices {
            large.replace(index, index / 2);
        }
        let body = "uint old = words[x]; words[x] = 5; atomicAdd(words[x], i); return old + words.length();";
        Kernel::new("uint", body)
            .declare("layout(binding = 1) buffer Words { uint words[]; };")
            .bind(Binding::buffer(vk::DescriptorType::STORAGE_BUFFER, large.handle, 0, 4 * GIB - 1))
            .expect(&gpu, &indices, |index, _| index / 2 + last + 1);
        assert_eq!(indices.map(|index| large.replace(index, 0)), [5, 6, 7, 8, 9, 10]);
        vec![]
    }));
}

#[test]
fn an_offset_from_a_device_address_passes_four_gibibytes() {
    run_on_each_generator_and_checked(child(|_| {
        let gpu = Gpu::new();
        let large = Large::new(&gpu, 4 * GIB + 4096);
        let indices = [1, 1 << 27, (1 << 28) + 3, 3 << 26, 1 << 28];
        for index in indices {
            large.replace(4 * index + 2, index);
        }
        let body = format!("Items all = Items({}ul); all.items[x].y = i; return all.items[x].z;", large.address);
        Kernel::new("uint", &body).declare("layout(buffer_reference) buffer Items { uvec4 items[]; };").expect(
            &gpu,
            &indices,
            |index, _| index,
        );
        assert_eq!(indices.map(|index| large.replace(4 * index + 1, 0)), [0, 1, 2, 3, 4]);
        vec![]
    }));
}
