#!/busybox/busybox sh
# shellcheck shell=sh
# load-modules NAME...: loads these of the MODULES in kernels.py, after those that they need.
set -e
for name; do
	while read -r module; do
		[ -d "/sys/module/$module" ] || insmod "/modules/$module.ko"
	done <"/modules/$name.order"
done
