/* MicroPython as ESP32 or ESP32-C3 machine code, for tools/mcu/emulate: 32-bit viper, and exact instruction counts.
 *
 * Standard input holds the files, each as a 60-byte name, a 32-bit size and the content. main.py is run. The module
 * `chip` has mark(), and read(name) for data. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "py/builtin.h"
#include "py/compile.h"
#include "py/gc.h"
#include "py/mperrno.h"
#include "py/objarray.h"
#include "py/runtime.h"

void mark(void);
bool read_block(void *data, size_t size);
bool write_block(const void *data, size_t size);

typedef struct {
  char name[60];
  uint32_t size;
  byte content[];
} file;

static _Alignas(16) byte heap[100000], files[1 << 24];
static size_t files_size, code_size;
static _Alignas(4096) byte code[1 << 16]; /* the ESP32, too, keeps machine code outside the heap */

static size_t padded(size_t size) { return (size + 3) & ~3u; }

static file *find(const char *name) {
  for (size_t at = 0; at < files_size;) {
    file *next = (file *)(files + at);
    if (strcmp(next->name, name) == 0) return next;
    at += sizeof *next + padded(next->size);
  }
  return NULL;
}

void *commit_code(void *compiled, unsigned size) {
  if (code_size + size > sizeof code) m_malloc_fail(size);
  void *place = memcpy(code + code_size, compiled, size);
  code_size += padded(size);
  return place;
}

mp_import_stat_t mp_import_stat(const char *path) {
  return find(path) ? strchr(path, '.') ? MP_IMPORT_STAT_FILE : MP_IMPORT_STAT_DIR : MP_IMPORT_STAT_NO_EXIST;
}

void mp_reader_new_file(mp_reader_t *reader, qstr name) {
  file *found = find(qstr_str(name));
  mp_reader_new_mem(reader, found->content, found->size, 0);
}

mp_lexer_t *mp_lexer_new_from_file(qstr name) {
  mp_reader_t reader;
  mp_reader_new_file(&reader, name);
  return mp_lexer_new(name, reader);
}

void mp_hal_stdout_tx_strn_cooked(const char *text, size_t size) { write_block(text, size); }

void nlr_jump_fail(void *value) { (void)value, abort(); }

#ifdef __XTENSA__
static __attribute__((noinline)) void descend(volatile int depth) {
  if (depth) descend(depth - 1);
  depth = 0; /* so that the call is no tail call */
}

/* For setjmp. Going deep enough pushes every register window onto the stack. */
void __xtensa_libgcc_window_spill(void) { descend(8); }
#endif

void gc_collect(void) {
  jmp_buf registers;
  setjmp(registers);
  gc_collect_start();
  gc_collect_root((void **)&registers, (MP_STATE_THREAD(stack_top) - (char *)&registers) / sizeof(void *));
  gc_collect_end();
}

static mp_obj_t chip_mark(void) {
  mark();
  return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_0(chip_mark_object, chip_mark);

static mp_obj_t chip_read(mp_obj_t name) {
  file *found = find(mp_obj_str_get_str(name));
  if (!found) mp_raise_OSError(MP_ENOENT);
  return mp_obj_new_memoryview('B', found->size, found->content);
}
static MP_DEFINE_CONST_FUN_OBJ_1(chip_read_object, chip_read);

static mp_obj_t chip_code_size(void) { return MP_OBJ_NEW_SMALL_INT(code_size); }
static MP_DEFINE_CONST_FUN_OBJ_0(chip_code_size_object, chip_code_size);

static const mp_rom_map_elem_t CHIP_NAMES[] = {
    {MP_ROM_QSTR(MP_QSTR_mark), MP_ROM_PTR(&chip_mark_object)},
    {MP_ROM_QSTR(MP_QSTR_read), MP_ROM_PTR(&chip_read_object)},
    {MP_ROM_QSTR(MP_QSTR_code_size), MP_ROM_PTR(&chip_code_size_object)},
};
static MP_DEFINE_CONST_DICT(chip_names, CHIP_NAMES);
const mp_obj_module_t chip_module = {.base = {&mp_type_module}, .globals = (mp_obj_dict_t *)&chip_names};
MP_REGISTER_MODULE(MP_QSTR_chip, chip_module);

static __attribute__((noinline)) int run(void) {
  nlr_buf_t handler;
  if (nlr_push(&handler)) {
    mp_obj_print_exception(&mp_plat_print, handler.ret_val);
    return 1;
  }
  mp_lexer_t *lexer = mp_lexer_new_from_file(qstr_from_str("main.py"));
  mp_parse_compile_execute(lexer, MP_PARSE_FILE_INPUT, mp_globals_get(), mp_locals_get());
  nlr_pop();
  return 0;
}

int main(void) {
  for (file *next; read_block(next = (file *)(files + files_size), sizeof *next);) {
    files_size += sizeof *next + padded(next->size);
    if (files_size + sizeof *next > sizeof files || !read_block(next->content, next->size)) return 2;
  }
  mp_cstack_init_with_sp_here(16 * 1024); /* as on the ESP32 */
  gc_init(heap, heap + sizeof heap);
  mp_init();
  return run();
}
