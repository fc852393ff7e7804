//! Allocation callbacks, allocations that fail, and imported memory.

use crate::harness::*;
use std::alloc::Layout;
use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Mutex;

/// An allocator that counts its blocks, and refuses all after the first `allowed`.
struct Ledger {
    allowed: usize,
    blocks: HashMap<usize, Layout>,
}

/// The user data is a `Mutex<Ledger>`.
fn callbacks(ledger: &Mutex<Ledger>) -> vk::AllocationCallbacks<'_> {
    type Scope = vk::SystemAllocationScope;
    unsafe extern "system" fn allocate(
        ledger: *mut c_void,
        size: usize,
        alignment: usize,
        scope: Scope,
    ) -> *mut c_void {
        // SAFETY: the same contract as this function's.
        unsafe { reallocate(ledger, std::ptr::null_mut(), size, alignment, scope) }
    }
    unsafe extern "system" fn free(ledger: *mut c_void, block: *mut c_void) {
        // SAFETY: the same contract as this function's.
        unsafe { reallocate(ledger, block, 0, 1, Scope::OBJECT) };
    }
    unsafe extern "system" fn reallocate(
        ledger: *mut c_void,
        old: *mut c_void,
        size: usize,
        alignment: usize,
        _: Scope,
    ) -> *mut c_void {
        // SAFETY: the user data is the ledger, which the callbacks borrow.
        let mut ledger = unsafe { &*ledger.cast::<Mutex<Ledger>>() }.lock().unwrap();
        let mut new = std::ptr::null_mut();
        if size > 0 {
            let Some(allowed) = ledger.allowed.checked_sub(1) else { return std::ptr::null_mut() };
            let layout = Layout::from_size_align(size, alignment).unwrap();
            // SAFETY: the size is not zero.
            new = unsafe { std::alloc::alloc(layout) };
            ledger.allowed = allowed;
            ledger.blocks.insert(new as usize, layout);
        }
        if !old.is_null() {
            let layout = ledger.blocks.remove(&(old as usize)).expect("the block came from these callbacks");
            // SAFETY: the ledger held `old` with this layout, and `new` has room for `size` bytes.
            unsafe {
                new.copy_from_nonoverlapping(old.cast(), size.min(layout.size()));
                std::alloc::dealloc(old.cast(), layout);
            }
        }
        new.cast()
    }
    vk::AllocationCallbacks::default()
        .user_data(std::ptr::from_ref(ledger).cast_mut().cast())
        .pfn_allocation(Some(allocate))
        .pfn_reallocation(Some(reallocate))
        .pfn_free(Some(free))
}

/// Allows one more allocation each time until `cycle` can create and destroy its object. Nothing may ever be left.
fn survives_each_failure(cycle: impl Fn(Option<&vk::AllocationCallbacks>) -> ash::prelude::VkResult<()>) {
    let needed = (0..1000).find(|&allowed| {
        let ledger = Mutex::new(Ledger { allowed, blocks: HashMap::new() });
        let result = cycle(Some(&callbacks(&ledger)));
        assert!(matches!(result, Ok(()) | Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY)), "{result:?}");
        assert_eq!(ledger.lock().unwrap().blocks.len(), 0, "blocks left with {allowed} allowed");
        result.is_ok()
    });
    assert!(needed.is_some_and(|needed| needed > 0), "the object took {needed:?} allocations from the callbacks");
}

fn still_works(gpu: &Gpu) {
    Kernel::new("uint", "return x + i;").expect(gpu, &[5u32; 64], |x, i| x + i as u32);
}

#[test]
fn objects_use_the_allocation_callbacks_and_survive_their_failure() {
    let gpu = Gpu::new();
    macro_rules! check {
        ($create:ident, $destroy:ident, $info:expr) => {
            survives_each_failure(|with| vulkan!(gpu.$create(&$info, with)).map(|new| vulkan!(gpu.$destroy(new, with))))
        };
    }
    let code = spirv(VERTEX, PASS_VERTEX);
    check!(
        create_buffer,
        destroy_buffer,
        vk::BufferCreateInfo::default().size(4).usage(vk::BufferUsageFlags::INDEX_BUFFER)
    );
    check!(create_image, destroy_image, image_2d(RGBA8, 4, 4).usage(vk::ImageUsageFlags::SAMPLED));
    check!(allocate_memory, free_memory, vk::MemoryAllocateInfo::default().allocation_size(64));
    check!(create_sampler, destroy_sampler, linear());
    check!(create_shader_module, destroy_shader_module, vk::ShaderModuleCreateInfo::default().code(&code));
    check!(create_fence, destroy_fence, Default::default());
    check!(create_command_pool, destroy_command_pool, Default::default());
    check!(create_pipeline_cache, destroy_pipeline_cache, Default::default());
    still_works(&gpu);
}

