//! `missing-barrier` between the commands of one command buffer.

use super::expect_hazard;
use super::rig::*;
use crate::harness::*;
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

const WRITE: &str = "data[i] = i;";
const READ: &str = "other[i] = data[i];";

/// Two dispatches, on lines 10 and 20, with `between` between them.
#[track_caller]
fn expect_between(words: &[&str], [first, second]: [&str; 2], between: impl Fn(&Rig, &Commands, bool)) {
    expect_hazard(&[&["test.glsl:10", "test.glsl:20"], words].concat(), |rig, has_bug| {
        rig.run(|commands| {
            rig.labelled(commands, c"first", || rig.dispatch(commands, 10, first));
            between(rig, commands, has_bug);
            rig.labelled(commands, c"second", || rig.dispatch(commands, 20, second));
        })
    });
}

/// The same with no barrier at all, where the twin touches other bytes.
#[track_caller]
fn expect_overlap(words: &[&str], first: &str, [wrong, right]: [&str; 2]) {
    expect_hazard(&[&["test.glsl:10", "test.glsl:20"], words].concat(), |rig, has_bug| {
        rig.run(|commands| {
            rig.dispatch(commands, 10, first);
            rig.dispatch(commands, 20, pick(has_bug, wrong, right));
        })
    });
}

#[test]
fn a_read_after_a_write_is_reported_with_every_detail() {
    let words = [
        "read after write: the Compute shader of vkCmdDispatch under label \"second\" at test.glsl:20 reads byte 0 of \
         buffer \"data\", which the Compute shader of vkCmdDispatch under label \"first\" at test.glsl:10 writes before",
        "srcStageMask COMPUTE_SHADER, srcAccessMask SHADER_STORAGE_WRITE, dstStageMask COMPUTE_SHADER, dstAccessMask \
         SHADER_STORAGE_READ",
    ];
    expect_between(&words, [WRITE, READ], |_, commands, has_bug| {
        barrier_unless(has_bug, commands, COMPUTE_WRITE, COMPUTE_READ)
    });
}

#[test]
fn a_write_after_a_read_needs_only_an_execution_dependency() {
    let bare = (Stage::COMPUTE_SHADER, Access::NONE);
    let between = |_: &Rig, commands: &Commands, has_bug| barrier_unless(has_bug, commands, bare, bare);
    expect_between(&["write after read"], [READ, "data[i] += 1;"], between);
}

#[test]
fn a_write_after_a_write_needs_the_first_to_be_available() {
    expect_between(&["write after write", "makes the write available"], [WRITE, WRITE], |_, commands, has_bug| {
        barrier(commands, pick(has_bug, COMPUTE_READ, COMPUTE_WRITE), COMPUTE_WRITE)
    });
}

#[test]
fn a_uniform_read_is_not_covered_by_a_storage_read() {
    expect_between(
        &["makes the write visible", "UNIFORM_READ"],
        [WRITE, "other[i] = constants.x;"],
        |_, commands, has_bug| {
            let access = pick(has_bug, Access::SHADER_STORAGE_READ, Access::UNIFORM_READ);
            barrier(commands, COMPUTE_WRITE, (Stage::COMPUTE_SHADER, access))
        },
    );
}

#[test]
fn a_barrier_from_the_wrong_stage_orders_nothing() {
    expect_between(&["nothing makes the later wait"], [WRITE, READ], |_, commands, has_bug| {
        barrier(commands, pick(has_bug, TRANSFER_WRITE, COMPUTE_WRITE), COMPUTE_READ)
    });
}

#[test]
fn two_barriers_chain_only_where_their_stages_meet() {
    expect_between(&[], [WRITE, READ], |_, commands, has_bug| {
        barrier(commands, COMPUTE_WRITE, (Stage::COPY, Access::NONE));
        barrier(commands, (pick(has_bug, Stage::BLIT, Stage::COPY), Access::NONE), COMPUTE_READ);
    });
}

#[test]
fn a_buffer_barrier_covers_only_its_range() {
    expect_between(&["byte 508 of"], [WRITE, READ], |rig, commands, has_bug| {
        let barrier = between!(BufferMemoryBarrier2, COMPUTE_WRITE, COMPUTE_READ).buffer(rig.data.handle);
        depend(
            commands,
            vk::DependencyInfo::default().buffer_memory_barriers(&[barrier.size(pick(has_bug, 508, 512))]),
        );
    });
}

