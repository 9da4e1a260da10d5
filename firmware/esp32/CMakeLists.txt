# Listed, not globbed: PlatformIO runs CMake again only when this file changes.
idf_component_register(
  SRCS
    inputs.c main.c mqtt.c pwm_lights.c serial.c spi_panel.c storage.c wifi.c
    ../core/app.c
    ../core/base/board.c ../core/base/clock.c ../core/base/log.c ../core/base/settings.c
    ../core/draw/canvas.c ../core/draw/generated/icons.c ../core/draw/panel.c
    ../core/model/button.c ../core/model/feed.c ../core/model/link.c ../core/model/message.c ../core/model/payload.c
    ../core/model/sessions.c
    ../core/provision/improv.c ../core/provision/provision.c ../core/provision/usb_feed.c
    ../core/screens/card.c ../core/screens/choose.c ../core/screens/layout.c ../core/screens/lights.c
    ../core/screens/list.c ../core/screens/notice.c ../core/screens/renderer.c ../core/screens/screen.c
    ../core/screens/session_names.c ../core/screens/style.c ../core/screens/test_pattern.c ../core/screens/view.c
    ../core/screens/header.c
    ../core/text/cjk.c ../core/text/generated/cjk_glyphs.c
    ../core/text/font.c ../core/text/generated/fonts.c ../core/text/text.c
  PRIV_INCLUDE_DIRS ../core
  PRIV_REQUIRES
    esp-tls esp_driver_gpio esp_driver_ledc esp_driver_spi esp_driver_uart esp_driver_usb_serial_jtag esp_event esp_lcd
    esp_netif esp_timer esp_wifi json mbedtls mqtt nvs_flash
)
target_compile_definitions(${COMPONENT_LIB} PRIVATE BOARD_NAME="${AGENTBEACON_BOARD}")
