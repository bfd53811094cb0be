#!/busybox/busybox sh
# shellcheck shell=sh
# Mounts the host's folders, and runs the scripts whose numbers it is sent.
while read -r tag options path; do
	mkdir -p "$path"
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=524288,$options" "$tag" "$path" || exit
done </busybox/shares
# shellcheck source=/dev/null
. /busybox/environment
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
