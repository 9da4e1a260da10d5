# Listed, not globbed: PlatformIO runs CMake again only when this file changes.
idf_component_register(
  SRCS
    inputs.c lamps.c main.c mqtt.c serial.c spi_panel.c storage.c wifi.c
    ../core/app.c ../core/board.c ../core/button.c ../core/canvas.c ../core/clock.c ../core/feed.c ../core/font.c
    ../core/improv.c ../core/layout.c ../core/lights.c ../core/link.c ../core/log.c ../core/message.c ../core/panel.c
    ../core/payload.c ../core/provision.c ../core/renderer.c ../core/screen_card.c ../core/screen_list.c
    ../core/screen_notice.c ../core/screen_pattern.c ../core/screens.c ../core/sessions.c ../core/settings.c
    ../core/text.c ../core/view.c ../core/generated/fonts.c ../core/generated/icons.c
  PRIV_INCLUDE_DIRS ../core
  PRIV_REQUIRES
    esp-tls esp_driver_gpio esp_driver_ledc esp_driver_spi esp_driver_uart esp_driver_usb_serial_jtag esp_event esp_lcd
    esp_netif esp_timer esp_wifi json mbedtls mqtt nvs_flash
)
target_compile_definitions(${COMPONENT_LIB} PRIVATE BOARD_NAME="${AGENTBEACON_BOARD}")
