//! Loads of workgroups, dispatches, descriptors and compute pipelines.

use crate::Load;
use crate::cost::{Cost, measure, measure_commands};
use crate::harness::*;

pub const LOADS: &[Load] = &[
    Load { name: "workgroups", usual: 20_000, run: |size| workgroups(size, 64) },
    Load { name: "tiny-workgroups", usual: 200_000, run: |size| workgroups(size, 1) },
    Load { name: "dispatches", usual: 10_000, run: dispatches },
    Load { name: "descriptor-sets", usual: 5000, run: descriptor_sets },
    Load { name: "buffer-descriptors", usual: 50_000, run: buffer_descriptors },
    Load { name: "image-descriptors", usual: 20_000, run: image_descriptors },
    Load { name: "compute-pipelines", usual: 50, run: pipelines },
];

/// A dispatch has at most 65,535 workgroups along an axis, so large ones have rows of this many.
const ROW: u32 = 1000;
const NUMBER: &str = "uint number = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;";
const WORDS: &str = "layout(binding = 0) buffer Words { uint words[]; };";

fn rows_of(workgroups: u32) -> [u32; 3] {
    [workgroups.min(ROW), workgroups.div_ceil(ROW), 1]
}

fn expect_words(buffer: Buffer<u32>, expected: impl Fn(u32) -> u32) {
    for (number, word) in (0..).zip(buffer.read()) {
        assert_eq!(word, expected(number), "word {number}");
    }
}

/// Each adds up its invocations' numbers through shared memory.
fn workgroups(size: u32, invocations: u32) -> Cost {
    let source = format!(
        "layout(local_size_x = {invocations}) in;
        {WORDS}
        shared uint parts[{invocations}];
        void main() {{
            {NUMBER}
            parts[gl_LocalInvocationIndex] = number + gl_LocalInvocationIndex;
            barrier();
            if (gl_LocalInvocationIndex != 0) return;
            uint sum = 0;
            for (int i = 0; i < {invocations}; i++) sum += parts[i];
            words[number] = sum;
        }}"
    );
    let gpu = Gpu::unvalidated();
    let sums = gpu.buffer(&vec![0u32; size as usize]);
    let set = gpu.set(&[sums.storage()]);
    let pipeline = gpu.compute(set.layout, &source);
    let cost = measure_commands(&gpu, size, |commands, size| commands.dispatch(&pipeline, &set, rows_of(size)));
    expect_words(sums, |number| number * invocations + invocations * (invocations - 1) / 2);
    cost
}

/// Each reads the word that the one before wrote.
fn dispatches(size: u32) -> Cost {
    let source = format!(
        "{WORDS}
        layout(push_constant) uniform Constants {{ uint number; }};
        void main() {{ words[number + 1] = words[number] + 1; }}"
    );
    let gpu = Gpu::unvalidated();
    let words = gpu.buffer(&vec![0u32; size as usize + 1]);
    let set = gpu.set(&[words.storage()]);
    let pipeline = gpu.compute(set.layout, &source);
    let cost = measure_commands(&gpu, size, |commands, size| {
        for number in 0..size {
            commands.push(&pipeline, &[number]);
            commands.dispatch(&pipeline, &set, [1; 3]);
        }
    });
    expect_words(words, |number| number);
    cost
}

/// Descriptors of one buffer are so many words apart, which suits any driver's alignment.
const SPACING: u32 = 16;

fn part_of(buffer: Buffer<u32>, number: u32) -> Binding {
    Binding::buffer(vk::DescriptorType::STORAGE_BUFFER, buffer.handle, u64::from(4 * SPACING * number), 4)
}

