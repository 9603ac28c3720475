/* Saves learning as it goes, so that a power cut loses little of it. */
#include "board/loop.h"
#include "dsp/arithmetic.h"

#define SLOT_SIZE (3 * JUDDER_SECTOR)
/* An eighth of the time learned so far passes between saves, within these limits. A board that learned for ten years
 * on end would erase each slot 87,660 times. */
#define SHORTEST_INTERVAL 60 /* seconds */
#define LONGEST_INTERVAL 1800

/* docs/protocol.md gives the layout. Unless the board was still choosing its range, a judder_learning follows it. */
typedef struct {
  uint32_t magic, version, sequence;
  uint32_t model; /* the id of the one in force, or 0 */
  judder_learning_job job;
  uint32_t learned_size, learned_crc, crc;
} checkpoint;

static const judder_store_layout LAYOUT = {
    0x4E4C444Au /* "JDLN" */, 1, JUDDER_CHECKPOINT_OFFSET, SLOT_SIZE, sizeof(checkpoint), JUDDER_CHECKPOINT_SLOTS};

_Static_assert(sizeof(checkpoint) + sizeof(judder_learning) <= SLOT_SIZE, "what has been learned fits a slot");
_Static_assert(JUDDER_CHECKPOINT_SLOTS *SLOT_SIZE <= JUDDER_STAGING_SECTORS * JUDDER_SECTOR, "the slots fit");

void judder_save_checkpoint(judder_board *board) {
  const judder_learning *learned = &board->port->learner->learned;
  const uint32_t size = board->task.phase == JUDDER_LEARNING_MODES ? sizeof *learned : 0;
  checkpoint record = {.model = judder_model_id(board),
                       .job = board->task.job,
                       .learned_size = size,
                       .learned_crc = judder_crc32(0, learned, size)};
  judder_store_save_with(&board->task.checkpoints, &record, learned, size); /* learning goes on even if this fails */
  const uint32_t seconds = board->task.job.elapsed_seconds;
  board->task.checkpoint_due =
      seconds + (uint32_t)judder_clamp((int32_t)seconds / 8, SHORTEST_INTERVAL, LONGEST_INTERVAL);
}

void judder_drop_checkpoints(judder_board *board) {
  if (board->task.checkpoints.record) judder_store_erase(&board->task.checkpoints);
}

void judder_resume_learning(judder_board *board) {
  judder_store_load(&board->task.checkpoints, board, &LAYOUT);
  const checkpoint *record = board->task.checkpoints.record;
  /* Another model is in force if the power failed just as learning ended, or if one has been flashed since. */
  if (!record || !board->port->learner || record->model != judder_model_id(board)) {
    judder_drop_checkpoints(board);
    return;
  }
  const judder_learning *learned = (const void *)(record + 1);
  const bool resumed = record->learned_size == sizeof *learned &&
                       record->learned_crc == judder_crc32(0, learned, sizeof *learned) &&
                       judder_learner_resume(board->port->learner, learned);
  board->task.job = record->job;
  if (!resumed) board->task.job.elapsed_seconds = 0;
  board->task.checkpoint_due = board->task.job.elapsed_seconds + SHORTEST_INTERVAL;
  board->task.phase = resumed ? JUDDER_LEARNING_MODES : JUDDER_CHOOSING_RANGE;
}
