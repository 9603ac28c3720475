/* The serial commands that send a model to the board, fetch it, or drop it, as docs/protocol.md describes them.
 *
 * The spare model slot holds the model that `undo` restores. So a pushed image is received in the flash that the
 * checkpoints use while learning, and is copied to that slot only once it has passed every check. */
#include <string.h>

#include "board/loop.h"

#define PUSH_CHUNK 144 /* bytes: with its line, this fits a receive buffer of 256 */
#define PULL_CHUNK 192
#define COPY_CHUNK 256

static const judder_store_layout STAGING = {
    .offset = JUDDER_CHECKPOINT_OFFSET, .slot_size = JUDDER_STAGING_SECTORS * JUDDER_SECTOR, .slots = 1};

/* Where the image is received. On a port whose storage is too small, that is the spare slot itself. */
static judder_store *incoming(judder_board *board) {
  const bool has_room = JUDDER_IMAGE_MAX <= STAGING.slot_size && board->port->storage_size >= JUDDER_FULL_STORAGE_SIZE;
  return has_room ? &board->staging : &board->store;
}

static bool abandon_push(judder_board *board, const judder_command *command) {
  board->push_size = 0;
  return judder_reply_storage_error(board, command);
}

bool judder_command_push(judder_board *board, const judder_command *command) {
  uint32_t size;
  if (!judder_parse_uint(judder_command_field(command, "size"), 10, &size) || !size || size > JUDDER_IMAGE_MAX) {
    return judder_reply_error(board, command, "argument", "size is 1 to 32768 bytes");
  }
  board->staging = (judder_store){.board = board, .layout = &STAGING};
  if (!judder_store_begin(incoming(board))) return abandon_push(board, command);
  board->push_size = size;
  judder_line *line = judder_begin_reply(board, command);
  judder_line_uint(line, "next", 0);
  judder_line_uint(line, "chunk", PUSH_CHUNK);
  return judder_send_reply(board);
}

bool judder_command_chunk(judder_board *board, const judder_command *command) {
  uint8_t data[PUSH_CHUNK];
  uint32_t offset;
  int size = judder_parse_base64(judder_command_field(command, "data"), data, sizeof data);
  if (size < 1 || !judder_parse_uint(judder_command_field(command, "offset"), 10, &offset)) {
    return judder_reply_error(board, command, "argument",
                              "a chunk has an offset, and 1 to 144 bytes of data in base64");
  }
  if (!board->push_size) return judder_reply_error(board, command, "sequence", "no push is under way");
  judder_store *store = incoming(board);
  if (offset == store->appended) {
    if ((uint32_t)size > board->push_size - offset) {
      return judder_reply_error(board, command, "argument", "the data runs past the size given to push");
    }
    if (!judder_store_append(store, data, (uint32_t)size)) return abandon_push(board, command);
  }
  judder_line_uint(judder_begin_reply(board, command), "next", store->appended);
  return judder_send_reply(board);
}

/* Replies with an error, and returns true, unless the pushed image is complete and valid, and suits the sensor. */
static bool refuse_push(judder_board *board, const judder_command *command, uint32_t id) {
  if (!board->push_size) return judder_reply_error(board, command, "sequence", "no push is under way");
  if (incoming(board)->appended < board->push_size) {
    return judder_reply_error(board, command, "sequence", "part of the image is missing");
  }
  judder_model model;
  int error = judder_model_open(&model, judder_store_appended(incoming(board)), board->push_size);
  if (error) return judder_reply_error(board, command, "image", judder_model_error(error));
  if (model.id != id) return judder_reply_error(board, command, "image", "the image has another id");
  char reason[JUDDER_REASON_MAX];
  if (judder_suits(board, &model, reason)) return false;
  return judder_reply_error(board, command, "unsuited", reason);
}

/* The bytes pass through RAM, since a chip cannot read its flash while it writes to it. */
static bool copy_to_spare_slot(judder_board *board) {
  const uint8_t *image = judder_store_appended(&board->staging);
  if (!judder_store_begin(&board->store)) return false;
  for (uint32_t left = board->staging.appended; left;) {
    uint8_t piece[COPY_CHUNK];
    const uint32_t size = left < sizeof piece ? left : sizeof piece;
    if (!judder_store_append(&board->store, memcpy(piece, image, size), size)) return false;
    image += size;
    left -= size;
  }
  return true;
}

bool judder_command_commit(judder_board *board, const judder_command *command) {
  uint32_t id;
  if (!judder_parse_uint(judder_command_field(command, "id"), 16, &id)) {
    return judder_reply_error(board, command, "argument", "id is the model's, in hex");
  }
  bool repeated = !board->push_size && board->origin == JUDDER_ORIGIN_STORED && board->model.id == id;
  if (!repeated) {
    if (refuse_push(board, command, id)) return true;
    board->push_size = 0;
    const bool in_spare_slot = incoming(board) == &board->store || copy_to_spare_slot(board);
    if (!in_spare_slot || !judder_commit_model(board)) return judder_reply_storage_error(board, command);
  }
  judder_line_id(judder_begin_reply(board, command), "model", id);
  return judder_send_reply(board);
}

bool judder_command_forget(judder_board *board, const judder_command *command) {
  board->push_size = 0;
  if (!board->store.record) return judder_reply_ok(board, command);
  bool erased = judder_store_erase(&board->store);
  judder_load_model(board);
  return erased ? judder_reply_ok(board, command) : judder_reply_storage_error(board, command);
}

bool judder_command_pull(judder_board *board, const judder_command *command) {
  uint32_t offset = 0, previous = 0;
  if (!judder_read_uint(command, "offset", 0, JUDDER_IMAGE_MAX, &offset) ||
      !judder_read_uint(command, "previous", 0, 1, &previous)) {
    return judder_reply_error(board, command, "argument", "offset is up to 32768, and previous is 0 or 1");
  }
  judder_model model = board->model;
  if (previous ? !judder_open_previous_model(board, &model) : !board->origin) {
    return judder_reply_error(board, command, "nothing", "the board holds no such model");
  }
  if (offset > model.size) offset = model.size;
  judder_line *line = judder_begin_reply(board, command);
  judder_line_id(line, "model", model.id);
  judder_line_uint(line, "size", model.size);
  judder_line_uint(line, "offset", offset);
  judder_line_base64(line, "data", model.image + offset,
                     model.size - offset < PULL_CHUNK ? model.size - offset : PULL_CHUNK);
  return judder_send_reply(board);
}
