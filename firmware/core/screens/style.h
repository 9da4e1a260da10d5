// The colours, icons and choice of font that all screens share.
#pragma once

#include "draw/canvas.h"
#include "generated/contract.h"

// Cheap panels show nothing useful between black and about 0x10, so the background is black and rows are above 0x10.
#define COLOUR_GROUND 0x000000
#define COLOUR_ROW 0x182028
#define COLOUR_TEXT 0xf4f7fb
#define COLOUR_DETAIL 0xa8b4c4
#define COLOUR_FAINT 0x687484

colour_t status_colour(status_t status);
icon_t status_icon(status_t status);
// The baseline that centres a line's capitals on `middle`.
int baseline_at(const font_t *font, int middle);
// The first of `fonts`, which ends in NULL, in which `text` fits; failing that, the last.
const font_t *largest_fitting(const font_t *const *fonts, const char *text, int room);
