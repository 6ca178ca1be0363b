# What the scripts of real.rs can use. They run as root in a throw-away Debian.
exec 2>&1
export DEBIAN_FRONTEND=noninteractive
trap 'echo "failed: $BASH_COMMAND"' ERR

as() {
    setpriv --reuid "$1" --regid "$1" --init-groups env -i -C "/home/$1" HOME="/home/$1" USER="$1" \
        SHELL=/bin/bash PATH=/usr/bin ${WSL:+WSL_DISTRO_NAME=Debian} "${@:2}"
}

# typing USER PASSWORD COMMAND: on a terminal, where every prompt gets that password.
typing() {
    as "$1" env PASSWORD="$2" COMMAND="$3" expect -c '
        set timeout 600
        spawn -noecho bash -c $env(COMMAND)
        expect -re {assword( for \w+)?: $} { sleep 0.3; send -- "$env(PASSWORD)\r"; exp_continue } eof
        exit [lindex [wait] 3]'
}

# The same, in a session that has polkit's agent.
with_agent() {
    typing "$1" "$2" "pkttyagent --process \$\$ & sleep 1; exec $3"
}

start_polkit() {
    mkdir -p /run/dbus
    dbus-daemon --system --fork
    /usr/lib/polkit-1/polkitd --no-debug &>/dev/null &
    until pkaction --action-id org.gpu-ready.change-system &>/dev/null; do sleep 0.2; done
}

# Its wsl.exe gives root with no password and none of the caller's settings, as the real one does.
become_wsl() {
    WSL=yes
    mkdir -p /run/WSL /mnt/c/Windows/System32
    touch /dev/dxg && chmod 666 /dev/dxg
    echo 'ALL ALL=NOPASSWD: /usr/bin/env' >/etc/sudoers.d/wsl
    printf '%s\n' '#!/bin/sh' '[ "$1 $2 $3 $4 $5 $6 $7" = "-d Debian -u root --cd / --exec" ] || exit 255' \
        'shift 7; exec sudo env -i "$@"' >/mnt/c/Windows/System32/wsl.exe
    chmod +x /mnt/c/Windows/System32/wsl.exe
}

# Every file but logs, caches, package records, the journals and the backups that gpasswd makes.
tree() {
    find / -xdev \( -path /var/log -o -path /var/cache -o -path /var/lib/apt -o -path /var/lib/dpkg \
        -o -path /var/lib/gpu-ready -o -path /var/lib/sudo -o -path /home -o -path /tmp -o -name __pycache__ \
        -o -path /etc/ld.so.cache -o -path '/etc/*-' \) -prune \
        -o -type f -printf '%p %m %U %G %s\n' -o -printf '%p %y %m %U %G %l\n' | sort
    find /etc -type f ! -name ld.so.cache ! -name '*-' -exec md5sum {} + | sort
    apt-mark showmanual
}
remember() { tree >/tmp/tree; }
unchanged() { tree | diff /tmp/tree -; }
fails() { if "$@"; then return 1; fi; }
