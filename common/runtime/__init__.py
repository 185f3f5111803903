"""The adapters, which connect the kernel to servers, a terminal, a disk and a system."""
