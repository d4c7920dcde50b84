# shellcheck shell=bash
# Sourced by each package test, which runs as root in a mount namespace of its own, most as
# `TEST ARCHIVE DEB`.
# unpack_debian puts that debootstrap tree in $tree, with the package at /pmu-agent.deb.
set -euo pipefail
trap 'echo "[  FAILED  ] $0:$LINENO: $BASH_COMMAND" >&2' ERR
set -o errtrace

checkout=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d /var/tmp/pmu-package-XXXXXX)
tree=$work/tree
mounted=()

clean_up() {
    [ ${#mounted[@]} -eq 0 ] || umount --lazy "${mounted[@]}"
    rm -rf --one-file-system "$work"
}
trap clean_up EXIT

passed() {
    echo "[       OK ] $*"
}

# Shows the command's output only if it fails.
quietly() {
    "$@" >"$work/log" 2>&1 || { tail -n 50 "$work/log" >&2; return 1; }
}

in_tree() {
    chroot "$tree" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"
}

tree_install() {
    quietly in_tree apt-get install -y --no-install-recommends "$@"
}

# What the package needs, without the package.
install_libraries() {
    quietly in_tree apt-get satisfy -y --no-install-recommends \
        "$(dpkg-deb --field "$tree/pmu-agent.deb" Depends)"
}

mount_kernel_files() {
    local directory

    for directory in proc sys; do
        mount --rbind "/$directory" "$tree/$directory"
        mounted+=("$tree/$directory")
    done
}

# Runs an agent with the command given, and checks that it counts a process of known work.
check_serves() {
    local name=pkg$$ agent url='' faults=0

    "$@" --listen=127.0.0.1:0 --socket=none --max-comms=10k 2>"$work/errors" &
    agent=$!
    while [ -z "$url" ] && kill -0 "$agent" 2>/dev/null; do
        sleep 0.1
        url=$(sed -n 's/^pmu-agent: serving //p' "$work/errors")
    done
    if [ -n "$url" ]; then
        cp /bin/dd "$work/$name"
        "$work/$name" if=/dev/zero of=/dev/null bs=1M count=1 status=none
        sleep 0.3
        curl -fsS --noproxy '*' "$url" >"$work/page" || true
        kill "$agent"
        faults=$(sed -n "s/^pmu_comm_page_faults_total{comm=\"$name\"} //p" "$work/page")
    fi
    wait "$agent" || { cat "$work/errors" >&2; return 1; }
    # A fault for each page of the buffer.
    [ "$faults" -ge $((1048576 / $(getconf PAGESIZE))) ]
}

unpack_debian() {
    tar -x --numeric-owner -f "$1" -C "$tree"
    cp "$2" "$tree/pmu-agent.deb"
    quietly in_tree apt-get update
    cd "$checkout"
}

mkdir "$tree"
