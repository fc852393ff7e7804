//! `VK_KHR_pipeline_binary`, and what `VK_KHR_pipeline_executable_properties` tells of a pipeline's code.

use crate::harness::*;
use crate::newer::*;
use ash::prelude::VkResult;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

const SCALE: &str = "layout(constant_id = 0) const uint FACTOR = 1;
    layout(binding = 0) buffer Data { uint word; };
    void main() { word *= FACTOR; }";

fn binary_gpu() -> Gpu {
    const BINARY_FEATURES: i32 = 1000483000;
    const EXECUTABLE_FEATURES: i32 =
        vk::StructureType::PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR.as_raw();
    Gpu::with(Options {
        newer: &[c"VK_KHR_pipeline_binary", ash::khr::pipeline_executable_properties::NAME],
        more_features: &[BINARY_FEATURES, EXECUTABLE_FEATURES],
        ..Options::default()
    })
}

/// What an application keeps of a binary.
struct Stored {
    key: PipelineBinaryKey,
    data: Vec<u8>,
}

fn create_binaries(gpu: &Gpu, info: PipelineBinaryCreateInfo) -> VkResult<Vec<PipelineBinaryHandle>> {
    let create: PFN_vkCreatePipelineBinariesKHR = gpu.command(c"vkCreatePipelineBinariesKHR");
    let destroy: PFN_vkDestroyPipelineBinaryKHR = gpu.command(c"vkDestroyPipelineBinaryKHR");
    let mut out: PipelineBinaryHandlesInfo = cleared();
    vulkan!(create(gpu.handle(), &info, null(), &mut out)).result()?;
    let mut binaries = vec![PipelineBinaryHandle::default(); out.pipeline_binary_count as usize];
    out.p_pipeline_binaries = binaries.as_mut_ptr();
    vulkan!(create(gpu.handle(), &info, null(), &mut out)).result()?;
    for &binary in &binaries {
        gpu.defer(move |device| vulkan!(destroy(device.handle(), binary, null())));
    }
    Ok(binaries)
}

fn store(gpu: &Gpu, pipeline: &Pipeline) -> Vec<Stored> {
    let get_data: PFN_vkGetPipelineBinaryDataKHR = gpu.command(c"vkGetPipelineBinaryDataKHR");
    let release: PFN_vkReleaseCapturedPipelineDataKHR = gpu.command(c"vkReleaseCapturedPipelineDataKHR");
    let pipeline = pipeline.handle;
    let binaries = create_binaries(gpu, PipelineBinaryCreateInfo { pipeline, ..cleared() }).unwrap();
    vulkan!(release(gpu.handle(), &ReleaseCapturedPipelineDataInfo { pipeline, ..cleared() }, null()))
        .result()
        .unwrap();
    let stored = |pipeline_binary| {
        let info = PipelineBinaryDataInfo { pipeline_binary, ..cleared() };
        let mut key = cleared();
        let mut size = 0;
        vulkan!(get_data(gpu.handle(), &info, &mut key, &mut size, null_mut())).result().unwrap();
        let mut data = vec![0u8; size];
        size -= 1;
        for expected in [ERROR_NOT_ENOUGH_SPACE, vk::Result::SUCCESS] {
            assert_eq!(vulkan!(get_data(gpu.handle(), &info, &mut key, &mut size, data.as_mut_ptr().cast())), expected);
        }
        Stored { key, data }
    };
    binaries.into_iter().map(stored).collect()
}

fn restore(gpu: &Gpu, stored: &Stored) -> VkResult<PipelineBinaryHandle> {
    let data = PipelineBinaryData { data_size: stored.data.len(), p_data: stored.data.as_ptr().cast_mut().cast() };
    let given = PipelineBinaryKeysAndData {
        binary_count: 1,
        p_pipeline_binary_keys: &stored.key,
        p_pipeline_binary_data: &data,
    };
    Ok(create_binaries(gpu, PipelineBinaryCreateInfo { p_keys_and_data_info: &given, ..cleared() })?[0])
}

fn binary_info(binaries: &[PipelineBinaryHandle]) -> PipelineBinaryInfo {
    PipelineBinaryInfo { binary_count: binaries.len() as u32, p_pipeline_binaries: binaries.as_ptr(), ..cleared() }
}

fn scaling(gpu: &Gpu, factor: u32, chain: *const c_void) -> Pipeline {
    let layout = gpu.layout(&[(vk::DescriptorType::STORAGE_BUFFER, 1)]);
    let options = ComputeOptions { constants: &[factor], chain, ..Default::default() };
    gpu.try_compute(layout, &spirv(COMPUTE, SCALE), options).unwrap()
}

fn stored_scaling(gpu: &Gpu, factor: u32) -> Stored {
    let flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(PIPELINE_CREATE_CAPTURE_DATA);
    store(gpu, &scaling(gpu, factor, link(&flags))).remove(0)
}

/// A key is the first thing in a child's input.
const KEY_BYTES: usize = 16;

