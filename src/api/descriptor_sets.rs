//! Descriptor layouts, pools, sets, and the writing of descriptors.

use super::prelude::*;
use super::resources::{buffer_range, known_format};
use crate::device::limits::{MAX_DESCRIPTORS, MAX_INLINE_BYTES};
use crate::object::descriptor_set::{DescriptorBytes, DescriptorPool, SetContents, UpdateTemplate};
use crate::object::layout::{BindingInfo, PipelineLayout, SetLayout};
use crate::resource::descriptor::{BufferDescriptor, ImageDescriptor, MAX_DESCRIPTOR_SIZE, SamplerDescriptor};
use crate::resource::{BufferView, Span};
use crate::settings::SETTINGS;
use vk::DescriptorType as Type;

unsafe fn set_layout(info: &vk::DescriptorSetLayoutCreateInfo) -> Result<SetLayout> {
    let flags = find_or_default::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
    let flags = slice(flags.p_binding_flags, flags.binding_count);
    let lists = find_or_default::<vk::MutableDescriptorTypeCreateInfoEXT>(info.p_next);
    let lists = slice(lists.p_mutable_descriptor_type_lists, lists.mutable_descriptor_type_list_count);
    let sampler = |sampler: &vk::Sampler| {
        sampler.optional().copied().unwrap_or_else(|| {
            fault!("an immutable sampler is null");
            Default::default()
        })
    };
    let bindings = slice(info.p_bindings, info.binding_count).iter().enumerate().map(|(place, binding)| {
        let (kind, count) = (binding.descriptor_type, binding.descriptor_count);
        let has_samplers = matches!(kind, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER);
        let immutable_samplers =
            slice(binding.p_immutable_samplers, if has_samplers { count } else { 0 }).iter().map(sampler).collect();
        let list = lists.get(place).filter(|_| kind == Type::MUTABLE_EXT).copied().unwrap_or_default();
        BindingInfo {
            mutable_kinds: slice(list.p_descriptor_types, list.descriptor_type_count).to_vec(),
            number: binding.binding,
            kind,
            count,
            flags: flags.get(place).copied().unwrap_or_default(),
            immutable_samplers,
        }
    });
    SetLayout::new(bindings)
}

pub unsafe fn create_descriptor_set_layout(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    allocator: Allocator,
    out: &mut vk::DescriptorSetLayout,
) -> Result {
    create(allocator, out, Arc::new(set_layout(info)?))
}

pub unsafe fn get_descriptor_set_layout_support(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    out: &mut vk::DescriptorSetLayoutSupport,
) {
    let layout = set_layout(info).ok();
    out.supported = layout.is_some().into();
    fill(out.p_next, |out: &mut vk::DescriptorSetVariableDescriptorCountLayoutSupport| {
        out.max_variable_descriptor_count =
            match layout.and_then(|layout| layout.variable_binding()).map(|binding| binding.kind) {
                None => 0,
                Some(Type::INLINE_UNIFORM_BLOCK) => MAX_INLINE_BYTES,
                Some(_) => MAX_DESCRIPTORS,
            };
    });
}

pub unsafe fn get_descriptor_set_layout_size(_: vk::Device, layout: vk::DescriptorSetLayout, out: &mut u64) {
    *out = layout.get().size;
}

pub unsafe fn get_descriptor_set_layout_binding_offset(
    _: vk::Device,
    layout: vk::DescriptorSetLayout,
    number: u32,
    out: &mut u64,
) {
    *out = layout.get().binding(number).map_or(0, |binding| binding.offset.into());
}

pub unsafe fn pipeline_layout(sets: *const vk::DescriptorSetLayout, count: u32) -> PipelineLayout {
    PipelineLayout(slice(sets, count).iter().map(|set| set.optional().cloned()).collect())
}

pub unsafe fn create_pipeline_layout(
    _: vk::Device,
    info: &vk::PipelineLayoutCreateInfo,
    allocator: Allocator,
    out: &mut vk::PipelineLayout,
) -> Result {
    create(allocator, out, pipeline_layout(info.p_set_layouts, info.set_layout_count))
}

pub unsafe fn create_descriptor_pool(
    _: vk::Device,
    info: &vk::DescriptorPoolCreateInfo,
    allocator: Allocator,
    out: &mut vk::DescriptorPool,
) -> Result {
    create(allocator, out, DescriptorPool::new(info.max_sets, slice(info.p_pool_sizes, info.pool_size_count)))
}

pub unsafe fn destroy_descriptor_pool(_: vk::Device, pool: vk::DescriptorPool, _: Allocator) {
    if pool.optional().is_some() {
        pool.get_mut().release_all().for_each(|set| set.free());
    }
    pool.free();
}

pub unsafe fn reset_descriptor_pool(
    _: vk::Device,
    pool: vk::DescriptorPool,
    _: vk::DescriptorPoolResetFlags,
) -> Result {
    pool.get_mut().release_all().for_each(|set| set.free());
    Ok(())
}

