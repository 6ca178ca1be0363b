// The watcher's log, which core/src/machine/program/trace.rs reads.
//
// No file stays open: a program may reuse any descriptor, and what was meant for the log would
// then land in the program's own file.
#include <asm/unistd.h>

enum { AT_FDCWD = -100, READ_ONLY = 0, WRITE_ONLY = 01, APPEND = 02000, CLOSE_ON_EXEC = 02000000 };

// `struct iovec`.
typedef struct { const char *start; unsigned long length; } Piece;
typedef struct { char text[12]; } Digits;

// Filled in before each use, since a program may clear its variables.
static volatile char log_path[4096] = "@GPU_READY_LOG@";

static long system_call(long number, long first, long second, long third) {
#if defined(__x86_64__)
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = first;
  register long x1 __asm__("x1") = second, x2 __asm__("x2") = third;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return x0;
#else
  return -1;
#endif
}

static Piece first_line(const char *text) {
  unsigned long length = 0;
  while (text[length] && text[length] != '\n') length++;
  return (Piece){text, length};
}

// With a space after it.
static Piece number(unsigned value, Digits *room) {
  char *end = room->text + sizeof room->text, *start = end;
  *--start = ' ';
  do *--start = '0' + value % 10;
  while (value /= 10);
  return (Piece){start, end - start};
}

// In one write, so that the lines of several processes do not mix.
static void append(const Piece *pieces, long count) {
  long log = system_call(__NR_openat, AT_FDCWD, (long)log_path, WRITE_ONLY | APPEND | CLOSE_ON_EXEC);
  if (log < 0) return;
  system_call(__NR_writev, log, (long)pieces, count);
  system_call(__NR_close, log, 0, 0);
}

static void record(const char *event, Piece subject) {
  Piece line[] = {first_line(event), subject, {"\n", 1}};
  append(line, 3);
}
