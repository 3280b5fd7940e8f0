#!/usr/bin/env bash
# Tries the Linux release in DIR as a user would. Run it as root, on Debian for x86-64.
# docs/development.md says what it needs. Usage: release/check.sh [DIR]
set -euo pipefail
here=$(realpath "$(dirname "$0")")
dist=$(realpath "${1:-dist}")
corpus=$(realpath "${ETL_CORPUS:?must name the corpus, which has the real COVID files}")
unset "${!ETL_@}"
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
cd "$work"

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

echo "--- Checksums"
(cd "$dist" && sha256sum --check checksums_linux.txt)

# in_new_debian runs commands in a minimal Debian that has the release in /dist. Then it tries the etl that they installed.
in_new_debian() {
  local root
  root=$(mktemp -d -p "$work")
  cp -a debian/. "$root"
  mkdir "$root/dist"
  cp "$dist"/*amd64* "$root/dist"
  env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive "$(command -v chroot)" "$root" sh -ec "
    $1
    if command -v go || command -v cc; then exit 1; fi
    etl --version
    etl-cluster --version
    etl init /root/mine
    etl -C /root/mine run covid/latest/cases_deaths
    test -s /root/mine/data/grapher/covid/latest/cases_deaths/cases_deaths.parquet"
}

mmdebstrap --quiet --variant=apt --skip=cleanup/apt/lists bookworm debian
echo "--- The .deb, in a minimal Debian"
in_new_debian "apt-get install -qqy --no-install-recommends /dist/etl_*_amd64.deb > /dev/null; git --version"
echo "--- The archive, in a minimal Debian"
in_new_debian "tar -xzf /dist/etl_*_linux_amd64.tar.gz -C /opt; ln -s /opt/etl_*/etl /opt/etl_*/etl-cluster /usr/local/bin"

echo "--- The same tables on x86-64 and, under emulation, on arm64"
for arch in amd64 arm64; do
  dpkg-deb --extract "$dist"/etl_*_"$arch".deb "deb-$arch"
done
etl_amd64() { deb-amd64/usr/bin/etl "$@"; }
etl_arm64() { qemu-aarch64-static -L /usr/aarch64-linux-gnu deb-arm64/usr/bin/etl "$@"; }

# Both use one cache, from which arm64 must restore nothing, or it would be compared with a copy.
export ETL_CACHE=$work/cache
for arch in amd64 arm64; do
  "etl_$arch" init "$arch"
  cp -R "$here/workspace/." "$arch"
  "etl_$arch" -C "$arch" run --export --dag-path dag/floats.yml --json > "$arch-samples.json"
  mkdir "tables-$arch"
  cp -R "$arch/data" "tables-$arch/samples"
  "etl_$arch" -C "$arch" snapshot covid/latest/cases_deaths --path-to-file "$corpus/covid/who-weekly-2025-06.csv"
  "etl_$arch" -C "$arch" snapshot demography/2024-07-15/population --path-to-file "$corpus/covid/population.csv"
  "etl_$arch" -C "$arch" run covid/latest/cases_deaths --json > "$arch-real.json"
  cp -R "$arch/data" "tables-$arch/real"
done
if grep -q '"restored"' arm64-*.json; then
  fail "arm64 restored tables that x86-64 built"
fi

statistics=garden/floats/latest/statistics
same=0
while read -r table; do
  if cmp -s "tables-amd64/$table" "tables-arm64/$table"; then
    same=$((same + 1))
  elif [[ $table = */$statistics/* ]]; then
    echo "other bytes, as is allowed: $table"
  else
    fail "other bytes: $table"
  fi
done < <(find tables-amd64 \( -name '*.parquet' -o -name '*.csv' \) -not -path "*/real/$statistics/*" -printf '%P\n' | sort)
[ "$same" -gt 0 ] || fail "no tables were compared"
etl_amd64 -C amd64 diff "$work/amd64/data/$statistics" "$work/arm64/data/$statistics" --tolerance 1e-9 --exit-code ||
  fail "the statistics differ in more than their last digits"
echo "$same tables have the same bytes. The release passed."
