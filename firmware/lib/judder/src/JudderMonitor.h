// judder for Arduino sketches on an ESP32. It is all in headers, so that a build without Arduino never sees it.
#pragma once

#include <Arduino.h>

#ifndef ARDUINO_ARCH_ESP32
#error "JudderMonitor needs an ESP32. On another board, use judder.h or judder_detector.h."
#endif

#include <Wire.h>
#include <esp32-hal-i2c.h>

#include "esp32/sampler_task.h"
#include "esp32/spare_partition.h"
#include "esp32/timed_source.h"
#include "judder.h"

// Make one, as a global variable. A task of its own takes the samples, and everything else happens in update().
class JudderMonitor {
 public:
  JudderMonitor() = default;
  JudderMonitor(const JudderMonitor &) = delete;

  // Before begin(), all optional.

  // `judder_trained_image`, from judder_trained_model.h.
  template <size_t size>
  void useModel(const uint8_t (&image)[size]) {
    port_.built_in = image;
    port_.built_in_size = size;
  }

  // Speaks judder's protocol on a port that has been begun at 115200 baud, for `judder monitor`, `push` and the rest.
  void useSerial(Stream &serial) {
    serial_ = &serial;
    port_.serial_read = [](void *self) { return of(self).serial_->read(); };
    port_.serial_write = [](void *self, const char *line, size_t size) {
      return of(self).serial_->write(reinterpret_cast<const uint8_t *>(line), size) == size ? 0 : -1;
    };
  }

  // How long learn() and the button learn for; 300 s by default.
  void setLearnSeconds(uint32_t seconds) { port_.learn_seconds = seconds; }

  // Starts on one of the sensors that judder has a driver for. With no `address`, it tries each one that those use.
  // Returns false if the bus or the task cannot start. A missing sensor is looked for again and again; see status().
  bool begin(TwoWire &wire = Wire, uint8_t address = 0) {
    if (started_ || !wire.begin()) return false;
    wire.setClock(400000);
    bus_ = &wire == &Wire ? 0 : 1;
    address_ = address;
    port_.bus_transfer = transfer;
    return start();
  }

  // Starts on any other sensor. judder's task calls `read` at `rate` Hz, from 1 to 2000. It gives x, y and z in g, and
  // returns false if it cannot. `gPerCount` is the sensor's smallest step, in g.
  bool begin(JudderTimedSource::Read read, float rate, float gPerCount) {
    if (started_ || !(rate >= 1 && rate <= 2000 && gPerCount > 0)) return false;
    timed_.start(read, rate, gPerCount);
    source_.name = "sketch";
    source_.rate = rate;
    source_.g_per_count = gPerCount;
    source_.read = [](void *self, int16_t(*samples)[3], int room) { return of(self).timed_.take(samples, room); };
    port_.source = &source_;
    return start();
  }

  // Call it from loop(), at least twice a second. Returns true if there is a new verdict.
  bool update() {
    scored_ = false;
    while (started_ && judder_poll(&board_)) {
    }
    return scored_;
  }

  bool alert() const { return status_.alert; }
  const char *cause() const { return alert() ? window_.cause : ""; }
  const judder_verdict &verdict() const { return window_.verdict; }  // of the newest window
  const judder_status &status() const { return status_; }

  // The levels for an LED, which blinks the state, and for a buzzer.
  bool led() const { return led_; }
  bool buzzer() const { return buzzer_; }

  // Give it a button's state at each turn of loop(). Holding it learns; docs/learning.md has the other gestures.
  void button(bool pressed) {
    if (started_) judder_button(&board_, pressed);
  }

  // Each returns false if it is refused. `confirmed` overrides a refusal that only guards against learning a fault.
  bool learn(bool confirmed = false) { return started_ && done(judder_learn(&board_, nullptr, confirmed)); }
  bool accept(bool confirmed = false) { return started_ && done(judder_accept(&board_, confirmed)); }
  bool undo() { return started_ && done(judder_undo(&board_)); }
  bool silence() { return started_ && done(judder_silence(&board_)); }
  // Why the last of those, or the button's, was refused or ended badly; otherwise empty.
  const char *refusal() const { return judder_refusal_reason(refusal_); }

 private:
  static JudderMonitor &of(void *self) { return *static_cast<JudderMonitor *>(self); }

  bool done(judder_refusal refusal) { return (refusal_ = refusal) == JUDDER_DONE; }

  // Wire keeps what it has read in one buffer with no lock, so a second task would corrupt the sketch's own readings.
  // These are the functions that Wire itself calls, and they lock the bus.
  static int transfer(void *context, uint8_t address, const uint8_t *out, size_t out_size, uint8_t *in,
                      size_t in_size) {
    const JudderMonitor &self = of(context);
    if (self.address_ && address != self.address_) return -1;
    const uint32_t timeout_ms = 20;
    size_t count;
    const esp_err_t error =
        in_size ? i2cWriteReadNonStop(self.bus_, address, out, out_size, in, in_size, timeout_ms, &count)
                : i2cWrite(self.bus_, address, out, out_size, timeout_ms);
    return error == ESP_OK ? 0 : -1;
  }

  static uint32_t sample(void *context) {
    JudderMonitor &self = of(context);
    const uint32_t reading = self.port_.source ? self.timed_.tick() : UINT32_MAX;
    const uint32_t sampling = judder_sample(&self.board_);
    return reading < sampling ? reading : sampling;
  }

  void attachStorage() {
    if (!partition_.open()) return;
    port_.storage = partition_.data();
    port_.storage_size = partition_.size();
    port_.storage_erase = [](void *self, uint32_t offset) { return of(self).partition_.erase(offset) ? 0 : -1; };
    port_.storage_write = [](void *self, uint32_t offset, const void *data, size_t size) {
      return of(self).partition_.write(offset, data, size) ? 0 : -1;
    };
  }

  void listen() {
    port_.on_window = [](void *self, const judder_window *window) {
      of(self).window_ = *window;
      of(self).status_.alert = window->verdict.alert;
      of(self).scored_ = true;
    };
    port_.on_status = [](void *self, const judder_status *status) { of(self).status_ = *status; };
    port_.indicate = [](void *self, bool buzzer, bool led) {
      of(self).buzzer_ = buzzer;
      of(self).led_ = led;
    };
    outcomes_.context = this;
    outcomes_.on_outcome = [](void *self, const char *, judder_refusal outcome) { of(self).refusal_ = outcome; };
  }

  bool start() {
    port_.context = this;
    port_.micros = JudderSamplerTask::now;
    port_.board_id = __builtin_bswap64(ESP.getEfuseMac()) >> 16;  // which has the address's first byte lowest
    port_.learner = &learner_;
    attachStorage();
    listen();
    judder_start(&board_, &port_);
    judder_subscribe(&board_, &outcomes_);
    return started_ = task_.start(sample, this);
  }

  judder_board board_ = {};
  judder_learner learner_ = {};
  judder_port port_ = {};
  judder_source source_ = {};
  judder_listener outcomes_ = {};
  JudderSamplerTask task_;
  JudderSparePartition partition_;
  JudderTimedSource timed_;
  Stream *serial_ = nullptr;
  uint8_t bus_ = 0, address_ = 0;

  judder_window window_ = {};
  judder_status status_ = {};
  judder_refusal refusal_ = JUDDER_DONE;
  bool started_ = false, scored_ = false, led_ = false, buzzer_ = false;
};
