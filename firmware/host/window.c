#include "window.h"

#include "fail.h"
#include "hardware.h"
#include "monotonic.h"
#include <SDL.h>

#define SCALE 2

static SDL_Window *window;
static SDL_Renderer *renderer;
static SDL_Texture *texture;
static picture_t picture;

bool window_open(const board_t *board) {
  char title[64];
  snprintf(title, sizeof title, "AgentBeacon: %s", board->name);
  SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
  // With no desktop, SDL falls back to a driver that shows nothing.
  bool desktop = SDL_Init(SDL_INIT_VIDEO) == 0 && strcmp(SDL_GetCurrentVideoDriver(), "offscreen") != 0 &&
                 strcmp(SDL_GetCurrentVideoDriver(), "dummy") != 0;
  if (desktop)
    window = SDL_CreateWindow(title, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, SCALE * board->rows,
                              SCALE * board->columns, SDL_WINDOW_RESIZABLE);
  if (window) renderer = SDL_CreateRenderer(window, -1, 0);
  if (!renderer) fputs("No desktop was found, so there is no window. Type `screenshot FILE` for a picture.\n", stderr);
  return renderer != NULL;
}

static void present(void) {
  int old_width = picture.width;
  virtual_panel_picture(&hardware.panel, &picture);
  if (picture.width != old_width) {
    if (texture) SDL_DestroyTexture(texture);
    texture =
        SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGB24, SDL_TEXTUREACCESS_STATIC, picture.width, picture.height);
    if (!texture) sim_fail("cannot draw in the window: %s.", SDL_GetError());
    SDL_SetWindowSize(window, SCALE * picture.width, SCALE * picture.height);
    SDL_RenderSetLogicalSize(renderer, picture.width, picture.height);
  }
  // Apply gamma: a backlight's PWM duty is linear in light, and a monitor's RGB values are not.
  Uint8 light = (Uint8)(255 * SDL_pow(hardware.backlight / 100.0, 1 / 2.2));
  SDL_SetTextureColorMod(texture, light, light, light);
  SDL_UpdateTexture(texture, NULL, picture.rgb, 3 * picture.width);
  SDL_RenderClear(renderer);
  SDL_RenderCopy(renderer, texture, NULL, NULL);
  SDL_RenderPresent(renderer);
}

bool window_update(bool *pressed) {
  static uint32_t shown_pixels, clicked_at;
  static uint8_t shown_backlight;
  bool exposed = false;
  for (SDL_Event event; SDL_PollEvent(&event);) {
    if (event.type == SDL_QUIT) return false;
    if (event.type == SDL_WINDOWEVENT) exposed = true;
    if (event.type == SDL_MOUSEBUTTONDOWN || (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_SPACE))
      clicked_at = sim_milliseconds();
  }
  // Stretch a click to 80 ms. A tap on a touchpad is shorter than any real press, and would be taken for a bounce.
  *pressed = sim_milliseconds() - clicked_at < 80 || SDL_GetMouseState(NULL, NULL) != 0 ||
             SDL_GetKeyboardState(NULL)[SDL_SCANCODE_SPACE];
  if (exposed || shown_pixels != hardware.panel.pixels_written || shown_backlight != hardware.backlight) present();
  shown_pixels = hardware.panel.pixels_written;
  shown_backlight = hardware.backlight;
  return true;
}
