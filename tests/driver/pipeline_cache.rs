//! A pipeline cache holds machine code, from one process to the next.

use crate::harness::*;
use crate::scene;

fn create(gpu: &Gpu, data: &[u8]) -> vk::PipelineCache {
    let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
    gpu.own(vulkan!(gpu.create_pipeline_cache(&info, None)), ash::Device::destroy_pipeline_cache)
}

fn data(gpu: &Gpu, cache: vk::PipelineCache) -> Vec<u8> {
    vulkan!(gpu.get_pipeline_cache_data(cache)).unwrap()
}

/// Renders with a cache that `saved` is merged into or initialises, and gives the picture and then the cache's data.
fn render(saved: &[u8], merge: bool) -> Vec<u8> {
    let gpu = Gpu::new();
    let cache = create(&gpu, if merge { &[] } else { saved });
    if merge {
        vulkan!(gpu.merge_pipeline_caches(cache, &[create(&gpu, saved)])).unwrap();
    }
    let picture = scene::render(&gpu, cache);
    serde_json::to_vec(&(picture, data(&gpu, cache))).unwrap()
}

/// The picture, the cache's data and the number of routines compiled, with the disk cache off.
fn run(process: &Child, saved: &[u8]) -> (Vec<u8>, Vec<u8>, u64) {
    let outcome = process.env("VKILN_CACHE", "off").run(saved);
    let (picture, saved) = serde_json::from_slice(&outcome.output).unwrap();
    (picture, saved, outcome.compiled())
}

fn a_second_run_compiles_nothing(process: &Child) {
    let (picture, saved, cold) = run(process, &[]);
    let (again, saved_again, warm) = run(process, &saved);
    assert!(cold >= 3, "a cold run compiled only {cold} routines");
    assert_eq!(warm, 0);
    assert!(again == picture);
    assert_eq!(run(process, &saved_again).2, 0, "a cache lost routines that it was given");
}

#[test]
fn a_saved_cache_spares_a_new_process_every_compile() {
    a_second_run_compiles_nothing(&child(|saved| render(saved, false)));
}

#[test]
fn a_merged_cache_spares_a_new_process_every_compile() {
    a_second_run_compiles_nothing(&child(|saved| render(saved, true)));
}

#[test]
fn damaged_cache_data_is_a_miss() {
    let process = child(|saved| render(saved, false));
    let (picture, saved, _) = run(&process, &[]);
    let altered = |places: &mut dyn Iterator<Item = usize>| {
        let mut data = saved.clone();
        places.for_each(|at| data[at] ^= 0x55);
        data
    };
    for (damage, data) in [
        ("cut in half", saved[..saved.len() / 2].to_vec()),
        ("cut inside the header", saved[..20].to_vec()),
        ("another driver's UUID", altered(&mut (16..17))),
        ("altered throughout", altered(&mut (40..saved.len()).step_by(61))),
        ("noise after the header", [&saved[..32], &bytes(&Random(21).words(999))].concat()),
    ] {
        let (again, _, compiled) = run(&process, &data);
        assert!(again == picture, "{damage}: the picture changed");
        assert!(compiled > 0, "{damage}: the data was trusted");
    }
}

#[test]
fn cache_data_has_the_standard_header_and_two_reads_agree() {
    let gpu = Gpu::new();
    let cache = create(&gpu, &[]);
    scene::render(&gpu, cache);
    let (saved, device) = (data(&gpu, cache), gpu.properties);
    assert_eq!(
        saved[..32],
        [bytes(&[32, 1, device.vendor_id, device.device_id]), device.pipeline_cache_uuid.to_vec()].concat()
    );
    assert!(saved == data(&gpu, cache));
}
