"""A seccomp filter, with which Linux refuses to let a command open any socket."""

import platform
import struct


def no_sockets(machine: int, socket: int) -> bytes:
    """Through a socket, such as Docker's, a read-only command could still act."""
    load, equals, at_least, give = 0x20, 0x15, 0x35, 0x06
    io_uring, x32, allow, refuse = 425, 0x40000000, 0x7FFF0000, 0x00050001
    steps = [  # Each holds an operation, the steps to skip if true and if false, and a number.
        *((load, 0, 0, 4), (equals, 0, 5, machine), (load, 0, 0, 0)),
        *((equals, 3, 0, socket), (equals, 2, 0, io_uring), (at_least, 1, 0, x32)),
        *((give, 0, 0, allow), (give, 0, 0, refuse)),
    ]
    return b"".join(struct.pack("HBBI", *step) for step in steps)


FILTERS = {"x86_64": no_sockets(0xC000003E, 41), "aarch64": no_sockets(0xC00000B7, 198)}
NO_SOCKETS = FILTERS.get(platform.machine(), b"")
