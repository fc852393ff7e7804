//! A user of the command, and what comes of the commands that they run.

pub use serde_json::{Value, json};
pub use std::fs;
pub use std::path::{Path, PathBuf};
pub use std::process::Command;

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::process::{Child, Output, Stdio};

pub const VKILN: &str = env!("CARGO_BIN_EXE_vkiln");
/// The quickest program that makes a device and runs a shader on it.
pub const USES_VKILN: [&str; 3] = [VKILN, "doctor", "--probe"];
pub const AWKWARD: &str = "it's \"a\" $(value) \\ `x`\nVKILN_END\nline";

pub struct User {
    scratch: tempfile::TempDir,
    pub home: PathBuf,
    executable: PathBuf,
}

impl User {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let home = scratch.path().join(if cfg!(windows) { "it's a höme" } else { "it's a \"home\"" });
        fs::create_dir(&home).unwrap();
        Self { scratch, home, executable: VKILN.into() }
    }

    /// A user who has only the executable, as after `cargo install`.
    pub fn without_the_build_tree() -> Self {
        let mut user = Self::new();
        user.executable = user.path("bin/vkiln").with_extension(std::env::consts::EXE_EXTENSION);
        fs::create_dir(user.path("bin")).unwrap();
        fs::hard_link(VKILN, &user.executable).unwrap();
        user
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let inherited = ["PATH", "LD_LIBRARY_PATH", "VK_LAYER_PATH", "VK_ADD_LAYER_PATH", "VK_INSTANCE_LAYERS"];
        let of_windows = ["SystemRoot", "ProgramFiles", "PATHEXT", "ComSpec"];
        command
            .env_clear()
            .envs(inherited.iter().chain(&of_windows).filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("HOME", &self.home).env("TMPDIR", self.path("")).current_dir(self.path(""));
        if cfg!(windows) {
            command.env("LOCALAPPDATA", self.home.join(".cache")).env("TMP", self.path(""));
        }
        command
    }

    pub fn vkiln(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.executable);
        command.args(arguments);
        command
    }

    pub fn manifest(&self) -> PathBuf {
        self.vkiln(&["manifest"]).text().strip_suffix('\n').unwrap().into()
    }

    pub fn registered_manifest(&self) -> PathBuf {
        self.home.join(".local/share/vulkan/icd.d/vkiln_icd.json")
    }
}

pub trait Outcome {
    fn ends_with_status(&mut self, status: i32) -> Output;

    fn text(&mut self) -> String {
        String::from_utf8(self.ends_with_status(0).stdout).unwrap()
    }

    fn json(&mut self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    fn messages(&mut self, status: i32) -> String {
        String::from_utf8(self.ends_with_status(status).stderr).unwrap()
    }

    fn fails(&mut self, status: i32, cause: &str) {
        let message = self.messages(status);
        assert!(message.contains(cause), "{message}");
    }

    /// The message of a problem that `doctor --json` finds.
    fn diagnoses(&mut self, id: &str) -> String {
        finding(&self.ends_with_status(1), "problem", id)
    }

    fn warns_of(&mut self, id: &str) -> String {
        finding(&self.ends_with_status(0), "warning", id)
    }
}

impl Outcome for Command {
    fn ends_with_status(&mut self, status: i32) -> Output {
        let output = self.output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{self:?}: {output:?}");
        output
    }
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

pub fn library_of(manifest: &Path) -> PathBuf {
    let manifest: Value = serde_json::from_slice(&fs::read(manifest).unwrap()).unwrap();
    manifest["ICD"]["library_path"].as_str().unwrap().into()
}

pub fn names_in(directory: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        directory.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub fn built_library() -> PathBuf {
    Path::new(VKILN).with_file_name("deps/libvkiln.so").canonicalize().unwrap()
}

fn finding(output: &Output, status: &str, id: &str) -> String {
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let named = |it: &&Value| it["id"] == id && it["status"] == status && it["cure"].is_string();
    let finding = report["findings"].as_array().unwrap().iter().find(named);
    finding.unwrap_or_else(|| panic!("no {id} in {report:#}"))["message"].as_str().unwrap().into()
}

#[track_caller]
pub fn expect_parts(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// Starts a program, and returns once it has printed its first line.
pub fn start(command: &mut Command) -> (Child, String) {
    let mut child = command.stdout(Stdio::piped()).spawn().expect("`tests/run` installs the program");
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (child, line.trim().into())
}

#[cfg(unix)]
pub fn terminate(child: &Child) {
    // SAFETY: sending a signal touches no memory.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
}

/// An X server of the test's own.
#[cfg(unix)]
pub struct XServer {
    process: Child,
    pub display: String,
}

#[cfg(unix)]
impl XServer {
    pub fn start(user: &User, arguments: &[&str]) -> XServer {
        let mut command = user.program("Xvfb");
        command.args(arguments).args(["-displayfd", "1", "-screen", "0", "64x64x24", "-nolisten", "tcp", "-noreset"]);
        let (process, number) = start(command.stderr(Stdio::null()));
        // With the protocol named, a client does not go on to try TCP.
        XServer { process, display: format!("unix/:{number}") }
    }
}

#[cfg(unix)]
impl Drop for XServer {
    fn drop(&mut self) {
        terminate(&self.process);
        _ = self.process.wait();
    }
}
