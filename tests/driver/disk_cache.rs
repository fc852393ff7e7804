//! The routines that the driver keeps on disk by itself.

use crate::harness::*;
use crate::scene;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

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
    assert_eq!(home.path().join("vkiln").metadata().unwrap().permissions().mode() & 0o077, 0);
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
    let size: u64 = entries(directory.path()).iter().map(|path| path.metadata().unwrap().len()).sum();
    assert!(size <= 2 << 20, "the cache holds {size} bytes");
    assert_eq!(process.run("").compiled(), 0);
}
