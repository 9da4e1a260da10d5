#!/usr/bin/env bash
# After `pio run`: one image for each board that was built, to be written at offset 0. Needs esptool 5.
set -euo pipefail
folder=${1:?Usage: merge-images.sh FOLDER, from the folder that has platformio.ini}
mkdir -p "$folder"

setting() { sed -n "s/^CONFIG_$1=//p" "sdkconfig.$board" | tr -d '"'; }
application_offset=$(awk -F ' *, *' '$2 == "app" { print $4; exit }' firmware/partitions.csv)

for build in .pio/build/*/; do
  board=$(basename "$build")
  esptool --chip "$(setting IDF_TARGET)" merge-bin --output "$folder/agentbeacon-$board.bin" \
    "$(setting BOOTLOADER_OFFSET_IN_FLASH)" "$build/bootloader.bin" \
    "$(setting PARTITION_TABLE_OFFSET)" "$build/partitions.bin" \
    "$application_offset" "$build/firmware.bin"
done

# The images hold the Inter typeface, whose licence goes with it.
cp firmware/OFL.txt "$folder/Inter-OFL.txt"
(cd "$folder" && sha256sum agentbeacon-*.bin >SHA256SUMS)
