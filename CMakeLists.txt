# The display's firmware, as ESP-IDF sees it. PlatformIO runs this; see platformio.ini.
cmake_minimum_required(VERSION 3.16)

# Only the firmware and what it requires. PlatformIO reads its compiler flags from a component of its own.
set(COMPONENTS esp32 __pio_env)

# Otherwise ESP-IDF asks git, and an installed package is no repository.
file(STRINGS firmware/core/generated/contract.h version_line REGEX "FIRMWARE_VERSION")
string(REGEX MATCH "[0-9][^\"]*" PROJECT_VER "${version_line}")

include($ENV{IDF_PATH}/tools/cmake/project.cmake)
project(agentbeacon)
