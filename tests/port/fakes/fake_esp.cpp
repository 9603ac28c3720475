// Runs firmware/src on a PC, and aborts where ESP-IDF would refuse a call. The serial line is stdin and stdout: the
// UART's on an ESP32, USB's on the others. Time is simulated, and the two tasks take turns.
//
// FAKE_FLASH   a file for the `judder` partition, and then `coredump`
// FAKE_RESET   what esp_reset_reason gives
// FAKE_NO_HEAP if set, there is no memory for the Wi-Fi
// FAKE_SDA     the pin that an MSA301 is wired to
// FAKE_STUCK   clock pulses until that sensor lets go of SDA
// FAKE_CS      the pin that selects an IIS3DWB on SPI, if there is one
// FAKE_SHAKE   how hard it shakes, in counts
// FAKE_PRESS_SECONDS  for which the BOOT button is held, from the first second on; on a C3 that holds SCL low
// FAKE_HANG    if set, the I2C driver never returns
// FAKE_NAPS    after loop() has slept this many times, the milliseconds since the start are printed
#include "fake_esp.h"

#include <assert.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

void setup();
void loop();

struct Task {
  bool watched, notified;
  int64_t fed;
};

namespace {

constexpr size_t sector = 4096;
#if CONFIG_IDF_TARGET_ESP32C3
constexpr int boot_pin = 9;
#else
constexpr int boot_pin = 0;
#endif
int setting(const char *name, int usual) { return getenv(name) ? atoi(getenv(name)) : usual; }

int64_t now;  // microseconds
Task loop_task, sampler_task, *current = &loop_task;
void (*sampler)(void *);
void *sampler_argument;
esp_task_wdt_config_t watchdog;
esp_timer_create_args_t timer;
int64_t timer_due = -1, loop_due, naps;

i2c_master_bus_config_t bus;
i2c_device_config_t device;
bool bus_exists, device_exists;
gpio_mode_t modes[GPIO_NUM_MAX];
bool levels[GPIO_NUM_MAX];
int stuck_for = setting("FAKE_STUCK", 0);
uint8_t registers[256] = {0, 0x13};
uint8_t *flash;

void run_loop_task() {
  current = &loop_task;
  loop_due = now;
  loop();
  current = &sampler_task;
  for (Task *task : {&loop_task, &sampler_task}) {
    if (task->watched && watchdog.trigger_panic && now - task->fed > watchdog.timeout_ms * 1000LL) {
      fputs("watchdog\n", stderr);
      _exit(3);
    }
  }
}

bool boot_pressed() { return now >= 1000000 && now < 1000000LL * (1 + setting("FAKE_PRESS_SECONDS", 0)); }

bool answers(uint16_t address) {
  assert(bus_exists && device_exists && device.scl_speed_hz == 400000);
  for (; getenv("FAKE_HANG"); now += 1000) run_loop_task();
  if (bus.scl_io_num == boot_pin && boot_pressed()) return false;
  return address == 0x26 && bus.sda_io_num == setting("FAKE_SDA", bus.sda_io_num) && !stuck_for;
}

int receive(void *byte) {
  pollfd input = {STDIN_FILENO, POLLIN, 0};
  if (poll(&input, 1, 0) != 1) return 0;
  if (read(STDIN_FILENO, byte, 1) != 1) _exit(0);
  return 1;
}

}  // namespace

int main() {
  setup();
  assert(loop_task.watched && sampler);
  current = &sampler_task;
  sampler(sampler_argument);
}

void esp_log_level_set(const char *, esp_log_level_t) {}
esp_err_t esp_efuse_mac_get_default(uint8_t *mac) { return memcpy(mac, "\xa4\xcf\x12\xc0\xff\xee", 6), ESP_OK; }
esp_reset_reason_t esp_reset_reason() { return esp_reset_reason_t(setting("FAKE_RESET", ESP_RST_POWERON)); }
void esp_rom_delay_us(uint32_t microseconds) { now += microseconds; }

BaseType_t xTaskCreatePinnedToCore(void (*task)(void *), const char *, uint32_t, void *argument, UBaseType_t priority,
                                   TaskHandle_t *, BaseType_t) {
  assert(priority > 1 && priority < 25);
  sampler = task;
  sampler_argument = argument;
  return pdPASS;
}
BaseType_t xPortGetCoreID() { return 0; }
TaskHandle_t xTaskGetCurrentTaskHandle() { return current; }
BaseType_t xTaskNotifyGive(TaskHandle_t task) { return task->notified = true; }
void vTaskDelay(TickType_t ticks) {
  loop_due = now + 1000 * ticks;
  if (++naps == setting("FAKE_NAPS", 0)) fprintf(stderr, "%d\n", int(now / 1000));
}

