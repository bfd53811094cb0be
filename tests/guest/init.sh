#!/busybox/busybox sh
# shellcheck shell=sh
# The guest's first process. It mounts the host's folders, and runs the scripts that it is sent.
/busybox/busybox --install -s /busybox
export PATH=/busybox
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs tmpfs /tmp
mount -t tmpfs tmpfs /run
ln -s /proc/self/fd /dev/fd
ip link set lo up
while read -r module; do insmod "/modules/$module.ko"; done </modules/order
while read -r tag options path; do
	mkdir -p "$path"
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=524288,$options" "$tag" "$path" || exit
done </etc/shares
# shellcheck source=/dev/null
. /etc/environment
export PATH HOME SHARED
stty -echo

cd /tmp || exit
echo "guest: ready"
while read -r job; do
	/busybox/sh -e "$SHARED/.$job.sh" </dev/null >"/run/.$job.out" 2>"/run/.$job.err"
	status=$?
	/busybox/cp "/run/.$job.out" "/run/.$job.err" "$SHARED"
	echo "guest: $status"
done
