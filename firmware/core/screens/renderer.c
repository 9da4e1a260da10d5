#include "screens/renderer.h"

#include "base/hash.h"
#include "screens/screen.h"

void renderer_configure(renderer_t *renderer, const board_t *board, const look_t *look) {
  renderer->panel = panel_configure(board, look);
  renderer->painted = false;
  // Use tiles of half the width when the table of hashes has room for them, as on a small panel. With whole tiles, a
  // ticking time would redraw too large a share of such a panel.
  int strips = (renderer->panel.height + TILE - 1) / TILE, narrow = TILE / 2;
  renderer->tile_width = strips * ((renderer->panel.width + narrow - 1) / narrow) <= MOST_TILES ? narrow : TILE;
}

static uint32_t hash_tile(const canvas_t *canvas, int left, int width) {
  uint32_t hash = HASH_START;
  int right = min_int(left + width, canvas->width);
  for (int y = 0; y < canvas->rows; y++)
    for (int x = left; x < right; x++) hash = hash_add(hash, canvas->pixels[y * canvas->width + x]);
  return hash;
}

static void send_run(renderer_t *renderer, const canvas_t *canvas, int left, int right) {
  if (left >= right) return;
  panel_select(&renderer->panel, left, canvas->top, right - left, canvas->rows);
  size_t length = 0;
  for (int y = 0; y < canvas->rows; y++) {
    for (int x = left; x < right; x++) {
      uint16_t pixel = canvas->pixels[y * canvas->width + x];
      renderer->outgoing[length++] = (uint8_t)(pixel >> 8);
      renderer->outgoing[length++] = (uint8_t)pixel;
    }
  }
  panel_write(renderer->outgoing, length);
}

void renderer_draw(renderer_t *renderer, const view_t *view) {
  const panel_t *panel = &renderer->panel;
  uint32_t *known = renderer->tile_hashes;
  for (int top = 0; top < panel->height; top += TILE) {
    canvas_t canvas = {renderer->strip, panel->width, top, min_int(TILE, panel->height - top)};
    screen_draw(&canvas, view);
    int run_start = 0;
    for (int x = 0; x < panel->width; x += renderer->tile_width, known++) {
      uint32_t hash = hash_tile(&canvas, x, renderer->tile_width);
      if (renderer->painted && hash == *known) {
        send_run(renderer, &canvas, run_start, x);
        run_start = x + renderer->tile_width;
      }
      *known = hash;
    }
    send_run(renderer, &canvas, run_start, panel->width);
  }
  if (!renderer->painted) panel_show();
  renderer->painted = true;
}
