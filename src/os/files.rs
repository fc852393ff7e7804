//! Files that the driver keeps.
