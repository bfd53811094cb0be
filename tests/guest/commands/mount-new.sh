#!/busybox/busybox sh
# shellcheck shell=sh
# mount-new ext4|btrfs DIRECTORY: mounts an empty file system, which is kept in memory.
# mount-new overlay DIRECTORY LOWER: mounts an overlay, whose upper layer is DIRECTORY.upper.
set -e
mkdir -p "$2"
load-modules crc32c_generic loop "$1"
if [ "$1" = overlay ]; then
	mkdir "$2.upper" "$2.work"
	mount -t overlay -o "lowerdir=$3,upperdir=$2.upper,workdir=$2.work" overlay "$2"
else
	image=$(mktemp /run/disk.XXXXXX)
	truncate -s 128M "$image"
	"/usr/sbin/mkfs.$1" -q "$image" >/dev/null
	mount -t "$1" -o loop "$image" "$2"
fi
