//! Random values for the settings that are not paths.

use super::*;
use std::ffi::OsString;

const NAMES: &str =
    "THREADS TIER CPU LOG CACHE CACHE_SIZE TIMEOUT DETERMINISTIC SUBGROUP_SIZE CONFORMANCE_VERSION CHECK";
const PIECES: &[u8] =
    b"0 1 4 64 256 18446744073709551615 - + . , e 1e308 1e-320 nan inf 1.2.3 on wide avx2 error \n \xff %n";

/// Any bytes are a variable's value.
#[cfg(unix)]
fn text_of(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

/// What is not ASCII becomes half a surrogate pair, which is no more Unicode than the byte is.
#[cfg(windows)]
fn text_of(bytes: Vec<u8>) -> OsString {
    let unit = |byte: u8| if byte.is_ascii() { byte.into() } else { 0xd800 };
    std::os::windows::ffi::OsStringExt::from_wide(&bytes.into_iter().map(unit).collect::<Vec<u16>>())
}

#[test]
fn no_value_of_a_setting_changes_a_result() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let buffer = gpu.buffer(&[0u32; 64]);
        let set = gpu.set(&[buffer.storage()]);
        let pipeline =
            gpu.try_compute(set.layout, &Kernel::new("uint", "return i;").spirv(64), Default::default()).unwrap();
        match gpu.wait(gpu.submit(gpu.record(|commands| commands.dispatch(&pipeline, &set, [1, 1, 1])))) {
            Ok(()) => assert_eq!(buffer.read(), Vec::from_iter(0..64)),
            // The time limit may be a very short one.
            Err(error) => assert_eq!(error, vk::Result::ERROR_DEVICE_LOST),
        }
        vec![]
    });
    let pieces: Vec<&[u8]> = PIECES.split(|&byte| byte == b' ').collect();
    for mut random in chosen(20).map(Random) {
        let process = NAMES.split(' ').fold(process.clone(), |process, name| {
            let value: Vec<&[u8]> = (0..random.below(4)).map(|_| damage::pick(&mut random, &pieces)).collect();
            process.env(&format!("VKILN_{name}"), text_of(value.concat()))
        });
        assert_eq!(panics(&process.run("")), [""; 0]);
    }
}
