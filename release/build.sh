#!/usr/bin/env bash
# Builds a release of the current commit into DIR, for this operating system on x86-64 and arm64.
# docs/development.md says what it needs. Usage: release/build.sh [DIR]
set -euo pipefail
export LC_ALL=C CGO_ENABLED=1 MACOSX_DEPLOYMENT_TARGET=12.0
umask 022

out=${1:-dist}
mkdir -p "$out"
out=$(cd "$out" && pwd)
if [ -n "$(ls -A "$out")" ]; then
  echo "$out is not empty; remove it, or name another folder" >&2
  exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# etl embeds whole folders, so a clone keeps files that are not committed out of the release.
git clone --quiet "$(dirname "$0")/.." "$work/source"
cd "$work/source"
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH
os=$(go env GOHOSTOS)
host=$(go env GOHOSTARCH)
tar=$(command -v gtar || command -v tar)

# choose_compilers points Go and the C++ compiler at one architecture.
choose_compilers() {
  export GOARCH=$1
  link_flags=
  [ "$os" = linux ] || return 0
  local prefix=
  if [ "$GOARCH" != "$host" ]; then
    prefix=$([ "$GOARCH" = arm64 ] && echo aarch64 || echo x86_64)-linux-gnu-
  fi
  export CC=${prefix}gcc CXX=${prefix}g++
  # Only condition_variable::wait needs the libstdc++ of GCC 12. With a copy of its own, etl runs on that of GCC 11,
  # which Red Hat 9 has. Nothing loads etl as a library, so it need not export DuckDB's symbols or keep the unused ones.
  ar p "$("$CXX" -print-file-name=libstdc++.a)" condition_variable.o > ../condition_variable.o
  # Go hashes these flags into the program, so they must not name the temporary folder.
  link_flags="../condition_variable.o -Wl,--no-export-dynamic -Wl,--gc-sections"
}

# compile builds programs into a folder. Go stamps them with the commit's tag, or else its date and hash.
compile() {
  local folder=$1 oldest_system=$2
  shift 2
  go build -trimpath -buildvcs=true -o "$folder/" \
    -ldflags "-s -w -extldflags '$link_flags' -X '$(go list -m)/internal/cli.oldestSystem=$oldest_system'" "$@"
}

# newest_symbols prints the highest version of a family of symbols, such as GLIBC, that some programs ask for.
newest_symbols() {
  local family=$1
  shift
  readelf --version-info "$@" | sed -n "s/.*Name: ${family}_\([0-9.]*\) .*/\1/p" | sort -V | tail -n 1
}

# measure sets oldest_system from what some programs ask of their system. On Linux it sets glibc and libstdcxx too.
measure() {
  if [ "$os" = darwin ]; then
    oldest_system="macOS $(otool -l "$@" | awk '$1 == "minos" { print $2 }' | sort -V | tail -n 1)"
    return
  fi
  glibc=$(newest_symbols GLIBC "$@")
  # Debian's package records which release of GCC brought each version of the symbols.
  libstdcxx=$(dpkg-query --control-show "libstdc++6:$host" symbols |
    grep -F -e " GLIBCXX_$(newest_symbols GLIBCXX "$@")@" -e " CXXABI_$(newest_symbols CXXABI "$@")@" |
    awk '{ print $2 }' | sort -V | tail -n 1)
  oldest_system="Linux with glibc $glibc and libstdc++ $libstdcxx"
}

# write_completions runs the programs of a folder, which must be for this machine.
write_completions() {
  mkdir -p "$work"/completions/{bash,zsh,fish}
  for program in etl etl-cluster; do
    "$1/$program" completion bash > "$work/completions/bash/$program"
    "$1/$program" completion zsh > "$work/completions/zsh/_$program"
    "$1/$program" completion fish > "$work/completions/fish/$program.fish"
  done
}

# write_archive adds the other files to a folder of programs, and packs it.
write_archive() {
  local name=etl_${version}_${os}_$GOARCH
  cp -R "$work/completions" README.md CHANGELOG.md LICENSE docs "$1"
  release/licences.sh > "$1/THIRD-PARTY-LICENCES.txt"
  "$tar" --create --directory "$1" --transform "s,^\.,$name," --sort=name --mtime="@$SOURCE_DATE_EPOCH" \
    --owner=0 --group=0 --numeric-owner . | gzip -n > "$out/$name.tar.gz"
}

# write_deb moves the files of an archive's folder to their places in Debian, and packs them.
write_deb() {
  local root=$work/deb-$GOARCH
  local share=$root/usr/share
  mkdir -p "$root"/{DEBIAN,usr/bin} "$share"/{doc/etl,bash-completion,zsh,fish}
  mv "$1"/{etl,etl-cluster} "$root/usr/bin"
  mv "$1/completions/bash" "$share/bash-completion/completions"
  mv "$1/completions/zsh" "$share/zsh/vendor-completions"
  mv "$1/completions/fish" "$share/fish/vendor_completions.d"
  mv "$1"/{README.md,CHANGELOG.md,docs} "$share/doc/etl"
  # Slim images drop all of /usr/share/doc but this file.
  cat "$1"/{LICENSE,THIRD-PARTY-LICENCES.txt} > "$share/doc/etl/copyright"
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum > DEBIAN/md5sums)
  # Debian sorts a version with a tilde before the release that it leads up to.
  cat > "$root/DEBIAN/control" << END
Package: etl
Version: $(echo "$version" | sed 's/-/~/; s/-/./g')
Architecture: $GOARCH
Maintainer: $(git log -1 --format='%cn <%ce>')
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Depends: ca-certificates, git (>= 1:2.31), libc6 (>= $glibc), libgcc-s1, libstdc++6 (>= $libstdcxx)
Section: science
Priority: optional
Description: keeps statistical datasets up to date
 etl pins raw files and SDMX queries by hash, builds tables from them in SQL,
 and commits new data on a schedule. etl-cluster builds on many machines.
END
  dpkg-deb --root-owner-group -Zxz -z3 --build "$root" "$out/etl_${version}_$GOARCH.deb" > /dev/null
}

# This machine's architecture comes first, since its programs write the completions.
for arch in "$host" "$([ "$host" = arm64 ] && echo amd64 || echo arm64)"; do
  echo "Building for $os/$arch" >&2
  folder=$work/$arch
  choose_compilers "$arch"
  # A program must be linked before it can be measured. etl-cluster has all of etl's C and C++.
  compile "$work/trial" "" ./cmd/etl-cluster
  measure "$work/trial/etl-cluster"
  compile "$folder" "$oldest_system" ./cmd/etl ./cmd/etl-cluster
  version=$(go version -m "$folder/etl" | awk '$1 == "mod" { print substr($3, 2) }')
  [ "$arch" != "$host" ] || write_completions "$folder"
  write_archive "$folder"
  [ "$os" != linux ] || write_deb "$folder"
  echo "etl $version needs $oldest_system, or later" >&2
done

cd "$out"
shasum -a 256 etl_* | tee "checksums_$os.txt"
