#!/bin/sh
# Creates .venv with the pinned tools. Usage: make-venv.sh PYTHON
set -eu
python=$1

if ! "$python" -c 'import ensurepip' 2>/dev/null; then
    echo "Installing the Debian packages python3, python3-venv and ca-certificates"
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo apt-get install -y -qq --no-install-recommends python3 python3-venv ca-certificates
fi
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "The lab needs Python 3.11 or newer: make PYTHON=...")'

echo "Installing Ansible and the test tools into .venv"
"$python" -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check "$(grep '^uv==' tests/requirements.txt)"
.venv/bin/uv pip install --quiet --python .venv --compile-bytecode -r tests/requirements.txt
