//! Damaged pipeline caches and shader binaries.

use super::*;
use ash::ext;

#[test]
fn a_damaged_pipeline_cache_changes_no_result() {
    let process = child(|batch| {
        let run = |data: &[u8]| {
            let (gpu, info) = (Gpu::unvalidated(), vk::PipelineCacheCreateInfo::default().initial_data(data));
            let cache = gpu.own(vulkan!(gpu.create_pipeline_cache(&info, None)), ash::Device::destroy_pipeline_cache);
            let kernel =
                Kernel::new("uint", "return x * 3 + i;").options(ComputeOptions { cache, ..Default::default() });
            kernel.expect(&gpu, &[5u32; 64], |x, i| x * 3 + i as u32);
            vulkan!(gpu.get_pipeline_cache_data(cache)).unwrap()
        };
        let good = run(&[]);
        assert!(good.len() > 100);
        for mut random in cases(batch) {
            let mut data = good.clone();
            damage::bytes(&mut random, &mut data);
            run(&data);
        }
        vec![]
    });
    batches(40).for_each(|batch| assert_eq!(panics(&capped(process.clone()).run(batch)), [""; 0]));
}

#[test]
fn a_damaged_shader_binary_is_refused_or_taken_even_with_a_good_checksum() {
    let process = child(|batch| {
        let gpu = Gpu::unvalidated();
        let (api, layouts) =
            (ext::shader_object::Device::new(&gpu.instance, &gpu), [gpu.set(&[gpu.buffer(&[0]).storage()]).layout.set]);
        let create = |kind, code: &[u8]| {
            let info = vk::ShaderCreateInfoEXT::default().stage(COMPUTE).code_type(kind).code(code).name(c"main");
            let shader =
                vulkan!(api.create_shaders(&[info.set_layouts(&layouts)], None)).map_err(|(_, error)| error)?[0];
            let binary = vulkan!(api.get_shader_binary_data(shader));
            vulkan!(api.destroy_shader(shader, None));
            binary
        };
        let good =
            create(vk::ShaderCodeTypeEXT::SPIRV, &bytes(&Kernel::new("uint", "return x * i;").spirv(64))).unwrap();
        for mut random in cases(batch) {
            let mut body = good[16..].to_vec();
            damage::bytes(&mut random, &mut body);
            let sealed = [&xxhash_rust::xxh3::xxh3_128(&body).to_le_bytes(), &body[..]].concat();
            let refusals = [vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT, vk::Result::ERROR_UNKNOWN];
            assert!(create(vk::ShaderCodeTypeEXT::BINARY, &sealed).err().is_none_or(|error| refusals.contains(&error)));
            let unsealed = create(vk::ShaderCodeTypeEXT::BINARY, &[&good[..16], &body].concat());
            assert!(body == good[16..] || unsealed == Err(refusals[0]));
        }
        vec![]
    });
    batches(200).for_each(|batch| assert_eq!(panics(&capped(process.clone()).run(batch)), [""; 0]));
}
