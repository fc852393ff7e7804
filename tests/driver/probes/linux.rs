//! From `/proc`.

use super::Region;
use std::fs;

pub fn page_bytes() -> usize {
    rustix::param::page_size()
}

pub fn thread_count() -> usize {
    fs::read_dir("/proc/self/task").unwrap().count()
}

pub fn handle_count() -> usize {
    fs::read_dir("/proc/self/fd").unwrap().count()
}

pub fn resident_kib() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("RssAnon:")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

pub fn regions() -> Vec<Region> {
    let region = |line: &str| {
        let [range, rights, _offset, _device, _inode, name @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let (start, end) = range.split_once('-').unwrap();
        Region {
            bytes: usize::from_str_radix(end, 16).unwrap() - usize::from_str_radix(start, 16).unwrap(),
            is_writable: rights.contains('w'),
            is_executable: rights.contains('x'),
            is_of_file: !name.is_empty(),
        }
    };
    fs::read_to_string("/proc/self/maps").unwrap().lines().map(region).collect()
}
