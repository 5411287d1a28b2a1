#!/bin/sh
# Builds dist/ for `make dist`: an archive for each OS/ARCH, a .deb for each Linux one, and SHA256SUMS.
#
#   sh packaging/dist.sh VERSION OS/ARCH...
set -eu
umask 022
version=$1
shift

# Native audio needs cgo, and so a C compiler for the target: only this machine's own platform gets it.
host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
host_cgo=$(go env CGO_ENABLED)
work=dist/.work
export COPYFILE_DISABLE=1 # no ._ files from the tar of macOS

# deb TREE ARCH CGO
deb() {
	# A Debian version starts with a digit; an untagged build sorts before every release.
	case $version in
	v[0-9]*.* | [0-9]*.*) number=${version#v} ;;
	*) number=0~$version ;;
	esac
	number=$(printf %s "$number" | tr -c 'A-Za-z0-9.~' +)
	root=$work/deb-$2
	DESTDIR=$root PREFIX=/usr sh packaging/install.sh --from "$1"
	mkdir -p "$root/DEBIAN" "$root/usr/lib" "$root/usr/share/doc/wakerelay"
	mv "$root/usr/share/systemd" "$root/usr/lib/"
	mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
	rm "$root/usr/share/wakerelay/wakerelay.plist"
	gzip -9n "$root"/usr/share/man/man1/*.1
	cp LICENSE "$root/usr/share/doc/wakerelay/copyright"
	install -m 755 packaging/prerm "$root/DEBIAN/"
	{
		echo "Package: wakerelay"
		echo "Version: $number"
		echo "Architecture: $2"
		echo "Maintainer: ${MAINTAINER:-wakerelay <wakerelay@example.invalid>}"
		echo "Installed-Size: $(du -sk "$root/usr" | cut -f1)"
		[ "$3" = 0 ] || echo "Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2))"
		echo "Suggests: tmux"
		echo "Section: utils"
		echo "Priority: optional"
		echo "Description: wake an orchestrator or a person when a coding agent needs one"
		echo " After installing, each user runs: wakerelay register-hooks"
	} >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/wakerelay_${number}_$2.deb" >/dev/null
}

rm -rf dist
for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=wakerelay-$version-$os-$arch
	tree=$work/$name
	cgo=0 audio="through the system's player"
	if [ "$platform" = "$host" ] && [ "$host_cgo" = 1 ]; then
		cgo=1 audio=native
	fi
	GOOS=$os GOARCH=$arch CGO_ENABLED=$cgo make -s build BIN="$tree/bin" VERSION="$version"
	cp -R share docs LICENSE README.md "$tree/"
	echo "$name, audio: $audio" | tee "$tree/BUILD"
	if [ "$os" = windows ]; then
		(cd $work && zip -qr "../$name.zip" "$name")
	else
		cp packaging/install.sh "$tree/"
		tar -czf "dist/$name.tar.gz" -C $work "$name"
	fi
	if [ "$os" = linux ]; then
		if command -v dpkg-deb >/dev/null; then
			deb "$tree" "$arch" $cgo
		else
			echo "No .deb: dpkg-deb is not installed." >&2
		fi
	fi
done
rm -rf $work
cd dist
if command -v sha256sum >/dev/null; then sha256sum wakerelay*; else shasum -a 256 wakerelay*; fi >SHA256SUMS
