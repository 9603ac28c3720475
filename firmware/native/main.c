/* The virtual board: the core, ported to the emulated world. docs/simulate.md lists the lines that control it. */
#include "judder.h"
#include "radio.h"
#include "world/world.h"

#if __has_include("judder_trained_model.h")
#include "judder_trained_model.h"
#define COMPILED_IN judder_trained_image
#endif

#pragma GCC diagnostic ignored "-Wunused-parameter" /* there is one world, so no callback needs its context */

static uint32_t micros(void *context) { return world_micros(); }
static int bus_transfer(void *context, uint8_t address, const uint8_t *out, size_t out_size, uint8_t *in,
                        size_t in_size) {
  return world_bus_transfer(address, out, (int)out_size, in, (int)in_size);
}
static int spi_transfer(void *context, uint8_t command, const uint8_t *out, uint8_t *in, size_t size) {
  return world_spi_transfer(command, out, in, (int)size);
}
static bool bus_pins(void *context, bool scl, bool sda) { return world_bus_pins(scl, sda); }
static bool bus_held(void *context) { return world_scl_held(); }
static void bus_open(void *context) { world_bus_open(); }
static int serial_read(void *context) { return world_serial_read(); }
static int serial_write(void *context, const char *line, size_t size) { return world_serial_write(line, (int)size); }
static void indicate(void *context, bool buzzer, bool led) { world_indicate(buzzer, led); }
static int storage_erase(void *context, uint32_t offset) { return world_storage_erase((int)offset); }
static int storage_write(void *context, uint32_t offset, const void *data, size_t size) {
  return world_storage_write((int)offset, data, (int)size);
}
static int source_read(void *context, int16_t (*samples)[3], int room) {
  int count = world_source_read(samples[0], room);
  return count == WORLD_OVERFLOWED ? JUDDER_OVERFLOWED : count;
}

_Static_assert(WORLD_STORAGE_SIZE >= JUDDER_FULL_STORAGE_SIZE && WORLD_SECTOR == JUDDER_SECTOR,
               "the flash suits the core");

static const judder_reset RESETS[] = {
    [WORLD_POWER_ON] = JUDDER_RESET_POWER_ON, [WORLD_RESTART] = JUDDER_RESET_RESTART,
    [WORLD_BROWNOUT] = JUDDER_RESET_BROWNOUT, [WORLD_PANIC] = JUDDER_RESET_PANIC,
    [WORLD_WATCHDOG] = JUDDER_RESET_WATCHDOG,
};

static judder_board board;
static judder_learner learner;
static judder_source source;
static judder_mqtt mqtt;

static void on_window(void *context, const judder_window *window) {
  source.g_per_count = (float)world_source_scale(window->index + 1);
  judder_detector_pause(&board.monitor.detector, world_replay_pause(window->index + 1));
}

static void run_until_reset(void) {
  source = (judder_source){.name = "generic",
                           .rate = (float)world_replay_rate(),
                           .g_per_count = (float)world_source_scale(0),
                           .replayed = world_in_lockstep(),
                           .read = source_read};
  judder_port port = {
      .board_id = world_board_id(),
      .micros = micros,
      .bus_transfer = bus_transfer,
      .bus_pins = bus_pins,
      .bus_open = bus_open,
      .bus_held = bus_held,
      .spi_transfer = spi_transfer,
      .source = source.g_per_count > 0 ? &source : NULL,
      .serial_read = serial_read,
      .serial_write = serial_write,
      .indicate = indicate,
      .storage = world_storage(),
      .storage_erase = storage_erase,
      .storage_write = storage_write,
      .built_in = world_built_in(),
      .built_in_size = (size_t)world_built_in_size(),
      .build_id = world_build_id(),
      .record_rate = world_has_replay() ? source.rate : 0,
      .fast_serial = world_in_lockstep(),
      .on_window = on_window,
      .reset = RESETS[world_reset_cause()],
      .storage_size = WORLD_STORAGE_SIZE,
      .learner = &learner,
  };
#ifdef COMPILED_IN
  if (!port.built_in) {
    port.built_in = COMPILED_IN;
    port.built_in_size = sizeof COMPILED_IN;
  }
#endif
  judder_mqtt_client client = radio_client();
  judder_start(&board, &port);
  judder_mqtt_start(&mqtt, &board, &client);
  judder_subscribe(&board, &mqtt.listener);
  uint32_t wait, polled = world_micros();
  do {
    uint32_t due = judder_sample(&board);
    due += world_micros();
    /* The loop sleeps as near the chip's time as the sampler's wakings allow. Lockstep may end with any sample. */
    if (!world_loop_busy() && (world_in_lockstep() || due - polled > JUDDER_IDLE_MS * 1000)) {
      while (judder_poll(&board)) {
      }
      judder_button(&board, world_button());
      judder_mqtt_poll(&mqtt);
      polled = world_micros();
    }
    wait = (int32_t)(due - world_micros()) > 0 ? due - world_micros() : 0;
  } while (world_sleep(wait));
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) world_queue(argv[i]);
  while (world_power_on()) run_until_reset();
  return 0;
}
