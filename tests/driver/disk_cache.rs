//! The routines that the driver keeps on disk by itself.

use crate::harness::*;
use crate::scene;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const HOUR: Duration = Duration::from_secs(3600);

fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "routine"));
    paths
}

#[test]
fn a_warm_cache_compiles_nothing_even_after_it_is_copied() {
    let process = child(scene::alone);
    let (first, copy) = (temporary_directory(), temporary_directory());
    let cold = process.env("VKILN_CACHE_DIR", first.path()).run("");
    assert!(cold.compiled() >= 3);
    for path in entries(first.path()) {
        fs::copy(&path, copy.path().join(path.file_name().unwrap())).unwrap();
    }
    for directory in [first.path(), copy.path()] {
        let warm = process.env("VKILN_CACHE_DIR", directory).run("");
        assert_eq!(warm.compiled(), 0);
        assert!(warm.stat("routine_cache_hits") > 0);
        assert!(warm.output == cold.output);
    }
}

#[test]
fn a_process_that_exits_in_the_middle_of_a_submission_keeps_its_routines() {
    let process = child(|_| {
        let gpu = std::mem::ManuallyDrop::new(Gpu::unvalidated());
        let set = gpu.set(&[gpu.buffer(&[0u32; 64]).storage()]);
        let code = Kernel::new("uint", "return 7;").spirv(64);
        let pipeline = gpu.try_compute(set.layout, &code, ComputeOptions::default()).unwrap();
        let [has_run, never] = [(); 2].map(|()| vulkan!(gpu.create_event(&Default::default(), None)).unwrap());
        gpu.submit(gpu.record(|commands| {
            commands.dispatch(&pipeline, &set, [1; 3]);
            let [host, all] = [vk::PipelineStageFlags::HOST, vk::PipelineStageFlags::ALL_COMMANDS];
            vulkan!(gpu.cmd_set_event(commands.handle, has_run, all));
            vulkan!(gpu.cmd_wait_events(commands.handle, &[never], host, all, &[], &[], &[]));
        }));
        while !vulkan!(gpu.get_event_status(has_run)).unwrap() {
            std::thread::yield_now();
        }
        Vec::new()
    });
    let directory = temporary_directory();
    process.env("VKILN_CACHE_DIR", directory.path()).run("");
    assert_eq!(entries(directory.path()).len(), 1);
}

#[test]
fn damaged_entries_are_compiled_again_and_replaced() {
    let process = child(scene::alone);
    let directory = temporary_directory();
    let process = process.env("VKILN_CACHE_DIR", directory.path());
    let cold = process.run("");
    /// Makes a damaged entry from a good one and its neighbour.
    type Damage = fn(&[u8], &[u8]) -> Vec<u8>;
    let damages: [(&str, Damage); 4] = [
        ("empty", |_, _| vec![]),
        ("one byte short", |entry, _| entry[..entry.len() - 1].to_vec()),
        ("one bit flipped", |entry, _| {
            (0..entry.len()).map(|at| entry[at] ^ u8::from(at == entry.len() / 2)).collect()
        }),
        ("another key's", |_, neighbour| neighbour.to_vec()),
    ];
    for (name, damage) in damages {
        let paths = entries(directory.path());
        let good: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
        for (i, path) in paths.iter().enumerate() {
            fs::write(path, damage(&good[i], &good[(i + 1) % good.len()])).unwrap();
        }
        let again = process.run("");
        assert_eq!(again.compiled(), cold.compiled(), "{name}");
        assert!(again.output == cold.output, "{name}");
    }
    assert_eq!(process.run("").compiled(), 0);
}

#[test]
fn processes_share_one_directory_at_the_same_time() {
    let process = child(scene::alone);
    let directory = temporary_directory();
    let process = process.env("VKILN_CACHE_DIR", directory.path());
    let outputs = std::thread::scope(|scope| {
        [0; 6].map(|_| scope.spawn(|| process.run("").output)).map(|run| run.join().unwrap())
    });
    let warm = process.run("");
    assert_eq!(warm.compiled(), 0);
    assert!(outputs.iter().all(|output| *output == warm.output));
}

#[test]
fn the_default_directory_is_private_and_unused_when_the_cache_is_off() {
    let process = child(scene::alone);
    let home = temporary_directory();
    let process = process.env("XDG_CACHE_HOME", home.path());
    process.env("VKILN_CACHE", "off").run("");
    assert_eq!(home.path().read_dir().unwrap().count(), 0);
    process.run("");
    let _permissions = home.path().join("vkiln").metadata().unwrap().permissions();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&_permissions) & 0o077, 0);
    assert_eq!(process.run("").compiled(), 0);
}

#[test]
fn a_directory_that_cannot_be_made_is_skipped_in_silence() {
    let process = child(scene::alone);
    let directory = temporary_directory();
    fs::write(directory.path().join("file"), "").unwrap();
    let outcome = process.env("VKILN_CACHE_DIR", directory.path().join("file/cache")).run("");
    assert!(outcome.compiled() > 0);
    assert_eq!(outcome.stderr, "");
}

