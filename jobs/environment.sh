# Sourced from the checkout's top: make .venv with alsr and the extras in $1, and enter it.
[[ -x .venv/bin/pip ]] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
if ! cmp -s setup.cfg ".venv/installed-${1:-plain}"; then
    pip install --quiet --editable ".${1:+[$1]}"
    cp setup.cfg ".venv/installed-${1:-plain}"
fi
