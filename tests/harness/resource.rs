//! Buffers, images and samplers.

use super::{Gpu, Pixels, vulkan};
use ash::{Device, vk};
use bytemuck::Pod;
use std::marker::PhantomData;

pub const RGBA8: vk::Format = vk::Format::R8G8B8A8_UNORM;
pub const RGBA32F: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
pub const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A mapped buffer of `T`s.
#[derive(Clone, Copy)]
pub struct Buffer<'gpu, T> {
    pub handle: vk::Buffer,
    pub address: vk::DeviceAddress,
    mapped: *mut T,
    length: usize,
    gpu: PhantomData<&'gpu Gpu>,
}

impl<T: Pod> Buffer<'_, T> {
    pub fn size(&self) -> u64 {
        (self.length * size_of::<T>()) as u64
    }

    pub fn read(&self) -> Vec<T> {
        // SAFETY: the mapping holds `length` elements, and tests read after the device's work is done.
        unsafe { std::slice::from_raw_parts(self.mapped, self.length) }.to_vec()
    }

    pub fn write(&self, data: &[T]) {
        assert!(data.len() <= self.length);
        // SAFETY: the mapping has room for `data`, and no reference into it is ever handed out.
        unsafe { self.mapped.copy_from_nonoverlapping(data.as_ptr(), data.len()) };
    }
}

/// An image in the `GENERAL` layout, with a view of all of it.
#[derive(Clone, Copy)]
pub struct Image {
    pub handle: vk::Image,
    pub view: vk::ImageView,
    pub info: vk::ImageCreateInfo<'static>,
}

impl Image {
    pub fn aspects(&self) -> vk::ImageAspectFlags {
        use vk::{Format, ImageAspectFlags as Aspect};
        match self.info.format {
            Format::D16_UNORM | Format::X8_D24_UNORM_PACK32 | Format::D32_SFLOAT => Aspect::DEPTH,
            Format::D24_UNORM_S8_UINT | Format::D32_SFLOAT_S8_UINT => Aspect::DEPTH | Aspect::STENCIL,
            Format::S8_UINT => Aspect::STENCIL,
            _ => Aspect::COLOR,
        }
    }

    pub fn whole(&self) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(self.aspects())
            .level_count(self.info.mip_levels)
            .layer_count(self.info.array_layers)
    }

    /// Every layer of one mip level.
    pub fn level(&self, level: u32) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers::default()
            .aspect_mask(self.aspects())
            .mip_level(level)
            .layer_count(self.info.array_layers)
    }

    /// The copy between `layers` and a tightly packed buffer.
    pub fn region(&self, layers: vk::ImageSubresourceLayers) -> vk::BufferImageCopy {
        let vk::Extent3D { width, height, depth } = self.info.extent;
        let [width, height, depth] = [width, height, depth].map(|size| (size >> layers.mip_level).max(1));
        vk::BufferImageCopy::default().image_subresource(layers).image_extent(vk::Extent3D { width, height, depth })
    }

    pub fn view_info(&self) -> vk::ImageViewCreateInfo<'static> {
        let cube = self.info.flags.contains(vk::ImageCreateFlags::CUBE_COMPATIBLE);
        let view_type = match (self.info.image_type, self.info.array_layers) {
            (vk::ImageType::TYPE_1D, _) => vk::ImageViewType::TYPE_1D,
            (vk::ImageType::TYPE_3D, _) => vk::ImageViewType::TYPE_3D,
            _ if cube => vk::ImageViewType::CUBE,
            (_, 1) => vk::ImageViewType::TYPE_2D,
            _ => vk::ImageViewType::TYPE_2D_ARRAY,
        };
        vk::ImageViewCreateInfo::default()
            .image(self.handle)
            .view_type(view_type)
            .format(self.info.format)
            .subresource_range(self.whole())
    }
}

/// A plain 2D image, to be changed with the builder methods and passed to [`Gpu::image`].
pub fn image_2d(format: vk::Format, width: u32, height: u32) -> vk::ImageCreateInfo<'static> {
    vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(format)
        .extent(vk::Extent3D { width, height, depth: 1 })
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
}

/// A sampler that repeats and takes the nearest texel of the nearest level.
pub fn nearest() -> vk::SamplerCreateInfo<'static> {
    vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE)
}

/// A trilinear sampler that repeats.
pub fn linear() -> vk::SamplerCreateInfo<'static> {
    nearest().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR).mipmap_mode(vk::SamplerMipmapMode::LINEAR)
}

impl Gpu {
    /// Transfers, texel buffers, uniform and storage buffers, indices, vertices and indirect arguments.
    pub const CORE_USAGES: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(0x1ff);

