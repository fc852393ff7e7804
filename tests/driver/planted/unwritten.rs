//! `unwritten-memory`, and `VKILN_JUNK`.

use super::expect;
use super::rig::*;
use crate::harness::*;
use vk::{AttachmentLoadOp as Load, AttachmentStoreOp as Store};

const SAMPLE: &str = "data[i] = uint(textureLod(painting, vec2(0.9), 0).x);";

/// `prepare` runs, and then a dispatch of `code` on line 20.
#[track_caller]
fn expect_use(words: &[&str], code: &str, prepare: impl Fn(&Rig, &Commands, bool)) {
    expect("unwritten-memory", &[&["test.glsl:20"], words].concat(), |rig, has_bug| {
        rig.run(|commands| prepare(rig, commands, has_bug));
        rig.run(|commands| rig.dispatch(commands, 20, code));
    });
}

#[test]
fn what_the_host_has_written_counts_to_the_word() {
    let words = ["test.glsl:21: invocation (127, 0, 0) uses byte 508 of buffer \"fresh\", loaded at test.glsl:20"];
    expect_use(&words, "uint x = fresh[i];\ndata[i] = x + 1;", |rig, _, has_bug| {
        rig.fresh.write(&vec![0; pick(has_bug, 127, 128)])
    });
}

#[test]
fn an_atomic_uses_what_it_adds_to() {
    expect_use(&["byte 0 of buffer \"fresh\""], "atomicAdd(fresh[0], 1);", |rig, commands, has_bug| {
        rig.fill(commands, pick(has_bug, rig.other, rig.fresh), 0)
    });
}

#[test]
fn a_transfer_copies_the_lack_along() {
    expect_use(&["buffer \"data\""], "if (pointer.words[i] > 0) other[i] = 1;", |rig, commands, has_bug| {
        rig.copy(commands, rig.fresh, pick(has_bug, rig.data, rig.other))
    });
}

#[test]
fn so_does_a_shader() {
    expect_use(&["buffer \"data\""], "other[i] = data[i] * 2;", |rig, commands, has_bug| {
        rig.dispatch(commands, 10, pick(has_bug, "data[i] = fresh[i];", "other[i] = fresh[i];"))
    });
}

#[test]
fn a_forgotten_member_counts_only_where_it_is_used() {
    expect("unwritten-memory", &["test.glsl:20", "byte 12 of"], |rig, has_bug| {
        rig.run(|commands| rig.dispatch(commands, 10, "if (i % 4 != 3) fresh[i] = i;"));
        let code = format!("uvec4 v = vectors[l % 32]; data[i] = v.x + v.{};", pick(has_bug, "w", "z"));
        rig.run(|commands| rig.dispatch(commands, 20, &code));
    });
}

#[test]
fn narrow_scalars_are_followed() {
    expect_use(&[], "data[i] = uint(halves[i]);", |rig, _, has_bug| {
        rig.fresh.write(&vec![0x13e9_13e9; pick(has_bug, 32, 64)])
    });
}

#[test]
fn the_lack_is_followed_through_shared_memory() {
    let code = "tile[l] = fresh[i]; barrier(); data[i] = tile[63 - l] + 1;";
    expect_use(&["a copy in shared memory"], code, |rig, _, has_bug| {
        rig.fresh.write(&vec![0; pick(has_bug, 100, 128)])
    });
}

#[test]
fn a_transition_from_undefined_discards_texels() {
    expect_use(&["texel (28, 28) of image \"canvas\""], SAMPLE, |rig, commands, has_bug| {
        commands.transition(&rig.canvas, pick(has_bug, vk::ImageLayout::UNDEFINED, GENERAL), GENERAL)
    });
}

#[test]
fn so_does_a_store_that_does_not_care() {
    expect_use(&[], SAMPLE, |rig, commands, has_bug| {
        rig.render(commands, cleared(&rig.canvas).store_op(pick(has_bug, Store::DONT_CARE, Store::STORE)), || {})
    });
}

#[test]
fn after_a_load_that_does_not_care_only_what_is_drawn_is_written() {
    expect_use(&[], "data[i] = uint(imageLoad(canvas, ivec2(l % 32, 20)).x);", |rig, commands, has_bug| {
        let code = pick(has_bug, "if (at.y > 19) discard;", "if (at.y > 20) discard;");
        rig.render(commands, attached(&rig.canvas, Load::DONT_CARE), || {
            rig.draw(commands, &Target::of(rig.canvas), 10, code)
        })
    });
}

#[test]
fn a_level_that_was_never_filled_is_found_when_it_is_sampled() {
    expect("unwritten-memory", &["test.glsl:20", "of level 1"], |rig, has_bug| {
        let image = rig.gpu.texture(image_2d(RGBA8, 8, 8).mip_levels(2), &[RED; 64]);
        let binding = image.sampled(rig.gpu.sampler(linear().max_lod(pick(has_bug, 1.0, 0.0))));
        vulkan!(rig.gpu.update_descriptor_sets(&[binding.write(rig.set.handle, 4)], &[]));
        rig.run(|commands| rig.paint(commands, 20, "result = texture(painting, gl_FragCoord.xy);"));
    });
}

