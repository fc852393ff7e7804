//! `missing-barrier` around draws, attachments and subpasses.

use super::expect_hazard;
use super::rig::*;
use crate::harness::*;
use vk::{AccessFlags2 as Access, AttachmentLoadOp as Load, PipelineStageFlags2 as Stage};

const SAMPLE: &str = "result = texture(painting, gl_FragCoord.xy / 32);";

/// Draws on the screen with what `draw` binds and records.
fn draw_with(rig: &Rig, commands: &Commands, draw: impl FnOnce()) {
    rig.render(commands, cleared(&rig.screen), || {
        rig.bind_graphics(commands, &Target::of(rig.screen), Graphics::default(), 20, "");
        draw();
    });
}

#[test]
fn vertex_fetch_comes_before_the_vertex_shader() {
    expect_hazard(&["the vertex fetch of vkCmdDraw reads", "test.glsl:10", "VERTEX_ATTRIBUTE_READ"], |rig, has_bug| {
        rig.run(|commands| {
            rig.dispatch(commands, 10, "data[i] = 0;");
            let fetch = (Stage::VERTEX_INPUT, Access::VERTEX_ATTRIBUTE_READ);
            barrier(commands, COMPUTE_WRITE, pick(has_bug, (Stage::VERTEX_SHADER, Access::SHADER_READ), fetch));
            draw_with(rig, commands, || {
                vulkan!(rig.gpu.cmd_bind_vertex_buffers(commands.handle, 0, &[rig.data.handle], &[0]));
                vulkan!(rig.gpu.cmd_draw(commands.handle, 3, 1, 0, 0));
            });
        })
    });
}

#[test]
fn an_indexed_draw_fetches_only_the_vertices_that_it_names() {
    expect_hazard(&["the vertex fetch of vkCmdDrawIndexed reads byte 480"], |rig, has_bug| {
        let indices = rig.gpu.buffer(&[16u16, 17, pick(has_bug, 15, 18)]);
        rig.run(|commands| {
            rig.dispatch(commands, 10, "data[i] = 0;");
            draw_with(rig, commands, || {
                vulkan!(rig.gpu.cmd_bind_vertex_buffers(commands.handle, 0, &[rig.data.handle], &[0]));
                vulkan!(rig.gpu.cmd_bind_index_buffer(commands.handle, indices.handle, 0, vk::IndexType::UINT16));
                vulkan!(rig.gpu.cmd_draw_indexed(commands.handle, 3, 1, 0, 0, 0));
            });
        })
    });
}

#[test]
fn index_fetch_has_an_access_of_its_own() {
    expect_hazard(&["the index fetch of vkCmdDrawIndexed", "dstAccessMask INDEX_READ"], |rig, has_bug| {
        rig.run(|commands| {
            rig.fill(commands, rig.data, 1);
            let access = pick(has_bug, Access::VERTEX_ATTRIBUTE_READ, Access::INDEX_READ);
            barrier(commands, TRANSFER_WRITE, (Stage::VERTEX_INPUT, access));
            draw_with(rig, commands, || {
                vulkan!(rig.gpu.cmd_bind_index_buffer(commands.handle, rig.data.handle, 0, vk::IndexType::UINT32));
                vulkan!(rig.gpu.cmd_draw_indexed(commands.handle, 3, 1, 0, 0, 0));
            });
        })
    });
}

#[test]
fn an_indirect_draw_reads_its_count() {
    expect_hazard(&["the argument fetch of vkCmdDrawIndirect", "buffer \"other\""], |rig, has_bug| {
        rig.run(|commands| {
            rig.dispatch(commands, 10, "other[i] = 1;");
            barrier_unless(has_bug, commands, COMPUTE_WRITE, (Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ));
            let (arguments, count) = (rig.data.handle, rig.other.handle);
            draw_with(rig, commands, || {
                vulkan!(rig.gpu.cmd_draw_indirect_count(commands.handle, arguments, 0, count, 0, 1, 16))
            });
        })
    });
}

