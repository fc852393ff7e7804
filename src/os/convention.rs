//! How routines are called, and how they call helpers.
//!
//! On x86-64 that is by the System V convention on every system, so that the generators make the same code everywhere.
//! On Windows, the compiler then saves the registers that its own convention keeps, in the Rust code on either side.

/// Makes `fn ...`, a definition or a type, an unsafe function with that convention.
#[cfg(target_arch = "x86_64")]
macro_rules! routine_convention {
    ($(#[$attribute:meta])* fn $($rest:tt)*) => { $(#[$attribute])* unsafe extern "sysv64" fn $($rest)* };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! routine_convention {
    ($(#[$attribute:meta])* fn $($rest:tt)*) => { $(#[$attribute])* unsafe extern "C" fn $($rest)* };
}

pub(crate) use routine_convention;