/// Allocates and writes sets from one pool, and dispatches with each.
fn descriptor_sets(size: u32) -> Cost {
    let gpu = Gpu::unvalidated();
    let words = gpu.buffer(&vec![0u32; (SPACING * size) as usize]);
    let first = gpu.set(&[gpu.buffer(&[0u32]).storage()]);
    let pipeline = gpu.compute(first.layout, &format!("{WORDS} void main() {{ words[0]++; }}"));
    gpu.run(|commands| commands.dispatch(&pipeline, &first, [1; 3]));
    let cost = measure(|| {
        let sizes = [vk::DescriptorPoolSize { ty: vk::DescriptorType::STORAGE_BUFFER, descriptor_count: size }];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(size).pool_sizes(&sizes);
        let pool = gpu.own(vulkan!(gpu.create_descriptor_pool(&info, None)), ash::Device::destroy_descriptor_pool);
        let layouts = [first.layout.set];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        gpu.run(|commands| {
            for number in 0..size {
                let set = Set { handle: vulkan!(gpu.allocate_descriptor_sets(&info)).unwrap()[0], ..first };
                gpu.rewrite(&set, &[part_of(words, number)]);
                commands.dispatch(&pipeline, &set, [1; 3]);
            }
        });
    });
    expect_words(words, |number| u32::from(number % SPACING == 0));
    cost
}

/// The cost of writing an array of descriptors, and of a dispatch that stores what `read` gets from each.
fn descriptor_array(gpu: &Gpu, results: Buffer<u32>, array: Binding, declaration: &str, read: &str) -> Cost {
    let source =
        format!("{WORDS} layout(binding = 1) {declaration} void main() {{ {NUMBER} words[number] = {read}; }}");
    let code = spirv(COMPUTE, &source);
    let workgroups = rows_of(results.size() as u32 / 4);
    let bindings = [results.storage(), array];
    gpu.run(|_| {});
    measure(|| {
        let set = gpu.set(&bindings);
        let pipeline = gpu.try_compute(set.layout, &code, Default::default()).unwrap();
        gpu.run(|commands| commands.dispatch(&pipeline, &set, workgroups));
    })
}

fn buffer_descriptors(size: u32) -> Cost {
    const PARTS: u32 = 1000;
    let gpu = Gpu::unvalidated();
    let source = gpu.buffer(&Vec::from_iter(0..SPACING * PARTS));
    let results = gpu.buffer(&vec![0u32; size as usize]);
    let array = (0..size).map(|number| part_of(source, number % PARTS)).collect();
    let cost = descriptor_array(
        &gpu,
        results,
        array,
        "buffer Part { uint word; } parts[];",
        "parts[nonuniformEXT(number)].word",
    );
    expect_words(results, |number| number % PARTS * SPACING);
    cost
}

/// The textures are of five formats.
fn image_descriptors(size: u32) -> Cost {
    use vk::Format as F;
    let formats = [F::R32_UINT, F::R16G16_UINT, F::R8G8B8A8_UINT, F::R16_UINT, F::R8_UINT];
    let gpu = Gpu::unvalidated();
    let sampler = gpu.sampler(nearest());
    let textures: Vec<_> =
        (1u32..).zip(formats).map(|(red, format)| gpu.texture(image_2d(format, 1, 1), &[red])).collect();
    let results = gpu.buffer(&vec![0u32; size as usize]);
    let array = textures.iter().cycle().take(size as usize).map(|texture| texture.sampled(sampler)).collect();
    let read = "textureLod(textures[nonuniformEXT(number)], vec2(0), 0).r";
    let cost = descriptor_array(&gpu, results, array, "uniform usampler2D textures[];", read);
    expect_words(results, |number| 1 + number % 5);
    cost
}

/// Creates pipelines with different code, and dispatches ten times with all of them in turn.
fn pipelines(size: u32) -> Cost {
    let source =
        format!("{WORDS} layout(constant_id = 0) const uint NUMBER = 0; void main() {{ words[NUMBER] += NUMBER; }}");
    let code = spirv(COMPUTE, &source);
    let gpu = Gpu::unvalidated();
    let words = gpu.buffer(&vec![0u32; size as usize]);
    let set = gpu.set(&[words.storage()]);
    let create = |number: u32| {
        gpu.try_compute(set.layout, &code, ComputeOptions { constants: &[number], ..Default::default() }).unwrap()
    };
    let cost = measure_commands(&gpu, size, |commands, size| {
        let pipelines: Vec<_> = (0..size).map(create).collect();
        for pipeline in pipelines.repeat(10) {
            commands.dispatch(&pipeline, &set, [1; 3]);
        }
    });
    expect_words(words, |number| 10 * number);
    cost
}