#[test]
fn a_pass_samples_what_the_one_before_has_drawn() {
    let words =
        ["Fragment shader of vkCmdDraw at test.glsl:20", "the store operation of vkCmdBeginRendering", "\"canvas\""];
    expect_hazard(&words, |rig, has_bug| {
        rig.run(|commands| {
            rig.render(commands, cleared(&rig.canvas), || {});
            barrier_unless(has_bug, commands, COLOR_WRITE, FRAGMENT_READ);
            rig.paint(commands, 20, SAMPLE);
        })
    });
}

#[test]
fn a_pass_clears_what_the_one_before_has_sampled() {
    expect_hazard(&["write after read: the load operation", "test.glsl:10"], |rig, has_bug| {
        rig.run(|commands| {
            rig.paint(commands, 10, SAMPLE);
            barrier_unless(has_bug, commands, (Stage::FRAGMENT_SHADER, Access::NONE), COLOR_WRITE);
            rig.render(commands, cleared(&rig.canvas), || {});
        })
    });
}

#[test]
fn loading_an_attachment_is_a_read() {
    expect_hazard(&["the load operation", "dstAccessMask COLOR_ATTACHMENT_READ"], |rig, has_bug| {
        rig.run(|commands| {
            rig.clear(commands, &rig.screen);
            let read = pick(has_bug, Access::NONE, Access::COLOR_ATTACHMENT_READ);
            barrier(commands, TRANSFER_WRITE, (COLOR_WRITE.0, COLOR_WRITE.1 | read));
            rig.render(commands, attached(&rig.screen, Load::LOAD), || {});
        })
    });
}

#[test]
fn depth_is_stored_in_the_late_tests() {
    expect_hazard(&["write after write", "srcStageMask LATE_FRAGMENT_TESTS"], |rig, has_bug| {
        let depth = cleared(&rig.gpu.image(image_2d(vk::Format::D32_SFLOAT, SIZE, SIZE)));
        let side = |stage| (stage, Access::DEPTH_STENCIL_ATTACHMENT_WRITE);
        rig.run(|commands| {
            for _ in 0..2 {
                let source = pick(has_bug, Stage::EARLY_FRAGMENT_TESTS, Stage::LATE_FRAGMENT_TESTS);
                barrier(commands, side(source), side(Stage::EARLY_FRAGMENT_TESTS));
                rig.render_with(commands, vk::RenderingInfo::default().depth_attachment(&depth), || {});
            }
        })
    });
}

#[test]
fn a_resolve_is_a_write_of_the_colour_stage() {
    expect_hazard(&["vkCmdCopyImageToBuffer reads", "the resolve of"], |rig, has_bug| {
        let samples = rig.gpu.image(image_2d(RGBA8, SIZE, SIZE).samples(vk::SampleCountFlags::TYPE_4));
        let attachment = cleared(&samples).resolve_mode(vk::ResolveModeFlags::AVERAGE);
        rig.run(|commands| {
            rig.render(commands, attachment.resolve_image_view(rig.screen.view).resolve_image_layout(GENERAL), || {});
            barrier(commands, pick(has_bug, (Stage::RESOLVE, Access::TRANSFER_WRITE), COLOR_WRITE), TRANSFER_READ);
            rig.download(commands, &rig.screen);
        })
    });
}

#[test]
fn draws_of_one_pass_are_not_ordered_in_storage() {
    expect_hazard(&["read after write", "test.glsl:10", "test.glsl:20"], |rig, has_bug| {
        let target = Target::of(rig.screen);
        rig.run(|commands| {
            rig.render(commands, cleared(&rig.screen), || {
                rig.draw(commands, &target, 10, "if (at.y == 9) data[at.x] = 1;");
                rig.draw(commands, &target, 20, pick(has_bug, "result.x = data[at.x];", "result.x = data[at.x + 32];"));
            })
        })
    });
}

