/* Start-up, stdin, stdout and mark() for picolibc under QEMU's user mode. Runs no static constructors. */
#include <stdbool.h>
#include <stdio.h>

#ifdef __XTENSA__
enum { READ = 12, WRITE = 13, EXIT = 118, GETPID = 120 };
static long sys(long number, long a, long b, long c) {
  register long a2 __asm__("a2") = number, a6 __asm__("a6") = a, a3 __asm__("a3") = b, a4 __asm__("a4") = c;
  __asm__ volatile("syscall" : "+r"(a2) : "r"(a6), "r"(a3), "r"(a4) : "memory");
  return a2;
}
__asm__(
    ".text\n.align 4\n.global _start\n"
    "_start: movi a0,0\n addi a1,a1,-64\n addi a4,a1,64\n addi a5,a1,-12\n s32i a4,a5,0\n call4 start\n");
#else
enum { READ = 63, WRITE = 64, EXIT = 93, GETPID = 172 };
static long sys(long number, long a, long b, long c) {
  register long a7 __asm__("a7") = number, a0 __asm__("a0") = a, a1 __asm__("a1") = b, a2 __asm__("a2") = c;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2) : "memory");
  return a0;
}
__asm__(
    ".text\n.global _start\n"
    "_start:\n.option push\n.option norelax\n la gp,__global_pointer$\n.option pop\n call start\n");
#endif

int main(void);
void _exit(int status) {
  for (;;) sys(EXIT, status, 0, 0);
}
void abort(void) { _exit(134); }
void start(void) { _exit(main()); }
__attribute__((noinline)) void mark(void) { sys(GETPID, 0, 0, 0); }

static bool transfer(long number, long file, long address, long size) {
  for (long done; size > 0; address += done, size -= done)
    if ((done = sys(number, file, address, size)) <= 0) return false;
  return true;
}
bool read_block(void *data, size_t size) { return transfer(READ, 0, (long)data, size); }
bool write_block(const void *data, size_t size) { return transfer(WRITE, 1, (long)data, size); }

static int put(char c, FILE *file) {
  (void)file;
  return write_block(&c, 1) ? (unsigned char)c : _FDEV_ERR;
}
static int get(FILE *file) {
  (void)file;
  unsigned char c;
  return read_block(&c, 1) ? c : _FDEV_EOF;
}
static FILE console = FDEV_SETUP_STREAM(put, get, 0, _FDEV_SETUP_RW);
FILE *const stdin = &console, *const stdout = &console, *const stderr = &console;
