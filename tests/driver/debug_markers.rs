//! `VK_EXT_debug_marker` and `VK_EXT_debug_report`, which came before `VK_EXT_debug_utils`.
#![allow(deprecated, reason = "the extensions are")]

use crate::harness::*;
use ash::ext;
use std::ffi::{CStr, c_char, c_void};
use vk::Handle;

fn marking_gpu(unvalidated: bool) -> Gpu {
    Gpu::with(Options { debug_report: true, newer: &[ext::debug_marker::NAME], unvalidated, ..Default::default() })
}

#[test]
fn markers_and_their_names_reach_the_trace() {
    let process = child(|_| {
        let gpu = marking_gpu(false);
        let api = ext::debug_marker::Device::new(&gpu.instance, &gpu);
        let target = gpu.target();
        let pipeline = gpu.graphics(&target, Graphics::default());
        let name = vk::DebugMarkerObjectNameInfoEXT::default()
            .object_type(vk::DebugReportObjectTypeEXT::PIPELINE)
            .object(pipeline.handle.as_raw())
            .object_name(c"sky");
        vulkan!(api.debug_marker_set_object_name(&name)).unwrap();
        gpu.run(|commands| {
            let marker = vk::DebugMarkerMarkerInfoEXT::default().marker_name(c"background");
            vulkan!(api.cmd_debug_marker_begin(commands.handle, &marker));
            commands.render(&target, |commands| commands.draw(&pipeline, &everywhere(RED)));
            vulkan!(api.cmd_debug_marker_end(commands.handle));
            commands.render(&target, |_| {});
        });
        Vec::new()
    });
    let scratch = temporary_directory();
    let path = scratch.path().join("trace.json");
    process.env("VKILN_TRACE", &path).run("");
    let trace = std::fs::read_to_string(path).unwrap();
    assert_eq!([r#""name":"background""#, r#""name":"sky: "#].map(|name| trace.matches(name).count()), [1, 1]);
}

unsafe extern "system" fn keep(
    _: vk::DebugReportFlagsEXT,
    _: vk::DebugReportObjectTypeEXT,
    _object: u64,
    _location: usize,
    _code: i32,
    _prefix: *const c_char,
    message: *const c_char,
    heard: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the message is a C string, and the user data is the test's list, which nothing else uses meanwhile.
    unsafe { (*heard.cast::<Vec<u8>>()).extend(CStr::from_ptr(message).to_bytes()) };
    vk::FALSE
}

#[test]
fn a_report_callback_hears_faults_until_it_is_destroyed() {
    let process = child(|_| {
        let gpu = marking_gpu(true);
        let api = ext::debug_report::Instance::new(&LOADER, &gpu.instance);
        let mut heard = Vec::<u8>::new();
        let info = vk::DebugReportCallbackCreateInfoEXT::default()
            .flags(vk::DebugReportFlagsEXT::ERROR)
            .pfn_callback(Some(keep))
            .user_data((&raw mut heard).cast());
        let callback = vulkan!(api.create_debug_report_callback(&info, None)).unwrap();
        let provoke = |index| {
            let info = vk::MemoryAllocateInfo::default().allocation_size(1).memory_type_index(index);
            assert!(vulkan!(gpu.allocate_memory(&info, None)).is_err());
        };
        provoke(20);
        vulkan!(api.destroy_debug_report_callback(callback, None));
        provoke(21);
        heard
    });
    assert_eq!(String::from_utf8(process.run("").output).unwrap(), "cannot allocate memory of type 20: there are 2");
}
