// Chooses which screen to show, and which sessions are on it.
#pragma once

#include "screens/view.h"

// Before the call, set the view's `board`, `width`, `height` and wanted `page`. This fills in the rest.
void choose_view(view_t *view, const feed_t *feed, const link_t *link, uptime_t now);