#[test]
fn a_barrier_of_the_first_version_on_the_wrong_buffer_does_not_count() {
    expect_between(&[], [WRITE, READ], |rig, commands, has_bug| {
        let barrier = vk::BufferMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::SHADER_READ)
            .buffer(pick(has_bug, rig.other, rig.data).handle)
            .size(vk::WHOLE_SIZE);
        let stage = vk::PipelineStageFlags::COMPUTE_SHADER;
        vulkan!(rig.gpu.cmd_pipeline_barrier(commands.handle, stage, stage, Default::default(), &[], &[barrier], &[]));
    });
}

#[test]
fn disjoint_ranges_of_one_buffer_need_no_barrier() {
    expect_overlap(&["byte 508 of"], WRITE, ["other[i] = data[i + 127];", "other[i] = data[i + 128];"]);
}

#[test]
fn nor_do_different_bytes_of_one_word() {
    let write = |offset| format!("bytes[2 * i + {offset}] = uint8_t(1);");
    expect_overlap(&["byte 2 of"], &write(0), [&write(2), &write(1)]);
}

#[test]
fn an_array_of_descriptors_is_followed_to_the_element_in_use() {
    let read = |element| format!("fresh[i] = table[nonuniformEXT(i == 70 ? {element} : 1)].words[i];");
    expect_overlap(&["byte 280 of buffer \"data\""], WRITE, [&read(0), &read(1)]);
}

#[test]
fn a_device_address_meets_a_descriptor() {
    expect_overlap(&["byte 0 of buffer \"data\""], "pointer.words[i] = i;", [READ, "other[i] = data[i + 128];"]);
}

#[test]
fn atomics_need_no_barrier_between_them_but_a_plain_read_does() {
    expect_overlap(&["atomically writes"], "atomicAdd(data[0], 1);", ["other[i] = data[0];", "atomicMax(data[0], i);"]);
}

#[test]
fn sampling_meets_only_the_texels_that_were_stored() {
    let sample = |row: f32| format!("data[i] = uint(textureLod(painting, vec2(2.5, {row}) / 32, 0).x);");
    let store = "if (i < 32) imageStore(canvas, ivec2(i, 7), vec4(0));";
    expect_overlap(&["texel (2, 7) of image \"canvas\"", "SHADER_SAMPLED_READ"], store, [&sample(7.5), &sample(20.5)]);
}

#[test]
fn an_event_orders_only_what_came_before_it_was_set() {
    expect_hazard(&["test.glsl:10", "test.glsl:20"], |rig, has_bug| {
        let event = rig.gpu.own(vulkan!(rig.gpu.create_event(&Default::default(), None)), ash::Device::destroy_event);
        let barriers = [between!(MemoryBarrier2, COMPUTE_WRITE, COMPUTE_READ)];
        let info = vk::DependencyInfo::default().memory_barriers(&barriers);
        rig.run(|commands| {
            for sets in [has_bug, !has_bug] {
                match sets {
                    true => vulkan!(rig.gpu.cmd_set_event2(commands.handle, event, &info)),
                    false => rig.dispatch(commands, 10, WRITE),
                }
            }
            vulkan!(rig.gpu.cmd_wait_events2(commands.handle, &[event], &[info]));
            rig.dispatch(commands, 20, READ);
        })
    });
}

#[test]
fn a_shader_reads_what_a_copy_writes() {
    expect_hazard(&["test.glsl:20 reads", "vkCmdCopyBuffer writes", "srcStageMask COPY"], |rig, has_bug| {
        rig.run(|commands| {
            rig.copy(commands, rig.other, rig.data);
            barrier_unless(has_bug, commands, TRANSFER_WRITE, COMPUTE_READ);
            rig.dispatch(commands, 20, "fresh[i] = data[i];");
        })
    });
}

#[test]
fn a_fill_is_not_in_the_copy_stage() {
    expect_hazard(&["vkCmdCopyBuffer reads", "vkCmdFillBuffer writes", "srcStageMask CLEAR"], |rig, has_bug| {
        rig.run(|commands| {
            rig.fill(commands, rig.data, 1);
            barrier(commands, (pick(has_bug, Stage::COPY, Stage::CLEAR), Access::TRANSFER_WRITE), TRANSFER_READ);
            rig.copy(commands, rig.data, rig.other);
        })
    });
}

