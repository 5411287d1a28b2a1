#!/bin/sh
# Installs wakerelay under PREFIX (by default ~/.local), or removes it.
# With DESTDIR it only lays out files there, for a package.
#
#   sh install.sh [--from FOLDER]    FOLDER holds bin/ and share/; by default, this script's does
#   sh install.sh --uninstall
set -eu
umask 022

prefix=${PREFIX:-$HOME/.local}
case $prefix in
/*) ;;
\~/*) prefix=$HOME/${prefix#??} ;;
*) prefix=$PWD/$prefix ;;
esac
root=${DESTDIR:-}$prefix

# put FILE MODE writes stdin to FILE by a rename, so that a running agent never finds its hook missing or half written.
put() {
	mkdir -p "$(dirname "$root/$1")"
	cat >"$root/$1.new"
	chmod "$2" "$root/$1.new"
	mv -f "$root/$1.new" "$root/$1"
}

# fill SCRIPT fills in @PREFIX@, escaped by a sed SCRIPT for the file's format.
fill() {
	sed "s|@PREFIX@|$(printf '%s\n' "$prefix" | sed -e "$1" -e 's/[\\&|]/\\&/g')|g"
}

install_from() {
	# The relay first: a new one reads what an old hook stores.
	put bin/wakerelay 755 <"$1/bin/wakerelay"
	put bin/wakerelay-hook 755 <"$1/bin/wakerelay-hook"
	put bin/wakerelay-hub 755 <"$1/bin/wakerelay-hub"
	(cd "$1" && find share -type f) | while IFS= read -r file; do
		case $file in
		*.service) fill 's/[\\"]/\\&/g; s/%/%%/g' | put "$file" 644 ;;
		*.plist) fill 's/&/\&amp;/g; s/</\&lt;/g' | put "$file" 644 ;;
		*/scripts/*) put "$file" 755 ;;
		*) put "$file" 644 ;;
		esac <"$1/$file"
	done
	[ -z "${DESTDIR:-}" ] || return 0
	put share/wakerelay/install.sh 644 <"$0"
	echo "Installed wakerelay in $prefix/bin."
	case :$PATH: in
	*:"$prefix/bin":*) ;;
	*) echo "That folder is not on your PATH: export PATH=\"$prefix/bin:\$PATH\"" ;;
	esac
	echo "Next: wakerelay register-hooks"
}

# unhook runs while the programs are still there, and stops the uninstall if a hook would be left without them.
unhook() {
	if [ ! -x "$root/bin/wakerelay" ]; then
		echo "wakerelay is not installed in $prefix/bin; set PREFIX as you did to install it." >&2
		exit 1
	fi
	if claude plugin marketplace list 2>/dev/null </dev/null | grep -q ' wakerelay$'; then
		claude plugin marketplace remove wakerelay </dev/null # and with it the plugin
	fi
	"$root/bin/wakerelay" register-hooks --remove --all
	for unit in wakerelay wakerelay-hub; do
		if [ -L "${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user/default.target.wants/$unit.service" ]; then
			systemctl --user disable --now "$unit" || true
		fi
	done
	if [ -f "$HOME/Library/LaunchAgents/wakerelay.plist" ]; then
		launchctl bootout "gui/$(id -u)/wakerelay" || true
		rm "$HOME/Library/LaunchAgents/wakerelay.plist"
	fi
	rm -f "$root/bin/wakerelay-hook" # or a running agent would start the relay again
	"$root/bin/wakerelay" stop
}

uninstall() {
	[ -n "${DESTDIR:-}" ] || unhook
	cd "$root"
	rm -rf bin/wakerelay bin/wakerelay-hook bin/wakerelay-hub share/wakerelay \
		share/systemd/user/wakerelay.service share/systemd/user/wakerelay-hub.service \
		share/man/man1/wakerelay.1 share/man/man1/wakerelay-*.1 share/bash-completion/completions/wakerelay \
		share/zsh/site-functions/_wakerelay share/fish/vendor_completions.d/wakerelay.fish
	echo "Removed wakerelay from $prefix. Your config, journal and backups stay."
}

case ${1:-} in
'') install_from "$(dirname "$0")" ;;
--from) install_from "$2" ;;
--uninstall) uninstall ;;
*)
	echo "usage: [PREFIX=DIR] sh install.sh [--from FOLDER | --uninstall]" >&2
	exit 2
	;;
esac
