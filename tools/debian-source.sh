# shellcheck shell=bash
# Functions that fetch from the host's Debian mirrors with lists of their own, so that they need
# neither root nor a deb-src line. The caller sets `work`, an empty folder, and `arch`.
: "${work:?}" "${arch:?}"

private_apt() {
  apt-get -qq -o Dir::State="$work/state" -o Dir::State::status="$work/status" \
    -o Dir::Cache="$work/cache" -o Dir::Etc::SourceList="$work/sources.list" \
    -o Dir::Etc::SourceParts=- -o APT::Architecture="$arch" -o APT::Architectures="$arch" \
    -o APT::Sandbox::User="$(id -un)" "$@"
}

# fetch_lists deb|deb-src...
fetch_lists() {
  local type keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  mkdir -p "$work"/{state/lists,cache/archives}/partial
  touch "$work/status"
  for type in "$@"; do
    apt-get indextargets --format "$type [signed-by=$keyring] \$(REPO_URI) \$(RELEASE) main" \
      'Origin: Debian'
  done | sort -u >"$work/sources.list"
  if [[ ! -s $work/sources.list ]]; then
    echo "apt knows no Debian mirror. On Debian, run apt-get update first." >&2
    exit 1
  fi
  private_apt update
}

# fetch_source PACKAGE: unpacks it into $work/PACKAGE/source.
fetch_source() {
  mkdir "$work/$1"
  (cd "$work/$1" && private_apt source --download-only "$1" && dpkg-source -q -x ./*.dsc source 2>&1)
}

# install_static PACKAGE ROOT CMAKE_OPTION...: builds it as a static library in ROOT/usr/local.
install_static() {
  local folder=$work/$1
  fetch_source "$1"
  cmake -G Ninja -S "$folder/source" -B "$folder/build" -Wno-dev --no-warn-unused-cli \
    -DCMAKE_BUILD_TYPE=None -DBUILD_SHARED_LIBS=OFF -DCMAKE_INSTALL_PREFIX=/usr/local "${@:3}"
  cmake --build "$folder/build"
  DESTDIR=$2 cmake --install "$folder/build"
}

# shellcheck disable=SC2034 # For the callers.
PAHO_OPTIONS=(-DPAHO_BUILD_STATIC=ON -DPAHO_BUILD_SHARED=OFF -DPAHO_WITH_SSL=ON -DCMAKE_UNITY_BUILD=ON
  -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
