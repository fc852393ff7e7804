//! Sharing work among threads.
//!
//! Work is cut into numbered *jobs*. The `pool` runs those of one command while its caller waits. A `graph` takes
//! *tasks*, whose jobs run while the caller goes on, and orders those whose `footprint`s conflict.

mod footprint;
mod graph;
mod list;
mod numbers;
mod pool;

pub use footprint::Footprint;
pub use graph::{Graph, Task};
pub use list::{SharedList, claim_ahead, claim_length};
pub use numbers::{Numbers, Order, thread_number};
pub use pool::{Pool, WORKER_STACK};
