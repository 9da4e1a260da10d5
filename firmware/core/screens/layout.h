// How a screen is divided. It follows from the panel's size, so a new ESP32 board needs no change here.
#pragma once

#include "screens/view.h"

// True for a small panel in portrait, which gets one column and smaller fonts.
bool layout_is_narrow(const view_t *view);
// True when the panel is large enough to show the header above a card.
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
