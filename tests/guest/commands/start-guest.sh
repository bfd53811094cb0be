#!/busybox/busybox sh
# shellcheck shell=sh
# The guest's first process. With a disk it gives way to the systemd there, which runs serve-jobs.
/busybox/busybox --install -s /busybox
export PATH=/busybox
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
load-modules virtio_pci virtio_blk 9pnet_virtio 9p

if [ -b /dev/vda ]; then
	load-modules crc32c_generic ext4
	mount -t ext4 /dev/vda /root
	cp -a /busybox /modules /root
	cat >/root/etc/systemd/system/jobs.service <<-UNIT
		[Unit]
		Requires=multi-user.target
		After=multi-user.target
		Conflicts=getty.target
		[Service]
		ExecStart=/busybox/serve-jobs
		StandardInput=tty
	UNIT
	exec switch_root /root /lib/systemd/systemd --unit=jobs.service
fi

mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs tmpfs /tmp
mount -t tmpfs tmpfs /run
ln -s /proc/self/fd /dev/fd
ip link set lo up
exec serve-jobs
