/* The button's gestures. A long press counts when it is released, and not if it went on too long, since a serial
 * adapter or a strip of tape can hold a BOOT button down for hours. */
#include "board/loop.h"

#define BOUNCE_MS 30
#define SHORT_MS 1000 /* the longest short press, and the longest pause between it and the long press of an accept */
#define LONG_MS 3000
#define CONFIRMING_MS 10000
#define STUCK_MS 20000

static uint64_t held_ms(const judder_board *board) { return (board->uptime - board->button_changed_at) / 1000; }

static void release(judder_board *board, uint64_t held) {
  const bool accepts = board->after_short_press, confirmed = held >= CONFIRMING_MS;
  board->after_short_press = held < SHORT_MS;
  if (held < LONG_MS || held >= STUCK_MS) return;
  const judder_refusal refusal = accepts ? judder_accept(board, confirmed) : judder_learn(board, NULL, confirmed);
  if (refusal) judder_report_outcome(board, accepts ? "accept" : "learn", refusal);
}

void judder_button(judder_board *board, bool pressed) {
  if (pressed == board->button_pressed) return;
  const uint64_t held = held_ms(board);
  if (held < BOUNCE_MS) return;
  board->button_pressed = pressed;
  board->button_changed_at = board->uptime;
  if (pressed) {
    board->after_short_press &= held < SHORT_MS;
    judder_silence(board);
  } else {
    release(board, held);
  }
}

uint16_t judder_button_blink(const judder_board *board) {
  const uint64_t held = board->button_pressed ? held_ms(board) : 0;
  return held < LONG_MS || held >= STUCK_MS ? 0 : held < CONFIRMING_MS ? 0xFFFF : 0x0F0F;
}
