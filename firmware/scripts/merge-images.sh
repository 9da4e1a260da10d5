#!/usr/bin/env bash
# After `pio run`: one image for each board that was built, to be written at offset 0. Needs esptool 5.
set -euo pipefail
folder=${1:?Usage: merge-images.sh FOLDER, from the folder that has platformio.ini}
mkdir -p "$folder"

setting() { sed -n "s/^CONFIG_$1=//p" "sdkconfig.$board" | tr -d '"'; }
read -r application_offset slot < <(awk -F ' *, *' '$2 == "app" { print $4, $5; exit }' firmware/partitions.csv)

for build in .pio/build/*/; do
  board=$(basename "$build")
  if ((100 * $(wc -c <"$build/firmware.bin") >= 90 * slot)); then
    echo "The image for $board must stay under 90% of its slot, to leave room for later versions." >&2
    exit 1
  fi
  esptool --chip "$(setting IDF_TARGET)" merge-bin --output "$folder/agentbeacon-$board.bin" \
    "$(setting BOOTLOADER_OFFSET_IN_FLASH)" "$build/bootloader.bin" \
    "$(setting PARTITION_TABLE_OFFSET)" "$build/partitions.bin" \
    "$application_offset" "$build/firmware.bin"
done

# The images hold Inter and Noto Sans, whose licence goes with them.
cp firmware/OFL.txt "$folder/Fonts-OFL.txt"
(cd "$folder" && sha256sum agentbeacon-*.bin >SHA256SUMS)