uint32_t ulTaskNotifyTake(BaseType_t, TickType_t) {
  assert(timer_due >= 0);
  while (loop_due < timer_due) {
    now = std::max(now, loop_due);
    run_loop_task();
    if (loop_due > now) usleep(useconds_t(loop_due - now) / 20);  // about 20 times real time
  }
  now = std::max(now, timer_due);
  timer_due = -1;
  timer.callback(timer.arg);
  assert(sampler_task.notified);
  return sampler_task.notified = false, 1;
}

esp_err_t esp_task_wdt_reconfigure(const esp_task_wdt_config_t *config) { return watchdog = *config, ESP_OK; }
esp_err_t esp_task_wdt_add(TaskHandle_t) { return current->watched = true, esp_task_wdt_reset(); }
esp_err_t esp_task_wdt_reset() { return current->fed = now, ESP_OK; }

int64_t esp_timer_get_time() { return now; }
esp_err_t esp_timer_create(const esp_timer_create_args_t *args, esp_timer_handle_t *handle) {
  return timer = *args, *handle = &timer, ESP_OK;
}
esp_err_t esp_timer_start_once(esp_timer_handle_t, uint64_t microseconds) {
  return timer_due >= 0 ? ESP_FAIL : (timer_due = now + microseconds, ESP_OK);
}

esp_err_t gpio_config(const gpio_config_t *config) {
  if (!config->pin_bit_mask) return ESP_FAIL;
  for (int pin = 0; pin < GPIO_NUM_MAX; pin++) {
    if (config->pin_bit_mask >> pin & 1) modes[pin] = config->mode;
  }
  return ESP_OK;
}
esp_err_t gpio_set_level(gpio_num_t pin, uint32_t level) {
  assert(pin >= 0);
  const bool rises = level && !levels[pin];
  if (rises && modes[pin] == GPIO_MODE_OUTPUT) fprintf(stderr, "pin %d high\n", pin);
  if (rises && modes[pin] == GPIO_MODE_INPUT_OUTPUT_OD && pin != setting("FAKE_SDA", -1) && stuck_for) stuck_for--;
  return levels[pin] = level, ESP_OK;
}
int gpio_get_level(gpio_num_t pin) {
  if (pin == boot_pin && (modes[pin] == GPIO_MODE_INPUT || pin == bus.scl_io_num)) return !boot_pressed();
  return modes[pin] == GPIO_MODE_INPUT_OUTPUT_OD && levels[pin] && !stuck_for;
}

esp_err_t i2c_new_master_bus(const i2c_master_bus_config_t *config, i2c_master_bus_handle_t *handle) {
  if (bus_exists) return ESP_FAIL;
  modes[config->sda_io_num] = modes[config->scl_io_num] = GPIO_MODE_DISABLE;
  return bus = *config, *handle = &bus, bus_exists = true, ESP_OK;
}
esp_err_t i2c_del_master_bus(i2c_master_bus_handle_t) {
  return !bus_exists || device_exists ? ESP_FAIL : (bus_exists = false, ESP_OK);
}
esp_err_t i2c_master_bus_add_device(i2c_master_bus_handle_t, const i2c_device_config_t *config,
                                    i2c_master_dev_handle_t *handle) {
  return device = *config, *handle = &device, device_exists = true, ESP_OK;
}
esp_err_t i2c_master_bus_rm_device(i2c_master_dev_handle_t) { return device_exists = false, ESP_OK; }
esp_err_t i2c_master_device_change_address(i2c_master_dev_handle_t handle, uint16_t address, int) {
  return handle->device_address = address, ESP_OK;
}
esp_err_t i2c_master_transmit(i2c_master_dev_handle_t handle, const uint8_t *out, size_t size, int) {
  assert(size);
  if (!answers(handle->device_address)) return ESP_FAIL;
  return memcpy(registers + out[0], out + 1, size - 1), ESP_OK;
}
esp_err_t i2c_master_transmit_receive(i2c_master_dev_handle_t handle, const uint8_t *out, size_t out_size, uint8_t *in,
                                      size_t in_size, int) {
  assert(out_size && in_size);
  if (!answers(handle->device_address)) return ESP_FAIL;
  static const int shake = setting("FAKE_SHAKE", 100);
  static int64_t last_tick;  // the chip holds each sample until its next
  const int64_t tick = int64_t(now) / (1000 << (10 - std::min(registers[0x10] & 15, 10)));
  for (int axis = 0; axis < 3 && tick != last_tick; axis++) {
    const int counts = (axis == 2 ? 4096 : 0) + rand() % (2 * shake) - shake;  // at a range of 2 g
    const int16_t left_justified = int16_t((counts >> (registers[0x0F] & 3)) * 4);
    memcpy(registers + 2 + 2 * axis, &left_justified, 2);
  }
  last_tick = tick;
  now += 23 * (3 + in_size);  // on the wire
  return memcpy(in, registers + out[0], in_size), ESP_OK;
}

