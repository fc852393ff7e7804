//! Dynamic rendering, render passes and framebuffers.

use super::notes;
use super::prelude::*;
use crate::newer::RenderingEndInfo;
use crate::object::region::stencil_of;
use crate::object::render_pass::{Framebuffer, Operations, RenderPass, RenderPassInstance, Subpass};
use crate::render::shading_rate::RateAttachment;
use crate::render::{Aspect, Attachment, Pass};
use crate::resource::ImageView;
use vk::ImageAspectFlags as Aspects;

unsafe fn attachment(
    info: &vk::RenderingAttachmentInfo,
    aspect: Aspects,
    pass: &vk::RenderingInfo,
) -> Option<Attachment> {
    let flags = pass.flags;
    let surface = info.image_view.optional()?.attachment(aspect)?;
    let resumes = flags.contains(vk::RenderingFlags::RESUMING);
    let suspends = flags.contains(vk::RenderingFlags::SUSPENDING);
    let value = (info.load_op == vk::AttachmentLoadOp::CLEAR && !resumes).then_some(info.clear_value.color.uint32);
    let resolves = info.resolve_mode != vk::ResolveModeFlags::NONE && !suspends;
    let clear = value.map(|value| if aspect == Aspects::STENCIL { stencil_of(value) } else { value });
    let store = suspends || info.store_op != vk::AttachmentStoreOp::DONT_CARE;
    let resolve = resolves.then(|| Some((info.resolve_image_view.optional()?.attachment(aspect)?, info.resolve_mode)));
    let attachment = Attachment { resolve: resolve.flatten(), ..Attachment::new(surface, clear, store) };
    Some(attachment.rendered_with(implicit_samples(pass.p_next), info.resolve_mode))
}

unsafe fn rate_attachment(pass: &vk::RenderingInfo) -> Option<RateAttachment> {
    let info = find::<vk::RenderingFragmentShadingRateAttachmentInfoKHR>(pass.p_next)?;
    RateAttachment::new(info.image_view.optional()?, info.shading_rate_attachment_texel_size)
}

unsafe fn implicit_samples(chain: *const c_void) -> u32 {
    let info = find_or_default::<vk::MultisampledRenderToSingleSampledInfoEXT>(chain);
    if info.multisampled_render_to_single_sampled_enable == vk::FALSE { 1 } else { info.rasterization_samples.as_raw() }
}

pub unsafe fn cmd_begin_rendering(buffer: vk::CommandBuffer, info: &vk::RenderingInfo) {
    let colors = slice(info.p_color_attachments, info.color_attachment_count);
    let area = render_area(info.render_area, info.p_next);
    notes::begin_rendering(buffer, info, area);
    buffer.get_mut().push(Command::BeginPass(Box::new(Pass {
        area,
        layers: info.layer_count,
        view_mask: info.view_mask,
        colors: colors.iter().map(|color| attachment(color, Aspects::COLOR, info)).collect(),
        depth: info.p_depth_attachment.as_ref().and_then(|depth| attachment(depth, Aspects::DEPTH, info)),
        stencil: info.p_stencil_attachment.as_ref().and_then(|stencil| attachment(stencil, Aspects::STENCIL, info)),
        shading_rate: rate_attachment(info),
    })));
}

unsafe fn render_area(area: vk::Rect2D, chain: *const c_void) -> vk::Rect2D {
    let group = find_or_default::<vk::DeviceGroupRenderPassBeginInfo>(chain);
    *slice(group.p_device_render_areas, group.device_render_area_count).first().unwrap_or(&area)
}

/// Ends a render pass too.
pub unsafe fn cmd_end_rendering(buffer: vk::CommandBuffer) {
    buffer.get_mut().end_rendering();
}

pub unsafe fn cmd_end_rendering2(buffer: vk::CommandBuffer, _: *const RenderingEndInfo) {
    cmd_end_rendering(buffer);
}

pub unsafe fn cmd_end_render_pass2(buffer: vk::CommandBuffer, _: *const vk::SubpassEndInfo) {
    cmd_end_rendering(buffer);
}

/// Both versions of the create info have these members. Each subpass is finished before the next, so dependencies
/// matter only to the sanitizer.
macro_rules! render_pass {
    ($info:expr) => {{
        let attachments = slice($info.p_attachments, $info.attachment_count).iter().map(|attachment| Operations {
            load: [attachment.load_op, attachment.stencil_load_op],
            store: [attachment.store_op, attachment.stencil_store_op],
        });
        let subpasses = slice($info.p_subpasses, $info.subpass_count).iter().map(|subpass| {
            let [inputs, colors, resolves, depth_stencil] = [
                slice(subpass.p_input_attachments, subpass.input_attachment_count),
                slice(subpass.p_color_attachments, subpass.color_attachment_count),
                slice(subpass.p_resolve_attachments, subpass.color_attachment_count),
                slice(subpass.p_depth_stencil_attachment, 1),
            ]
            .map(|references| references.iter().map(|reference| reference.attachment).collect::<Vec<_>>());
            let depth_stencil = *depth_stencil.first().unwrap_or(&vk::ATTACHMENT_UNUSED);
            let depth_stencil_resolve = (vk::ATTACHMENT_UNUSED, Default::default());
            Subpass {
                view_mask: 0,
                inputs,
                colors,
                resolves,
                depth_stencil,
                depth_stencil_resolve,
                samples: 1,
                shading_rate: None,
            }
        });
        RenderPass { attachments: attachments.collect(), subpasses: subpasses.collect(), ordering: None }
    }};
}

