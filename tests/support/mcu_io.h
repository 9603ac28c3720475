/* For programs that mcu.py builds. A chip's stdio makes a system call for each byte; these make one for each block. Do
 * not mix them with stdio on the same stream. */
#ifndef MCU_IO_H
#define MCU_IO_H

#include <stdbool.h>
#include <stddef.h>

#ifdef MCU_EMULATED
void mark(void); /* instructions are counted between each pair of calls */
bool read_block(void *data, size_t size);
bool write_block(const void *data, size_t size);
#else
#include <stdio.h>
static inline void mark(void) {}
static inline bool read_block(void *data, size_t size) { return fread(data, 1, size, stdin) == size; }
static inline bool write_block(const void *data, size_t size) { return fwrite(data, 1, size, stdout) == size; }
#endif

#endif
