//! What is drawn on, and the vertices that are drawn.

use super::{Commands, GENERAL, Gpu, Graphics, Image, RGBA8, image_2d, vulkan};
use ash::vk::{self, ResolveModeFlags as Mode};

/// The width and height of the usual target.
pub const SIZE: u32 = 32;

pub type Rgba = [u8; 4];
pub const CLEAR: Rgba = [0; 4];
pub const RED: Rgba = [255, 0, 0, 255];
pub const GREEN: Rgba = [0, 255, 0, 255];
pub const BLUE: Rgba = [0, 0, 255, 255];
pub const WHITE: Rgba = [255; 4];

/// A colour as a shader sees it.
pub fn floats(color: Rgba) -> [f32; 4] {
    color.map(|byte| f32::from(byte) / 255.0)
}

/// A clip-space position and a colour.
pub type Vertex = [[f32; 4]; 2];

/// The vertex at (`x`, `y`), in pixels of the usual target.
pub fn vertex(x: f32, y: f32, depth: f32, color: Rgba) -> Vertex {
    let [x, y] = [x, y].map(|pixels| pixels * 2.0 / SIZE as f32 - 1.0);
    [[x, y, depth, 1.0], floats(color)]
}

/// What a pixel of a cleared target has, by whether it was drawn.
pub fn paint(inside: bool, color: Rgba) -> Rgba {
    if inside { color } else { CLEAR }
}

/// Two clockwise triangles over (left, top, right, bottom), in pixels of the usual target.
pub fn rectangle(edges: [u32; 4], depth: f32, color: Rgba) -> Vec<Vertex> {
    let [left, top, right, bottom] = edges.map(|edge| edge as f32);
    let corners = [(left, top), (right, top), (left, bottom), (left, bottom), (right, top), (right, bottom)];
    corners.map(|(x, y)| vertex(x, y, depth, color)).to_vec()
}

/// Covers a target of any size.
pub fn everywhere(color: Rgba) -> Vec<Vertex> {
    rectangle([0, 0, SIZE, SIZE], 0.5, color)
}

pub fn inside([left, top, right, bottom]: [u32; 4], x: u32, y: u32) -> bool {
    (left..right).contains(&x) && (top..bottom).contains(&y)
}

/// The attachments of a dynamic render pass. Unless `load` is set, colour and stencil start at 0 and depth at 1.
#[derive(Clone, Default)]
pub struct Target {
    pub colors: Vec<Image>,
    pub depth_stencil: Option<Image>,
    /// Receives the average of the first colour attachment's samples.
    pub resolve: Option<Image>,
    /// Draws on single-sampled attachments with this many samples.
    pub samples: Option<vk::SampleCountFlags>,
    /// A fragment shading rate attachment, and the pixels along each side of its texels.
    pub shading_rates: Option<(Image, u32)>,
    pub view_mask: u32,
    pub load: bool,
    pub flags: vk::RenderingFlags,
}

impl Target {
    pub fn of(color: Image) -> Self {
        Self { colors: vec![color], ..Self::default() }
    }

    pub fn with_depth_stencil(self, gpu: &Gpu, format: vk::Format) -> Self {
        let info = self.any().info.format(format).usage(vk::ImageUsageFlags::empty());
        Self { depth_stencil: Some(gpu.image(info)), ..self }
    }

    /// Runs a pass with one draw.
    pub fn draw(&self, gpu: &Gpu, state: Graphics, vertices: &[Vertex]) {
        let pipeline = gpu.graphics(self, state);
        self.render(gpu, |commands| commands.draw(&pipeline, vertices));
    }

    /// Runs a pass.
    pub fn render(&self, gpu: &Gpu, body: impl FnOnce(&Commands)) {
        gpu.run(|commands| commands.render(self, body));
    }

    pub fn area(&self) -> vk::Rect2D {
        let vk::Extent3D { width, height, .. } = self.any().info.extent;
        vk::Extent2D { width, height }.into()
    }

    pub fn viewport(&self) -> vk::Viewport {
        let vk::Extent2D { width, height } = self.area().extent;
        vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0)
    }

    pub(super) fn any(&self) -> &Image {
        self.colors.first().or(self.depth_stencil.as_ref()).expect("the target has an attachment")
    }

    pub(super) fn attachment(&self, aspect: vk::ImageAspectFlags) -> Option<Image> {
        self.depth_stencil.filter(|image| image.aspects().contains(aspect))
    }
}

impl Gpu {
    /// The usual target: one RGBA8 attachment, [`SIZE`] pixels square.
    pub fn target(&self) -> Target {
        Target::of(self.image(image_2d(RGBA8, SIZE, SIZE)))
    }
}

impl Commands<'_> {
    pub fn render(&self, target: &Target, body: impl FnOnce(&Commands)) {
        let attachment = |image: Option<Image>| {
            vk::RenderingAttachmentInfo::default()
                .image_view(image.map_or(vk::ImageView::null(), |image| image.view))
                .image_layout(GENERAL)
                .resolve_image_layout(GENERAL)
                .resolve_mode(match (target.samples, image) {
                    (Some(_), Some(image)) if image.aspects() == vk::ImageAspectFlags::COLOR => Mode::AVERAGE,
                    (Some(_), Some(_)) => Mode::SAMPLE_ZERO,
                    _ => Mode::NONE,
                })
                .load_op(if target.load { vk::AttachmentLoadOp::LOAD } else { vk::AttachmentLoadOp::CLEAR })
        };
        let mut colors: Vec<_> = target.colors.iter().map(|&image| attachment(Some(image))).collect();
        if let Some(resolve) = target.resolve {
            colors[0] = colors[0].resolve_mode(Mode::AVERAGE).resolve_image_view(resolve.view);
        }
        let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
        let [depth, stencil] = [vk::ImageAspectFlags::DEPTH, vk::ImageAspectFlags::STENCIL]
            .map(|aspect| attachment(target.attachment(aspect)).clear_value(far));
        let mut implicit =
            vk::MultisampledRenderToSingleSampledInfoEXT::default().multisampled_render_to_single_sampled_enable(true);
        let mut rates = vk::RenderingFragmentShadingRateAttachmentInfoKHR::default().image_layout(GENERAL);
        let mut info = vk::RenderingInfo::default()
            .flags(target.flags)
            .render_area(target.area())
            .layer_count(1)
            .view_mask(target.view_mask)
            .color_attachments(&colors)
            .depth_attachment(&depth)
            .stencil_attachment(&stencil);
        if let Some(samples) = target.samples {
            implicit.rasterization_samples = samples;
            info = info.push_next(&mut implicit);
        }
        if let Some((image, side)) = target.shading_rates {
            rates.image_view = image.view;
            rates.shading_rate_attachment_texel_size = vk::Extent2D { width: side, height: side };
            info = info.push_next(&mut rates);
        }
        self.cover(target);
        vulkan!(self.gpu.cmd_begin_rendering(self.handle, &info));
        body(self);
        vulkan!(self.gpu.cmd_end_rendering(self.handle));
        if !target.flags.contains(vk::RenderingFlags::SUSPENDING) {
            self.barrier();
        }
    }

    /// Sets the viewport and the scissor to all of `target`.
    pub fn cover(&self, target: &Target) {
        vulkan!(self.gpu.cmd_set_viewport(self.handle, 0, &[target.viewport()]));
        vulkan!(self.gpu.cmd_set_scissor(self.handle, 0, &[target.area()]));
    }
}
