//! Threads, and the CPUs that they may use.
