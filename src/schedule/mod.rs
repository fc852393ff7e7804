//! Sharing work among threads.

mod pool;

pub use pool::{Pool, WORKER_STACK};
