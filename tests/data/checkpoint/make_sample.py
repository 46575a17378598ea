"""Writes version1.checkpoint from docs/developer/checkpoint-format.md, without any of cwsearch's code.

Every field has a value of its own, and none comes from a real plan. The stored file must never change.
"""

import struct
from pathlib import Path


def crc64(data: bytes) -> int:
    crc = 2**64 - 1
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xD800000000000000 if crc & 1 else 0)
    return crc ^ (2**64 - 1)


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def array(*items: bytes) -> bytes:
    return words(len(items)) + b"".join(items)


def candidate(n: int) -> bytes:
    channels = range(7)
    sums = [100 * n + channel + 0.5 for channel in channels]
    loudest = [10 * n + channel + 0.25 for channel in channels]
    segments = [300 * n + channel for channel in channels]
    return struct.pack("<Q7f7f7HH", 2**40 + n, *sums, *loudest, *segments, 1000 + n)


def text(line: str) -> bytes:
    return words(len(line.encode())) + line.encode()


body = b"".join(
    [
        b"CWSCHKPT" + struct.pack("<I", 1),
        words(0x0123456789ABCDEF, 10, 2**33),
        array(words(0, 0xFEDCBA9876543210), words(3, 42)),
        array(words(10, 20), words(25, 26), words(2**32, 2**32 + 4)),
        array(
            words(0) + array(array(candidate(1), candidate(2)), array(candidate(3)), array()),
            words(7) + array(array(candidate(4)), array(), array(candidate(5))),
        ),
        array(candidate(6) + struct.pack("<6f", 1.5, 2.5, 3.5, 4.5, 5.5, 6.5)),
        array(struct.pack("<f", 31.5), struct.pack("<f", 47.25)),
        array(words(5), words(0), words(2**35)),
        array(words(2**34, 2), words(7, 1)),
        array(*(struct.pack("<f", value) for value in (4.5, 0.125, 9.75))),
        array(text("device: cpu"), text("fallback: cuda failed. Trying opencl.")),
    ]
)
Path(__file__).with_name("version1.checkpoint").write_bytes(body + words(crc64(body)))
