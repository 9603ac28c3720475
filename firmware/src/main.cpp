// Runs the core on an ESP32. Arduino only calls setup() and loop(); the rest is ESP-IDF.
#include "esp32/sampler_task.h"
#include "esp_log.h"
#include "esp_mac.h"
#include "esp_system.h"
#include "esp_task_wdt.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "options.h"
#include "port.h"

#if __has_include("judder_trained_model.h")
#include "judder_trained_model.h"
#define HAS_BUILT_IN_MODEL
#endif

namespace {

constexpr uint32_t watchdog_ms = 10000;

judder_port port;
judder_board board;
judder_learner learner;
JudderSamplerTask sampler;

uint64_t read_mac() {
  uint8_t mac[8] = {};
  ESP_ERROR_CHECK(esp_efuse_mac_get_default(mac));
  uint64_t id = 0;
  for (int i = 0; i < 6; i++) id = id << 8 | mac[i];
  return id;
}

judder_reset read_reset() {
  switch (esp_reset_reason()) {
    case ESP_RST_UNKNOWN:
      return JUDDER_RESET_UNKNOWN;
    case ESP_RST_POWERON:
      return JUDDER_RESET_POWER_ON;
    case ESP_RST_BROWNOUT:
    case ESP_RST_PWR_GLITCH:
      return JUDDER_RESET_BROWNOUT;
    case ESP_RST_PANIC:
    case ESP_RST_CPU_LOCKUP:
      return JUDDER_RESET_PANIC;
    case ESP_RST_INT_WDT:
    case ESP_RST_TASK_WDT:
    case ESP_RST_WDT:
      return JUDDER_RESET_WATCHDOG;
    default:
      return JUDDER_RESET_RESTART;
  }
}

// Resets the chip if loop() or the sampler stops. ESP-IDF has started the watchdog already, for its idle task.
void start_watchdog() {
  esp_task_wdt_config_t config = {};
  config.timeout_ms = watchdog_ms;
  config.trigger_panic = true;
  ESP_ERROR_CHECK(esp_task_wdt_reconfigure(&config));
  ESP_ERROR_CHECK(esp_task_wdt_add(nullptr));
}

// The sampler's task calls this, and joins the watchdog the first time.
uint32_t sample(void *) {
  static bool watched;
  if (!watched) ESP_ERROR_CHECK(esp_task_wdt_add(nullptr));
  watched = true;
  esp_task_wdt_reset();
  return judder_sample(&board);
}

}  // namespace

void setup() {
  esp_log_level_set("*", ESP_LOG_NONE);  // a driver's complaint would land in the middle of a line
  start_watchdog();
  attach_pins(port);
  attach_spi(port);
  attach_serial(port);
  attach_storage(port);
  attach_tflite(port);
  port.learner = &learner;
  port.learn_seconds = JUDDER_LEARN_SECONDS;
  port.micros = JudderSamplerTask::now;
  port.board_id = read_mac();
  port.reset = read_reset();
  port.build_id = judder_crc32(0, JUDDER_BUILD, sizeof JUDDER_BUILD);
#ifdef HAS_BUILT_IN_MODEL
  port.built_in = judder_trained_image;
  port.built_in_size = sizeof judder_trained_image;
#endif
  judder_start(&board, &port);
  start_mqtt(board);
  // On Arduino's core, which on a chip with two is not the radio's.
  ESP_ERROR_CHECK(sampler.start(sample, nullptr) ? ESP_OK : ESP_ERR_NO_MEM);
}

void loop() {
  esp_task_wdt_reset();
  const bool more = judder_poll(&board);
  judder_button(&board, button_pressed());
  poll_mqtt();
  if (!more) vTaskDelay(pdMS_TO_TICKS(JUDDER_IDLE_MS));
}
