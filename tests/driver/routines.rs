//! Routines are specialised to their descriptors' parameters, and to nothing else about them.

use crate::harness::*;

/// One pipeline that samples or queries the texture of whichever set is bound.
struct Probe<'gpu> {
    gpu: &'gpu Gpu,
    pipeline: Pipeline,
    target: Option<Target>,
    results: Buffer<'gpu, [f32; 4]>,
}

/// Left of the image, where the filter and the address mode both matter.
const SAMPLE: &str = "textureLod(image, vec2(-0.125, 0.5), 0)";
const STAGES: [&str; 2] = ["graphics", "compute"];

impl<'gpu> Probe<'gpu> {
    fn new(gpu: &'gpu Gpu, stage: impl AsRef<[u8]>, expression: &str) -> Self {
        let layout =
            gpu.layout(&[(vk::DescriptorType::STORAGE_BUFFER, 1), (vk::DescriptorType::COMBINED_IMAGE_SAMPLER, 1)]);
        let declarations = "
            layout(binding = 0) buffer Results { vec4 results[]; };
            layout(binding = 1) uniform sampler2D image;
            layout(push_constant) uniform Push { uint slot; };";
        let target = (stage.as_ref() == b"graphics").then(|| Target::of(gpu.image(image_2d(RGBA32F, 2048, 1))));
        let pipeline = match &target {
            Some(target) => {
                let fragment = &fragment(declarations, &format!("result = {expression};"));
                gpu.graphics(target, Graphics { fragment, layout: Some(layout), ..Default::default() })
            }
            None => gpu.compute(layout, &format!("{declarations} void main() {{ results[slot] = {expression}; }}")),
        };
        Self { gpu, pipeline, target, results: gpu.buffer(&[[0.0; 4]; 2048]) }
    }

    fn set(&self, image: &Image, sampler: vk::Sampler) -> Set {
        self.gpu.set(&[self.results.storage(), image.sampled(sampler)])
    }

    /// One draw or dispatch for each set, all in one command buffer.
    fn run(&self, sets: &[Set]) -> Vec<[f32; 4]> {
        let (gpu, pipeline) = (self.gpu, &self.pipeline);
        let Some(target) = &self.target else {
            gpu.run(|commands| {
                for (set, slot) in sets.iter().zip(0u32..) {
                    commands.push(pipeline, &[slot]);
                    commands.dispatch(pipeline, set, [1, 1, 1]);
                }
            });
            return self.results.read()[..sets.len()].to_vec();
        };
        target.render(gpu, |commands| {
            commands.bind(pipeline);
            commands.bind_vertices(&everywhere(WHITE));
            commands.push(pipeline, &[0u32]);
            for (set, slot) in sets.iter().zip(0..) {
                commands.bind_set(pipeline, set);
                commands.scissor([slot, 0, slot + 1, 1]);
                vulkan!(gpu.cmd_draw(commands.handle, 6, 1, 0, 0));
            }
        });
        gpu.read(&target.colors[0]).texels[..sets.len()].to_vec()
    }
}

const NEAREST: [f32; 4] = [0.0, 0.0, 1.0, 1.0];
const LINEAR: [f32; 4] = [0.25, 0.0, 0.75, 1.0];

fn red_and_blue(gpu: &Gpu, format: vk::Format) -> Image {
    gpu.texture(image_2d(format, 2, 1), &[RED, BLUE])
}

#[test]
fn two_samplers_make_two_routines_and_both_are_right() {
    let process = child(|input| {
        let (gpu, (filters, stage)) = (Gpu::new(), input.split_at(4));
        let (probe, image) = (Probe::new(&gpu, stage, SAMPLE), red_and_blue(&gpu, RGBA8));
        let choices =
            filters.iter().map(|&filter| if filter == b'n' { (nearest(), NEAREST) } else { (linear(), LINEAR) });
        let (sets, expected): (Vec<_>, Vec<_>) =
            choices.map(|(sampler, color)| (probe.set(&image, gpu.sampler(sampler)), color)).unzip();
        assert_near(&probe.run(&sets), &expected, 0.01);
        vec![]
    });
    let runs = STAGES.map(|stage| ["nnnn", "nlll", "nlnl"].map(|filters| process.run(format!("{filters}{stage}"))));
    for (stage, runs) in STAGES.iter().zip(runs) {
        let [one, two, alternating] = runs.map(|run| run.compiled());
        // A second sampler needs the pixel routine again, in one form or two, and never the vertex routine.
        let added = if *stage == "graphics" { 1..=2.min(one - 1) } else { 1..=1 };
        assert!(added.contains(&(two - one)), "{stage}: {one} routines for one sampler, {two} for two");
        assert_eq!(alternating, two, "{stage}");
    }
}

#[test]
fn two_thousand_textures_make_as_many_routines_as_one() {
    let process = child(|input| {
        let (count, stage) = (u16::from_le_bytes([input[0], input[1]]), &input[2..]);
        let gpu = Gpu::new();
        let (probe, sampler) = (Probe::new(&gpu, stage, SAMPLE), gpu.sampler(linear()));
        let color = |i: u16| [i as u8, (i >> 8) as u8, 0, 255];
        let texture = |i: u16| {
            let (width, height) = (3 + u32::from(i) % 13, 3 + u32::from(i) % 7);
            gpu.texture(image_2d(RGBA8, width, height), &grid(width, height, |_, _| color(i)))
        };
        let sets: Vec<_> = (0..count).map(|i| probe.set(&texture(i), sampler)).collect();
        assert_near(&probe.run(&sets), &(0..count).map(|i| floats(color(i))).collect::<Vec<_>>(), 0.003);
        vec![]
    });
    let runs =
        STAGES.map(|stage| [1u16, 2000].map(|count| process.run([&count.to_le_bytes(), stage.as_bytes()].concat())));
    for ([one, many], counter) in runs.iter().zip(["draws", "dispatches"]) {
        assert_eq!(many.stat(counter), 2000);
        assert!(one.compiled() > 0);
        assert_eq!(many.compiled(), one.compiled(), "routines for 2,000 {counter}");
    }
}

