//! Parts of a test that need a process of their own, for its environment, its messages or its totals.

use super::{MANIFEST, scratch, to_start};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Names the directory through which a child gets its input and returns its output.
const EXCHANGE: &str = "VKILN_TEST_EXCHANGE";

pub fn is_child() -> bool {
    env::var_os(EXCHANGE).is_some()
}

/// Declares `body` as this test's child process, a function from input bytes to output bytes.
///
/// A child is the test binary running this same test, in which this call runs `body` and exits. So it comes first.
pub fn child(body: impl FnOnce(&[u8]) -> Vec<u8>) -> Child {
    if let Some(exchange) = env::var_os(EXCHANGE) {
        let exchange = Path::new(&exchange);
        fs::write(exchange.join("output"), body(&fs::read(exchange.join("input")).unwrap())).unwrap();
        std::process::exit(0);
    }
    let test = std::thread::current().name().expect("tests run on threads named for them").into();
    Child { test, variables: vec![], wrapper: vec![] }
}

/// A child that can be run any number of times. It starts with no `VKILN_*` setting and an empty cache directory.
#[derive(Clone)]
pub struct Child {
    test: String,
    variables: Vec<(String, OsString)>,
    wrapper: Vec<OsString>,
}

impl Child {
    pub fn env(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut child = self.clone();
        child.variables.push((name.into(), value.as_ref().into()));
        child
    }

    /// Runs under a program such as valgrind.
    pub fn under(&self, wrapper: &[impl AsRef<OsStr>]) -> Self {
        Self { wrapper: wrapper.iter().map(Into::into).collect(), ..self.clone() }
    }

    /// Runs the child, which must succeed.
    #[track_caller]
    pub fn run(&self, input: impl AsRef<[u8]>) -> Outcome {
        self.run_to_status(input, 0)
    }

    #[track_caller]
    pub fn run_to_status(&self, input: impl AsRef<[u8]>, status: i32) -> Outcome {
        let exchange = temporary_directory();
        let file = |name| exchange.path().join(name);
        fs::write(file("input"), input).unwrap();
        let mut words = self.wrapper.clone();
        words.extend(to_start(env::current_exe().unwrap()));
        let mut command = Command::new(&words[0]);
        for (name, _) in env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("VKILN_") && !name.starts_with("VKILN_TEST_")) {
                command.env_remove(name);
            }
        }
        let result = command
            // Another test may start the loader, which sets this, after the loop above.
            .env_remove("VKILN_CACHE")
            .args(&words[1..])
            .args([&self.test, "--exact", "--nocapture"])
            .env(EXCHANGE, exchange.path())
            .env("VKILN_TEST_MANIFEST", &*MANIFEST)
            .env("VKILN_STATS", file("stats.json"))
            .env("XDG_CACHE_HOME", file("cache"))
            .envs(self.variables.iter().cloned())
            .output()
            .unwrap_or_else(|error| panic!("{:?} does not start ({error}): `tests/run` installs it", words[0]));
        let stderr = String::from_utf8_lossy(&result.stderr).into_owned();
        let ending = result.status;
        assert!(ending.code() == Some(status), "the child with {:?} ended with {ending}:\n{stderr}", self.variables);
        Outcome {
            output: fs::read(file("output")).expect("the child ran its body"),
            stats: fs::read(file("stats.json")).ok(),
            stderr,
        }
    }
}

pub struct Outcome {
    pub output: Vec<u8>,
    pub stderr: String,
    stats: Option<Vec<u8>>,
}

impl Outcome {
    /// One of the totals in `VKILN_STATS`.
    #[track_caller]
    pub fn stat(&self, name: &str) -> u64 {
        let stats = self.stats.as_ref().expect("the driver wrote VKILN_STATS");
        let stats: serde_json::Value = serde_json::from_slice(stats).expect("VKILN_STATS is JSON");
        stats[name].as_u64().unwrap_or_else(|| panic!("no {name} in {stats}"))
    }

    pub fn compiled(&self) -> u64 {
        self.stat("routines_compiled")
    }

    /// One of the driver's messages has all of `words`.
    #[track_caller]
    pub fn expect_message(&self, words: &[&str]) {
        let matches = |line: &str| line.starts_with("vkiln: ") && words.iter().all(|word| line.contains(word));
        assert!(self.stderr.lines().any(matches), "no message with {words:?} in:\n{}", self.stderr);
    }
}

/// Plain data as a child's input or output.
pub fn bytes<T: bytemuck::Pod>(values: &[T]) -> Vec<u8> {
    bytemuck::cast_slice(values).to_vec()
}

/// A directory that is removed when dropped.
pub fn temporary_directory() -> tempfile::TempDir {
    tempfile::tempdir_in(scratch("children")).unwrap()
}
