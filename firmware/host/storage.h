// The simulated flash: a file that holds the same bytes as a real display stores.
#pragma once

// With no path, settings last until the simulator exits.
void storage_open(const char *path);
