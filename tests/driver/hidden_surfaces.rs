//! Costly fragments are shaded only once their depth is settled. No picture may show that.

use crate::harness::*;
use vk::{CompareOp as Compare, Format};

/// Gives its input back, by a way that looks long.
const COSTLY: &str = "
    result = color;
    for (int k = 0; k < int(color.a * 2); k++) for (int j = 0; j < k / 9; j++) result = sin(result);";

#[test]
fn a_costly_shader_draws_what_a_cheap_one_does() {
    let (gpu, mut random, costly) = (Gpu::new(), Random(31), fragment("", COSTLY));
    let (masked, blended) = ([opaque().color_write_mask(vk::ColorComponentFlags::G)], [additive()]);
    for (format, samples) in [(Format::D16_UNORM, 1), (Format::D32_SFLOAT, 1), (Format::D32_SFLOAT, 4)] {
        let single = gpu.image(image_2d(RGBA8, 80, 80));
        let several =
            || gpu.image(single.info.samples(vk::SampleCountFlags::from_raw(samples)).usage(Default::default()));
        let target =
            if samples == 1 { Target::of(single) } else { Target { resolve: Some(single), ..Target::of(several()) } };
        let target = target.with_depth_stencil(&gpu, format);
        let state = |compare| Graphics { depth_stencil: depth_test(compare), ..Default::default() };
        let states = [
            state(Compare::LESS),
            state(Compare::LESS_OR_EQUAL),
            state(Compare::GREATER),
            state(Compare::GREATER_OR_EQUAL),
            Graphics { blend: &masked, ..state(Compare::LESS_OR_EQUAL) },
            Graphics { blend: &blended, ..state(Compare::LESS) },
        ];
        let pipelines = [PASS_COLOR, &costly]
            .map(|fragment| states.map(|state| gpu.graphics(&target, Graphics { fragment, ..state })));
        for _ in 0..20 {
            let mut draw = || {
                let (state, is_costly) = ([0, 0, 0, 1, 1, 1, 2, 3, 4, 5][random.below(10)], random.below(4) != 0);
                let triangle = |_| {
                    // Few depths make many ties, and some lie one step apart or at the ends of the range.
                    let depth = [0.0, 1e-40, 0.25, 0.25f32.next_up(), 0.25 + 1.0 / 65535.0, 0.5, 1.0][random.below(7)];
                    let color = (random.word() | 0xff << 24).to_le_bytes();
                    [(); 3].map(|()| vertex(random.between(-8.0, 40.0), random.between(-8.0, 40.0), depth, color))
                };
                (state, is_costly, (0..4).flat_map(triangle).collect::<Vec<_>>())
            };
            let draws = [(); 5].map(|()| draw());
            let [cheap, mixed] = [false, true].map(|may_be_costly| {
                target.render(&gpu, |commands| {
                    for (state, is_costly, vertices) in &draws {
                        commands.draw(&pipelines[usize::from(may_be_costly && *is_costly)][*state], vertices);
                    }
                });
                let depth = target.depth_stencil.filter(|_| (format, samples) == (Format::D32_SFLOAT, 1));
                (gpu.read::<Rgba>(&single), depth.map(|image| gpu.read::<u32>(&image)))
            });
            mixed.0.expect(|x, y| cheap.0.at(x, y));
            assert!(mixed.1 == cheap.1, "the depths differ");
        }
    }
}
