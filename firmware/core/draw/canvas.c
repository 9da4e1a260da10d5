#include "draw/canvas.h"

#include "text/cjk.h"

#define SOLID 15

colour_t colour_mix(colour_t from, colour_t to, int percent) {
  colour_t mixed = 0;
  for (int shift = 0; shift < 24; shift += 8) {
    int a = (from >> shift) & 0xff, b = (to >> shift) & 0xff;
    mixed |= (colour_t)(a + (b - a) * percent / 100) << shift;
  }
  return mixed;
}

uint16_t colour_rgb565(colour_t colour) {
  return (uint16_t)((colour >> 8 & 0xf800) | (colour >> 5 & 0x07e0) | (colour >> 3 & 0x001f));
}

static void blend(canvas_t *canvas, int x, int y, uint16_t ink, int coverage) {
  if (x < 0 || x >= canvas->width || y < canvas->top || y >= canvas->top + canvas->rows) return;
  uint16_t *pixel = &canvas->pixels[(y - canvas->top) * canvas->width + x];
  if (coverage == SOLID) {
    *pixel = ink;
    return;
  }
  int rest = SOLID - coverage;
  int red = ((ink >> 11) * coverage + (*pixel >> 11) * rest + SOLID / 2) / SOLID;
  int green = ((ink >> 5 & 63) * coverage + (*pixel >> 5 & 63) * rest + SOLID / 2) / SOLID;
  int blue = ((ink & 31) * coverage + (*pixel & 31) * rest + SOLID / 2) / SOLID;
  *pixel = (uint16_t)(red << 11 | green << 5 | blue);
}

bool canvas_touches(const canvas_t *canvas, rect_t area) {
  return area.y < canvas->top + canvas->rows && area.y + area.height > canvas->top;
}

// How much of a pixel lies inside a rounded corner, from 4 x 4 samples. `across` and `down` are the pixel's distances
// from the rectangle's nearest edges.
static int corner_coverage(int across, int down, int radius) {
  int inside = 0;
  for (int sample = 0; sample < 16; sample++) {
    int dx = 8 * (radius - across) - 2 * (sample % 4) - 1, dy = 8 * (radius - down) - 2 * (sample / 4) - 1;
    inside += dx * dx + dy * dy <= 64 * radius * radius;
  }
  return inside * SOLID / 16;
}

void canvas_fill(canvas_t *canvas, rect_t area, int radius, colour_t colour) {
  uint16_t ink = colour_rgb565(colour);
  int right = area.x + area.width, bottom = area.y + area.height;
  for (int y = max_int(area.y, canvas->top); y < min_int(bottom, canvas->top + canvas->rows); y++) {
    int down = min_int(y - area.y, bottom - 1 - y);
    int corner = down < radius ? radius : 0;
    for (int across = 0; across < corner; across++) {
      int coverage = corner_coverage(across, down, radius);
      blend(canvas, area.x + across, y, ink, coverage);
      blend(canvas, right - 1 - across, y, ink, coverage);
    }
    uint16_t *row = &canvas->pixels[(y - canvas->top) * canvas->width];
    for (int x = max_int(area.x + corner, 0), end = min_int(right - corner, canvas->width); x < end; x++) row[x] = ink;
  }
}

static void draw_glyph(canvas_t *canvas, const glyph_t *glyph, int x, int baseline, colour_t colour) {
  rect_t box = {x + glyph->left, baseline - glyph->top, glyph->width, glyph->height};
  if (!canvas_touches(canvas, box)) return;
  uint16_t ink = colour_rgb565(colour);
  int first = (canvas->top - box.y) * box.width, last = first + canvas->rows * box.width, at = 0;
  for (const char *run = glyph->runs; *run && at < last; run++) {
    bool clear = *run < 'A', solid = !clear && *run < 'a';
    int end = at + (clear ? *run - '#' + 1 : solid ? *run - 'A' + 1 : 1);
    if (!clear)
      for (int i = max_int(at, first); i < end; i++)
        blend(canvas, box.x + i % box.width, box.y + i / box.width, ink, solid ? SOLID : *run - 'a' + 1);
    at = end;
  }
}

void canvas_icon(canvas_t *canvas, pen_t pen, icon_t icon, int x, int middle) {
  draw_glyph(canvas, &pen.font->glyphs[icon], x, middle + pen.font->cap_height / 2, pen.colour);
}

static void draw_cjk(canvas_t *canvas, pen_t pen, uint32_t code, int x, int baseline) {
  int side = pen.font->cjk_side, top = baseline - (side * 7 + 4) / 8; // an eighth of the square is under the baseline
  if (!canvas_touches(canvas, (rect_t){x, top, side, side})) return;
  cjk_bitmap_t bitmap;
  int bottom = min_int(canvas->top + canvas->rows - top, side);
  cjk_unpack(code, (bottom * CJK_SIDE + side - 1) / side, &bitmap);
  uint16_t ink = colour_rgb565(pen.colour);
  for (int y = max_int(canvas->top - top, 0); y < bottom; y++) {
    for (int across = 0; across < side; across++) {
      int coverage = cjk_coverage(&bitmap, side, across, y, SOLID);
      if (coverage > 0) blend(canvas, x + across, top + y, ink, coverage);
    }
  }
}

static void draw_line(canvas_t *canvas, pen_t pen, line_t line, int x, int baseline) {
  for (const char *at = line.start; at < line.end;) {
    uint32_t code = text_next(&at);
    if (is_cjk(code))
      draw_cjk(canvas, pen, code, x, baseline);
    else
      draw_glyph(canvas, font_glyph(pen.font, code), x, baseline, pen.colour);
    x += font_advance(pen.font, code);
  }
  if (line.ellipsis) draw_glyph(canvas, font_glyph(pen.font, ELLIPSIS), x, baseline, pen.colour);
}

int canvas_text(canvas_t *canvas, pen_t pen, const char *text, int x, int baseline, int room) {
  line_t line = text_fit(pen.font, text, room);
  draw_line(canvas, pen, line, x, baseline);
  return line.width;
}

void canvas_centred(canvas_t *canvas, pen_t pen, const char *text, int x, int baseline, int room) {
  line_t line = text_fit(pen.font, text, room);
  draw_line(canvas, pen, line, x + (room - line.width) / 2, baseline);
}

int canvas_right(canvas_t *canvas, pen_t pen, const char *text, int right, int baseline) {
  int width = text_width(pen.font, text);
  return canvas_text(canvas, pen, text, right - width, baseline, width);
}

int line_pitch(const font_t *font) {
  return font->cap_height * 5 / 3;
}

int paragraph_lines(const font_t *font, const char *text, int room, int most) {
  int lines = 0;
  for (; *text && lines < most; lines++) text_wrap(font, &text, room);
  return lines;
}

int paragraph_height(const font_t *font, int lines) {
  return lines > 0 ? font->cap_height + (lines - 1) * line_pitch(font) : 0;
}

void canvas_paragraph(canvas_t *canvas, pen_t pen, const char *text, rect_t area, align_t align) {
  int bottom = area.y + area.height, pitch = line_pitch(pen.font);
  for (int baseline = area.y + pen.font->cap_height; *text && baseline <= bottom; baseline += pitch) {
    bool last = baseline + pitch > bottom;
    line_t line = last ? text_fit(pen.font, text, area.width) : text_wrap(pen.font, &text, area.width);
    draw_line(canvas, pen, line, area.x + (align == ALIGN_CENTRE ? (area.width - line.width) / 2 : 0), baseline);
  }
}