#[test]
fn a_write_waits_for_the_readers_of_every_stage() {
    expect_hazard(&["write after read: vkCmdFillBuffer", "test.glsl:10"], |rig, has_bug| {
        rig.run(|commands| {
            rig.dispatch(commands, 10, "fresh[i] = data[i];");
            rig.copy(commands, rig.data, rig.other);
            let readers = pick(has_bug, Stage::COPY, Stage::COPY | Stage::COMPUTE_SHADER);
            barrier(commands, (readers, Access::NONE), TRANSFER_WRITE);
            rig.fill(commands, rig.data, 1);
        })
    });
}

#[test]
fn an_image_barrier_covers_only_its_levels() {
    expect_hazard(&["vkCmdBlitImage reads texel (0, 0) of level 1"], |rig, has_bug| {
        let image = rig.gpu.texture(image_2d(RGBA8, 4, 4).mip_levels(3), &[RED; 16]);
        let corners = |level: u32| [vk::Offset3D::default(), vk::Offset3D { x: 4 >> level, y: 4 >> level, z: 1 }];
        rig.run(|commands| {
            for level in 0..2 {
                let range = image.whole().base_mip_level(pick(has_bug, 0, level)).level_count(1);
                let barrier = between!(ImageMemoryBarrier2, TRANSFER_WRITE, TRANSFER_READ);
                let barrier =
                    barrier.image(image.handle).subresource_range(range).old_layout(GENERAL).new_layout(GENERAL);
                depend(commands, vk::DependencyInfo::default().image_memory_barriers(&[barrier]));
                let blit = vk::ImageBlit::default().src_subresource(image.level(level)).src_offsets(corners(level));
                let blit = blit.dst_subresource(image.level(level + 1)).dst_offsets(corners(level + 1));
                let (handle, filter) = (image.handle, vk::Filter::LINEAR);
                vulkan!(rig.gpu.cmd_blit_image(commands.handle, handle, GENERAL, handle, GENERAL, &[blit], filter));
            }
        })
    });
}

#[test]
fn a_transition_waits_for_earlier_reads() {
    expect_hazard(
        &["vkCmdPipelineBarrier2 changes the layout of", "test.glsl:10", "srcStageMask COMPUTE_SHADER"],
        |rig, has_bug| {
            rig.run(|commands| {
                rig.dispatch(commands, 10, "data[i] = uint(textureLod(painting, vec2(0), 0).x);");
                let source = (pick(has_bug, Stage::TOP_OF_PIPE, Stage::COMPUTE_SHADER), Access::NONE);
                transition(commands, &rig.canvas, vk::ImageLayout::UNDEFINED, source, TRANSFER_WRITE);
            })
        },
    );
}

#[test]
fn later_work_waits_for_a_transition() {
    expect_hazard(&["vkCmdClearColorImage writes", "changes the layout of", "dstStageMask CLEAR"], |rig, has_bug| {
        rig.run(|commands| {
            let target = pick(has_bug, FRAGMENT_READ, TRANSFER_WRITE);
            transition(commands, &rig.canvas, vk::ImageLayout::UNDEFINED, (Stage::NONE, Access::NONE), target);
            rig.clear(commands, &rig.canvas);
        })
    });
}

#[test]
fn the_arguments_of_an_indirect_dispatch_are_read_before_its_shader_runs() {
    expect_hazard(&["the argument fetch of vkCmdDispatchIndirect", "test.glsl:10", "DRAW_INDIRECT"], |rig, has_bug| {
        rig.run(|commands| {
            rig.dispatch(commands, 10, "data[i] = 1;");
            let indirect = (Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ);
            barrier(commands, COMPUTE_WRITE, pick(has_bug, COMPUTE_READ, indirect));
            rig.bind_compute(commands, 20, "");
            vulkan!(rig.gpu.cmd_dispatch_indirect(commands.handle, rig.data.handle, 0));
        })
    });
}

#[test]
fn buffers_that_share_memory_meet() {
    expect_hazard(&["write after write: vkCmdFillBuffer"], |rig, has_bug| {
        let memory = rig.gpu.memory(2048);
        let info = vk::BufferCreateInfo::default().size(1024).usage(vk::BufferUsageFlags::TRANSFER_DST);
        rig.run(|commands| {
            for offset in [0, pick(has_bug, 512, 1024)] {
                let buffer = rig.gpu.own(vulkan!(rig.gpu.create_buffer(&info, None)), ash::Device::destroy_buffer);
                vulkan!(rig.gpu.bind_buffer_memory(buffer, memory, offset)).unwrap();
                vulkan!(rig.gpu.cmd_fill_buffer(commands.handle, buffer, 0, vk::WHOLE_SIZE, 0));
            }
        })
    });
}
