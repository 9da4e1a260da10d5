// Draws a view strip by strip, and sends the panel only the tiles whose pixels changed.
#pragma once

#include "draw/panel.h"
#include "screens/view.h"

#define TILE 8
#define LONGEST_SIDE 320
#define MOST_TILES (320 * 240 / (TILE * TILE))

typedef struct {
  panel_t panel;
  int tile_width;
  bool painted; // a whole picture has been sent, so `tile_hashes` matches the panel
  uint32_t tile_hashes[MOST_TILES];
  uint16_t strip[LONGEST_SIDE * TILE];
  _Alignas(4) uint8_t outgoing[LONGEST_SIDE * TILE * 2]; // read by DMA while the next strip is drawn
} renderer_t;

// Sets the panel's rotation and colours. The next draw sends everything.
void renderer_configure(renderer_t *renderer, const board_t *board, const look_t *look);
void renderer_draw(renderer_t *renderer, const view_t *view);
