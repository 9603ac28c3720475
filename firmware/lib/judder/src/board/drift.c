/* Keeps the detector's drift through resets and changes of model. Each mode's drift is tied to a checksum of that mode,
 * so it stays through an accept or an undo that leaves the mode alone, and never passes to another. */
#include <string.h>

#include "board/loop.h"

#define SAVE_INTERVAL 900000000 /* microseconds. In ten years that is at most 87,660 erases of each slot. */
#define MOVED_ENOUGH 307        /* RMS, where 2048 is one spread. Squared, it is a tenth of what a model forgives. */

/* docs/protocol.md gives the layout. A judder_drift follows it. */
typedef struct {
  uint32_t magic, version, sequence;
  uint32_t mode_checksums[JUDDER_MODES_MAX];
  uint32_t drift_crc, crc;
} drift_record;

static const judder_store_layout LAYOUT = {
    0x5244444Au /* "JDDR" */, 1, JUDDER_DRIFT_OFFSET, JUDDER_SECTOR, sizeof(drift_record), JUDDER_DRIFT_SLOTS};

_Static_assert(sizeof(drift_record) + sizeof(judder_drift) <= JUDDER_SECTOR, "the drift fits a slot");

/* NULL unless the saved drift has this mode. */
static const judder_drift *saved_drift(const judder_board *board, int mode) {
  const drift_record *record = board->drift.store.record;
  const bool has_mode = board->drift_intact && record->mode_checksums[mode] == board->drift.mode_checksums[mode];
  return has_mode ? (const void *)(record + 1) : NULL;
}

void judder_open_drift_store(judder_board *board) {
  judder_store_load(&board->drift.store, board, &LAYOUT);
  const drift_record *record = board->drift.store.record;
  board->drift_intact = record && record->drift_crc == judder_crc32(0, record + 1, sizeof(judder_drift));
  board->drift.check_due = SAVE_INTERVAL;
}

void judder_match_drift(judder_board *board) {
  const judder_model *model = &board->model;
  judder_drift *drift = &board->monitor.detector.scorer.drift;
  const size_t size = model->features * sizeof *model->norms;
  for (int mode = 0; mode < JUDDER_MODES_MAX; mode++) {
    const uint32_t checksum = mode < model->modes ? judder_crc32(0, model->norms + mode * model->features, size) : 0;
    if (checksum == board->drift.mode_checksums[mode]) continue;
    board->drift.mode_checksums[mode] = checksum;
    const judder_drift *saved = saved_drift(board, mode);
    for (int i = 0; i < JUDDER_FEATURES_MAX; i++) drift->spreads[mode][i] = saved ? saved->spreads[mode][i] : 0;
    drift->per_squared_length[mode] = saved ? saved->per_squared_length[mode] : 0;
  }
}

static bool moved_enough(const judder_board *board) {
  const judder_drift *drift = &board->monitor.detector.scorer.drift;
  for (int mode = 0; mode < board->model.modes; mode++) {
    const judder_drift *saved = saved_drift(board, mode);
    uint64_t squares = 0;
    for (int i = 0; i < board->model.features; i++) {
      const int64_t moved = drift->spreads[mode][i] - (saved ? saved->spreads[mode][i] : 0);
      squares += (uint64_t)(moved * moved);
    }
    if (squares > (uint64_t)MOVED_ENOUGH * MOVED_ENOUGH * board->model.features) return true;
  }
  return false;
}

void judder_save_drift_if_due(judder_board *board) {
  if (board->uptime < board->drift.check_due || board->state != JUDDER_MONITORING) return;
  board->drift.check_due = board->uptime + SAVE_INTERVAL;
  if (!moved_enough(board)) return;
  const judder_drift *drift = &board->monitor.detector.scorer.drift;
  drift_record record = {.drift_crc = judder_crc32(0, drift, sizeof *drift)};
  memcpy(record.mode_checksums, board->drift.mode_checksums, sizeof record.mode_checksums);
  board->drift_intact |= judder_store_save_with(&board->drift.store, &record, drift, sizeof *drift);
}
