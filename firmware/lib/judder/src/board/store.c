/* Records in a ring of slots in flash. judder_store.h has the contract. */
#include <string.h>

#include "judder.h"

enum { MAGIC, VERSION, SEQUENCE }; /* a record's first words */

/* NULL if the port's storage does not reach this far. */
static const uint8_t *flash(const judder_store *store) {
  const judder_port *port = store->board->port;
  const uint32_t end = store->layout->offset + store->layout->slots * store->layout->slot_size;
  return end <= JUDDER_DRIFT_OFFSET || end <= port->storage_size ? port->storage : NULL;
}

/* Tells the sampler that the chip stops, or has stopped, for a change to flash. */
static void count_stall(judder_board *board) { judder_publish(&board->channel.stalls, board->channel.stalls + 1); }

static bool erase_sector(judder_store *store, uint32_t offset) {
  const judder_port *port = store->board->port;
  count_stall(store->board);
  int error = port->storage_erase(port->context, offset);
  count_stall(store->board);
  return !error;
}

static bool write_and_verify(judder_store *store, uint32_t offset, const void *data, size_t size) {
  const judder_port *port = store->board->port;
  count_stall(store->board);
  int error = port->storage_write(port->context, offset, data, size);
  count_stall(store->board);
  return !error && memcmp(port->storage + offset, data, size) == 0;
}

static uint32_t slot_after(const judder_store_layout *layout, uint32_t slot) {
  return layout->offset + (slot - layout->offset + layout->slot_size) % (layout->slots * layout->slot_size);
}

static uint32_t newest_slot(const judder_store *store) {
  return (uint32_t)((const uint8_t *)store->record - flash(store));
}

/* The offset of the slot that the next save fills. */
static uint32_t spare_slot(const judder_store *store) {
  return store->record ? slot_after(store->layout, newest_slot(store)) : store->layout->offset;
}

static const uint32_t *record_at(const judder_store *store, uint32_t offset) {
  const judder_store_layout *layout = store->layout;
  const uint32_t *words = (const void *)(flash(store) + offset), last = layout->record_size / 4 - 1;
  if (words[MAGIC] != layout->magic || words[VERSION] != layout->version) return NULL;
  return words[last] == judder_crc32(0, words, 4 * last) ? words : NULL;
}

void judder_store_load(judder_store *store, judder_board *board, const judder_store_layout *layout) {
  *store = (judder_store){.board = board, .layout = layout};
  if (!flash(store)) return;
  for (uint32_t slot = 0; slot < layout->slots; slot++) {
    const uint32_t *record = record_at(store, layout->offset + slot * layout->slot_size), *newest = store->record;
    if (record && (!newest || (int32_t)(record[SEQUENCE] - newest[SEQUENCE]) > 0)) store->record = record;
  }
}

bool judder_store_save(judder_store *store, void *record) {
  if (!judder_store_begin(store) || !judder_store_commit(store, record)) return false;
  erase_sector(store, spare_slot(store)); /* the new record is in force even if this fails */
  return true;
}

bool judder_store_save_with(judder_store *store, void *record, const void *data, uint32_t size) {
  return judder_store_begin(store) && (!size || judder_store_append(store, data, size)) &&
         judder_store_commit(store, record);
}

bool judder_store_erase(judder_store *store) {
  if (!flash(store)) return true;
  /* The newest record goes last, or a power cut in between would bring an older one back. */
  bool erased = true;
  for (uint32_t left = store->layout->slots, slot = spare_slot(store); erased && left; left--) {
    erased = erase_sector(store, slot);
    slot = slot_after(store->layout, slot);
  }
  judder_store_load(store, store->board, store->layout);
  return erased && !store->record;
}

bool judder_store_begin(judder_store *store) {
  store->appended = 0;
  return flash(store) && erase_sector(store, spare_slot(store));
}

bool judder_store_append(judder_store *store, const void *data, uint32_t size) {
  /* Each sector is erased only when the data comes to it, so that no one stall is long. */
  const uint32_t start = spare_slot(store) + store->layout->record_size + store->appended;
  const uint32_t next_sector = (start + JUDDER_SECTOR - 1) / JUDDER_SECTOR * JUDDER_SECTOR;
  for (uint32_t sector = next_sector; sector < start + size; sector += JUDDER_SECTOR) {
    const bool erased_by_begin = sector == spare_slot(store);
    if (!erased_by_begin && !erase_sector(store, sector)) return false;
  }
  store->appended += size;
  return write_and_verify(store, start, data, size);
}

const void *judder_store_appended(const judder_store *store) {
  return flash(store) + spare_slot(store) + store->layout->record_size;
}

bool judder_store_commit(judder_store *store, void *record) {
  const uint32_t *old = store->record, slot = spare_slot(store), last = store->layout->record_size / 4 - 1;
  uint32_t *words = record;
  words[MAGIC] = store->layout->magic;
  words[VERSION] = store->layout->version;
  words[SEQUENCE] = old ? old[SEQUENCE] + 1 : 0;
  words[last] = judder_crc32(0, words, 4 * last);
  if (!write_and_verify(store, slot, record, store->layout->record_size)) return false;
  store->record = flash(store) + slot;
  return true;
}

/* The magic with its lowest set bit cleared, which flash can do without an erase. */
static uint32_t reverted_magic(const judder_store *store) { return store->layout->magic & (store->layout->magic - 1); }

bool judder_store_has_older(const judder_store *store) { return store->record && record_at(store, spare_slot(store)); }

bool judder_store_revert(judder_store *store) {
  const bool written = write_and_verify(store, newest_slot(store), &(uint32_t){reverted_magic(store)}, 4);
  judder_store_load(store, store->board, store->layout);
  return written;
}

bool judder_store_was_reverted(const judder_store *store) {
  return flash(store) && !memcmp(flash(store) + spare_slot(store), &(uint32_t){reverted_magic(store)}, 4);
}