pub unsafe fn allocate_descriptor_sets(
    device: vk::Device,
    info: &vk::DescriptorSetAllocateInfo,
    out: *mut vk::DescriptorSet,
) -> Result {
    let (pool, count) = (info.descriptor_pool, info.descriptor_set_count);
    let variable = find_or_default::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
    let (sets, variable) = (slice_mut(out, count), slice(variable.p_descriptor_counts, variable.descriptor_set_count));
    sets.fill(vk::DescriptorSet::null());
    let result = slice(info.p_set_layouts, count).iter().enumerate().try_for_each(|(place, layout)| {
        let (variable_count, allocator) = (variable.get(place).copied().unwrap_or(0), pool.allocator());
        sets[place] = pool.get_mut().allocate(layout.get(), variable_count, |set| Handle::allocate(allocator, set))?;
        Ok(())
    });
    result.inspect_err(|_| {
        _ = free_descriptor_sets(device, pool, count, sets.as_ptr());
        sets.fill(vk::DescriptorSet::null());
    })
}

pub unsafe fn free_descriptor_sets(
    _: vk::Device,
    pool: vk::DescriptorPool,
    count: u32,
    sets: *const vk::DescriptorSet,
) -> Result {
    slice(sets, count).iter().filter(|&&set| pool.get_mut().release(set)).for_each(|set| set.free());
    Ok(())
}

fn padded(value: impl bytemuck::Pod) -> DescriptorBytes {
    let mut bytes = [0; MAX_DESCRIPTOR_SIZE];
    bytes[..size_of_val(&value)].copy_from_slice(bytemuck::bytes_of(&value));
    bytes
}

/// The elements of an update, in the application's memory. Each is a `VkDescriptorImageInfo`, a
/// `VkDescriptorBufferInfo`, a `VkBufferView` or an inline byte.
#[derive(Clone, Copy)]
struct Source {
    start: *const u8,
    stride: usize,
}

impl Source {
    fn array<T>(start: *const T) -> Source {
        Source { start: start.cast(), stride: size_of::<T>() }
    }

    fn skip(self, count: u32) -> Source {
        Source { start: self.start.wrapping_add(count as usize * self.stride), ..self }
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

    unsafe fn buffer(self) -> BufferDescriptor {
        let info = self.start.cast::<vk::DescriptorBufferInfo>().read_unaligned();
        buffer_range(info.buffer, info.offset, info.range).into()
    }
}

/// The elements that an update changes.
#[derive(Clone, Copy)]
struct Target<'a> {
    set: SetContents<'a>,
    binding: u32,
    first_element: u32,
    count: u32,
}

impl Target<'_> {
    /// Writes the descriptors that `make` gives for the elements of `source`.
    #[inline(always)]
    unsafe fn fill<T: bytemuck::Pod>(self, kind: Type, source: Source, make: impl Fn(Source) -> T) {
        let Target { set, binding, first_element, count } = self;
        match set.plain_elements(binding, first_element, count) {
            Some((bytes, stride)) if stride == size_of::<T>() && !source.start.is_null() && !SETTINGS.check => {
                for index in 0..count {
                    bytes.pointer().cast::<T>().add(index as usize).write_unaligned(make(source.skip(index)));
                }
            }
            // A copy is made here, so that the usual way keeps the fields in registers.
            _ => Target { set, binding, first_element, count }.fill_any(kind, source, &|source| padded(make(source))),
        }
    }

    /// For several bindings, mutable descriptors, immutable samplers and the sanitizer.
    #[cold]
    unsafe fn fill_any(self, kind: Type, mut source: Source, make: &dyn Fn(Source) -> DescriptorBytes) {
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
        images: impl FnOnce() -> Source,
        buffers: impl FnOnce() -> Source,
        views: impl FnOnce() -> Source,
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
            Type::INLINE_UNIFORM_BLOCK => self.fill(kind, Source::array(bytes()), |source| *source.start),
            _ => self.fill(kind, buffers(), |source| source.buffer()),
        }
    }
}

#[inline(always)]
pub unsafe fn write_entry(set: SetContents, entry: &vk::DescriptorUpdateTemplateEntry, data: *const c_void) {
    let source = Source { start: data.cast::<u8>().wrapping_add(entry.offset), stride: entry.stride };
    let target = Target {
        set,
        binding: entry.dst_binding,
        first_element: entry.dst_array_element,
        count: entry.descriptor_count,
    };
    target.write(entry.descriptor_type, || source, || source, || source, || source.start);
}

#[inline(always)]
pub unsafe fn write(set: SetContents, write: &vk::WriteDescriptorSet) {
    let target = Target {
        set,
        binding: write.dst_binding,
        first_element: write.dst_array_element,
        count: write.descriptor_count,
    };
    target.write(
        write.descriptor_type,
        || Source::array(write.p_image_info),
        || Source::array(write.p_buffer_info),
        || Source::array(write.p_texel_buffer_view),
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
    template.get().entries.iter().for_each(|entry| write_entry(set.get().contents(), entry, data));
}

pub unsafe fn get_descriptor(_: vk::Device, info: &vk::DescriptorGetInfoEXT, size: usize, out: *mut c_void) {
    // Every member of the union is a pointer.
    let source = info.data.p_uniform_buffer;
    let span = || Span::at_address((*source).address, (*source).range);
    let image = Source::array(info.data.p_sampled_image);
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
        kind => return fault!("a descriptor buffer cannot hold a {kind:?}"),
    };
    host_span(out, size).write_bytes(&super::tracking::fetched(bytes, info.ty, source));
}
