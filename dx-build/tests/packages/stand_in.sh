#!/bin/sh
# Runs rustc, with the changes that variables ask for. RELEASE replaces its version. STALL, EDIT and
# ADD apply to the crates whose names match CRATES.

# Only dx-build is told of the release, or cargo would compile every macro again.
if [ "$1" = -vV ] && [ "$RELEASE" ] && [ -z "${RUSTC_WORKSPACE_WRAPPER+set}" ]; then
    "$REAL_RUSTC" -vV | sed "s/^release: .*/release: $RELEASE/"
    exit
fi

crate= previous=
for argument; do
    [ "$previous" != --crate-name ] || crate=$argument
    case $argument in --crate-name=*) crate=${argument#*=} ;; esac
    previous=$argument
done
echo "$crate" >>"$NOTES/compiled"
echo "$crate" | grep -qxE "${CRATES:-none}" || exec "$REAL_RUSTC" "$@"

# STALL is the test's process. This waits until the test removes the file or ends, and then fails.
if [ "$STALL" ]; then
    touch "$NOTES/stalled"
    while [ -e "$NOTES/stalled" ] && kill -0 "$STALL"; do sleep 0.05; done
    exit 1
fi

# Editing the source stands for compiling it wrongly.
for argument; do
    case $argument in *.rs) [ -z "$EDIT" ] || sed -i -E "$EDIT" "$argument" ;; esac
done
exec "$REAL_RUSTC" "$@" $ADD
