//! The `vkiln` command, used from an empty home directory whose name needs quoting.

use serde_json::{Value, json};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, SystemTime};

const VKILN: &str = env!("CARGO_BIN_EXE_vkiln");
const AWKWARD: &str = "it's \"a\" $(value) \\ `x`\nVKILN_END\nline";

struct User {
    scratch: tempfile::TempDir,
    home: PathBuf,
    executable: PathBuf,
}

impl User {
    fn new() -> Self {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let home = scratch.path().join("it's a \"home\"");
        fs::create_dir(&home).unwrap();
        Self { scratch, home, executable: VKILN.into() }
    }

    /// A user who has only the executable, as after `cargo install`.
    fn without_the_build_tree() -> Self {
        let mut user = Self::new();
        user.executable = user.path("bin/vkiln");
        fs::create_dir(user.path("bin")).unwrap();
        fs::hard_link(VKILN, &user.executable).unwrap();
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let inherited = ["PATH", "LD_LIBRARY_PATH", "VK_LAYER_PATH", "VK_ADD_LAYER_PATH", "VK_INSTANCE_LAYERS"];
        command.env_clear().envs(inherited.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("HOME", &self.home).env("TMPDIR", self.path("")).current_dir(self.path(""));
        command
    }

    fn vkiln(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.executable);
        command.args(arguments);
        command
    }

    fn manifest(&self) -> PathBuf {
        self.vkiln(&["manifest"]).text().strip_suffix('\n').unwrap().into()
    }

    fn registered_manifest(&self) -> PathBuf {
        self.home.join(".local/share/vulkan/icd.d/vkiln_icd.json")
    }
}

trait Outcome {
    fn ends_with_status(&mut self, status: i32) -> Output;

    fn text(&mut self) -> String {
        String::from_utf8(self.ends_with_status(0).stdout).unwrap()
    }

