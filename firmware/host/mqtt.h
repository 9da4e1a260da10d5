// The simulator's connection to a real broker, through libmosquitto.
#pragma once

// For poll(). -1 when there is no connection.
int mqtt_socket(void);
void mqtt_poll(void);
