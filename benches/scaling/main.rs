//! Shows how time and memory grow with the load.

fn main() {}
