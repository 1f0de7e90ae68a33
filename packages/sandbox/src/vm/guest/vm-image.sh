#!/bin/sh
# Runs inside a fresh Debian tree, and turns it into a machine's root. Leaves /kernel and /initrd to be fetched.
set -eu

mkdir /initramfs
cd /initramfs
mkdir bin dev lower modules root scratch
cp /bin/busybox .
modprobe --set-version "$(ls /lib/modules)" --show-depends --all virtio_mmio virtio_blk virtio_console squashfs overlay ext4 |
  awk '$1 == "insmod" && !seen[$2]++ { printf "%s modules/%02d-%s\n", $2, NR, path[split($2, path, "/")] }' |
  xargs -n 2 cp

# The drives are the image, an empty scratch disk and the agent. The server brings the agent at each start, so that an
# image outlasts a release.
cat >init <<'INIT'
#!/busybox sh
set -e
/busybox --install -s /bin
mount -t devtmpfs dev /dev
for module in /modules/*; do insmod "$module"; done
mount -t squashfs -o ro /dev/vda /lower
mount -o bind /dev /lower/dev
chroot /lower /sbin/mke2fs -q -t ext4 -O ^has_journal,^resize_inode -m 1 -E nodiscard,assume_storage_prezeroed=1 /dev/vdb
mount -t ext4 /dev/vdb /scratch
mkdir /scratch/upper /scratch/work
mount -t overlay -o lowerdir=/lower,upperdir=/scratch/upper,workdir=/scratch/work,nosuid root /root
mount -t proc proc /root/proc
mount -t sysfs sys /root/sys
mount -t cgroup2 cgroup /root/sys/fs/cgroup
mkdir /dev/shm
mount -t tmpfs shm /dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
tr -d '\0' </dev/vdc >/root/agent.py
mount -o move /dev /root/dev
hostname sandbox
ip link set lo up
exec switch_root /root /usr/bin/python3 -I -S -X utf8 /agent.py
INIT
chmod +x init
find . | busybox cpio -o -H newc -R 0:0 >/initrd
cd /
mv /boot/vmlinuz-* /kernel

# Code runs as this user, whose pip installs into /usr/local.
echo 'code:x:1000:1000::/home/code:/bin/bash' >>/etc/passwd
echo 'code:x:1000:' >>/etc/group
mkdir -p /home/code /usr/local/bin
chown -R 1000:1000 /home/code /usr/local
rm -f /usr/lib/python3*/EXTERNALLY-MANAGED
echo '127.0.0.1 localhost sandbox' >/etc/hosts

# The last three were copied from the host, and a mirror's address may hold a password.
rm -rf /initramfs /boot /lib/modules /vmlinuz* /initrd.img* /etc/apt/sources.list* /etc/hostname /etc/resolv.conf