esp_err_t gpio_pullup_en(gpio_num_t) { return ESP_OK; }
esp_err_t spi_bus_initialize(int, const spi_bus_config_t *config, int) {
  static bool exists;
  assert(config->quadwp_io_num == -1 && config->quadhd_io_num == -1);  // or they would take pin 0
  return exists ? ESP_FAIL : (exists = true, ESP_OK);
}
esp_err_t spi_bus_add_device(int, const spi_device_interface_config_t *config, spi_device_handle_t *handle) {
  static spi_device_interface_config_t added;
  return added = *config, *handle = &added, config->queue_size ? ESP_OK : ESP_FAIL;
}
esp_err_t spi_device_transmit(spi_device_handle_t handle, spi_transaction_t *transaction) {
  assert(handle->mode == 3 && handle->command_bits == 8 && !transaction->tx_buffer != !transaction->rx_buffer);
  static int64_t taken;  // samples, of those since the start
  const size_t size = transaction->length / 8;
  const int64_t made = now * 2 / 75;
  now += (8 + transaction->length) * 1000000 / handle->clock_speed_hz;
  auto *in = static_cast<uint8_t *>(transaction->rx_buffer);
  if (!in) return taken = made, ESP_OK;  // any write empties the FIFO
  assert(uintptr_t(in) % 4 == 0);
  memset(in, 0xFF, (size + 3) / 4 * 4);  // as DMA does, it writes whole words
  if (handle->spics_io_num != setting("FAKE_CS", -1)) return ESP_OK;
  if (transaction->cmd == 0x8F) in[0] = 0x7B;
  if (transaction->cmd == 0xBA) in[0] = uint8_t(made - taken), in[1] = uint8_t((made - taken) >> 8);
  for (size_t i = 0; transaction->cmd == 0xF8 && i < size; i += 7, taken++) {
    const uint8_t word[7] = {0x11, uint8_t(taken), 0, 0, 0, 0, 0x10};  // x counts the samples
    memcpy(in + i, word, sizeof word);
  }
  return ESP_OK;
}

esp_err_t uart_driver_install(uart_port_t, int receive_bytes, int send_bytes, int, void *, int) {
  return receive_bytes > 128 && send_bytes > 128 ? ESP_OK : ESP_FAIL;
}
esp_err_t uart_param_config(uart_port_t, const uart_config_t *config) {
  return config->baud_rate == 115200 ? ESP_OK : ESP_FAIL;
}
esp_err_t uart_get_tx_buffer_free_size(uart_port_t, size_t *room) { return *room = 2000, ESP_OK; }
#if SOC_USB_SERIAL_JTAG_SUPPORTED
int uart_read_bytes(uart_port_t, void *, uint32_t, TickType_t) { return 0; }
int uart_write_bytes(uart_port_t, const void *, size_t size) { return int(size); }
esp_err_t usb_serial_jtag_driver_install(usb_serial_jtag_driver_config_t *config) {
  return config->rx_buffer_size > 64 && config->tx_buffer_size ? ESP_OK : ESP_FAIL;
}
int usb_serial_jtag_read_bytes(void *byte, uint32_t, TickType_t) { return receive(byte); }
int usb_serial_jtag_write_bytes(const void *line, size_t size, TickType_t) { return int(write(1, line, size)); }
#else
int uart_read_bytes(uart_port_t, void *byte, uint32_t, TickType_t) { return receive(byte); }
int uart_write_bytes(uart_port_t, const void *line, size_t size) { return int(write(1, line, size)); }
#endif

const esp_partition_t *esp_partition_find_first(int, int, const char *label) {
  static const esp_partition_t judder = {0, PARTITION_SIZE}, dump = {PARTITION_SIZE, 0x10000};
  if (!getenv("FAKE_FLASH")) return nullptr;
  if (!flash) {
    const int file = open(getenv("FAKE_FLASH"), O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, judder.size + dump.size)) abort();
    flash = static_cast<uint8_t *>(mmap(nullptr, judder.size + dump.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  }
  return !strcmp(label, "judder") ? &judder : !strcmp(label, "coredump") ? &dump : nullptr;
}
esp_err_t esp_partition_mmap(const esp_partition_t *part, size_t offset, size_t size, int, const void **mapped,
                             esp_partition_mmap_handle_t *) {
  return offset + size > part->size ? ESP_FAIL : (*mapped = flash + part->address + offset, ESP_OK);
}
esp_err_t esp_partition_erase_range(const esp_partition_t *part, size_t offset, size_t size) {
  assert(offset % sector == 0 && size % sector == 0 && offset + size <= part->size);
  return memset(flash + part->address + offset, 0xFF, size), ESP_OK;
}
esp_err_t esp_partition_read(const esp_partition_t *part, size_t offset, void *data, size_t size) {
  assert(offset + size <= part->size);
  return memcpy(data, flash + part->address + offset, size), ESP_OK;
}
esp_err_t esp_partition_write(const esp_partition_t *part, size_t offset, const void *data, size_t size) {
  assert(offset + size <= part->size);
  for (size_t i = 0; i < size; i++) flash[part->address + offset + i] &= static_cast<const uint8_t *>(data)[i];
  return ESP_OK;
}