#[test]
fn old_entries_make_way_when_the_cache_is_over_its_size() {
    let process = child(scene::alone);
    let directory = temporary_directory();
    for key in 0..64 {
        let file = fs::File::create(directory.path().join(format!("{key:032x}.routine"))).unwrap();
        file.set_len(128 << 10).unwrap();
        let long_ago = std::time::UNIX_EPOCH;
        file.set_times(fs::FileTimes::new().set_accessed(long_ago).set_modified(long_ago)).unwrap();
    }
    let process = process.env("VKILN_CACHE_DIR", directory.path()).env("VKILN_CACHE_SIZE", "2");
    process.run("");
    let size = size(directory.path());
    assert!(size <= 2 << 20, "the cache holds {size} bytes");
    assert_eq!(process.run("").compiled(), 0);
}

fn size(directory: &Path) -> u64 {
    entries(directory).iter().map(|path| path.metadata().unwrap().len()).sum()
}

/// A file as another process would have left it.
fn plant(directory: &Path, name: &str, bytes: u64, age: Duration) -> PathBuf {
    let path = directory.join(name);
    let file = fs::File::create(&path).unwrap();
    file.set_len(bytes).unwrap();
    file.set_modified(SystemTime::now() - age).unwrap();
    path
}

fn plant_routines(directory: &Path, keys: std::ops::Range<u32>, bytes: u64) {
    for key in keys {
        plant(directory, &format!("{key:032x}.routine"), bytes, HOUR);
    }
}

/// Runs as many routines as the input's second number says, which differ for each first number.
fn run_routines(input: &[u8]) -> Vec<u8> {
    let [series, count]: [u32; 2] = bytemuck::pod_read_unaligned(input);
    let gpu = Gpu::unvalidated();
    let words = gpu.buffer(&[0u32; 64]);
    let set = gpu.set(&[words.storage()]);
    let code = Kernel::new("uint", "return value;").declare("layout(constant_id = 0) const uint value = 0;").spirv(64);
    for value in (series << 16..).take(count as usize) {
        let pipeline = gpu.try_compute(set.layout, &code, ComputeOptions { constants: &[value], ..Default::default() });
        gpu.run(|commands| commands.dispatch(&pipeline.unwrap(), &set, [1; 3]));
        assert_eq!(words.read(), [value; 64]);
    }
    Vec::new()
}

#[test]
fn processes_that_each_add_little_keep_the_limit_together() {
    let process = child(run_routines);
    let directory = temporary_directory();
    plant_routines(directory.path(), 0..255, 4 << 10);
    let process = &process.env("VKILN_CACHE_DIR", directory.path()).env("VKILN_CACHE_SIZE", "1");
    std::thread::scope(|scope| {
        for series in 0..6u32 {
            scope.spawn(move || process.run(bytes(&[series, 10])));
        }
    });
    assert!((3 << 18..=1 << 20).contains(&size(directory.path())), "{} bytes", size(directory.path()));
    assert_eq!(process.run(bytes(&[0u32, 10])).compiled(), 0, "the new ones stay");
}

#[test]
fn many_files_that_others_add_count_towards_the_limit() {
    let process = child(run_routines);
    let directory = temporary_directory();
    let process = process.env("VKILN_CACHE_DIR", directory.path()).env("VKILN_CACHE_SIZE", "2");
    process.run(bytes(&[0u32, 1]));
    plant_routines(directory.path(), 0..3000, 1 << 10);
    process.run(bytes(&[1u32, 1]));
    assert!((1 << 20..=2 << 20).contains(&size(directory.path())), "{} bytes", size(directory.path()));

    for damage in [&[][..], &[0xff; 32]] {
        fs::write(directory.path().join("vkiln-ledger"), damage).unwrap();
        plant_routines(directory.path(), 0..3000, 1 << 10);
        assert_eq!(process.run(bytes(&[2 + damage.len() as u32, 1])).compiled(), 1);
        assert!(size(directory.path()) <= 2 << 20);
    }
}

#[test]
fn temporary_files_of_killed_processes_are_cleared_and_no_others() {
    let process = child(run_routines);
    let directory = temporary_directory();
    let key = "5".repeat(32);
    let killed = [
        plant(directory.path(), &format!("{key}.a1B2c3.tmp"), 100, HOUR),
        plant(directory.path(), &format!("{}.tmp", "0".repeat(32)), 100, Duration::ZERO),
    ];
    let others = [
        plant(directory.path(), &format!("{key}.d4E5f6.tmp"), 100, Duration::ZERO),
        plant(directory.path(), "notes.tmp", 100, HOUR),
    ];
    process.env("VKILN_CACHE_DIR", directory.path()).run(bytes(&[0u32, 1]));
    assert_eq!(killed.map(|path| path.exists()), [false; 2]);
    assert_eq!(others.map(|path| path.exists()), [true; 2]);
}

#[test]
fn a_writer_that_is_stopped_in_its_turn_does_not_stop_the_others() {
    let process = child(run_routines);
    let directory = temporary_directory();
    // Windows locks only files.
    let turn = if cfg!(windows) {
        fs::File::create(directory.path().join("vkiln-lock"))
    } else {
        fs::File::open(directory.path())
    };
    let turn = turn.unwrap();
    turn.lock().unwrap();
    assert_eq!(process.env("VKILN_CACHE_DIR", directory.path()).run(bytes(&[0u32, 3])).compiled(), 3);
    assert_eq!(entries(directory.path()).len(), 0);
}