#[test]
fn an_impossible_allocation_fails_and_the_device_still_works() {
    let gpu = Gpu::unvalidated();
    for size in [1 << 40, 1 << 62, u64::MAX] {
        let result = vulkan!(gpu.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(size), None));
        assert_eq!(result, Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY), "{size} bytes");
    }
    still_works(&gpu);
}

const IMPORTED_BYTES: usize = 65536;

/// A buffer over the host's memory, from `offset` to its end.
fn imported_buffer(gpu: &Gpu, pages: *mut std::ffi::c_void, offset: u64) -> vk::Buffer {
    let kind = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
    let mut import = vk::ImportMemoryHostPointerInfoEXT::default().handle_type(kind).host_pointer(pages);
    let info = vk::MemoryAllocateInfo::default().allocation_size(IMPORTED_BYTES as u64).push_next(&mut import);
    let memory = gpu.own(vulkan!(gpu.allocate_memory(&info, None)), ash::Device::free_memory);
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(kind);
    let usage = vk::BufferUsageFlags::TRANSFER_DST | vk::BufferUsageFlags::STORAGE_BUFFER;
    let info = vk::BufferCreateInfo::default().size(IMPORTED_BYTES as u64 - offset).usage(usage);
    let buffer = vulkan!(gpu.create_buffer(&info.push_next(&mut external), None));
    let buffer = gpu.own(buffer, ash::Device::destroy_buffer);
    vulkan!(gpu.bind_buffer_memory(buffer, memory, offset)).unwrap();
    buffer
}

#[test]
fn the_device_writes_straight_into_imported_host_memory() {
    #[repr(align(65536))]
    struct Pages([u32; IMPORTED_BYTES / 4]);
    let mut pages = Box::new(Pages([0; _]));
    let gpu = Gpu::new();
    let buffer = imported_buffer(&gpu, pages.0.as_mut_ptr().cast(), 1024);
    gpu.run(|commands| vulkan!(gpu.cmd_fill_buffer(commands.handle, buffer, 0, 8, 6)));
    assert_eq!(pages.0[255..259], [0, 6, 6, 0]);
}

#[test]
#[cfg(unix)]
fn a_shader_reads_up_to_the_end_of_imported_memory_and_no_further() {
    use libc::{MAP_ANONYMOUS, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};
    const WORDS: usize = IMPORTED_BYTES / 4;
    // SAFETY: the mapping is new and stays for good, and the words are in the part of it that can be used.
    let words = unsafe {
        let mapping =
            libc::mmap(std::ptr::null_mut(), 3 * IMPORTED_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        let pages = mapping.map_addr(|address| address.next_multiple_of(IMPORTED_BYTES));
        assert_eq!(libc::mprotect(pages, IMPORTED_BYTES, PROT_READ | PROT_WRITE), 0);
        std::slice::from_raw_parts_mut(pages.cast::<u32>(), WORDS)
    };
    for (number, word) in (0..).zip(&mut *words) {
        *word = 7 * number;
    }
    let gpu = Gpu::new();
    let buffer = imported_buffer(&gpu, words.as_mut_ptr().cast(), 0);
    let last_words_twice: Vec<u32> = (2 * WORDS as u32 - 128..2 * WORDS as u32).map(|number| number / 2).collect();
    Kernel::new("uint", "return words[x];")
        .declare("layout(binding = 1) buffer Imported { uint words[]; };")
        .bind(Binding::buffer(vk::DescriptorType::STORAGE_BUFFER, buffer, 0, vk::WHOLE_SIZE))
        .expect(&gpu, &last_words_twice, |index, _| 7 * index);
}

#[test]
fn a_texture_of_up_to_64_kib_takes_only_its_texels() {
    let gpu = Gpu::new();
    for (format, width, height) in [(RGBA8, 256, 64), (RGBA32F, 64, 64)] {
        let image = gpu.image(image_2d(format, width, height).array_layers(3));
        assert_eq!(vulkan!(gpu.get_image_memory_requirements(image.handle)).size, 3 << 16);
    }
}
