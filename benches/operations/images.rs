//! Copies to, from and between images, blits and resolves.

use crate::bench::*;
use crate::harness::*;
use ash::ext::host_image_copy;
use vk::{Filter, Format};

/// A kind of image.
#[derive(Clone, Copy)]
struct Kind {
    format: Format,
    texel_bits: u32,
    form: Form,
}

#[derive(Clone, Copy)]
enum Form {
    Flat,
    /// As many texels as the flat one, in 16 layers or slices.
    Array,
    Volume,
}

const fn flat(format: Format, texel_bits: u32) -> Kind {
    Kind { format, texel_bits, form: Form::Flat }
}

const COLOR: Kind = flat(RGBA8, 32);
const GRAY: Kind = flat(Format::R8_UNORM, 8);
const FLOATS: Kind = flat(RGBA32F, 128);
const DEPTH: Kind = flat(Format::D16_UNORM, 16);
const STENCIL: Kind = flat(Format::D32_SFLOAT_S8_UINT, 8);
const BC1: Kind = flat(Format::BC1_RGBA_UNORM_BLOCK, 4);
const BC7: Kind = flat(Format::BC7_UNORM_BLOCK, 8);
const ARRAY: Kind = Kind { form: Form::Array, ..COLOR };
const VOLUME: Kind = Kind { form: Form::Volume, ..COLOR };

pub const OPERATIONS: &[Operation] = &[
    operation("upload-rgba8", SIDES, |bench, side| upload(bench, COLOR, side)),
    operation("upload-r8", SIDES, |bench, side| upload(bench, GRAY, side)),
    operation("upload-rgba32f", SIDES, |bench, side| upload(bench, FLOATS, side)),
    operation("upload-depth", SIDES, |bench, side| upload(bench, DEPTH, side)),
    operation("upload-stencil", SIDES, |bench, side| upload(bench, STENCIL, side)),
    operation("upload-bc1", SIDES, |bench, side| upload(bench, BC1, side)),
    operation("upload-bc7", SIDES, |bench, side| upload(bench, BC7, side)),
    operation("upload-array", SIDES, |bench, side| upload(bench, ARRAY, side)),
    operation("upload-3d", SIDES, |bench, side| upload(bench, VOLUME, side)),
    operation("upload-regions", &[1, 1024], upload_regions),
    operation("download-rgba8", SIDES, |bench, side| download(bench, COLOR, side)),
    operation("download-depth", SIDES, |bench, side| download(bench, DEPTH, side)),
    operation("download-stencil", SIDES, |bench, side| download(bench, STENCIL, side)),
    operation("download-bc1", SIDES, |bench, side| download(bench, BC1, side)),
    operation("copy-rgba8", SIDES, |bench, side| copy(bench, COLOR, side)),
    operation("copy-depth", SIDES, |bench, side| copy(bench, DEPTH, side)),
    operation("copy-bc7", SIDES, |bench, side| copy(bench, BC7, side)),
    operation("copy-array", SIDES, |bench, side| copy(bench, ARRAY, side)),
    operation("copy-3d", SIDES, |bench, side| copy(bench, VOLUME, side)),
    operation("host-upload", SIDES, host_upload),
    operation("host-download", SIDES, host_download),
    operation("blit-same", SIDES, |bench, side| blit(bench, side, side, RGBA8, Filter::NEAREST)),
    operation("blit-swizzle", SIDES, |bench, side| blit(bench, side, side, Format::B8G8R8A8_UNORM, Filter::NEAREST)),
    operation("blit-halve", SIDES, |bench, side| blit(bench, side, side / 2, RGBA8, Filter::LINEAR)),
    operation("blit-double", SIDES, |bench, side| blit(bench, side / 2, side, RGBA8, Filter::LINEAR)),
    operation("blit-mipmaps", SIDES, mipmaps),
    operation("resolve", SIDES, resolve),
];

/// An image, random bytes for it, and the copy that takes them there.
struct Subject {
    image: Image,
    data: Vec<u8>,
    region: vk::BufferImageCopy,
}

