//! The `vkiln` command, used from an empty home directory whose name needs quoting.

#[cfg(unix)]
mod action;
#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod compare;
#[cfg(unix)]
mod doctor;
#[cfg(unix)]
mod findings;
#[cfg(unix)]
mod installing;
#[cfg(unix)]
mod opengl;
#[cfg(unix)]
#[path = "../harness/policy.rs"]
mod policy;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod silence;
mod tools;
#[cfg_attr(windows, allow(dead_code, reason = "most tests need the programs of Linux"))]
mod user;
#[cfg(windows)]
mod windows;
