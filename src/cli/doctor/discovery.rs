//! Repeats the loader's search for manifests, to tell where vkiln drops out of it.

use super::Finding;
use crate::os::{loader, variables};
use crate::{files, library, manifest};
use std::path::{Path, PathBuf};

const USE_RUN: &str = "start programs with `vkiln run --`";

/// One of the loader's, as far as it heeds them.
fn variable(name: &str) -> Option<std::ffi::OsString> {
    if loader::heeds_variables() { variables::variable(name) } else { None }
}

pub fn examine() -> Vec<Finding> {
    // Either of these replaces the whole search, and the first wins.
    let replacement = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].into_iter().find(|name| variable(name).is_some());
    let searched = match replacement {
        Some(name) => paths_in(name),
        None => [paths_in("VK_ADD_DRIVER_FILES"), loader::search_path()].concat(),
    };
    let mut manifests: Vec<_> = searched.into_iter().flat_map(manifests_at).filter(|path| is_ours(path)).collect();
    manifests.sort();
    manifests.dedup();

    let mut findings: Vec<_> = manifests.iter().map(|path| check_manifest(path, replacement)).collect();
    match (manifests.len(), replacement) {
        (0, Some(name)) => {
            let message = format!("{name}={:?} makes the loader ignore vkiln", variable(name).unwrap_or_default());
            findings.push(Finding::problem("overriding-variable", message, format!("unset {name}, or {USE_RUN}")));
        }
        (0, None) => {
            let message = "there is no manifest for vkiln where the loader looks".into();
            findings.push(Finding::problem("not-registered", message, format!("run `vkiln install`, or {USE_RUN}")));
        }
        (1, _) => {}
        (count, _) => {
            let message = format!("vkiln is registered {count} times, so programs may list it more than once");
            findings.push(Finding::warning("duplicate-manifest", message, "uninstall all but one"));
        }
    }
    if !loader::heeds_variables() {
        let message = "this process is elevated, so the loader ignores its variables and lists every registered driver";
        findings.push(Finding::ok("elevated", message.into()));
    }
    findings
}

fn paths_in(name: &str) -> Vec<PathBuf> {
    variable(name).map(|list| std::env::split_paths(&list).collect()).unwrap_or_default()
}

/// An entry of the search path is a manifest or a directory of them.
fn manifests_at(path: PathBuf) -> Vec<PathBuf> {
    let mut paths = match path.read_dir() {
        Ok(listing) => listing.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![path],
    };
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_ours(path: &Path) -> bool {
    file_name(path).starts_with("vkiln") || manifest::library_of(path).is_ok_and(|it| it.ends_with(library::FILE_NAME))
}

fn check_manifest(path: &Path, named_by: Option<&str>) -> Finding {
    let cure = match named_by {
        Some(name) => format!("set {name} again with `vkiln env`, or {USE_RUN}"),
        None => "run `vkiln install` again (with the same --prefix, if any), or delete that manifest".into(),
    };
    let shown = path.display();
    let library = match manifest::library_of(path) {
        Ok(library) => library,
        Err(error) => return Finding::problem("stale-manifest", format!("{error:#}"), cure),
    };
    // A bare file name is the dynamic linker's to find.
    let is_path = library.components().count() > 1;
    if is_path && !library.is_file() {
        Finding::problem("stale-manifest", format!("{shown} names {}, which does not exist", library.display()), cure)
    } else if let Some(name) = hiding_filter(&file_name(path)) {
        let message = format!("{name}={:?} hides {shown}", variable(name).unwrap_or_default());
        Finding::problem("overriding-variable", message, format!("unset {name}, or {USE_RUN}"))
    } else if is_path && library::contents().is_ok_and(|ours| !files::holds(&library, &ours)) {
        Finding::warning("other-build", format!("{shown} names a different build of vkiln than this command's"), cure)
    } else {
        Finding::ok("manifest", format!("the loader reads {shown}"))
    }
}

/// The variable that filters out a manifest of this name. Selecting a driver overrules disabling it.
fn hiding_filter(file_name: &str) -> Option<&'static str> {
    let listed = |name| {
        let globs = variable(name)?.to_string_lossy().to_lowercase();
        Some(globs.split(',').any(|glob| matches(glob, &file_name.to_lowercase())))
    };
    let select = "VK_LOADER_DRIVERS_SELECT";
    let disable = "VK_LOADER_DRIVERS_DISABLE";
    match listed(select) {
        Some(selected) => (!selected).then_some(select),
        None => listed(disable)?.then_some(disable),
    }
}

/// The loader's globs have a star at either end, or at both.
fn matches(glob: &str, name: &str) -> bool {
    let core = glob.trim_matches('*');
    match (glob.starts_with('*'), glob.ends_with('*')) {
        (true, true) => name.contains(core),
        (true, false) => name.ends_with(core),
        (false, true) => name.starts_with(core),
        (false, false) => name == core || glob == "~all~",
    }
}
