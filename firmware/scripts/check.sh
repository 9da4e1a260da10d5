#!/usr/bin/env bash
# `npm run check:firmware`: the checks that are too slow for `npm test`, or need tools that only CI should have to install.
set -euo pipefail
shopt -s extglob
cd "$(dirname "$0")/.."

STATIC_RAM_LIMIT=65536
# ESP-IDF and the ESP32 glue, on the C6, whose image is the largest: a linked image of at most 68.5% of its slot, less
# the 436,245 bytes that this script counted for the core in it.
PLATFORM_BYTES=956000
SLOT_LIMIT_PERCENT=90
FUZZ_SEED=${FUZZ_SEED:-2}
FUZZ_ROUNDS=${FUZZ_ROUNDS:-100000}

handwritten=(core/*.c core/*/*.c)
core=("${handwritten[@]}" core/*/generated/*.c)
tests=(test/core/*.c host/virtual_panel.c)
work=$PWD/build/check
riscv=(riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 --specs=picolibc.specs -std=c11 -Os -Wall -Wextra -Werror
  -Wno-missing-field-initializers -Icore -Ihost -isystem "$work/cjson")

step() { printf '\n== %s\n' "$1"; }
fail() {
  echo "$1" >&2
  exit 1
}

# Debian builds cJSON for this machine only, so RISC-V needs its source package. apt runs on a private copy of its
# source lists, to leave the system's unchanged.
fetch_cjson() (
  [[ -f $work/cjson/cJSON.c ]] && return
  mkdir -p "$work"/apt/{parts,lists/partial,cache} "$work/cjson"
  cd "$work/apt"
  for list in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
    [[ -f $list ]] && sed -E 's/^(Types: )?deb( |$)/\1deb-src\2/' "$list" >"parts/${list##*/}"
  done
  apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/parts"
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" source --download-only cjson
  tar -xf cjson_*.orig.tar.* -C ../cjson --strip-components=1 --wildcards '*/cJSON.[ch]'
  rm -r "$work/apt"
)

node ../scripts/debian-packages.mjs packages.txt packages-ci.txt
mkdir -p "$work/objects"

step "clang-format"
clang-format --dry-run --Werror "${handwritten[@]}" core/{,!(generated)/}*.h {esp32,host,test/core}/*.[ch]

step "cppcheck"
cppcheck --quiet --error-exitcode=1 --std=c11 --enable=warning,portability,performance --inline-suppr \
  -Icore -Ihost -DBOARD_NAME='"cyd"' "${handwritten[@]}" esp32/*.c host/*.c

step "The core's tests under ASan and UBSan"
program=$(node --import tsx --input-type=module -e 'console.log((await import("./scripts/build.ts")).buildCoreTests())')
"$program" >"$work/host.txt" || fail "$(tail -n 2 "$work/host.txt")"
echo "$(grep -c '^ok ' "$work/host.txt") passed."

step "Fuzzing: seed $FUZZ_SEED, $FUZZ_ROUNDS rounds"
"$program" --fuzz "$FUZZ_SEED" "$FUZZ_ROUNDS"

step "The core's memory on 32-bit RISC-V"
fetch_cjson
rm -f "$work"/objects/*.o
for source in "${core[@]}"; do
  "${riscv[@]}" -Wshadow -Wvla -Wstack-usage=3072 -c "$source" -o "$work/objects/$(basename "$source" .c).o"
done
ram=$(riscv64-unknown-elf-size --totals "$work"/objects/*.o | awk 'END { print $2 + $3 }')
echo "$ram bytes of static RAM, of $STATIC_RAM_LIMIT."
((ram <= STATIC_RAM_LIMIT)) || fail "The core is over its limit."
image=$(riscv64-unknown-elf-size --totals "$work"/objects/*.o | awk "END { print $PLATFORM_BYTES + \$1 + \$2 }")
slot=$(($(awk -F ' *, *' '$2 == "app" { print $5; exit }' partitions.csv)))
echo "An image of about $image bytes, which is $((100 * image / slot))% of its slot."
((100 * image < SLOT_LIMIT_PERCENT * slot)) || fail "The image must stay under $SLOT_LIMIT_PERCENT% of its slot."
if riscv64-unknown-elf-nm --undefined-only "$work"/objects/*.o | grep -wE 'malloc|calloc|realloc|strn?dup'; then
  fail "The core must not use the heap."
fi

step "The core's tests on 32-bit RISC-V, under QEMU"
"${riscv[@]}" --oslib=semihost --crt0=semihost -o "$work/tests.elf" "${tests[@]}" "$work"/objects/*.o "$work/cjson/cJSON.c" \
  -Wl,--defsym=__flash=0x80000000,--defsym=__flash_size=0x200000 \
  -Wl,--defsym=__ram=0x80200000,--defsym=__ram_size=0x400000,--defsym=__stack_size=0x40000
timeout 900 qemu-system-riscv32 -machine virt -bios none -display none -serial none -monitor none -nic none \
  -chardev "file,id=output,path=$work/riscv.txt" -semihosting-config enable=on,chardev=output,arg= \
  -kernel "$work/tests.elf" || fail "$(tail -n 2 "$work/riscv.txt")"
diff <(grep '^scene/' "$work/host.txt") <(grep '^scene/' "$work/riscv.txt") || fail "RISC-V draws other pixels."
echo "$(grep -c '^ok ' "$work/riscv.txt") passed, and $(grep -c '^scene/' "$work/riscv.txt") screens match this machine's."
