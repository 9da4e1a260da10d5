// How a screen is divided, from its size alone: no board is named here.
#pragma once

#include "screens/view.h"

// Upright on a small panel: one column, smaller type.
bool layout_is_narrow(const view_t *view);
// Tall and wide enough for a card to leave the header in sight.
bool layout_is_roomy(const view_t *view);
int layout_margin(const view_t *view);

// From the top: the header (or, when the gateway is silent, the banner), the body, and a warning if there is one.
rect_t layout_header(const view_t *view);
rect_t layout_body(const view_t *view);
rect_t layout_warning(const view_t *view);

#define LARGE_ROW_HEIGHT 64

int layout_row_capacity(const view_t *view);
int layout_rows_per_page(const view_t *view, int sessions);
rect_t layout_row(const view_t *view, int index);
