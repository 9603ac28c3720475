/* The core's MQTT client, on the world's radio. */
#ifndef RADIO_H
#define RADIO_H

#include "judder_mqtt.h"

judder_mqtt_client radio_client(void);

#endif
