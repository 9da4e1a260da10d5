#include "screens/notice.h"

#include "screens/layout.h"
#include "screens/style.h"
#include <stdio.h>

#define PROVISION "agentbeacon provision"
#define DISPLAY "agentbeacon display"

typedef struct {
  icon_t icon;
  colour_t colour;
  const char *title;
  char detail[160];
  const char *command; // to run on the computer that the display is plugged into
} notice_t;

static void quote_network(char *out, size_t size, const view_t *view) {
  char name[100];
  text_clean(name, sizeof name, view->network);
  snprintf(out, size, "“%s”", name);
}

static void name_way_to_gateway(char *out, size_t size, const view_t *view) {
  if (link_relies_on_usb(view->link))
    snprintf(out, size, "over USB");
  else
    snprintf(out, size, "%s:%u", view->link->broker->host, (unsigned)view->link->broker->port);
}

static notice_t notice_for(const view_t *view) {
  colour_t busy = status_colour(STATUS_WORKING), wrong = status_colour(STATUS_FAILED);
  notice_t notice;
  switch (view->screen) {
  case SCREEN_JOINING: notice = (notice_t){ICON_WIFI, busy, "Joining Wi-Fi", "", NULL}; break;
  case SCREEN_WRONG_PASSWORD: notice = (notice_t){ICON_LOCK, wrong, "Wrong password", "", PROVISION}; break;
  case SCREEN_NO_NETWORK: notice = (notice_t){ICON_WIFI, wrong, "Wi-Fi not found", "", PROVISION}; break;
  case SCREEN_REFUSED: return (notice_t){ICON_KEY, wrong, "Token refused", "Get a new one with", PROVISION};
  case SCREEN_AWAITING_USB: return (notice_t){ICON_PLUG, busy, "No USB feed", "On the computer, run", DISPLAY};
  case SCREEN_CONNECTING:
    notice = (notice_t){ICON_BEACON, busy, "Finding gateway", "", NULL};
    name_way_to_gateway(notice.detail, sizeof notice.detail, view);
    return notice;
  case SCREEN_IDLE:
    notice = (notice_t){ICON_BEACON, COLOUR_FAINT, "Nothing running", "", NULL};
    // If messages were skipped, say so: one of them may have been a session that needs the person.
    if (view->skipped)
      snprintf(notice.detail, sizeof notice.detail, "Unreadable messages: %lu", (unsigned long)view->skipped);
    return notice;
  default: return (notice_t){ICON_PLUG, busy, "Not set up", "Plug in by USB and run", PROVISION};
  }
  quote_network(notice.detail, sizeof notice.detail, view);
  return notice;
}

static int draw_block(canvas_t *canvas, pen_t pen, const char *text, rect_t area, int most_lines) {
  area.height = paragraph_height(pen.font, paragraph_lines(pen.font, text, area.width, most_lines));
  canvas_paragraph(canvas, pen, text, area, ALIGN_CENTRE);
  return area.height;
}

// Draws from `top` down, and returns the height.
static int draw_stack(canvas_t *canvas, const view_t *view, const notice_t *notice, int top) {
  bool narrow = layout_is_narrow(view), tall = view->height >= 200 && view->width > 150;
  int gap = tall ? 16 : view->height > 150 ? 12 : 9, lines = narrow ? 2 : 1;
  bool crowded = !tall && (notice->command || view->screen == SCREEN_IDLE);
  const font_t *icons = crowded || view->height < 150 ? &icons_large : &icons_huge;
  const font_t *detail = view->width >= 300 ? &font_body : &font_small;
  int margin = narrow ? 6 : 10;
  rect_t area = {margin, top, view->width - 2 * margin, 0};

  canvas_icon(canvas, (pen_t){icons, notice->colour}, notice->icon, (view->width - icons->cap_height) / 2,
              top + icons->cap_height / 2);
  area.y += icons->cap_height + gap;
  const font_t *title =
      largest_fitting((const font_t *const[]){&font_title, &font_strong, NULL}, notice->title, area.width);
  pen_t title_pen = {title, view->screen == SCREEN_IDLE ? COLOUR_DETAIL : COLOUR_TEXT};
  area.y += draw_block(canvas, title_pen, notice->title, area, lines);
  if (notice->detail[0]) {
    area.y += gap + 2;
    area.y += draw_block(canvas, (pen_t){detail, COLOUR_DETAIL}, notice->detail, area, lines);
  }
  if (notice->command) {
    int pad = tall ? 10 : 7, width = min_int(text_width(detail, notice->command) + 28, area.width);
    int height = paragraph_height(detail, paragraph_lines(detail, notice->command, width - 8, lines)) + 2 * pad;
    rect_t chip = {(view->width - width) / 2, area.y + gap - 1, width, height};
    canvas_fill(canvas, chip, 8, colour_mix(COLOUR_ROW, COLOUR_FAINT, 15));
    draw_block(canvas, (pen_t){detail, COLOUR_TEXT}, notice->command,
               (rect_t){chip.x + 4, chip.y + pad - 1, width - 8, 0}, lines);
    area.y = chip.y + height;
  }
  return area.y - top;
}

