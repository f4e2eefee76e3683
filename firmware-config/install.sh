#!/usr/bin/env bash
# Installs or upgrades flocate and its service. Running it again is safe.
set -euo pipefail
umask 022
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

usage() {
    cat <<END
Usage: sudo firmware-config/install.sh [OPTION]...    Raspberry Pi OS, JetPack 6, Debian, Ubuntu
       bash firmware-config/install.sh [OPTION]...    Termux

  --profile NAME  first settings, from profiles/ (default: by the device)
  --from SOURCE   a checkout, a wheel or a git+ URL (default: this checkout)
  --user NAME     whose service it is (default: whoever ran sudo)
  --coordinator   install the site's service instead of the device's
  --remove        take out the program and its services; surveys and settings stay
  --root DIR      a trial: put every file under DIR, and leave the system alone
END
}

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

read_options() {
    profile="" source=$(dirname "$here") user=${SUDO_USER:-$(id -un)} role=agent root="" remove=""
    while (($#)); do
        case $1 in
        --profile | --from | --user | --root)
            [[ ${2:-} ]] || fail "$1 needs a value. See --help."
            case $1 in
            --profile) profile=$2 ;;
            --from) source=$2 ;;
            --user) user=$2 ;;
            --root) root=$(realpath -m "$2") ;;
            esac
            shift
            ;;
        --coordinator) role=coordinator ;;
        --remove) remove=yes ;;
        -h | --help) usage && exit ;;
        *) fail "$1 is not an option. See --help." ;;
        esac
        shift
    done
    # pip would take any other word for a name on PyPI, where flocate is not published.
    if [[ $source != git+* ]]; then
        [[ -f $source/pyproject.toml || (-f $source && $source == *.whl) ]] ||
            fail "$source is no checkout, wheel or git+ URL. Give one with --from."
        source=$(realpath "$source")
    fi
}

