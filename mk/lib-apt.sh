# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's packages for any suite and architecture, without root and without a change to this
# machine's dpkg. The caller has a function `die`, and keeps apt's lists in the folder $cache.

own_suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)

# use_apt SUITE ARCH: from now on apt sees only that suite of this machine's mirror, and nothing installed.
use_apt() {
	local state=${cache:?}/apt-$1-$2 mirror
	unset APT_CONFIG
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[ "$mirror" ] || die "apt knows no Debian mirror: run apt-get update"
	mkdir -p "$state"/{lists,archives}/partial "$state/none"
	: >"$state/status"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$state/sources.list"
	cat >"$state/apt.conf" <<-END
		Dir { State "$state"; State::status "$state/status"; Cache "$state"; };
		Dir::Etc { SourceList "$state/sources.list"; SourceParts "$state/none"; };
		APT { Architecture "$2"; Architectures "$2"; Sandbox::User "$(id -un)"; };
	END
	export APT_CONFIG=$state/apt.conf
	apt-get -qq --error-on=any update || die "cannot read $1 for $2 from $mirror"
}

# unpack_packages DIR ARCH PACKAGE...: with what they depend on. Their scripts are not run, but
# dpkg-query can be asked about them.
unpack_packages() {
	local root=$1 database=$1/var/lib/dpkg deb link
	use_apt "$own_suite" "$2"
	apt-get -qq -y -d --no-install-recommends install libc6 "${@:3}" >&2
	mkdir -p "$root"/usr/{bin,sbin,lib} "$database/info"
	ln -s usr/{bin,sbin,lib} "$root"
	for deb in "$cache/apt-$own_suite-$2"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -xv --keep-directory-symlink -C "$root" |
			sed 's|^\.||; s|/$||; /^$/d' >"$database/info/$(dpkg-deb --field "$deb" Package).list"
		printf 'Status: install ok installed\n%s\n\n' "$(dpkg-deb --field "$deb" \
			Package Version Architecture Source Maintainer Description)" >>"$database/status"
		rm "$deb"
	done
	install -d -m 1777 "$root/tmp"
	# A cross linker would follow these out of the root.
	find "$root" -name '*.so*' -lname '/*' | while read -r link; do
		ln -sfnr "$root$(readlink "$link")" "$link"
	done
}
