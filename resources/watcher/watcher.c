// Tells GPU Ready what the loader opens for the user's program. See rtld-audit(7).
//
// It runs inside that program, so it uses no C library and keeps no file open: a program may reuse
// any descriptor, and what was meant for the log would then land in the program's own file.
#include <asm/unistd.h>

enum { AT_FDCWD = -100, READ_ONLY = 0, WRITE_ONLY = 01, APPEND = 02000, CLOSE_ON_EXEC = 02000000 };
enum { ASKED_FOR = 0x01 };  // LA_SER_ORIG

// The start of `struct link_map`, and `struct iovec`.
typedef struct { unsigned long address; const char *path; } Object;
typedef struct { const char *start; unsigned long length; } Piece;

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

static Piece whole(const char *text) {
  unsigned long length = 0;
  while (text[length]) length++;
  return (Piece){text, length};
}

static void record(const char *event, Piece subject) {
  long log = system_call(__NR_openat, AT_FDCWD, (long)log_path, WRITE_ONLY | APPEND | CLOSE_ON_EXEC);
  if (log < 0) return;
  Piece line[] = {whole(event), subject, whole("\n")};
  system_call(__NR_writev, log, (long)line, 3);
  system_call(__NR_close, log, 0, 0);
}

unsigned la_version(unsigned version) {
  char words[256];
  long file = system_call(__NR_openat, AT_FDCWD, (long)"/proc/self/cmdline", READ_ONLY | CLOSE_ON_EXEC);
  long length = file < 0 ? 0 : system_call(__NR_read, file, (long)words, sizeof words);
  if (file >= 0) system_call(__NR_close, file, 0, 0);
  for (long i = 0; i < length; i++)
    if (words[i] == '\n') words[i] = ' ';
  record("started ", (Piece){words, length < 0 ? 0 : length});
  return version;
}

const char *la_objsearch(const char *name, unsigned long *cookie, unsigned flag) {
  record(flag == ASKED_FOR ? "asked " : "tried ", whole(name));
  return name;
}

unsigned la_objopen(Object *object, long space, unsigned long *cookie) {
  record("loaded ", whole(object->path));
  return 0;
}
