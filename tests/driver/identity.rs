//! What the driver says that it is, and what its library asks of the system.

use crate::harness::*;
use object::read::{File, Object};

#[test]
fn the_device_is_vkiln_a_vulkan_1_4_cpu() {
    let gpu = Gpu::new();
    assert!(gpu.properties.device_name_as_c_str().unwrap().to_bytes().starts_with(b"vkiln"));
    assert_eq!(gpu.properties.device_type, vk::PhysicalDeviceType::CPU);
    assert!(gpu.properties.api_version >= vk::make_api_version(0, 1, 4, 0));
    let heap = vulkan!(gpu.instance.get_physical_device_memory_properties(gpu.physical)).memory_heaps[0].size;
    let largest = gpu.properties_of::<vk::PhysicalDeviceMaintenance3Properties>().max_memory_allocation_size;
    assert_eq!(largest, heap.max(2 << 30));
}

#[test]
fn promoted_extensions_are_offered_by_name_too() {
    let gpu = Gpu::new();
    let offered = device_extensions(&gpu.instance, gpu.physical);
    let wanted = "KHR_maintenance1 KHR_maintenance4 KHR_maintenance5 KHR_shader_draw_parameters KHR_16bit_storage
        KHR_shader_float16_int8 KHR_timeline_semaphore KHR_buffer_device_address KHR_create_renderpass2
        KHR_dynamic_rendering KHR_synchronization2 KHR_push_descriptor EXT_descriptor_indexing EXT_subgroup_size_control";
    let missing: Vec<_> = wanted.split_whitespace().filter(|name| !offered.contains(&format!("VK_{name}"))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn the_extension_that_stops_ffmpeg_s_libplacebo_filter_is_not_offered() {
    let gpu = Gpu::new();
    assert!(!device_extensions(&gpu.instance, gpu.physical).contains(&"VK_KHR_internally_synchronized_queues".into()));
}

#[test]
fn the_library_exports_three_symbols() {
    let library = std::fs::read(driver_library()).unwrap();
    let exports = File::parse(&*library).unwrap().exports().unwrap();
    let mut names: Vec<_> = exports.iter().map(|export| str::from_utf8(export.name()).unwrap()).collect();
    names.sort();
    assert_eq!(
        names,
        ["vk_icdGetInstanceProcAddr", "vk_icdGetPhysicalDeviceProcAddr", "vk_icdNegotiateLoaderICDInterfaceVersion"]
    );
}

#[cfg(unix)]
#[test]
fn the_library_links_only_the_c_runtime() {
    let mut objdump = std::process::Command::new("objdump");
    let output = objdump.arg("--private-headers").arg(driver_library()).output().expect("binutils is installed");
    let text = String::from_utf8(output.stdout).unwrap();
    let needed: Vec<_> = text.lines().filter_map(|line| Some(line.trim().strip_prefix("NEEDED")?.trim())).collect();
    let runtime = ["libc.", "libm.", "libdl.", "librt.", "libpthread.", "libgcc_s.", "ld-linux"];
    assert!(!needed.is_empty());
    assert!(needed.iter().all(|name| runtime.iter().any(|prefix| name.starts_with(prefix))), "{needed:?}");
}

#[cfg(windows)]
#[test]
fn the_library_links_only_parts_of_windows() {
    let library = std::fs::read(driver_library()).unwrap();
    let imports = File::parse(&*library).unwrap().imports().unwrap();
    let system = "advapi32 api-ms-win- bcryptprimitives gdi32 kernel32 msvcrt ntdll user32 userenv vcruntime ws2_32";
    assert!(!imports.is_empty());
    for import in imports {
        let name = str::from_utf8(import.library()).unwrap().to_lowercase();
        assert!(system.split(' ').any(|prefix| name.starts_with(prefix)), "{name}");
    }
}

#[test]
fn the_driver_works_without_a_loader() {
    let process = child(|_| {
        let entry = open_driver();
        let instance = vulkan!(entry.create_instance(&Default::default(), None)).unwrap();
        let devices = vulkan!(instance.enumerate_physical_devices()).unwrap();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = vulkan!(instance.create_device(devices[0], &info, None)).unwrap();
        vulkan!(device.queue_wait_idle(device.get_device_queue(0, 0))).unwrap();
        vulkan!(device.destroy_device(None));
        vulkan!(instance.destroy_instance(None));
        vec![devices.len() as u8]
    });
    assert_eq!(process.run("").output, [1]);
}
