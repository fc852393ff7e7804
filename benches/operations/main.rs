//! Times small operations of the API.

fn main() {}
