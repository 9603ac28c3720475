# make TOP=<MicroPython's source> CHIP=esp32|esp32c3 BUILD=<folder> gives <folder>/micropython.
MCU_HOME ?= $(HOME)/.cache/judder-mcu
override TOP := $(TOP)
include $(TOP)/py/mkenv.mk
include $(TOP)/py/py.mk

ifeq ($(CHIP),esp32)
CC = $(MCU_HOME)/bin/xt-gcc
EXTRA = $(BUILD)/setjmp.o
else
CC = riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -isystem /usr/lib/picolibc/riscv64-unknown-elf/include
endif
CFLAGS = -std=gnu11 -O2 -DNDEBUG -ffunction-sections -fdata-sections -I. -I$(TOP) -I$(BUILD)
CSUPEROPT = -O2

SOURCES = main.c extmod/modbinascii.c
SRC_QSTR += $(SOURCES)
OBJ = $(PY_CORE_O) $(addprefix $(BUILD)/,$(SOURCES:.c=.o) lib/uzlib/crc32.o) $(EXTRA)

# -N leaves the data executable, for viper's code.
$(BUILD)/micropython: $(OBJ)
	../../mcu/build $(CHIP) $@ -Wl,-N,--no-warn-rwx-segments $^

# The C library's longjmp drops the register windows with an instruction that QEMU's user mode forbids. Spill them.
LIBC = $(MCU_HOME)/src/picolibc/newlib/libc/machine/xtensa
$(BUILD)/setjmp.o: $(LIBC)/setjmp.S
	sed '/rsr.*WINDOWBASE/,/rsync/c call4 __xtensa_libgcc_window_spill' $< | $(CC) -c -I$(LIBC) -xassembler-with-cpp - -o $@

include $(TOP)/py/mkrules.mk
