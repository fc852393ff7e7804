//! Writing descriptors: into sets, by templates, and for descriptor buffers.

use super::acceleration_structures::structure_span;
use super::prelude::*;
use super::resources::{buffer_range, known_format};
use crate::abi::descriptor::{BufferDescriptor, ImageDescriptor, SamplerDescriptor};
use crate::object::descriptor_set::{DescriptorBytes, SetContents, UpdateTemplate};
use crate::resource::descriptor::MAX_DESCRIPTOR_SIZE;
use crate::resource::{BufferView, Span};
use crate::settings::SETTINGS;
use vk::DescriptorType as Type;

pub fn padded(value: impl bytemuck::Pod) -> DescriptorBytes {
    let mut bytes = [0; MAX_DESCRIPTOR_SIZE];
    bytes[..size_of_val(&value)].copy_from_slice(bytemuck::bytes_of(&value));
    bytes
}

pub fn structure_descriptor(address: u64) -> BufferDescriptor {
    BufferDescriptor { address, ..BufferDescriptor::default() }
}

/// The elements of an update, in the application's memory. Each is a `VkDescriptorImageInfo`, a
/// `VkDescriptorBufferInfo`, a `VkBufferView`, a `VkAccelerationStructureKHR` or an inline byte.
#[derive(Clone, Copy)]
struct UpdateData {
    start: *const u8,
    stride: usize,
}

impl UpdateData {
    fn array<T>(start: *const T) -> UpdateData {
        UpdateData { start: start.cast(), stride: size_of::<T>() }
    }

    fn skip(self, count: u32) -> UpdateData {
        UpdateData { start: self.start.wrapping_add(count as usize * self.stride), ..self }
    }

    unsafe fn image_info(self) -> vk::DescriptorImageInfo {
        self.start.cast::<vk::DescriptorImageInfo>().read_unaligned()
    }

    unsafe fn sampler(self) -> SamplerDescriptor {
        self.image_info().sampler.optional().copied().unwrap_or_default()
    }

    unsafe fn sampled_image(self) -> ImageDescriptor {
        self.image_info().image_view.optional().map(|view| view.descriptor).unwrap_or_default()
    }

    unsafe fn storage_image(self) -> ImageDescriptor {
        self.image_info().image_view.optional().map(|view| view.storage_descriptor).unwrap_or_default()
    }

    unsafe fn combined(self) -> [[u8; MAX_DESCRIPTOR_SIZE / 2]; 2] {
        [bytemuck::cast(self.sampled_image()), bytemuck::cast(self.sampler())]
    }

    unsafe fn texel_buffer(self) -> ImageDescriptor {
        self.start.cast::<vk::BufferView>().read_unaligned().optional().map(|view| view.0).unwrap_or_default()
    }

    unsafe fn structure(self) -> BufferDescriptor {
        structure_descriptor(
            structure_span(self.start.cast::<vk::AccelerationStructureKHR>().read_unaligned()).address(),
        )
    }

    unsafe fn buffer(self) -> BufferDescriptor {
        let info = self.start.cast::<vk::DescriptorBufferInfo>().read_unaligned();
        buffer_range(info.buffer, info.offset, info.range).into()
    }
}

/// The elements that an update changes.
#[derive(Clone, Copy)]
struct Elements<'a> {
    set: SetContents<'a>,
    binding: u32,
    first_element: u32,
    count: u32,
}

impl Elements<'_> {
    /// Writes the descriptors that `make` gives for the elements of `source`.
    #[inline(always)]
    unsafe fn fill<T: bytemuck::Pod>(self, kind: Type, source: UpdateData, make: impl Fn(UpdateData) -> T) {
        let Elements { set, binding, first_element, count } = self;
        match set.plain_elements(binding, first_element, count) {
            Some((bytes, stride)) if stride == size_of::<T>() && !source.start.is_null() && !SETTINGS.check => {
                for index in 0..count {
                    bytes.pointer().cast::<T>().add(index as usize).write_unaligned(make(source.skip(index)));
                }
            }
            // A copy is made here, so that the usual way keeps the fields in registers.
            _ => Elements { set, binding, first_element, count }.fill_any(kind, source, &|source| padded(make(source))),
        }
    }

    /// For several bindings, mutable descriptors, immutable samplers and the sanitizer.
    #[cold]
    unsafe fn fill_any(self, kind: Type, mut source: UpdateData, make: &dyn Fn(UpdateData) -> DescriptorBytes) {
        if source.start.is_null() {
            return fault!("ignoring a write to binding {} that has no descriptors", self.binding);
        }
        for run in self.set.runs(self.binding, self.first_element, self.count) {
            for index in 0..run.count {
                // Beside immutable samplers, the handles of samplers are to be ignored and may be anything.
                let bytes = match kind {
                    Type::SAMPLER if run.has_immutable_samplers() => [0; MAX_DESCRIPTOR_SIZE],
                    Type::COMBINED_IMAGE_SAMPLER if run.has_immutable_samplers() => padded(source.sampled_image()),
                    _ => make(source),
                };
                run.element(index).write_bytes(&super::tracking::written(bytes, kind, source.start));
                source = source.skip(1);
            }
        }
    }

    /// Each closure finds the elements of the types that take such. Only one is called.
    #[inline(always)]
    unsafe fn write(
        self,
        kind: Type,
        images: impl FnOnce() -> UpdateData,
        buffers: impl FnOnce() -> UpdateData,
        views: impl FnOnce() -> UpdateData,
        structures: impl FnOnce() -> UpdateData,
        bytes: impl FnOnce() -> *const u8,
    ) {
        match kind {
            Type::SAMPLER => self.fill(kind, images(), |source| source.sampler()),
            Type::COMBINED_IMAGE_SAMPLER => self.fill(kind, images(), |source| source.combined()),
            Type::SAMPLED_IMAGE | Type::INPUT_ATTACHMENT => self.fill(kind, images(), |source| source.sampled_image()),
            Type::STORAGE_IMAGE => self.fill(kind, images(), |source| source.storage_image()),
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
                self.fill(kind, views(), |source| source.texel_buffer())
            }
            Type::ACCELERATION_STRUCTURE_KHR => self.fill(kind, structures(), |source| source.structure()),
            Type::INLINE_UNIFORM_BLOCK => self.fill(kind, UpdateData::array(bytes()), |source| *source.start),
            _ => self.fill(kind, buffers(), |source| source.buffer()),
        }
    }
}