/// A render pass on the screen, with so many subpasses.
fn render_pass(
    rig: &Rig,
    initial: vk::ImageLayout,
    subpasses: usize,
    dependencies: &[vk::SubpassDependency],
) -> vk::RenderPassBeginInfo<'static> {
    const CLEAR_VALUES: &[vk::ClearValue] = &[vk::ClearValue { color: vk::ClearColorValue { uint32: [0; 4] } }];
    let attachment = vk::AttachmentDescription::default().format(RGBA8).samples(vk::SampleCountFlags::TYPE_1);
    let attachments = [attachment.load_op(Load::CLEAR).initial_layout(initial).final_layout(GENERAL)];
    let references = [vk::AttachmentReference { attachment: 0, layout: GENERAL }];
    let subpasses = vec![vk::SubpassDescription::default().color_attachments(&references); subpasses];
    let info =
        vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses).dependencies(dependencies);
    let pass = rig.gpu.own(vulkan!(rig.gpu.create_render_pass(&info, None)), ash::Device::destroy_render_pass);
    let views = [rig.screen.view];
    let info =
        vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).width(SIZE).height(SIZE).layers(1);
    let framebuffer = rig.gpu.own(vulkan!(rig.gpu.create_framebuffer(&info, None)), ash::Device::destroy_framebuffer);
    let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer);
    begin.render_area(Target::of(rig.screen).area()).clear_values(CLEAR_VALUES)
}

fn run_pass(rig: &Rig, commands: &Commands, begin: &vk::RenderPassBeginInfo, subpasses: u32) {
    vulkan!(rig.gpu.cmd_begin_render_pass(commands.handle, begin, vk::SubpassContents::INLINE));
    for subpass in 0..subpasses {
        if subpass > 0 {
            vulkan!(rig.gpu.cmd_next_subpass(commands.handle, vk::SubpassContents::INLINE));
        }
        let state = Graphics { subpass: (begin.render_pass, subpass), ..Default::default() };
        rig.bind_graphics(commands, &Target::of(rig.screen), state, 20, "");
        vulkan!(rig.gpu.cmd_draw(commands.handle, 6, 1, 0, 0));
    }
    vulkan!(rig.gpu.cmd_end_render_pass(commands.handle));
}

fn dependency(from: u32, source: Side, to: u32, target: Side) -> vk::SubpassDependency {
    let stages = |side: Side| vk::PipelineStageFlags::from_raw(side.0.as_raw() as u32);
    let accesses = |side: Side| vk::AccessFlags::from_raw(side.1.as_raw() as u32);
    let dependency = vk::SubpassDependency::default().src_subpass(from).dst_subpass(to);
    let dependency = dependency.src_stage_mask(stages(source)).src_access_mask(accesses(source));
    dependency.dst_stage_mask(stages(target)).dst_access_mask(accesses(target))
}

#[test]
fn subpasses_that_draw_on_one_attachment_need_a_dependency() {
    expect_hazard(
        &["the drawing of vkCmdNextSubpass writes", "the drawing of vkCmdBeginRenderPass"],
        |rig, has_bug| {
            let dependencies = [dependency(0, COLOR_WRITE, 1, COLOR_WRITE)];
            let begin = render_pass(rig, GENERAL, 2, pick(has_bug, &[], &dependencies[..]));
            rig.run(|commands| run_pass(rig, commands, &begin, 2));
        },
    );
}

#[test]
fn the_implicit_dependency_does_not_hold_back_the_first_transition() {
    expect_hazard(&["vkCmdBeginRenderPass changes the layout of", "vkCmdCopyImageToBuffer reads"], |rig, has_bug| {
        let dependencies = [dependency(vk::SUBPASS_EXTERNAL, TRANSFER_READ, 0, COLOR_WRITE)];
        let begin = render_pass(rig, vk::ImageLayout::UNDEFINED, 1, pick(has_bug, &[], &dependencies[..]));
        rig.run(|commands| {
            rig.download(commands, &rig.screen);
            run_pass(rig, commands, &begin, 1);
        });
    });
}

#[test]
fn nor_does_it_make_a_render_pass_s_writes_visible() {
    expect_hazard(&["vkCmdCopyImageToBuffer reads", "the store operation of vkCmdBeginRenderPass"], |rig, has_bug| {
        let dependencies = [dependency(0, COLOR_WRITE, vk::SUBPASS_EXTERNAL, TRANSFER_READ)];
        let begin = render_pass(rig, GENERAL, 1, pick(has_bug, &[], &dependencies[..]));
        rig.run(|commands| {
            run_pass(rig, commands, &begin, 1);
            rig.download(commands, &rig.screen);
        });
    });
}
