// The I2C bus, the buzzer, the LED and the button. The legacy driver/i2c.h must stay out: beside this driver it aborts
// at boot.
#include "driver/gpio.h"
#include "driver/i2c_master.h"
#include "esp_rom_sys.h"
#include "options.h"
#include "port.h"

namespace {

constexpr auto sda_pin = gpio_num_t(JUDDER_SDA), scl_pin = gpio_num_t(JUDDER_SCL);
constexpr auto buzzer_pin = gpio_num_t(JUDDER_BUZZER), led_pin = gpio_num_t(JUDDER_LED);
constexpr auto button_pin = gpio_num_t(JUDDER_BUTTON);
constexpr int timeout_ms = 20;  // the longest transfer takes 3 ms

constexpr uint64_t bus_mask = pin_mask(sda_pin) | pin_mask(scl_pin),
                   alarm_mask = pin_mask(buzzer_pin) | pin_mask(led_pin);
static_assert(sda_pin >= 0 && scl_pin >= 0 && !((bus_mask | alarm_mask) & ~SOC_GPIO_VALID_OUTPUT_GPIO_MASK),
              "a pin does not exist on this chip, or is only an input");
static_assert((bus_mask | alarm_mask) ==
                  pin_mask(sda_pin) + pin_mask(scl_pin) + pin_mask(buzzer_pin) + pin_mask(led_pin),
              "two of SDA, SCL, the buzzer and the LED are on one pin");
constexpr bool has_button = button_pin >= 0 && !(pin_mask(button_pin) & (pin_mask(sda_pin) | alarm_mask));

i2c_master_bus_handle_t bus;     // null while the controller does not have the pins
i2c_master_dev_handle_t device;  // one handle serves every address
bool pins_are_gpio;

void configure(uint64_t pins, gpio_mode_t mode, gpio_pullup_t pull_up) {
  gpio_config_t config = {};
  config.pin_bit_mask = pins;
  config.mode = mode;
  config.pull_up_en = pull_up;
  ESP_ERROR_CHECK(gpio_config(&config));
}

void bus_open(void *) {
  if (bus) return;
  i2c_master_bus_config_t config = {};
  config.i2c_port = I2C_NUM_0;
  config.sda_io_num = sda_pin;
  config.scl_io_num = scl_pin;
  config.clk_source = I2C_CLK_SRC_DEFAULT;
  config.glitch_ignore_cnt = 7;
  config.flags.enable_internal_pullup = true;  // so that an empty bus reads as idle, not as stuck
  ESP_ERROR_CHECK(i2c_new_master_bus(&config, &bus));
  i2c_device_config_t device_config = {};
  device_config.dev_addr_length = I2C_ADDR_BIT_LEN_7;
  device_config.scl_speed_hz = 400000;
  ESP_ERROR_CHECK(i2c_master_bus_add_device(bus, &device_config, &device));
  pins_are_gpio = false;
}

int bus_transfer(void *, uint8_t address, const uint8_t *out, size_t out_size, uint8_t *in, size_t in_size) {
  if (i2c_master_device_change_address(device, address, timeout_ms) != ESP_OK) return -1;
  const esp_err_t result = in_size ? i2c_master_transmit_receive(device, out, out_size, in, in_size, timeout_ms)
                                   : i2c_master_transmit(device, out, out_size, timeout_ms);
  return result == ESP_OK ? 0 : -1;
}

bool bus_pins(void *, bool scl, bool sda) {
  if (bus) {
    ESP_ERROR_CHECK(i2c_master_bus_rm_device(device));
    ESP_ERROR_CHECK(i2c_del_master_bus(bus));
    bus = nullptr;
  }
  gpio_set_level(scl_pin, scl);  // before the outputs are enabled, so that neither glitches
  gpio_set_level(sda_pin, sda);
  if (!pins_are_gpio) configure(bus_mask, GPIO_MODE_INPUT_OUTPUT_OD, GPIO_PULLUP_ENABLE);
  pins_are_gpio = true;
  esp_rom_delay_us(5);
  return gpio_get_level(sda_pin);
}

void indicate(void *, bool buzzer, bool led) {
  if (buzzer_pin >= 0) gpio_set_level(buzzer_pin, buzzer);
  if (led_pin >= 0) gpio_set_level(led_pin, led);
}

}  // namespace

// On SCL's pin, a press is a low that outlasts many ticks of the clock.
bool button_pressed() {
  for (int i = 0; has_button && !gpio_get_level(button_pin); i++) {
    if (i == 20) return true;
    esp_rom_delay_us(7);
  }
  return false;
}

void attach_pins(judder_port &port) {
  if (has_button && button_pin != scl_pin) configure(pin_mask(button_pin), GPIO_MODE_INPUT, GPIO_PULLUP_ENABLE);
  if (alarm_mask != 0) configure(alarm_mask, GPIO_MODE_OUTPUT, GPIO_PULLUP_DISABLE);
  port.bus_open = bus_open;
  port.bus_transfer = bus_transfer;
  port.bus_pins = bus_pins;
  if (has_button && button_pin == scl_pin) port.bus_held = [](void *) { return button_pressed(); };
  port.indicate = indicate;
}
