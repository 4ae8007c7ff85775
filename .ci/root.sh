# Sourced by the scripts that install a package or start an engine.

say() { printf '%s\n' "$*" >&2; }

# may_be_root succeeds for root, and where sudo agrees. Sudo asks for a password
# only on a terminal.
may_be_root() {
	[ "$(id -u)" = 0 ] && return
	command -v sudo >/dev/null || return
	sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v -p "That takes root. Password for %p: "; }
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# An ordinary user's PATH often lacks the folders that hold dockerd.
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
