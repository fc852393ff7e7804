//! `data-race`, and what orders the invocations of one command.

use super::expect;
use super::rig::*;

/// One dispatch of `first` on line 10, and then `second` on line 11. The first of each pair has the bug.
#[track_caller]
fn expect_race(kind: &str, words: &[&str], first: [&str; 2], second: [&str; 2]) {
    expect(kind, words, |rig, has_bug| {
        let [first, second] = [first, second].map(|[wrong, right]| pick(has_bug, wrong, right));
        rig.run(|commands| rig.dispatch(commands, 10, &format!("{first}\n{second}")));
    });
}

#[track_caller]
fn expect_in_line(words: &[&str], code: [&str; 2]) {
    expect_race("data-race", &[&["data-race: test.glsl:10: "], words].concat(), code, [""; 2]);
}

/// The second line meets the first.
#[track_caller]
fn expect_across_lines(words: &[&str], first: [&str; 2], second: [&str; 2]) {
    expect_race("data-race", &[&["data-race: test.glsl:11: ", " at test.glsl:10 "], words].concat(), first, second);
}

#[test]
fn two_writers_of_one_word_are_both_named() {
    let words =
        ["invocation (64, 0, 0) writes byte 0 of buffer \"data\", which invocation (0, 0, 0) writes at test.glsl:10"];
    expect_in_line(&words, ["data[l] = i;", "data[i] = i;"]);
}

#[test]
fn a_histogram_needs_atomics() {
    expect_in_line(&[], ["if (i < 16) data[i % 8] += 1;", "atomicAdd(data[i % 8], 1);"]);
}

#[test]
fn bytes_of_one_word_do_not_race() {
    expect_in_line(&[], ["bytes[i / 2] = uint8_t(i);", "bytes[i] = uint8_t(i);"]);
}

#[test]
fn texels_race_too() {
    let store = |row| format!("imageStore(canvas, ivec2(i % 32, {row}), vec4(i));");
    expect_in_line(&["texel (0, 0) of image \"canvas\""], [&store("i / 64"), &store("i / 32")]);
}

#[test]
fn a_filter_in_place_races_through_a_second_name() {
    expect_in_line(&["reads byte"], ["data[i + 1] = alias[i];", "other[i + 1] = alias[i];"]);
}

#[test]
fn a_device_address_races_with_a_descriptor() {
    expect_across_lines(
        &[],
        ["if (i == 0) data[5] = 1;"; 2],
        ["if (i == 99) pointer.words[5] = 2;", "if (i == 99) pointer.words[6] = 2;"],
    );
}

#[test]
fn a_plain_read_races_with_an_atomic() {
    let atomic = "if (i == 99) other[0] = atomicLoad(data[0], gl_ScopeDevice, 0, 0);";
    expect_across_lines(
        &["atomically writes"],
        ["if (i == 0) atomicAdd(data[0], 1);"; 2],
        ["if (i == 99) other[0] = data[0];", atomic],
    );
}

const READ_NEIGHBOUR: &str = "if (l == 63) other[i] = data[i - 40];";

#[test]
fn a_barrier_orders_buffers_only_with_a_memory_barrier() {
    let first = ["data[i] = i; barrier();", "data[i] = i; memoryBarrierBuffer(); barrier();"];
    expect_across_lines(&["orders only shared memory"], first, [READ_NEIGHBOUR; 2]);
}

#[test]
fn a_barrier_orders_only_its_workgroup() {
    let first = "data[i] = i; memoryBarrierBuffer(); barrier();";
    expect_across_lines(&[], [first; 2], ["if (i == 64) other[i] = data[0];", READ_NEIGHBOUR]);
}

#[test]
fn a_subgroup_barrier_orders_only_its_subgroup() {
    let first = "data[i] = i + gl_SubgroupID; subgroupBarrier();";
    expect_across_lines(&[], [first; 2], [READ_NEIGHBOUR, "if (l == 63) other[i] = data[i - 3];"]);
}

const PAYLOAD: &str = "data[1] = 7;";
const RAISE: &str = "atomicExchange(data[0], 1);";
const FENCE: &str = "memoryBarrierBuffer();";

/// Invocation 0 runs these steps.
fn sender(steps: [&str; 3]) -> String {
    format!("if (i == 0) {{ {} }}", steps.concat())
}

/// An invocation of the other workgroup reads the payload after the flag and `fence`.
fn receiver(fence: &str) -> String {
    format!("if (i == 99 && atomicOr(data[0], 0) == 1) {{ {fence} other[0] = data[1]; }}")
}

#[test]
fn a_flag_needs_a_release() {
    expect_across_lines(&[], [&sender([PAYLOAD, "", RAISE]), &sender([PAYLOAD, FENCE, RAISE])], [&receiver(FENCE); 2]);
}

#[test]
fn a_flag_needs_an_acquire() {
    expect_across_lines(&[], [&sender([PAYLOAD, FENCE, RAISE]); 2], [&receiver(""), &receiver(FENCE)]);
}

#[test]
fn a_release_covers_only_what_came_before_it() {
    expect_across_lines(
        &[],
        [&sender([FENCE, PAYLOAD, RAISE]), &sender([PAYLOAD, FENCE, RAISE])],
        [&receiver(FENCE); 2],
    );
}

#[test]
fn the_last_workgroup_to_count_itself_may_read_what_all_have_written() {
    let write = "data[i] = i; memoryBarrierBuffer(); barrier();";
    let sum = |count| format!("if (l == 0 && atomicAdd(data[200], 1) == 1) {{ {count} other[0] = data[30]; }}");
    expect_across_lines(&[], [write; 2], [&sum(""), &sum(FENCE)]);
}

#[test]
fn atomics_with_semantics_order_shared_memory() {
    let storage = "gl_ScopeWorkgroup, gl_StorageSemanticsShared";
    let send = format!(
        "tile[l] = 0; barrier(); if (l == 0) {{ tile[1] = 7; atomicStore(tile[0], 1u, {storage}, gl_SemanticsRelease); }}"
    );
    let receive = |semantics| format!("if (l == 50 && atomicLoad(tile[0], {semantics}) == 1) other[i] = tile[1];");
    let second = [receive("gl_ScopeWorkgroup, 0, 0".into()), receive(format!("{storage}, gl_SemanticsAcquire"))];
    expect_race(
        "shared-memory-race",
        &["test.glsl:11: invocation (50, 0, 0) reads"],
        [&send; 2],
        [&second[0], &second[1]],
    );
}

#[test]
fn fragments_race_with_each_other() {
    expect("data-race", &["test.glsl:10: fragment (", "which fragment ("], |rig, has_bug| {
        rig.run(|commands| {
            rig.paint(commands, 10, pick(has_bug, "data[at.x] = at.y;", "atomicMax(data[at.x], at.y);"))
        });
    });
}
