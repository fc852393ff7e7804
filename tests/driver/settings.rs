//! The `VKILN_*` variables.

use crate::harness::*;
use crate::scene;

#[test]
fn nothing_is_printed_unasked() {
    let outcome = child(scene::alone).run("");
    assert_eq!(outcome.stderr, "");
    assert_eq!((outcome.stat("draws"), outcome.stat("dispatches")), (1, 1));
}

#[test]
fn a_bad_value_gets_a_message_with_the_good_ones_and_the_default_is_used() {
    let process = child(scene::alone);
    let messages: [&[&str]; 10] = [
        &["VKILN_TIER", "auto", "cranelift", "wide"],
        &["VKILN_CPU", "sse4.1", "avx2", "avx512"],
        &["VKILN_LOG", "error", "info", "ir"],
        &["VKILN_CACHE", "on", "off"],
        &["VKILN_SUBGROUP_SIZE", "4", "64"],
        &["VKILN_THREADS"],
        &["VKILN_CACHE_SIZE"],
        &["VKILN_TIMEOUT"],
        &["VKILN_DETERMINISTIC"],
        &["VKILN_CONFORMANCE_VERSION"],
    ];
    let outcome = messages.iter().fold(process.clone(), |process, words| process.env(words[0], "-3x")).run("");
    messages.iter().for_each(|words| outcome.expect_message(words));
    assert!(outcome.output == process.run("").output);
}

#[test]
fn values_are_trimmed_and_take_any_letter_case() {
    let process = child(|_| {
        scene::alone(&[]);
        let gpu = Gpu::unvalidated();
        let driver = gpu.properties_of::<vk::PhysicalDeviceDriverProperties>();
        let subgroup_size = gpu.properties_of::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size;
        let (info, minor) = (driver.driver_info_as_c_str().unwrap(), driver.conformance_version.minor);
        format!("{info:?}, {:?}, size {subgroup_size}, minor {minor}", gpu.properties.device_type).into()
    });
    let scratch = temporary_directory();
    let in_scratch = |name: &str| format!(" {}/{name} \r", scratch.path().display());
    let settings = [
        ("VKILN_THREADS", " 3\r"),
        ("VKILN_TIER", "CraneLift\r\n"),
        ("VKILN_CPU", "\tSSE4.1 "),
        ("VKILN_LOG", "Error, INFO,\r"),
        ("VKILN_CACHE", " OFF\r"),
        ("VKILN_CACHE_DIR", &in_scratch("Cache")),
        ("VKILN_CACHE_SIZE", "5 "),
        ("VKILN_TIMEOUT", "1E3\r"),
        ("VKILN_CHECK", " \r"),
        ("VKILN_DETERMINISTIC", "True\r"),
        ("VKILN_SUBGROUP_SIZE", "8\r"),
        ("VKILN_CONFORMANCE_VERSION", " 1.4.0.0\r"),
        ("VKILN_DEVICE_TYPE", "Discrete "),
        ("VKILN_CAPTURE_FRAMES", "2 - 3\r"),
        ("VKILN_TRACE", &in_scratch("Trace.json")),
    ];
    let outcome = settings.iter().fold(process, |process, (name, value)| process.env(name, value)).run("");
    assert!(!outcome.stderr.contains("ignoring"), "{}", outcome.stderr);
    outcome.expect_message(&["routine"]);
    let seen = String::from_utf8(outcome.output).unwrap();
    let level = if cfg!(target_arch = "aarch64") { "neon" } else { "sse4.1" };
    for part in [level, "cranelift", "3 workers", "DISCRETE_GPU", "size 8", "minor 4"] {
        assert!(seen.contains(part), "no {part} in {seen}");
    }
    let written: Vec<_> = scratch.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(written, ["Trace.json"]);
}

#[test]
fn the_log_shows_the_ir_on_request() {
    let process = child(scene::alone);
    let [info, ir] = ["info", "info,ir"].map(|log| process.env("VKILN_LOG", log).run(""));
    info.expect_message(&[]);
    assert!(ir.stderr.lines().count() > info.stderr.lines().count() + 100);
}

#[test]
fn the_conformance_version_is_zero_unless_the_user_overrides_it() {
    let process = child(|_| {
        let version = Gpu::unvalidated().properties_of::<vk::PhysicalDeviceDriverProperties>().conformance_version;
        vec![version.major, version.minor, version.subminor, version.patch]
    });
    assert_eq!(process.run("").output, [0; 4]);
    assert_eq!(process.env("VKILN_CONFORMANCE_VERSION", "1.4.5.2").run("").output, [1, 4, 5, 2]);
}

#[test]
fn the_device_is_a_cpu_unless_the_user_overrides_its_type() {
    use vk::PhysicalDeviceType as Type;
    let process = child(|_| vec![Gpu::unvalidated().properties.device_type.as_raw() as u8]);
    assert_eq!(process.run("").output, [Type::CPU.as_raw() as u8]);
    assert_eq!(process.env("VKILN_DEVICE_TYPE", "integrated").run("").output, [Type::INTEGRATED_GPU.as_raw() as u8]);
}

#[test]
fn a_time_limit_ends_an_endless_shader() {
    let process = child(|stage| {
        let gpu = Gpu::unvalidated();
        let (set, target) = (gpu.set(&[gpu.buffer(&[0u32; 2]).storage()]), gpu.target());
        let (block, spin) =
            ("layout(binding = 0) coherent buffer Flags { uint stop, turns; };", "while (stop == 0) turns++;");
        let commands = gpu.record(|commands| {
            if stage == b"compute" {
                return commands.dispatch(
                    &gpu.compute(set.layout, &format!("{block} void main() {{ {spin} }}")),
                    &set,
                    [64, 1, 1],
                );
            }
            let state = Graphics { fragment: &fragment(block, spin), layout: Some(set.layout), ..Default::default() };
            let pipeline = gpu.graphics(&target, state);
            commands.bind_set(&pipeline, &set);
            commands.render(&target, |commands| commands.draw(&pipeline, &everywhere(RED)));
        });
        assert_eq!(gpu.wait(gpu.submit(commands)), Err(vk::Result::ERROR_DEVICE_LOST));
        vec![]
    });
    for stage in ["compute", "fragment"] {
        process.env("VKILN_TIMEOUT", "1").run(stage).expect_message(&["VKILN_TIMEOUT"]);
    }
}