#[test]
fn descriptors_that_differ_in_one_parameter_never_share_a_result() {
    use vk::SamplerAddressMode as Address;
    let gpu = Gpu::new();
    let image = red_and_blue(&gpu, RGBA8);
    let swizzled =
        gpu.view(&image, image.view_info().components(vk::ComponentMapping::default().g(vk::ComponentSwizzle::B)));
    let border = nearest().address_mode_u(Address::CLAMP_TO_BORDER);
    let cases = [
        (image, nearest(), NEAREST),
        (image, linear(), LINEAR),
        (image, nearest().address_mode_u(Address::CLAMP_TO_EDGE), floats(RED)),
        (image, border, floats(CLEAR)),
        (image, border.border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE), floats(WHITE)),
        (swizzled, nearest(), [0.0, 1.0, 1.0, 1.0]),
        (red_and_blue(&gpu, vk::Format::B8G8R8A8_UNORM), nearest(), floats(RED)),
        (image, nearest(), NEAREST),
    ];
    for stage in STAGES {
        let probe = Probe::new(&gpu, stage, SAMPLE);
        let sets = cases.map(|(image, sampler, _)| probe.set(&image, gpu.sampler(sampler)));
        assert_near(&probe.run(&sets), &cases.map(|(.., color)| color), 0.01);
    }
}

#[test]
fn a_set_rewritten_with_a_sampler_made_in_place_of_another_takes_effect() {
    let gpu = Gpu::new();
    let image = red_and_blue(&gpu, RGBA8);
    for stage in STAGES {
        let probe = Probe::new(&gpu, stage, SAMPLE);
        let set = probe.set(&image, gpu.sampler(nearest()));
        for (sampler, color) in [(linear(), LINEAR), (nearest(), NEAREST)].repeat(3) {
            // The scope destroys each sampler before the next is made, so the allocator can reuse its address.
            gpu.scope(|| {
                gpu.rewrite(&set, &[probe.results.storage(), image.sampled(gpu.sampler(sampler))]);
                assert_near(&probe.run(&[set]), &[color], 0.01);
            });
        }
    }
}

#[test]
fn size_queries_follow_the_bound_texture() {
    let gpu = Gpu::new();
    let (sampler, shapes) = (gpu.sampler(nearest()), [(8, 4, 1), (3, 17, 1), (64, 32, 5), (16, 16, 2), (8, 4, 1)]);
    let images = shapes.map(|(width, height, levels)| gpu.image(image_2d(RGBA8, width, height).mip_levels(levels)));
    for stage in STAGES {
        let probe = Probe::new(&gpu, stage, "vec4(textureSize(image, 0), textureQueryLevels(image), 0)");
        let expected = shapes.map(|(width, height, levels)| [width, height, levels, 0].map(|size| size as f32));
        assert_eq!(probe.run(&images.map(|image| probe.set(&image, sampler))), expected);
    }
}

#[test]
fn a_mix_of_descriptors_earns_its_routine_and_has_the_same_bits_before_and_after() {
    const MIXES: usize = 25;
    let process = child(|input| {
        let gpu = Gpu::new();
        let results = gpu.buffer(&vec![0u32; 1 << 18]);
        let formats = [RGBA8, vk::Format::B8G8R8A8_UNORM, vk::Format::R8G8B8A8_SRGB, vk::Format::R8G8B8A8_SNORM];
        let formats = formats.into_iter().chain([vk::Format::R16G16_UNORM]);
        let sampler = gpu.sampler(linear());
        let textures: Vec<_> = formats.map(|format| red_and_blue(&gpu, format).sampled(sampler)).collect();
        let set = |mix: usize| gpu.set(&[results.storage(), textures[mix / 5].clone(), textures[mix % 5].clone()]);
        let shader = "
            layout(local_size_x = 16) in;
            layout(binding = 0) buffer Results { float results[]; };
            layout(binding = 1) uniform sampler2D a;
            layout(binding = 2) uniform sampler2D b;
            void main() {
                vec2 at = vec2(gl_LocalInvocationID.x / 16.0);
                results[gl_GlobalInvocationID.x] = dot(textureLod(a, at, 0), textureLod(b, at, 0).gbar);
            }";
        let pipeline = gpu.compute(set(0).layout, shader);
        let groups = if input == b"busy" { 1 << 14 } else { 1 };
        let run = |mix| {
            gpu.run(|commands| commands.dispatch(&pipeline, &set(mix), [groups, 1, 1]));
            bytes(&results.read()[..16])
        };
        (0..MIXES).flat_map(run).collect()
    });
    let [idle, busy] = ["idle", "busy"].map(|input| process.run(input));
    assert_eq!(idle.output, busy.output);
    assert_eq!(busy.compiled(), MIXES as u64);
    // Two mixes of their own, one routine for the rest, and one image routine for each format.
    assert_eq!(idle.compiled(), 2 + 1 + 5);
}
