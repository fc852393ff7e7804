"""The workloads of programs.py. Each returns milliseconds for a unit of work in steady state, and a digest."""