void draw_notice(canvas_t *canvas, const view_t *view) {
  notice_t notice = notice_for(view);
  // Drawing on a canvas with no rows only measures.
  canvas_t nowhere = {NULL, 0, 0, 0};
  int height = draw_stack(&nowhere, view, &notice, 0);
  draw_stack(canvas, view, &notice, (layout_warning(view).y - height) / 2);
}

static bool lacks_wifi(const view_t *view) {
  return view->link->wifi.state != HOP_UP && !link_relies_on_usb(view->link);
}

// When there are no sessions to list under the banner, name the network or the broker that the display is trying.
static void draw_still_trying(canvas_t *canvas, const view_t *view, int top) {
  char place[160];
  bool stopped = view->link->usb == USB_STOPPED;
  (lacks_wifi(view) ? quote_network : name_way_to_gateway)(place, sizeof place, view);
  const font_t *font = view->width >= 300 ? &font_body : &font_small;
  int baseline = top + (view->height - top - paragraph_height(font, 2)) / 2 + font->cap_height;
  canvas_centred(canvas, (pen_t){font, 0x808080}, stopped ? "Waiting for" : "Still trying", 4, baseline,
                 view->width - 8);
  canvas_centred(canvas, (pen_t){font, 0xb0b0b0}, stopped ? "the computer" : place, 4, baseline + line_pitch(font),
                 view->width - 8);
}

// The banner for a silent gateway. It is light grey, so as to look like neither the dark list nor an amber card.
void draw_silence(canvas_t *canvas, const view_t *view) {
  rect_t banner = layout_header(view);
  bool narrow = layout_is_narrow(view);
  if (view->session_count == 0) draw_still_trying(canvas, view, banner.height);
  if (!canvas_touches(canvas, banner)) return;
  canvas_fill(canvas, banner, 0, 0xc8c8c8);

  const char *title = lacks_wifi(view) ? "No Wi-Fi" : "No gateway";
  if (view->link->usb == USB_STOPPED) title = narrow ? "No feed" : "No USB feed";
  char since[64];
  label_t time = view->last_heard ? label_time_of_day(view->last_heard, view->utc_offset) : (label_t){"start-up"};
  if (view->last_heard && !view->now)
    snprintf(since, sizeof since, "since %s", time.text);
  else
    snprintf(since, sizeof since, "since %s (%s)", time.text, label_brief(view->silent_for).text);

  const font_t *icons = banner.width >= 300 && banner.height >= 72 ? &icons_huge : &icons_large;
  pen_t first = {narrow ? &font_strong : &font_title, 0x000000}, second = {&font_small, 0x282828};
  if (banner.width >= 300) second.font = &font_body;
  int x = narrow ? 8 : 12 + view->board->corner_inset, middle = banner.y + banner.height / 2;
  if (!narrow) {
    canvas_icon(canvas, (pen_t){icons, first.colour}, ICON_UNREACHABLE, x, middle);
    x += icons->cap_height + 12;
  }
  int room = banner.width - x - 4, below = paragraph_height(second.font, paragraph_lines(second.font, since, room, 2));
  int baseline = middle - (first.font->cap_height + 11 + below) / 2 + first.font->cap_height;
  canvas_text(canvas, first, title, x, baseline, room);
  canvas_paragraph(canvas, second, since, (rect_t){x, baseline + 11, room, below}, ALIGN_LEFT);
}
