"""Boots Debian's kernel under QEMU, for the tests that change a machine or need another one."""