    /// A buffer for every core usage and for ray tracing, holding `data`.
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<'_, T> {
        use vk::BufferUsageFlags as Usage;
        let structures =
            Usage::ACCELERATION_STRUCTURE_STORAGE_KHR | Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        let rays = if self.traces_rays { structures | Usage::SHADER_BINDING_TABLE_KHR } else { Usage::empty() };
        self.buffer_for(Gpu::CORE_USAGES | rays, data)
    }

    pub fn buffer_for<T: Pod>(&self, usage: vk::BufferUsageFlags, data: &[T]) -> Buffer<'_, T> {
        let buffer = self.unwritten_buffer(usage, data.len());
        buffer.write(data);
        buffer
    }

    pub fn unwritten_buffer<T: Pod>(&self, usage: vk::BufferUsageFlags, length: usize) -> Buffer<'_, T> {
        let info = vk::BufferCreateInfo::default()
            .size((length * size_of::<T>()) as u64)
            .usage(usage | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
        let handle = self.own(vulkan!(self.create_buffer(&info, None)), Device::destroy_buffer);
        let memory = self.memory(vulkan!(self.get_buffer_memory_requirements(handle)).size);
        vulkan!(self.bind_buffer_memory(handle, memory, 0)).unwrap();
        Buffer {
            handle,
            address: vulkan!(self.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle))),
            mapped: vulkan!(self.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())).unwrap().cast(),
            length,
            gpu: PhantomData,
        }
    }

    /// Memory of the first host-visible type, which on a CPU driver serves for everything.
    pub fn memory(&self, size: u64) -> vk::DeviceMemory {
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).push_next(&mut flags);
        let info = info.memory_type_index(self.visible_memory_type);
        self.own(vulkan!(self.allocate_memory(&info, None)), Device::free_memory)
    }

    /// An image with every usage that its format allows, besides those in `info`. A sparse one has no memory yet.
    pub fn image(&self, info: vk::ImageCreateInfo<'static>) -> Image {
        let image = self.image_without_view(info);
        self.view(&image, image.view_info())
    }

    pub fn image_without_view(&self, mut info: vk::ImageCreateInfo<'static>) -> Image {
        use vk::{FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
        let properties = vulkan!(self.instance.get_physical_device_format_properties(self.physical, info.format));
        let single = info.samples == vk::SampleCountFlags::TYPE_1;
        for (feature, usage) in [
            (Feature::TRANSFER_DST, Usage::TRANSFER_SRC | Usage::TRANSFER_DST),
            (Feature::SAMPLED_IMAGE, Usage::SAMPLED),
            (Feature::STORAGE_IMAGE, if single { Usage::STORAGE } else { Usage::empty() }),
            (Feature::COLOR_ATTACHMENT, Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT),
            (Feature::DEPTH_STENCIL_ATTACHMENT, Usage::DEPTH_STENCIL_ATTACHMENT),
        ] {
            if properties.optimal_tiling_features.contains(feature) {
                info.usage |= usage;
            }
        }
        assert!(!info.usage.is_empty(), "{:?} is not supported", info.format);
        let handle = self.own(vulkan!(self.create_image(&info, None)), Device::destroy_image);
        if !info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING) {
            let memory = self.memory(vulkan!(self.get_image_memory_requirements(handle)).size);
            vulkan!(self.bind_image_memory(handle, memory, 0)).unwrap();
        }
        let image = Image { handle, view: vk::ImageView::null(), info };
        self.run(|commands| commands.transition(&image, vk::ImageLayout::UNDEFINED, GENERAL));
        image
    }

    /// The same image through another view.
    pub fn view(&self, image: &Image, info: vk::ImageViewCreateInfo) -> Image {
        Image { view: self.own(vulkan!(self.create_image_view(&info, None)), Device::destroy_image_view), ..*image }
    }

    /// An image whose first level holds `texels`.
    pub fn texture<T: Pod>(&self, info: vk::ImageCreateInfo<'static>, texels: &[T]) -> Image {
        let image = self.image(info);
        self.upload(&image, 0, texels);
        image
    }

    pub fn upload<T: Pod>(&self, image: &Image, level: u32, texels: &[T]) {
        self.run(|commands| {
            let (source, region) = (self.buffer(texels).handle, image.region(image.level(level)));
            vulkan!(self.cmd_copy_buffer_to_image(commands.handle, source, image.handle, GENERAL, &[region]));
        });
    }

    /// The first level of `image`, where `T` is one texel. Layers and slices follow each other downwards.
    pub fn read<T: Pod>(&self, image: &Image) -> Pixels<T> {
        self.read_layers(image, image.level(0))
    }

    pub fn read_layers<T: Pod>(&self, image: &Image, layers: vk::ImageSubresourceLayers) -> Pixels<T> {
        let region = image.region(layers);
        let vk::Extent3D { width, height, depth } = region.image_extent;
        self.scope(|| {
            let buffer = self.buffer(&vec![T::zeroed(); (width * height * depth * layers.layer_count) as usize]);
            self.run(|commands| {
                vulkan!(self.cmd_copy_image_to_buffer(commands.handle, image.handle, GENERAL, buffer.handle, &[region]))
            });
            Pixels { width, texels: buffer.read() }
        })
    }

    pub fn sampler(&self, info: vk::SamplerCreateInfo) -> vk::Sampler {
        self.own(vulkan!(self.create_sampler(&info, None)), Device::destroy_sampler)
    }
}