#[test]
fn a_draw_uses_its_vertices() {
    expect("unwritten-memory", &["the vertex fetch of vkCmdDraw uses byte 64 of buffer \"fresh\""], |rig, has_bug| {
        rig.fresh.write(&vec![0; pick(has_bug, 16, 24)]);
        rig.run(|commands| {
            rig.render(commands, cleared(&rig.screen), || {
                rig.bind_graphics(commands, &Target::of(rig.screen), Graphics::default(), 20, "");
                vulkan!(rig.gpu.cmd_bind_vertex_buffers(commands.handle, 0, &[rig.fresh.handle], &[0]));
                vulkan!(rig.gpu.cmd_draw(commands.handle, 3, 1, 0, 0));
            })
        });
    });
}

#[test]
fn a_dispatch_with_unwritten_arguments_is_reported_and_left_out() {
    expect("unwritten-memory", &["the argument fetch of vkCmdDispatchIndirect uses byte 8"], |rig, has_bug| {
        rig.fresh.write(&vec![1; pick(has_bug, 2, 3)]);
        rig.run(|commands| {
            rig.bind_compute(commands, 20, "atomicAdd(data[0], 1);");
            vulkan!(rig.gpu.cmd_dispatch_indirect(commands.handle, rig.fresh.handle, 0));
        });
        assert_eq!(rig.data.read()[0], pick(has_bug, 0, 64));
    });
}

#[test]
fn junk_follows_from_its_seed_and_spares_what_is_written() {
    let process = child(|_| {
        let gpu = Gpu::debugged();
        let rig = Rig::new(&gpu);
        rig.run(|commands| {
            let attachment = attached(&rig.canvas, Load::DONT_CARE);
            rig.render(commands, attachment, || {
                rig.draw(commands, &Target::of(rig.canvas), 1, "if (at.y > 0) discard;")
            });
        });
        [bytes(&gpu.read::<Rgba>(&rig.canvas).texels), bytes(&rig.fresh.read())].concat()
    });
    let [first, again, second] = ["1", " 1\r", "2"].map(|seed| process.env("VKILN_JUNK", seed).run("").output);
    assert_eq!(first, again);
    let (drawn, undefined) = first.split_at(4 * SIZE as usize);
    assert_eq!(drawn, RED.repeat(SIZE as usize));
    assert!(undefined.chunks(4).zip(second[drawn.len()..].chunks(4)).all(|(one, other)| one != other));
}

#[test]
fn a_depth_test_uses_the_attachment() {
    expect("unwritten-memory", &["the depth test of vkCmdDraw uses texel (0, 0)"], |rig, has_bug| {
        let target = Target::of(rig.screen).with_depth_stencil(rig.gpu, vk::Format::D32_SFLOAT);
        let depth = attached(&target.depth_stencil.unwrap(), pick(has_bug, Load::LOAD, Load::CLEAR));
        let colors = [cleared(&rig.screen)];
        rig.run(|commands| {
            rig.render_with(
                commands,
                vk::RenderingInfo::default().color_attachments(&colors).depth_attachment(&depth),
                || {
                    let state = Graphics { depth_stencil: depth_test(vk::CompareOp::LESS), ..Default::default() };
                    rig.bind_graphics(commands, &target, state, 20, "");
                    vulkan!(rig.gpu.cmd_draw(commands.handle, 6, 1, 0, 0));
                },
            )
        });
    });
}

#[test]
fn so_does_additive_blending() {
    expect("unwritten-memory", &["the blending of vkCmdDraw uses texel (0, 0) of image \"canvas\""], |rig, has_bug| {
        rig.run(|commands| {
            rig.render(commands, attached(&rig.canvas, pick(has_bug, Load::DONT_CARE, Load::LOAD)), || {
                let state = Graphics { blend: &[additive()], ..Default::default() };
                rig.bind_graphics(commands, &Target::of(rig.canvas), state, 20, "");
                vulkan!(rig.gpu.cmd_draw(commands.handle, 6, 1, 0, 0));
            })
        });
    });
}

#[test]
fn a_boolean_is_used_by_a_branch_and_not_by_a_copy_of_its_structure() {
    expect("unwritten-memory", &["test.glsl:20", "byte 4 of"], |rig, has_bug| {
        rig.run(|commands| rig.dispatch(commands, 10, "items[i].count = i;"));
        let code = pick(has_bug, "if (items[i].is_on) data[i] = 1;", "Item item = items[i]; data[i] = item.count + 1;");
        rig.run(|commands| rig.dispatch(commands, 20, code));
    });
}

#[test]
fn bytes_in_shared_memory_that_happen_to_be_parts_of_the_mark_are_no_finding() {
    expect("unwritten-memory", &["test.glsl:21"], |rig, has_bug| {
        let copy = "other[i] = fresh[i]; small[l] = uint8_t(0xe9); barrier(); data[i] = uint(small[63 - l]) + 1;";
        rig.run(|commands| {
            rig.dispatch(commands, 20, &format!("{copy}\n{}", pick(has_bug, "data[i] += fresh[i];", "")))
        });
    });
}
