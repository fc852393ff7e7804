//! vkiln, a Vulkan driver that runs on the CPU.
