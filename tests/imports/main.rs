//! Holds the source to the table of folders in `docs/architecture.md`.

mod examples;
mod names;
mod rules;
mod source;

use source::Modules;
use std::collections::BTreeSet;

const LIBRARY: &str = "src/lib.rs";
const COMMAND: &str = "src/cli/main.rs";

fn project_file(path: &str) -> Option<String> {
    std::fs::read_to_string(path).ok()
}

fn expect_none(roots: &[&str], check: impl Fn(&Modules) -> BTreeSet<String>) {
    let faults: Vec<String> = roots.iter().flat_map(|root| check(&source::read(root, &project_file))).collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

fn rooms() -> Vec<String> {
    rules::rooms_in(&project_file("docs/architecture.md").unwrap())
}

#[test]
fn the_table_has_every_folder() {
    expect_none(&[LIBRARY, COMMAND], |modules| rules::without_a_room(modules, &rooms()));
}

#[test]
fn imports_point_down_the_table() {
    expect_none(&[LIBRARY], |modules| rules::pointing_up(modules, &rooms()));
}

#[test]
fn no_two_files_import_each_other() {
    expect_none(&[LIBRARY, COMMAND], rules::importing_each_other);
}

#[test]
fn only_one_folder_calls_the_system() {
    expect_none(&[LIBRARY, COMMAND], rules::calling_the_system);
}

#[test]
fn the_guide_for_contributors_names_files_that_exist() {
    let guide = project_file("CONTRIBUTING.md").unwrap();
    let is_path = |text: &&str| ["src/", "tests/", "docs/"].iter().any(|folder| text.starts_with(folder));
    let paths: Vec<&str> = guide.split('`').filter(is_path).collect();
    assert!(!paths.is_empty());
    for path in paths {
        assert!(std::path::Path::new(path).exists(), "CONTRIBUTING.md names {path}");
    }
}
