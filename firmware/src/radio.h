// Wi-Fi and MQTT through ESP-IDF's own clients.
#pragma once

#include "judder_mqtt.h"

// Waits until the job is done or has failed, which may take a minute. One task makes every call.
judder_mqtt_outcome do_job(const judder_mqtt_job &job);
