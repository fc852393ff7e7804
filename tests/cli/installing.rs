//! Finding the library, and registering it.

use crate::user::*;

#[test]
fn the_manifest_names_the_library_of_this_build() {
    let user = User::new();
    assert!(user.manifest().is_absolute());
    assert_eq!(library_of(&user.manifest()), built_library());
}

#[test]
fn a_lone_executable_unpacks_its_own_library_and_ignores_a_strangers() {
    let user = User::without_the_build_tree();
    write(&user.path("lib/libvkiln.so"), "another version");
    let manifests =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(|| user.manifest())).map(|it| it.join().unwrap()));
    assert!(manifests.iter().all(|manifest| *manifest == manifests[0]));

    let library = library_of(&manifests[0]);
    assert!(library.starts_with(&user.home));
    write(&library, "damaged");
    user.manifest();
    assert!(fs::read(library).unwrap() == fs::read(built_library()).unwrap());
}

#[test]
fn a_home_that_cannot_be_used_is_no_obstacle() {
    let user = User::new();
    for home in [PathBuf::new(), "/dev/null".into(), user.path("a:b")] {
        assert!(user.vkiln(&["manifest"]).env("HOME", home).text().starts_with(user.path("vkiln-").to_str().unwrap()));
    }
}

#[test]
fn uninstalling_leaves_nothing() {
    let user = User::without_the_build_tree();
    user.vkiln(&["install"]).text();
    user.vkiln(&["install"]).text();
    assert_eq!(user.vkiln(&["doctor", "--json"]).json()["healthy"], true);
    user.vkiln(&["uninstall"]).text();
    assert_eq!(names_in(&user.home), [""; 0]);
}

#[test]
fn installing_in_a_prefix_touches_nothing_else() {
    let user = User::new();
    write(&user.path("prefix/share/vulkan/icd.d/other.json"), "{}");
    fs::create_dir(user.path("prefix/lib")).unwrap();
    assert!(user.vkiln(&["install", "--prefix", "prefix"]).text().contains("XDG_DATA_DIRS"));
    assert!(library_of(&user.path("prefix/share/vulkan/icd.d/vkiln_icd.json")).is_file());
    user.vkiln(&["uninstall", "--prefix", "prefix"]).text();
    assert_eq!(names_in(&user.path("prefix/share/vulkan/icd.d")), ["other.json"]);
    assert_eq!(names_in(&user.path("prefix/lib")), [""; 0]);
}
