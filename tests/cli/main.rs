//! The `vkiln` command, used from an empty home directory whose name needs quoting.

mod action;
mod browser;
mod compare;
mod doctor;
mod findings;
mod installing;
mod opengl;
#[path = "../harness/policy.rs"]
mod policy;
mod run;
mod silence;
mod tools;
mod user;
