//! How many CPUs' worth of time the process's control groups allow.
//!
//! A quota binds all groups below its own, so the least on the way up to the root counts. A machine may mount both
//! versions of control groups at once, and a container may see only a subtree.

use crate::os::files::kernel_text;
use std::path::{Path, PathBuf};

/// Whole CPUs, and at least one. Nothing if there is no quota.
pub fn of_process() -> Option<usize> {
    least(&kernel_text("/proc/self/cgroup")?, &kernel_text("/proc/self/mountinfo")?)
}

/// The arguments are the texts of `/proc/self/cgroup` and `/proc/self/mountinfo`.
fn least(memberships: &str, mounts: &str) -> Option<usize> {
    let mut quotas = Vec::new();
    for mount in mounts.lines().filter_map(Mount::parse) {
        let Some(group) = mount.version.group(memberships) else { continue };
        // From inside another namespace the group is not below the mount's root, whose quota is then all that shows.
        let below_root = Path::new(group).strip_prefix(&mount.root).unwrap_or(Path::new(""));
        quotas.extend(below_root.ancestors().filter_map(|group| mount.version.quota(&mount.point.join(group))));
    }
    quotas.into_iter().min()
}

#[derive(Clone, Copy)]
enum Version {
    One,
    Two,
}

fn names_cpu(list: &str) -> bool {
    list.split(',').any(|name| name == "cpu")
}

impl Version {
    /// The process's group. A membership is `NUMBER:CONTROLLERS:GROUP`, without controllers in version 2.
    fn group(self, memberships: &str) -> Option<&str> {
        memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            let is_ours = match self {
                Version::One => names_cpu(controllers),
                Version::Two => controllers.is_empty(),
            };
            is_ours.then_some(group)
        })
    }

    /// No quota is written as `-1` or `max`, neither of which parses.
    fn quota(self, group: &Path) -> Option<usize> {
        let read = |name| kernel_text(group.join(name));
        let text = match self {
            Version::One => read("cpu.cfs_quota_us")? + " " + &read("cpu.cfs_period_us")?,
            Version::Two => read("cpu.max")?,
        };
        let mut numbers = text.split_whitespace().map(|word| word.parse::<usize>().ok());
        let time = numbers.next()??;
        let period = numbers.next()??;
        Some(time.checked_div(period)?.max(1))
    }
}

/// A mounted hierarchy that may have the CPU controller.
struct Mount {
    version: Version,
    /// The group that is seen at `point`.
    root: PathBuf,
    point: PathBuf,
}

impl Mount {
    /// A line is `ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS`.
    fn parse(line: &str) -> Option<Mount> {
        let (place, system) = line.split_once(" - ")?;
        let version = match system.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup2", ..] => Version::Two,
            ["cgroup", _, options] if names_cpu(options) => Version::One,
            _ => return None,
        };
        let mut paths = place.split(' ').skip(3).map(|path| path.replace("\\040", " ").replace("\\134", "\\"));
        Some(Mount { version, root: paths.next()?.into(), point: paths.next()?.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    /// The quota in a hierarchy with these files, which is mounted from `root` as `system`.
    fn quota(memberships: &str, root: &str, system: &str, files: &[(&str, &str)]) -> Option<usize> {
        let directory = tempfile::Builder::new().prefix("control groups").tempdir().unwrap();
        for (name, text) in files {
            let path = directory.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let point = directory.path().to_str().unwrap().replace(' ', "\\040");
        least(memberships, &format!("1 0 8:1 / / rw - ext4 /dev/a rw\n9 1 0:3 {root} {point} rw shared:4 - {system}\n"))
    }

    #[test]
    fn the_least_quota_above_a_group_counts_in_version_2() {
        let files =
            [("a/cpu.max", "350000 100000\n"), ("a/b/cpu.max", "800000 100000\n"), ("a/b/c/cpu.max", "max 100000\n")];
        assert_eq!(quota("0::/a/b/c\n", "/", "cgroup2 cgroup2 rw", &files), Some(3));
        assert_eq!(quota("0::/other\n", "/", "cgroup2 cgroup2 rw", &files), None);
    }

    #[test]
    fn a_container_sees_its_subtree_in_version_1() {
        let files = [
            ("cpu.cfs_quota_us", "-1\n"),
            ("cpu.cfs_period_us", "100000\n"),
            ("job/cpu.cfs_quota_us", "100000\n"),
            ("job/cpu.cfs_period_us", "50000\n"),
        ];
        let memberships = "3:cpuset:/\n2:cpu,cpuacct:/pods/7/job/step\n0::/\n";
        assert_eq!(quota(memberships, "/pods/7", "cgroup cgroup rw,cpu,cpuacct", &files), Some(2));
        assert_eq!(quota(memberships, "/pods/7", "cgroup cgroup rw,cpuset", &files), None);
    }

    #[test]
    fn part_of_a_cpu_counts_as_one() {
        assert_eq!(quota("0::/\n", "/", "cgroup2 cgroup2 rw", &[("cpu.max", "20000 100000\n")]), Some(1));
    }
}