impl Subject {
    fn new(gpu: &Gpu, kind: Kind, side: u32, usage: vk::ImageUsageFlags) -> Subject {
        let quarter = image_2d(kind.format, side / 4, side / 4);
        let info = match kind.form {
            Form::Flat => image_2d(kind.format, side, side),
            Form::Array => quarter.array_layers(16),
            Form::Volume => quarter.image_type(vk::ImageType::TYPE_3D).extent(quarter.extent.depth(16)),
        };
        let image = gpu.image_without_view(info.usage(usage));
        let mut layers = image.level(0);
        if layers.aspect_mask.contains(vk::ImageAspectFlags::STENCIL) {
            layers.aspect_mask = vk::ImageAspectFlags::STENCIL;
        }
        Subject { image, data: bytes(&noise(side * side * kind.texel_bits / 8)), region: image.region(layers) }
    }

    fn empty(gpu: &Gpu, kind: Kind, side: u32) -> Subject {
        Subject::new(gpu, kind, side, vk::ImageUsageFlags::empty())
    }

    fn upload(&self, gpu: &Gpu, commands: vk::CommandBuffer, source: vk::Buffer) {
        vulkan!(gpu.cmd_copy_buffer_to_image(commands, source, self.image.handle, GENERAL, &[self.region]));
    }

    fn download(&self, gpu: &Gpu, commands: vk::CommandBuffer, target: vk::Buffer) {
        vulkan!(gpu.cmd_copy_image_to_buffer(commands, self.image.handle, GENERAL, target, &[self.region]));
    }

    fn filled(self, gpu: &Gpu) -> Subject {
        gpu.run(|commands| self.upload(gpu, commands.handle, gpu.buffer(&self.data).handle));
        self
    }

    fn expect_data(&self, gpu: &Gpu) {
        let target = gpu.buffer(&vec![0u8; self.data.len()]);
        gpu.run(|commands| self.download(gpu, commands.handle, target.handle));
        assert!(target.read() == self.data);
    }
}

fn upload(bench: &Bench, kind: Kind, side: u32) {
    let subject = Subject::empty(bench, kind, side);
    let source = bench.buffer(&subject.data);
    bench.time_command(|commands| subject.upload(bench, commands, source.handle));
    subject.expect_data(bench);
}

/// Many small squares in one command, as for an atlas of glyphs.
fn upload_regions(bench: &Bench, count: u32) {
    const SQUARE: u32 = 8;
    let across = count.isqrt();
    let side = across * SQUARE;
    let subject = Subject::empty(bench, COLOR, side);
    let source = bench.buffer(&subject.data);
    let regions = grid(across, across, |column, row| {
        let [x, y] = [column * SQUARE, row * SQUARE];
        let square = subject.region.image_extent(vk::Extent3D { width: SQUARE, height: SQUARE, depth: 1 });
        let square = square.image_offset(vk::Offset3D { x: x as i32, y: y as i32, z: 0 });
        square.buffer_offset((4 * (y * side + x)).into()).buffer_row_length(side)
    });
    bench.time_command(|commands| {
        vulkan!(bench.cmd_copy_buffer_to_image(commands, source.handle, subject.image.handle, GENERAL, &regions))
    });
    subject.expect_data(bench);
}

fn download(bench: &Bench, kind: Kind, side: u32) {
    let subject = Subject::empty(bench, kind, side).filled(bench);
    let target = bench.buffer(&vec![0u8; subject.data.len()]);
    bench.time_command(|commands| subject.download(bench, commands, target.handle));
    assert!(target.read() == subject.data);
}

fn copy(bench: &Bench, kind: Kind, side: u32) {
    let source = Subject::empty(bench, kind, side).filled(bench).image;
    let target = Subject::empty(bench, kind, side);
    let layers = source.level(0);
    let region = [vk::ImageCopy::default().src_subresource(layers).dst_subresource(layers).extent(source.info.extent)];
    bench.time_command(|commands| {
        vulkan!(bench.cmd_copy_image(commands, source.handle, GENERAL, target.image.handle, GENERAL, &region))
    });
    target.expect_data(bench);
}