    fn json(&mut self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    fn fails(&mut self, status: i32, cause: &str) {
        let message = String::from_utf8(self.ends_with_status(status).stderr).unwrap();
        assert!(message.contains(cause), "{message}");
    }

    fn diagnoses(&mut self, id: &str) {
        let report: Value = serde_json::from_slice(&self.ends_with_status(1).stdout).unwrap();
        let named = |it: &Value| it["id"] == id && it["status"] == "problem" && it["cure"].is_string();
        assert!(report["findings"].as_array().unwrap().iter().any(named), "{report:#}");
    }
}

impl Outcome for Command {
    fn ends_with_status(&mut self, status: i32) -> Output {
        let output = self.output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{self:?}: {output:?}");
        output
    }
}

fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

fn library_of(manifest: &Path) -> PathBuf {
    let manifest: Value = serde_json::from_slice(&fs::read(manifest).unwrap()).unwrap();
    manifest["ICD"]["library_path"].as_str().unwrap().into()
}

fn names_in(directory: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        directory.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn built_library() -> PathBuf {
    Path::new(VKILN).with_file_name("deps/libvkiln.so").canonicalize().unwrap()
}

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
fn run_passes_on_how_the_program_ended() {
    let user = User::new();
    user.vkiln(&["run", "--", "sh", "-c", "exit 42"]).ends_with_status(42);
    assert_eq!(user.vkiln(&["run", "sh", "-c", "kill -TERM $$"]).status().unwrap().signal(), Some(libc::SIGTERM));
    user.vkiln(&["run", "--", "no-such-program"]).fails(127, "no-such-program");
    user.vkiln(&["run", "--", "/dev/null"]).fails(126, "/dev/null");
}

#[test]
fn run_selects_this_driver_alone_and_respects_the_users_choices() {
    let user = User::new();
    let mut run = user.vkiln(&["run", "--threads", "3", "--log", "error,ir", "--", "env"]);
    let seen = run.env("VK_LOADER_DRIVERS_DISABLE", "*").env("GGML_VK_VISIBLE_DEVICES", "1").text();
    let driver = format!("VK_DRIVER_FILES={}", user.manifest().display());
    for line in
        [&driver, "VKILN_THREADS=3", "VKILN_LOG=error,ir", "GGML_VK_VISIBLE_DEVICES=1", "LIBGL_ALWAYS_SOFTWARE=1"]
    {
        assert!(seen.lines().any(|it| it == line), "{line} is not in {seen}");
    }
    assert!(!seen.contains("VK_LOADER_DRIVERS_DISABLE") && !seen.contains("VKILN_CONFORMANCE_VERSION"));
    assert!(!user.vkiln(&["run", "--no-client-settings", "env"]).text().contains("LIBGL"));
}

#[test]
fn run_names_the_device_to_mpv() {
    let user = User::new();
    std::os::unix::fs::symlink("/bin/echo", user.path("mpv")).unwrap();
    let info = user.vkiln(&["info", "--json"]).json();
    let expected = format!("--vulkan-device={} film.mkv\n", info["device"]["name"].as_str().unwrap());
    assert_eq!(user.vkiln(&["run", "--", "./mpv", "film.mkv"]).text(), expected);
}

#[test]
fn bad_input_is_named() {
    let user = User::new();
    user.vkiln(&["run", "--tier", "fastest", "true"]).fails(2, "auto, cranelift, wide");
    user.vkiln(&["run", "--threads", "0", "true"]).fails(2, "--threads");
    user.vkiln(&["run", "--timeout", "nan", "true"]).fails(2, "positive number");
    user.vkiln(&["env", "--device-type", "quantum"]).fails(2, "integrated");
    user.vkiln(&["env", "--conformance-version", "1.4"]).fails(2, "four numbers");
    user.vkiln(&["demo", "--size", "0x0"]).fails(2, "16 to 4096");
    user.vkiln(&["demo", "--driver", "absent.json"]).fails(1, "absent.json");
    user.vkiln(&["cache", "prune"]).env("VKILN_CACHE_SIZE", "lots").fails(1, "VKILN_CACHE_SIZE");
    user.vkiln(&["install", "--prefix", "/dev/null"]).fails(1, "cannot write /dev/null/lib");
}

#[test]
fn flags_are_trimmed_and_take_any_letter_case() {
    let user = User::new();
    let flags = ["--tier", "CraneLift\r", "--log", " Perf, IR", "--log=info", "--threads", " 3\r", "--cache", "OFF "];
    let set = user.vkiln(&["env", "--json", "--stats", " /Stats.json\r", "--check"]).args(flags).json();
    let names = ["VKILN_TIER", "VKILN_LOG", "VKILN_THREADS", "VKILN_CACHE", "VKILN_STATS", "VKILN_CHECK"];
    assert_eq!(names.map(|name| &set[name]), ["cranelift", "perf,ir,info", "3", "off", "/Stats.json", "1"]);
    assert!(user.vkiln(&["env", "--shell", "Fish\r"]).text().starts_with("set -gx"));

    let untidy = [("VKILN_CACHE", "Off\r"), ("VKILN_CACHE_SIZE", " 2\r"), ("VKILN_CACHE_DIR", "Routines \r")];
    let cache = user.vkiln(&["cache", "--json"]).envs(untidy).json();
    assert_eq!(
        json!([cache["enabled"], cache["limit_bytes"], cache["directory"]]),
        json!([false, 2 << 20, "Routines"])
    );
    let finds = "echo {} >> \"$VKILN_CHECK_FILE\"";
    user.vkiln(&["run", "sh", "-c", finds]).env("VKILN_CHECK", " On\r").fails(1, "1 finding");
}

#[test]
fn env_keeps_a_value_intact_in_every_syntax() {
    let user = User::new();
    let value = format!("/{AWKWARD}");
    let env = |syntax| user.vkiln(&["env", "--stats", &value, syntax]);
    let script = env("--shell=sh").text() + "printf %s \"$VKILN_STATS\"";
    assert_eq!(user.program("sh").args(["-c", &script]).text(), value);
    assert_eq!(env("--json").json()["VKILN_STATS"], value);
    assert!(env("--shell=github").text().contains(&format!("VKILN_STATS<<VKILN_END_\n{value}\nVKILN_END_\n")));
    assert!(env("--shell=fish").text().contains(r#"set -gx VKILN_STATS '/it\'s "a" $(value) \\ `x`"#));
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

#[test]
fn doctor_names_a_missing_loader_and_an_old_one() {
    let user = User::new();
    let doctor = || {
        let mut command = user.vkiln(&["run", "--", VKILN, "doctor", "--json"]);
        command.env("LD_LIBRARY_PATH", user.path(""));
        command
    };
    write(&user.path("libvulkan.so.1"), "");
    doctor().diagnoses("no-loader");
    // A Vulkan 1.0 loader is one without vkEnumerateInstanceVersion.
    write(&user.path("old.c"), "void *vkGetInstanceProcAddr(void *instance, const char *name) { return 0; }");
    user.program("cc").args(["-shared", "-fPIC", "-o", "libvulkan.so.1", "old.c"]).text();
    doctor().diagnoses("old-loader");
}

#[test]
fn doctor_names_what_keeps_the_loader_from_the_driver() {
    let user = User::new();
    let doctor = || user.vkiln(&["doctor", "--json"]);
    doctor().env("XDG_DATA_DIRS", user.path("")).diagnoses("not-registered");
    user.vkiln(&["install"]).text();
    doctor().env("VK_ICD_FILENAMES", user.path("other.json")).diagnoses("overriding-variable");
    doctor().env("VK_LOADER_DRIVERS_SELECT", "*lvp*").diagnoses("overriding-variable");
    doctor().env("VK_LOADER_DRIVERS_DISABLE", "VKILN*").diagnoses("overriding-variable");
    fs::remove_file(library_of(&user.registered_manifest())).unwrap();
    doctor().diagnoses("stale-manifest");
}

#[test]
fn the_cache_loses_its_oldest_routines_first_and_no_other_file() {
    let user = User::new();
    let directory = user.home.join(".cache/vkiln/routines");
    let routine = |age: u64| format!("{age:032x}.routine");
    for age in [2, 1, 3] {
        write(&directory.join(routine(age)), vec![0; 400_000]);
        let modified = SystemTime::now() - Duration::from_secs(60 * age);
        fs::File::open(directory.join(routine(age))).unwrap().set_modified(modified).unwrap();
    }
    for name in ["notes.routine", "notes.tmp", &format!("{:032x}.7.tmp", 9)] {
        write(&directory.join(name), "text");
    }
    assert_eq!(user.vkiln(&["cache", "--json"]).json()["bytes"], 1_200_000);
    assert_eq!(user.vkiln(&["cache", "prune", "--size", "1", "--json"]).json()["removed"], 1);
    assert!(!directory.join(routine(3)).exists());
    user.vkiln(&["cache", "clear"]).text();
    assert_eq!(names_in(&directory), ["notes.routine", "notes.tmp"]);
}

#[test]
fn info_shows_the_drivers_configuration() {
    let info = User::new().vkiln(&["info", "--json"]).env("VKILN_THREADS", "3").json();
    assert_eq!([&info["device"]["driver_name"], &info["workers"]], [&json!("vkiln"), &json!(3)]);
    assert!(info["cpu"].is_string());
}

#[test]
fn the_demo_draws_the_same_scene_with_and_without_a_loader() {
    let user = User::new();
    let demo = |file: &str| user.vkiln(&["demo", "--size", "320x180", "--json", "--out", file]);
    assert_eq!(demo("loader.png").json()["loader"], true);
    write(&user.path("libvulkan.so.1"), "");
    assert_eq!(demo("direct.png").env("LD_LIBRARY_PATH", user.path("")).json()["loader"], false);
    let file = fs::read(user.path("loader.png")).unwrap();
    assert!(file == fs::read(user.path("direct.png")).unwrap());

    let mut pixels = vec![0; 320 * 180 * 3];
    png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap().next_frame(&mut pixels).unwrap();
    let at = |x: usize, y: usize| [0, 1, 2].map(|channel| i32::from(pixels[3 * (320 * y + x) + channel]));
    let (fire, oxblood, turquoise) = (at(168, 90), at(213, 112), at(276, 112));
    assert!(fire[0] > 230 && fire[1] > 180, "{fire:?}");
    assert!(oxblood[0] > oxblood[1] + 60, "{oxblood:?}");
    assert!(turquoise[2] > turquoise[0] + 60, "{turquoise:?}");
}

#[test]
fn the_demos_spirv_was_compiled_from_its_sources() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/cli/demo/shaders");
    for name in names_in(&directory) {
        let Some(source) = name.strip_suffix(".spv") else { continue };
        let module = String::from_utf8_lossy(&fs::read(directory.join(&name)).unwrap()).into_owned();
        for source in [source, "common.glsl"] {
            let text = fs::read_to_string(directory.join(source)).unwrap() + "\0";
            assert!(module.contains(&text), "{name} is older than {source}: run src/cli/demo/shaders/compile");
        }
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "fish", "zsh"] {
        assert!(User::new().vkiln(&["completions", shell]).text().contains("subgroup-size"));
    }
}

#[test]
fn run_records_where_it_was_started_and_refuses_a_bad_range() {
    let user = User::new();
    let flags = ["--capture", "it's here", "--capture-submissions", "1-", "--report", "r.html", "--trace", "t.json"];
    let program = ["sh", "-c", "cd \"$HOME\" && exec \"$0\" demo --size 64x36", VKILN];
    user.vkiln(&["run"]).args(flags).arg("--").args(program).ends_with_status(0);
    assert!(names_in(&user.path("it's here"))[0].starts_with("submission-"));
    assert!(fs::read_to_string(user.path("r.html")).unwrap().contains("data:image/png"));
    let trace: Value = serde_json::from_slice(&fs::read(user.path("t.json")).unwrap()).unwrap();
    assert!(trace["traceEvents"].as_array().unwrap().iter().any(|event| event["cat"] == "shaders"));
    for range in ["0", "3-2", "x"] {
        user.vkiln(&["run", "--capture-frames", range, "--", "true"]).fails(2, "expected a range");
    }
}
