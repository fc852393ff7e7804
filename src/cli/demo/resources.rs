//! The demo's buffers, images and samplers. Images stay in the general layout.

use super::scene::{LIGHTS, Scene, TEXTURED_MATERIALS};
use crate::gpu::{Buffer, Gpu};
use anyhow::Result;
use ash::{Device, vk};

pub const COLOR_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;
pub const SHADOW_FORMAT: vk::Format = vk::Format::D16_UNORM;
pub const SAMPLES: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_4;
const TEXTURE_SIZE: u32 = 512;
const SHADOW_SIZE: u32 = 1024;
/// The glow has the same width, as a share of the picture, at every size.
const BLOOM_HEIGHT: u32 = 180;

pub struct Image {
    pub handle: vk::Image,
    pub size: vk::Extent2D,
    pub format: vk::Format,
    /// Every level and layer.
    pub range: vk::ImageSubresourceRange,
}

impl Image {
    fn new(gpu: &Gpu, info: vk::ImageCreateInfo) -> Result<Self> {
        // SAFETY: callers ask for formats and uses that Vulkan requires; the memory meets the image's requirements.
        let handle = unsafe {
            let handle = gpu.own(gpu.device.create_image(&info, None), Device::destroy_image)?;
            let memory = gpu.allocate(gpu.device.get_image_memory_requirements(handle), Default::default())?;
            gpu.device.bind_image_memory(handle, memory, 0)?;
            handle
        };
        let color = info.format == COLOR_FORMAT;
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(if color { vk::ImageAspectFlags::COLOR } else { vk::ImageAspectFlags::DEPTH })
            .level_count(info.mip_levels)
            .layer_count(info.array_layers);
        let size = vk::Extent2D { width: info.extent.width, height: info.extent.height };
        Ok(Self { handle, size, format: info.format, range })
    }

    pub fn view(&self, gpu: &Gpu, range: vk::ImageSubresourceRange) -> Result<vk::ImageView> {
        let kind = if range.layer_count > 1 { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D };
        let info = vk::ImageViewCreateInfo::default().image(self.handle).view_type(kind).format(self.format);
        let info = info.subresource_range(range);
        // SAFETY: the range is a part of the image's own.
        unsafe { gpu.own(gpu.device.create_image_view(&info, None), Device::destroy_image_view) }
    }
}

pub struct Resources {
    pub vertices: Buffer,
    pub indices: Buffer,
    pub uniforms: Buffer,
    /// The finished picture, as RGBA bytes.
    pub picture: Buffer,
    pub materials: Image,
    pub shadows: Image,
    pub samples: Image,
    pub depth: Image,
    pub radiance: Image,
    /// Two layers, for the blur to alternate between.
    pub bloom: Image,
    pub repeating: vk::Sampler,
    pub clamping: vk::Sampler,
    pub comparing: vk::Sampler,
}

impl Resources {
    pub fn new(gpu: &Gpu, scene: &Scene, size: vk::Extent2D) -> Result<Self> {
        use vk::{BufferUsageFlags as Holds, ImageUsageFlags as Use, SamplerAddressMode as Address};
        let image = |format, width, height, usage| {
            let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).usage(usage);
            let info = info.extent(vk::Extent3D { width, height, depth: 1 });
            info.mip_levels(1).array_layers(1).samples(vk::SampleCountFlags::TYPE_1)
        };
        let target = |format, usage| image(format, size.width, size.height, usage);
        let computed = Use::STORAGE | Use::SAMPLED;
        let materials =
            image(COLOR_FORMAT, TEXTURE_SIZE, TEXTURE_SIZE, computed | Use::TRANSFER_SRC | Use::TRANSFER_DST);
        let shadows = image(SHADOW_FORMAT, SHADOW_SIZE, SHADOW_SIZE, Use::DEPTH_STENCIL_ATTACHMENT | Use::SAMPLED);
        let bloom =
            image(COLOR_FORMAT, (BLOOM_HEIGHT * size.width / size.height).clamp(1, 4096), BLOOM_HEIGHT, computed);

        let sampler = |address, compare| {
            let info = vk::SamplerCreateInfo::default()
                .mag_filter(vk::Filter::LINEAR)
                .min_filter(vk::Filter::LINEAR)
                .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
                .max_lod(vk::LOD_CLAMP_NONE)
                .address_mode_u(address)
                .address_mode_v(address)
                .compare_enable(compare)
                .compare_op(vk::CompareOp::LESS_OR_EQUAL);
            // SAFETY: the info needs no feature.
            unsafe { gpu.own(gpu.device.create_sampler(&info, None), Device::destroy_sampler) }
        };
        let built_from = Holds::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR | Holds::SHADER_DEVICE_ADDRESS;
        let traced = if gpu.has_ray_queries { built_from | Holds::STORAGE_BUFFER } else { Holds::empty() };
        Ok(Self {
            vertices: Buffer::new(gpu, Holds::VERTEX_BUFFER | traced, bytemuck::cast_slice(&scene.mesh.vertices))?,
            indices: Buffer::new(gpu, Holds::INDEX_BUFFER | traced, bytemuck::cast_slice(&scene.mesh.indices))?,
            uniforms: Buffer::new(gpu, Holds::UNIFORM_BUFFER, bytemuck::cast_slice(&scene.uniforms))?,
            picture: Buffer::new(gpu, Holds::STORAGE_BUFFER, &vec![0; (4 * size.width * size.height) as usize])?,
            materials: Image::new(
                gpu,
                materials.array_layers(TEXTURED_MATERIALS).mip_levels(TEXTURE_SIZE.ilog2() + 1),
            )?,
            shadows: Image::new(gpu, shadows.array_layers(LIGHTS))?,
            samples: Image::new(gpu, target(COLOR_FORMAT, Use::COLOR_ATTACHMENT).samples(SAMPLES))?,
            depth: Image::new(gpu, target(gpu.depth_format(), Use::DEPTH_STENCIL_ATTACHMENT).samples(SAMPLES))?,
            radiance: Image::new(gpu, target(COLOR_FORMAT, Use::COLOR_ATTACHMENT | computed))?,
            bloom: Image::new(gpu, bloom.array_layers(2))?,
            repeating: sampler(Address::REPEAT, false)?,
            clamping: sampler(Address::CLAMP_TO_EDGE, false)?,
            comparing: sampler(Address::CLAMP_TO_EDGE, true)?,
        })
    }

    pub fn images(&self) -> [&Image; 6] {
        [&self.materials, &self.shadows, &self.samples, &self.depth, &self.radiance, &self.bloom]
    }
}
