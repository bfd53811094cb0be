"""The kernels of Debian's that guests can boot, with the modules that tests need."""

import lzma
import re
import shutil

from guest.packages import cached, private_apt

# The release that has each, and a pattern for its versions, of which the newest is taken.
KERNELS = {
    "5.10": ("bullseye", r"5\.10\.0-\d+"),
    "6.1": ("bookworm", r"6\.1\.0-\d+"),
    # On overlayfs, its records give a file another device than /proc/PID/maps does.
    "6.12.43": ("bookworm-backports", r"6\.12\.43\+deb12"),
    "6.12": ("bookworm-backports", r"6\.12\.\d+\+deb12"),
}
MODULES = """virtio_pci virtio_blk 9pnet_virtio 9p brd loop crc32c_generic ext4 btrfs overlay fuse
    """.split()
FOLDERS = "fs lib crypto net/9p drivers/virtio drivers/block".split()


def _copy_module(name, paths, target):
    """Unpacks a module and those that it needs, and lists them in the order to load them."""
    if name not in paths:
        return []  # It is built in.
    code = (lzma.open if paths[name].suffix == ".xz" else open)(paths[name], "rb").read()
    (target / f"{name}.ko").write_bytes(code)
    needed = re.findall(r"[\w-]+", re.search(rb"\0depends=([^\0]*)", code)[1].decode())
    return [each for other in needed for each in _copy_module(other, paths, target)] + [name]


def fetch(name, architecture):
    """A folder with vmlinuz and modules/, where MODULE.order lists what to load for MODULE."""
    release, version = KERNELS[name]

    def fill(folder):
        with private_apt(architecture, release) as apt:
            root = apt.directory / "root"
            members = ["./boot/vmlinuz-*", *(f"*/kernel/{each}/*" for each in FOLDERS)]
            apt.unpack([apt.newest(f"linux-image-{version}-{architecture}")], root, members)
            shutil.copy(next(root.glob("boot/vmlinuz-*")), folder / "vmlinuz")
            paths = {path.name.split(".")[0]: path for path in (root / "lib").rglob("*.ko*")}
            (folder / "modules").mkdir()
            for module in MODULES:
                order = _copy_module(module, paths, folder / "modules")
                lines = "".join(f"{each}\n" for each in dict.fromkeys(order))
                (folder / "modules" / f"{module}.order").write_text(lines)

    return cached(f"linux-{name}-{architecture}", (release, version, MODULES), fill)