fn host_upload(bench: &Bench, side: u32) {
    let subject = Subject::new(bench, COLOR, side, vk::ImageUsageFlags::HOST_TRANSFER_EXT);
    let image = subject.image;
    let region = vk::MemoryToImageCopyEXT::default().host_pointer(subject.data.as_ptr().cast());
    let region = [region.image_subresource(image.level(0)).image_extent(image.info.extent)];
    let info = vk::CopyMemoryToImageInfoEXT::default().dst_image(image.handle).dst_image_layout(GENERAL);
    let api = host_image_copy::Device::new(&bench.instance, bench);
    bench.time(|| vulkan!(api.copy_memory_to_image(&info.regions(&region))).unwrap());
    subject.expect_data(bench);
}

fn host_download(bench: &Bench, side: u32) {
    let subject = Subject::new(bench, COLOR, side, vk::ImageUsageFlags::HOST_TRANSFER_EXT).filled(bench);
    let image = subject.image;
    let mut target = vec![0u8; subject.data.len()];
    let region = vk::ImageToMemoryCopyEXT::default().host_pointer(target.as_mut_ptr().cast());
    let region = [region.image_subresource(image.level(0)).image_extent(image.info.extent)];
    let info = vk::CopyImageToMemoryInfoEXT::default().src_image(image.handle).src_image_layout(GENERAL);
    let api = host_image_copy::Device::new(&bench.instance, bench);
    bench.time(|| vulkan!(api.copy_image_to_memory(&info.regions(&region))).unwrap());
    assert!(target == subject.data);
}

/// From all of one level to all of another.
fn blit_region(source: &Image, source_level: u32, target: &Image, target_level: u32) -> [vk::ImageBlit; 1] {
    let corners = |image: &Image, level: u32| {
        let side = (image.info.extent.width >> level) as i32;
        [vk::Offset3D::default(), vk::Offset3D { x: side, y: side, z: 1 }]
    };
    [vk::ImageBlit {
        src_subresource: source.level(source_level),
        src_offsets: corners(source, source_level),
        dst_subresource: target.level(target_level),
        dst_offsets: corners(target, target_level),
    }]
}

fn blit(bench: &Bench, source_side: u32, target_side: u32, format: Format, filter: Filter) {
    let source = bench.texture(image_2d(RGBA8, source_side, source_side), &grid(source_side, source_side, |_, _| RED));
    let target = bench.image(image_2d(format, target_side, target_side));
    let region = blit_region(&source, 0, &target, 0);
    bench.time_command(|commands| {
        vulkan!(bench.cmd_blit_image(commands, source.handle, GENERAL, target.handle, GENERAL, &region, filter))
    });
    bench.read(&target).expect(|_, _| if format == RGBA8 { RED } else { BLUE });
}

fn mipmaps(bench: &Bench, side: u32) {
    let last = side.ilog2();
    let image = bench.texture(image_2d(RGBA8, side, side).mip_levels(last + 1), &grid(side, side, |_, _| GREEN));
    bench.time_commands(|commands| {
        for level in 0..last {
            let region = blit_region(&image, level, &image, level + 1);
            let handle = image.handle;
            vulkan!(bench.cmd_blit_image(commands.handle, handle, GENERAL, handle, GENERAL, &region, Filter::LINEAR));
            commands.barrier();
        }
    });
    bench.read_layers(&image, image.level(last)).expect(|_, _| GREEN);
}

fn resolve(bench: &Bench, side: u32) {
    let source = bench.image(image_2d(RGBA8, side, side).samples(vk::SampleCountFlags::TYPE_4));
    Target::of(source).draw(bench, Graphics::default(), &everywhere(GREEN));
    let target = bench.image(image_2d(RGBA8, side, side));
    let region = vk::ImageResolve::default().src_subresource(source.level(0)).dst_subresource(target.level(0));
    let region = [region.extent(source.info.extent)];
    bench.time_command(|commands| {
        vulkan!(bench.cmd_resolve_image(commands, source.handle, GENERAL, target.handle, GENERAL, &region))
    });
    bench.read(&target).expect(|_, _| GREEN);
}
