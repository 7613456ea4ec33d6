#!/usr/bin/env bash
# unpack-debian.sh FOLDER PACKAGE...: unpacks Debian's packages, with the libraries that the system lacks.
# Nothing is installed, so no service starts.
set -euo pipefail
folder=$1
shift
lacking=$(apt-get install -s --no-install-recommends "$@" | awk '$1 == "Inst" { print $2 }')
mkdir -p "$folder"
cd "$folder"
xargs apt-get download -qq "$@" <<<"$lacking"
for package in *.deb; do dpkg -x "$package" . && rm "$package"; done