pub unsafe fn create_render_pass(
    _: vk::Device,
    info: &vk::RenderPassCreateInfo,
    allocator: Allocator,
    out: &mut vk::RenderPass,
) -> Result {
    let mut render_pass = RenderPass { ordering: notes::ordering(info), ..render_pass!(info) };
    let multiview = find_or_default::<vk::RenderPassMultiviewCreateInfo>(info.p_next);
    for (subpass, &mask) in render_pass.subpasses.iter_mut().zip(slice(multiview.p_view_masks, multiview.subpass_count))
    {
        subpass.view_mask = mask;
    }
    create(allocator, out, Arc::new(render_pass))
}

pub unsafe fn create_render_pass2(
    _: vk::Device,
    info: &vk::RenderPassCreateInfo2,
    allocator: Allocator,
    out: &mut vk::RenderPass,
) -> Result {
    let mut render_pass = RenderPass { ordering: notes::ordering2(info), ..render_pass!(info) };
    for (subpass, description) in render_pass.subpasses.iter_mut().zip(slice(info.p_subpasses, info.subpass_count)) {
        subpass.view_mask = description.view_mask;
        let resolve = find_or_default::<vk::SubpassDescriptionDepthStencilResolve>(description.p_next);
        let target =
            resolve.p_depth_stencil_resolve_attachment.as_ref().map_or(vk::ATTACHMENT_UNUSED, |it| it.attachment);
        subpass.depth_stencil_resolve = (target, [resolve.depth_resolve_mode, resolve.stencil_resolve_mode]);
        subpass.samples = implicit_samples(description.p_next);
        let rate = find_or_default::<vk::FragmentShadingRateAttachmentInfoKHR>(description.p_next);
        let reference = rate.p_fragment_shading_rate_attachment.as_ref();
        subpass.shading_rate = reference.map(|it| (it.attachment, rate.shading_rate_attachment_texel_size));
    }
    create(allocator, out, Arc::new(render_pass))
}

const GRANULARITY: vk::Extent2D = vk::Extent2D { width: 1, height: 1 };

pub unsafe fn get_render_area_granularity(_: vk::Device, _: vk::RenderPass, out: &mut vk::Extent2D) {
    *out = GRANULARITY;
}

pub unsafe fn get_rendering_area_granularity(
    _: vk::Device,
    _: *const vk::RenderingAreaInfoKHR,
    out: &mut vk::Extent2D,
) {
    *out = GRANULARITY;
}

unsafe fn views(handles: *const vk::ImageView, count: u32) -> Vec<Arc<ImageView>> {
    slice(handles, count).iter().map(|view| view.get().clone()).collect()
}

pub unsafe fn create_framebuffer(
    _: vk::Device,
    info: &vk::FramebufferCreateInfo,
    allocator: Allocator,
    out: &mut vk::Framebuffer,
) -> Result {
    let count = if info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS) { 0 } else { info.attachment_count };
    create(allocator, out, Framebuffer { views: views(info.p_attachments, count), layers: info.layers })
}

pub unsafe fn cmd_begin_render_pass(buffer: vk::CommandBuffer, info: &vk::RenderPassBeginInfo, _: vk::SubpassContents) {
    cmd_begin_render_pass2(buffer, info, std::ptr::null());
}

/// Where the contents come from makes no difference.
pub unsafe fn cmd_begin_render_pass2(
    buffer: vk::CommandBuffer,
    info: &vk::RenderPassBeginInfo,
    _: *const vk::SubpassBeginInfo,
) {
    let render_pass = info.render_pass.get().clone();
    let mut framebuffer = info.framebuffer.get().clone();
    let imageless = find_or_default::<vk::RenderPassAttachmentBeginInfo>(info.p_next);
    framebuffer.views.extend(views(imageless.p_attachments, imageless.attachment_count));
    let clears =
        render_pass.attachments.iter().any(|attachment| attachment.load.contains(&vk::AttachmentLoadOp::CLEAR));
    let clear_values = slice(info.p_clear_values, if clears { info.clear_value_count } else { 0 })
        .iter()
        .map(|value| value.color.uint32)
        .collect();
    buffer.get_mut().begin_subpass(RenderPassInstance {
        render_pass,
        framebuffer,
        area: render_area(info.render_area, info.p_next),
        clear_values,
        subpass: 0,
    });
}

pub unsafe fn cmd_next_subpass(buffer: vk::CommandBuffer, _: vk::SubpassContents) {
    buffer.get_mut().next_subpass();
}

pub unsafe fn cmd_next_subpass2(
    buffer: vk::CommandBuffer,
    _: *const vk::SubpassBeginInfo,
    _: *const vk::SubpassEndInfo,
) {
    buffer.get_mut().next_subpass();
}

pub unsafe fn cmd_clear_attachments(
    buffer: vk::CommandBuffer,
    count: u32,
    attachments: *const vk::ClearAttachment,
    rect_count: u32,
    rects: *const vk::ClearRect,
) {
    for clear in slice(attachments, count) {
        let words = clear.clear_value.color.uint32;
        let color = Aspect::Color(clear.color_attachment as usize);
        let aspects = [
            (Aspects::COLOR, color, words),
            (Aspects::DEPTH, Aspect::Depth, words),
            (Aspects::STENCIL, Aspect::Stencil, stencil_of(words)),
        ];
        for (_, aspect, value) in aspects.into_iter().filter(|row| clear.aspect_mask.contains(row.0)) {
            buffer.get_mut().extend(slice(rects, rect_count).iter().map(|&rect| Command::ClearAttachment {
                aspect,
                value,
                rect: Box::new(rect),
            }));
        }
    }
}
