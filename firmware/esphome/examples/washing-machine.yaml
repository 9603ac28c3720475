# A washing machine that says when it has finished. Fix an MPU6050 to its side or top.
# Press Learn, and a minute later start the programme that you use most. Learning should outlast it.
# A spin that comes only once in that time looks like a fault, so press Accept during the next one.
# Home Assistant sends the notification only once you allow this device to perform actions, in its ESPHome settings.
esphome:
  name: washing-machine
  friendly_name: Washing machine

esp32:
  variant: esp32

wifi:
  ssid: !secret wifi_ssid
  password: !secret wifi_password

api:
  encryption:
    key: !secret api_key

ota:
  platform: esphome
  password: !secret ota_password

logger:

external_components:
  source:
    type: local
    path: ..  # judder's firmware/esphome; docs/esphome.md has the form for a git URL

i2c:
  sda: GPIO21
  scl: GPIO22
  frequency: 400kHz

judder:
  address: 0x68
  learn_time: 3h
  running:
    id: drum_turning

binary_sensor:
  - platform: template
    name: Washing
    device_class: running
    lambda: |-
      if (!id(drum_turning).has_state()) return {};
      return id(drum_turning).state;
    filters:
      - delayed_off: 10min  # longer than the programme's longest soak
      - delayed_on: 20min   # those ten and ten more, so that loading it is not taken for a wash
    on_release:
      - homeassistant.action:
          action: notify.notify
          data:
            message: The washing has finished.
