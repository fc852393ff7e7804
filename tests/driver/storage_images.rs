//! Storage images, as video filters use them.

use crate::harness::*;

#[test]
fn planes_of_different_sizes_are_blended_in_one_dispatch() {
    let (gpu, mut random) = (Gpu::new(), Random(10));
    let sizes = [(70, 38), (35, 19), (35, 19)];
    let mut frame = || {
        sizes.map(|(width, height)| {
            let texels = grid(width, height, |_, _| random.word() as u8);
            (gpu.texture(image_2d(vk::Format::R8_UNORM, width, height), &texels), Pixels { width, texels })
        })
    };
    let (top, bottom, blended) = (frame(), frame(), frame());
    let set = gpu.set(&[&top, &bottom, &blended].map(|frame| frame.iter().map(|(plane, _)| plane.storage()).collect()));
    let shader = "
        layout(local_size_x = 32, local_size_y = 4) in;
        layout(binding = 0) uniform readonly image2D top[3];
        layout(binding = 1) uniform readonly image2D bottom[3];
        layout(binding = 2) uniform writeonly image2D blended[3];
        layout(push_constant) uniform Push { float opacity; };
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID);
            for (int plane = 0; plane < 3; plane++) {
                if (any(greaterThanEqual(at, imageSize(blended[plane])))) return;
                imageStore(blended[plane], at, mix(imageLoad(bottom[plane], at), imageLoad(top[plane], at), opacity));
            }
        }";
    let pipeline = gpu.compute(set.layout, shader);
    gpu.run(|commands| {
        commands.push(&pipeline, &[0.25f32]);
        commands.dispatch(&pipeline, &set, [3, 10, 1]);
    });
    for plane in 0..3 {
        let expected = |x, y| 0.25 * f32::from(top[plane].1.at(x, y)) + 0.75 * f32::from(bottom[plane].1.at(x, y));
        gpu.read::<u8>(&blended[plane].0).compare(expected, |&actual, exact| (f32::from(actual) - exact).abs() < 1.0);
    }
}

#[test]
fn a_masked_store_to_an_integer_volume_leaves_the_other_texels() {
    let gpu = Gpu::new();
    let extent = vk::Extent3D { width: 8, height: 4, depth: 2 };
    let info = image_2d(vk::Format::R16G16B16A16_SINT, 1, 1).image_type(vk::ImageType::TYPE_3D).extent(extent);
    let volume = gpu.texture(info, &[[-1i16, 2, -3, 4]; 64]);
    let body = "ivec3 at = ivec3(i % 8, i / 8 % 4, i / 32); if (i % 3 != 0) imageStore(volume, at, imageLoad(volume, at) * int(i)); return x;";
    Kernel::new("uint", body)
        .declare("layout(binding = 1, rgba16i) uniform iimage3D volume;")
        .bind(volume.storage())
        .run(&gpu, &[0u32; 64]);
    gpu.read(&volume).expect(|x, row| {
        let i = (row * 8 + x) as i16;
        [-1, 2, -3, 4].map(|value| if i % 3 == 0 { value } else { value * i })
    });
}

#[test]
fn a_volume_may_be_as_long_as_any_image() {
    let gpu = Gpu::new();
    let length = gpu.properties.limits.max_image_dimension2_d;
    let extent = vk::Extent3D { width: 1, height: 1, depth: length };
    let volume = gpu.image(image_2d(vk::Format::R32_UINT, 1, 1).image_type(vk::ImageType::TYPE_3D).extent(extent));
    gpu.upload(&volume, 0, &(0..length).collect::<Vec<_>>());
    Kernel::new("uint", "return imageLoad(volume, ivec3(0, 0, x)).x;")
        .declare("layout(binding = 1, r32ui) uniform uimage3D volume;")
        .bind(volume.storage())
        .expect(&gpu, &[0, 5000, length - 1], |x, _| x);
}
