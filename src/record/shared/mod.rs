//! The part of recording that the library and the command both compile.
//!
//! The driver writes a report from inside one process. Only `vkiln run` knows how the whole program ended, and whether
//! any process used the driver, so it finishes the page.

pub mod files;
pub mod html;
pub mod ledger;
pub mod outcome;