# Sets where things go, and whether NumPy and cryptography come from the system's packages.
inspect_device() {
    local model=""
    if [[ ${PREFIX:-} == */com.termux/* ]]; then
        termux=yes packaged=yes prefix=$root$PREFIX bin=$root$PREFIX/bin home=$root$HOME
        profile=${profile:-termux}
    else
        termux="" packaged="" prefix=$root bin=$root/usr/local/bin
        [[ $(uname) == Linux ]] || fail "this is for Linux and Termux. Use pip: see docs/install.md."
        [[ $root || $EUID == 0 ]] || fail "this needs root. Run it with sudo."
        home=$root$(getent passwd "$user" | cut -d: -f6) || fail "there is no user $user. See --user."
        [[ $remove || $(id -u "$user") != 0 ]] ||
            fail "the service does not run as root. Name its owner with --user."
        # Not uname: 32-bit Pi OS runs on a 64-bit kernel. PyPI has no NumPy for it.
        if [[ $(getconf LONG_BIT) == 32 ]]; then packaged=yes; fi
        if [[ -r $root/proc/device-tree/model ]]; then
            model=$(tr -d '\0' <"$root/proc/device-tree/model")
        fi
        case $model in
        *"Pi Zero"*) profile=${profile:-pi-zero} ;;
        *"Raspberry Pi"*) profile=${profile:-pi} ;;
        *Jetson* | *NVIDIA*) profile=${profile:-jetson} ;;
        *) profile=${profile:-linux} ;;
        esac
    fi
    venv=$prefix/opt/flocate state=$home/.flocate
    [[ $state$venv =~ ^[[:alnum:]/._+-]+$ ]] ||
        fail "a service cannot name $state. Choose a user whose home has a plain path."
    [[ -f $here/profiles/$profile.yaml ]] ||
        fail "there is no profile $profile. Choose one from $here/profiles."
    [[ $role == agent || ! $packaged ]] ||
        fail "the coordinator's libraries need 64-bit Linux. Run it on such a machine."
}

install_packages() {
    local package wanted missing=()
    if [[ $termux ]]; then
        wanted=(python python-{pip,ensurepip-wheels,numpy,cryptography} termux-{api,services})
    else
        wanted=(python3-venv)
        if [[ $role == agent ]]; then wanted+=(iw); else wanted+=(mosquitto); fi
        if [[ $packaged ]]; then wanted+=(python3-numpy python3-cryptography python3-yaml); fi
    fi
    if [[ $source == git+* ]]; then wanted+=(git); fi
    for package in "${wanted[@]}"; do
        [[ $(dpkg-query -Wf '${Status}' "$package" 2>/dev/null) == *" installed" ]] ||
            missing+=("$package")
    done
    if ((${#missing[@]} == 0)); then
        return
    elif [[ $root ]] || ! command -v apt-get >/dev/null; then
        echo "Not installing these system packages: ${missing[*]}"
    elif [[ $termux ]]; then
        pkg install -y "${missing[@]}"
    else
        apt-get update -q
        DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${missing[@]}"
    fi
}

pip() {
    "$venv/bin/python" -I -m pip --quiet --disable-pip-version-check --no-cache-dir "$@"
}

# The program belongs to root, so that its owner cannot borrow the service's privilege.
install_program() {
    local version binary=(--only-binary :all:)
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        fail "flocate needs Python 3.10 or later. Upgrade to Pi OS bookworm or JetPack 6."
    version=$(python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    [[ -d $venv/lib/python$version/site-packages/pip ]] ||
        python3 -m venv --clear ${packaged:+--system-site-packages} "$venv"

    # PyYAML has no wheel for Android, but builds without its extension.
    if [[ $termux ]]; then binary=(--prefer-binary); fi
    pip wheel --no-deps --wheel-dir "$scratch" "$source"
    wheel=$(echo "$scratch"/flocate-*.whl)
    [[ -f $wheel ]] || fail "$source is not flocate. Check --from."
    if [[ $role == agent ]]; then
        pip install "${binary[@]}" "$wheel"
    else
        pip install "${binary[@]}" "${wheel}[coordinator]"
    fi
    pip install --force-reinstall --no-deps "$wheel" # its code may differ under the same version
    mkdir -p "$bin"
    ln -sfn "$venv/bin/flocate" "$bin/flocate"
}

# Sets the first runtime that installs and loads, unless the profile names its own.
install_runtime() {
    runtime=numpy
    if grep -q '^runtime:' "$here/profiles/$profile.yaml"; then
        runtime=""
    elif [[ $termux ]]; then
        [[ $root ]] || pkg install -y python-tflite-runtime || true
        if loads tflite_runtime; then runtime=tflite; fi
    elif try_runtime litert ai-edge-litert ai_edge_litert; then
        runtime=litert
    elif try_runtime tflite tflite-runtime tflite_runtime; then
        runtime=tflite
    fi
}

loads() {
    "$venv/bin/python" -I -c "import $1.interpreter" 2>/dev/null
}

try_runtime() {
    local extra=$1 package=$2 module=$3
    pip install --only-binary :all: "${wheel}[$extra]" 2>/dev/null || return
    loads "$module" && return
    pip uninstall --yes "$package"
    return 1
}

# Files in the owner's home are written as the owner, never through their links as root.
as_owner() {
    if [[ $EUID == 0 && ! $termux ]]; then runuser -u "$user" -- "$@"; else "$@"; fi
}

install_profile() {
    local settings=$state/device/agent.yaml
    if [[ $root && ! -d $home ]]; then install -d -o "$user" "$home"; fi
    as_owner install -d -m 700 "$state" "$state/device"
    cp "$here/profiles/$profile.yaml" "$scratch/settings"
    if [[ $runtime ]]; then echo "runtime: $runtime" >>"$scratch/settings"; fi
    if [[ ! -e $settings ]]; then
        as_owner dd of="$settings" status=none <"$scratch/settings"
        as_owner chmod 600 "$settings" # it may come to hold a broker's password
        echo "Wrote the $profile profile${runtime:+, with the $runtime runtime,} to $settings"
    elif ! cmp -s "$settings" "$scratch/settings"; then
        echo "Kept your $settings; delete it and run this again for the $profile profile"
    fi
}

# place MODE TEMPLATE DESTINATION
place() {
    sed -e "s|@USER@|$user|g; s|@HOME@|$state|g; s|@FLOCATE@|$venv/bin/flocate|g" \
        -e "s|@LOGS@|$prefix/var/log/sv/flocate-agent|g; 1s|^#!/bin/sh|#!$(command -v sh)|" \
        "$here/$2" >"$scratch/placed"
    install -D -m "$1" "$scratch/placed" "$3"
}

systemd_is_live() {
    [[ ! $root && -d /run/systemd/system ]]
}

install_systemd_service() {
    local unit=flocate-$role.service units=$root/etc/systemd/system
    place 644 "systemd/$unit" "$units/$unit"
    place 644 systemd/hardening.conf "$units/$unit.d/hardening.conf"
    place 644 systemd/journald@flocate.conf "$root/etc/systemd/journald@flocate.conf"
    systemctl --quiet ${root:+--root "$root"} enable "$unit"
    if systemd_is_live; then
        systemctl daemon-reload
        systemctl restart "$unit"
    fi
}

install_termux_service() {
    local service=$prefix/var/service/flocate-agent
    place 755 termux/log "$service/log/run"
    place 755 termux/finish "$service/finish"
    place 755 termux/run "$service/run"
    [[ $root ]] || sv restart "$service" >/dev/null 2>&1 ||
        echo "Close Termux and open it again: the agent starts with it."
}

remove_all() {
    local unit
    if [[ $termux ]]; then
        [[ $root ]] || sv force-shutdown "$prefix/var/service/flocate-agent" >/dev/null || true
        rm -rf "$prefix/var/service/flocate-agent" "$prefix/var/log/sv/flocate-agent"
    else
        for unit in "$root"/etc/systemd/system/flocate-{agent,coordinator}.service; do
            [[ -f $unit ]] || continue
            if systemd_is_live; then systemctl stop "${unit##*/}"; fi
            systemctl --quiet ${root:+--root "$root"} disable "${unit##*/}"
            rm -rf "$unit" "$unit.d"
        done
        rm -f "$root/etc/systemd/journald@flocate.conf"
        if systemd_is_live; then systemctl daemon-reload; fi
    fi
    rm -rf "$venv" "$bin/flocate"
    echo "Removed flocate. Surveys and settings are still in $state"
}

read_options "$@"
inspect_device
if [[ $remove ]]; then
    remove_all
    exit
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
install_packages
echo "Installing flocate in $venv"
install_program
if [[ $role == coordinator ]]; then
    install_systemd_service
    echo "Done. If there is no site yet: flocate init, then sudo systemctl start flocate-coordinator"
else
    install_runtime
    install_profile
    if [[ $termux ]]; then install_termux_service; else install_systemd_service; fi
    echo "Done. Next: flocate doctor"
fi
