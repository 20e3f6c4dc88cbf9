#!/bin/sh
# Rebuilds the shipped page model from a corpus and Debian's translations, and measures its recipe.
# Usage, on Debian 12: tools/rebuild_model.sh CORPUS [FOLDER]. The packages are unpacked in FOLDER, not installed.
set -eu
corpus=$1
catalogues=${2:-${TMPDIR:-/tmp}/saba-catalogues}
root=$(dirname "$0")/..
data=$root/src/saba/verdict/data

mkdir -p "$catalogues"
for package in cacti chromium-l10n dokuwiki epiphany-browser-data ikiwiki kio konqueror libglib2.0-data \
    libgtk-3-common libsoup-3.0-common mediawiki phpmyadmin python3-django python3-django-allauth \
    python3-django-horizon python3-django-postorius sympa wget wordpress-l10n yelp zabbix-frontend-php
do
    [ -d "$catalogues/$package" ] || (
        cd "$catalogues"
        apt-get download "$package"
        dpkg -x "$package"_*.deb "$package"
        rm "$package"_*.deb
    )
done
python -m saba train "$corpus" --catalogues "$catalogues" -o "$data/default.saba"
python "$root/benchmarks/model_card.py" --corpus "$corpus" --catalogues "$catalogues" --rates "$data/error_rates.json"