#[inline(always)]
pub unsafe fn write_entry(set: SetContents, entry: &vk::DescriptorUpdateTemplateEntry, data: *const c_void) {
    let source = UpdateData { start: data.cast::<u8>().wrapping_add(entry.offset), stride: entry.stride };
    let target = Elements {
        set,
        binding: entry.dst_binding,
        first_element: entry.dst_array_element,
        count: entry.descriptor_count,
    };
    target.write(entry.descriptor_type, || source, || source, || source, || source, || source.start);
}

#[inline(always)]
pub unsafe fn write(set: SetContents, write: &vk::WriteDescriptorSet) {
    let target = Elements {
        set,
        binding: write.dst_binding,
        first_element: write.dst_array_element,
        count: write.descriptor_count,
    };
    target.write(
        write.descriptor_type,
        || UpdateData::array(write.p_image_info),
        || UpdateData::array(write.p_buffer_info),
        || UpdateData::array(write.p_texel_buffer_view),
        || {
            UpdateData::array(
                find_or_default::<vk::WriteDescriptorSetAccelerationStructureKHR>(write.p_next)
                    .p_acceleration_structures,
            )
        },
        || find_or_default::<vk::WriteDescriptorSetInlineUniformBlock>(write.p_next).p_data.cast(),
    );
}

unsafe fn copy(copy: &vk::CopyDescriptorSet) {
    let source = copy.src_set.get().contents();
    let target = copy.dst_set.get().contents();
    let count = copy.descriptor_count;
    if let Some((from, source_stride)) = source.plain_elements(copy.src_binding, copy.src_array_element, count)
        && let Some((to, target_stride)) = target.plain_elements(copy.dst_binding, copy.dst_array_element, count)
        && source_stride == target_stride
    {
        return to.copy_from(from);
    }
    let sources = source.runs(copy.src_binding, copy.src_array_element, count);
    target.runs(copy.dst_binding, copy.dst_array_element, count).copy_from(sources);
}

pub unsafe fn update_descriptor_sets(
    _: vk::Device,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet,
) {
    for update in slice(writes, write_count) {
        write(update.dst_set.get().contents(), update);
    }
    for update in slice(copies, copy_count) {
        copy(update);
    }
}

pub unsafe fn create_descriptor_update_template(
    _: vk::Device,
    info: &vk::DescriptorUpdateTemplateCreateInfo,
    allocator: Allocator,
    out: &mut vk::DescriptorUpdateTemplate,
) -> Result {
    let entries = slice(info.p_descriptor_update_entries, info.descriptor_update_entry_count).to_vec();
    create(allocator, out, UpdateTemplate { entries, bind_point: info.pipeline_bind_point })
}

pub unsafe fn update_descriptor_set_with_template(
    _: vk::Device,
    set: vk::DescriptorSet,
    template: vk::DescriptorUpdateTemplate,
    data: *const c_void,
) {
    for entry in &template.get().entries {
        write_entry(set.get().contents(), entry, data);
    }
}

pub unsafe fn get_descriptor(_: vk::Device, info: &vk::DescriptorGetInfoEXT, size: usize, out: *mut c_void) {
    // Every member of the union is a pointer, or an address that is null in the same way.
    let source = info.data.p_uniform_buffer;
    let span = || Span::at_address((*source).address, (*source).range);
    let image = UpdateData::array(info.data.p_sampled_image);
    // A program may fetch these anew for each draw.
    if matches!(info.ty, Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER)
        && size == size_of::<BufferDescriptor>()
        && !source.is_null()
        && !SETTINGS.check
    {
        return out.cast::<BufferDescriptor>().write_unaligned(span().into());
    }
    let bytes = match info.ty {
        _ if source.is_null() => [0; MAX_DESCRIPTOR_SIZE],
        Type::SAMPLER => padded(*(*info.data.p_sampler).get()),
        Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => padded(BufferDescriptor::from(span())),
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
            padded(known_format((*source).format).map(|format| BufferView::new(span(), format).0).unwrap_or_default())
        }
        Type::COMBINED_IMAGE_SAMPLER => padded(image.combined()),
        Type::STORAGE_IMAGE => padded(image.storage_image()),
        Type::SAMPLED_IMAGE | Type::INPUT_ATTACHMENT => padded(image.sampled_image()),
        Type::ACCELERATION_STRUCTURE_KHR => padded(structure_descriptor(info.data.acceleration_structure)),
        kind => return fault!("a descriptor buffer cannot hold a {kind:?}"),
    };
    host_span(out, size).write_bytes(&super::tracking::fetched(bytes, info.ty, source));
}
