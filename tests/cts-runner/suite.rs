//! Tells `deqp-runner` what to run.
//!
//! It shuffles the cases of each part into batches, and `deqp-vk` starts a batch by building every top-level group that
//! the batch touches, which takes up to a minute for all. So each top-level group is a part of its own.

use crate::Result;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub const FILE: &str = "suite.toml";
const BATCH: usize = 2000;

/// Writes the suite and its lists into `out`, where the runner must start.
pub fn write(out: &Path, deqp: &Path, cases: &[String]) -> Result<()> {
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    cases.iter().for_each(|case| groups.entry(case.split('.').nth(1)).or_default().push(case));
    // TOML reads JSON's strings.
    let (deqp, mut suite) = (serde_json::to_string(deqp)?, String::new());
    fs::create_dir_all(out.join("lists"))?;
    for (number, cases) in groups.into_values().enumerate() {
        let list = format!("lists/{number}.txt");
        fs::write(out.join(&list), cases.join("\n"))?;
        suite += &format!("[[deqp]]\ndeqp = {deqp}\ncaselists = [\"{list}\"]\ntests_per_group = {BATCH}\n");
    }
    Ok(fs::write(out.join(FILE), suite)?)
}

#[test]
fn each_top_level_group_is_a_part() {
    let out = tempfile::tempdir().unwrap();
    let cases = ["dEQP-VK.api.a", "dEQP-VK.draw.b", "dEQP-VK.api.c.d"].map(String::from);
    write(out.path(), Path::new(r#"/a "b"\c"#), &cases).unwrap();
    let read = |name| crate::read(&out.path().join(name)).unwrap();
    assert_eq!([read("lists/0.txt"), read("lists/1.txt")], ["dEQP-VK.api.a\ndEQP-VK.api.c.d", "dEQP-VK.draw.b"]);
    assert_eq!(read(FILE).lines().filter(|&line| line == r#"deqp = "/a \"b\"\\c""#).count(), 2);
}
