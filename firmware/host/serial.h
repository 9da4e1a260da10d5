// The simulator's serial port, and its log, which also goes to standard error.
#pragma once

void serial_open(const char *path);
void serial_poll(void);