#[test]
fn another_process_dispatches_from_a_binary_without_compiling() {
    let child = child(|input| {
        let gpu = binary_gpu();
        let mut stored = Stored { key: cleared(), data: input[KEY_BYTES..].to_vec() };
        stored.key.key_size = KEY_BYTES as u32;
        stored.key.key[..KEY_BYTES].copy_from_slice(&input[..KEY_BYTES]);
        let binaries = [restore(&gpu, &stored).unwrap()];
        let chain = binary_info(&binaries);
        let word = gpu.buffer(&[7u32]);
        let set = gpu.set(&[word.storage()]);
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(COMPUTE).name(c"main");
        let info = vk::ComputePipelineCreateInfo { p_next: link(&chain), stage, ..Default::default() };
        let created =
            vulkan!(gpu.create_compute_pipelines(Default::default(), &[info.layout(set.layout.pipeline)], None));
        let handle = gpu.own(Ok(created.unwrap()[0]), ash::Device::destroy_pipeline);
        let pipeline = Pipeline { handle, bind_point: vk::PipelineBindPoint::COMPUTE, layout: set.layout };
        gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
        bytes(&word.read())
    });
    let stored = stored_scaling(&binary_gpu(), 3);
    assert_eq!(stored.key.key_size as usize, KEY_BYTES);
    let outcome = child.run([&stored.key.key[..KEY_BYTES], &stored.data].concat());
    assert_eq!(outcome.output, bytes(&[21u32]));
    assert_eq!(outcome.compiled(), 0);
}

#[test]
fn a_binary_that_is_cut_or_changed_is_refused() {
    let gpu = binary_gpu();
    let Stored { key, data } = stored_scaling(&gpu, 3);
    let mut stored = Stored { key, data: Vec::new() };
    for eighth in 0..8 {
        let place = 1 + (data.len() - 2) * eighth / 7;
        let mut changed = data.clone();
        changed[place] ^= 1;
        for damaged in [changed, data[..place].to_vec()] {
            stored.data = damaged;
            assert_eq!(restore(&gpu, &stored), Err(vk::Result::ERROR_INITIALIZATION_FAILED), "at byte {place}");
        }
    }
}

#[test]
fn equal_shaders_give_equal_binaries_and_others_another_key() {
    let gpu = binary_gpu();
    let [first, again, other] = [3, 3, 4].map(|factor| stored_scaling(&gpu, factor));
    assert!(first.key.key == again.key.key && first.data == again.data);
    assert_ne!(first.key.key, other.key.key);
}

#[test]
fn a_graphics_pipeline_has_the_shaders_of_its_binaries() {
    let gpu = binary_gpu();
    let target = gpu.target();
    let green = fragment("", "result = vec4(0, 1, 0, 1);");
    let state = Graphics { fragment: &green, flags2: PIPELINE_CREATE_CAPTURE_DATA, ..Graphics::default() };
    let stored = store(&gpu, &gpu.graphics(&target, state));
    let binaries: Vec<_> = stored.iter().map(|stored| restore(&gpu, stored).unwrap()).collect();
    assert_eq!(binaries.len(), 2);
    // The modules that come with the binaries are ignored.
    let info = binary_info(&binaries);
    gpu.picture(Graphics { chain: link(&info), ..Graphics::default() }, &everywhere(RED)).expect(|_, _| GREEN);
}

#[test]
fn each_shader_is_an_executable_with_statistics_and_listings() {
    use vk::PipelineCreateFlags as Flags;
    let gpu = binary_gpu();
    let device = ash::khr::pipeline_executable_properties::Device::new(&gpu.instance, &gpu);
    let flags = Flags::CAPTURE_STATISTICS_KHR | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
    let pipeline = gpu.graphics(&gpu.target(), Graphics { flags, ..Graphics::default() }).handle;
    let executables =
        vulkan!(device.get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline)));
    assert_eq!(executables.unwrap().iter().map(|it| it.stages).collect::<Vec<_>>(), [VERTEX, FRAGMENT]);

    let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(1);
    let statistics = vulkan!(device.get_pipeline_executable_statistics(&info)).unwrap();
    let code_size = statistics.iter().find(|it| it.name_as_c_str() == Ok(c"Code size")).unwrap();
    assert!(vulkan!(code_size.value.u64) > 0);

    let mut listings = vulkan!(device.get_pipeline_executable_internal_representations(&info)).unwrap();
    let mut texts: Vec<_> = listings.iter().map(|listing| vec![1u8; listing.data_size]).collect();
    for (listing, text) in listings.iter_mut().zip(&mut texts) {
        listing.p_data = text.as_mut_ptr().cast();
    }
    let get = device.fp().get_pipeline_executable_internal_representations_khr;
    assert_eq!(vulkan!(get(gpu.handle(), &info, &mut 2, listings.as_mut_ptr())), vk::Result::SUCCESS);
    let text = |number: usize| std::ffi::CStr::from_bytes_with_nul(&texts[number]).unwrap().to_str().unwrap();
    // Only the instructions of x86-64 are listed by name.
    let ret = if cfg!(target_arch = "aarch64") { "d65f03c0" } else { "ret" };
    assert!(text(0).lines().count() > 4 && text(1).contains(ret), "{}\n{}", text(0), text(1));

    listings[1].data_size = 4;
    assert_eq!(vulkan!(get(gpu.handle(), &info, &mut 2, listings.as_mut_ptr())), vk::Result::INCOMPLETE);
    assert_eq!(texts[1][3], 0);
}
