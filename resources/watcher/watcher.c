// Tells GPU Ready what the loader opens for the user's program, and how its CUDA calls end.
// See rtld-audit(7).
//
// It runs inside that program, so it uses no C library.
#include "calls.h"

enum { ASKED_FOR = 0x01 };                  // LA_SER_ORIG
enum { BIND_TO = 0x01, BIND_FROM = 0x02 };  // LA_FLG_BINDTO and LA_FLG_BINDFROM

// The starts of `struct link_map` and `Elf64_Sym`.
typedef struct { Word address; const char *path; } Object;
typedef struct { unsigned name, kind; Word address; } Symbol;

// Kept in each object's cookie.
typedef enum { OTHER, C_LIBRARY, DRIVER, TOOLKIT_LIBRARY } Role;

static Role role_of(const char *path) {
  const char *name = path;
  for (; *path; path++)
    if (*path == '/') name = path + 1;
  if (after("libc.so", name)) return C_LIBRARY;
  if (after("libcuda.so", name)) return DRIVER;
  return after("libcudart", name) || after("libcublas", name) || after("libcudnn", name) ? TOOLKIT_LIBRARY : OTHER;
}

unsigned la_version(unsigned version) {
  char words[1024];
  long file = system_call(__NR_openat, AT_FDCWD, (long)"/proc/self/cmdline", READ_ONLY | CLOSE_ON_EXEC);
  long length = file < 0 ? 0 : system_call(__NR_read, file, (long)words, sizeof words);
  if (file >= 0) system_call(__NR_close, file, 0, 0);
  for (long i = 0; i < length; i++)
    if (words[i] == '\n') words[i] = ' ';
  record("started ", (Piece){words, length < 0 ? 0 : length});
  return version;
}

const char *la_objsearch(const char *name, Word *cookie, unsigned flag) {
  record(flag == ASKED_FOR ? "asked " : "tried ", first_line(name));
  return name;
}

unsigned la_objopen(Object *object, long space, Word *cookie) {
  record("loaded ", first_line(object->path));
  // Another namespace has a C library of its own, which may be unloaded again.
  Role role = role_of(object->path);
  *cookie = role == C_LIBRARY && space ? OTHER : role;
  return *cookie == OTHER ? BIND_FROM : BIND_FROM | BIND_TO;
}

// The loader asks this for each function that is linked, and for each dlsym.
Word la_symbind64(Symbol *symbol, unsigned index, Word *user, Word *owner, unsigned *flags, const char *name) {
  if (*owner == C_LIBRARY) {
    const char *rest = after("getenv", name);
    if (rest && !*rest) read_variable = (const char *(*)(const char *))symbol->address;
    return symbol->address;
  }
  // What the driver asks of itself is its own affair: on WSL it comes in two files.
  return *owner == OTHER || *user == DRIVER ? symbol->address : watched(name, symbol->address);
}
