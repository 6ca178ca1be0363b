// Stands between the program and a few of CUDA's functions, to note what they return.
//
// Each of them takes only integers and pointers, so one C function with as many machine words
// passes any of them on unchanged, on x86-64 and aarch64 alike.
#include "log.h"

typedef unsigned long Word;

// Six words travel in registers, so passing them on is right for any shorter list too.
#define WORDS_6(T) T a, T b, T c, T d, T e, T f
#define WORDS_8(T) WORDS_6(T), T g, T h
#define WORDS_10(T) WORDS_8(T), T i, T j
#define WORDS_11(T) WORDS_10(T), T k
#define WORDS_13(T) WORDS_11(T), T l, T m
#define WORDS_14(T) WORDS_13(T), T n
#define WORDS_16(T) WORDS_14(T), T o, T p
#define WORDS_19(T) WORDS_16(T), T q, T r, T s

// The name, which also stands for its variants such as _v2 and _ptsz; its number of arguments;
// and the step that it belongs to.
#define WATCHED(X)                          \
  X(cuGetProcAddress, 6, LOOK_UP)           \
  X(cuInit, 6, START)                       \
  X(cudaGetDeviceCount, 6, START)           \
  X(cuDevicePrimaryCtxRetain, 6, CONNECT)   \
  X(cuCtxCreate, 6, CONNECT)                \
  X(cudaSetDevice, 6, CONNECT)              \
  X(cuMemAlloc, 6, ALLOCATE)                \
  X(cuMemAllocAsync, 6, ALLOCATE)           \
  X(cuMemAllocFromPoolAsync, 6, ALLOCATE)   \
  X(cuMemAllocManaged, 6, ALLOCATE)         \
  X(cuMemAllocPitch, 6, ALLOCATE)           \
  X(cuMemCreate, 6, ALLOCATE)               \
  X(cuMemSetAccess, 6, ALLOCATE)            \
  X(cudaMalloc, 6, ALLOCATE)                \
  X(cuModuleLoad, 6, LOAD)                  \
  X(cuModuleLoadData, 6, LOAD)              \
  X(cuModuleLoadDataEx, 6, LOAD)            \
  X(cuModuleLoadFatBinary, 6, PRELOAD)      \
  X(cuLibraryLoadData, 8, PRELOAD)          \
  X(cuLibraryGetKernel, 6, LOAD)            \
  X(cuLibraryGetModule, 6, PRELOAD)         \
  X(cuKernelGetFunction, 6, LOAD)           \
  X(cuLaunchKernel, 11, COMPUTE)            \
  X(cuLaunchKernelEx, 6, COMPUTE)           \
  X(cuLaunchCooperativeKernel, 10, COMPUTE) \
  X(cuGraphLaunch, 6, COMPUTE)              \
  X(cuCtxSynchronize, 6, WAIT)              \
  X(cuStreamSynchronize, 6, WAIT)           \
  X(cuEventSynchronize, 6, WAIT)            \
  X(cuMemcpyDtoH, 6, WAIT)                  \
  X(cublasSgemm, 14, LIBRARY)               \
  X(cublasGemmEx, 19, LIBRARY)              \
  X(cublasLtMatmul, 16, LIBRARY)            \
  X(cudnnConvolutionForward, 13, LIBRARY)

typedef enum { LOOK_UP, START, CONNECT, ALLOCATE, PRELOAD, LOAD, COMPUTE, WAIT, LIBRARY } Step;
static const char *const STEP_NAMES[] = {
    [START] = "start ", [CONNECT] = "connect ", [ALLOCATE] = "allocate ", [PRELOAD] = "preload ",
    [LOAD] = "load ",   [COMPUTE] = "compute ", [WAIT] = "wait ",         [LIBRARY] = "compute ",
};

// One name can stand for several functions: its variants, and those of a second library.
enum { VARIANTS = 4 };
// A program that fails in a loop must not fill the disk.
enum { MOST_FAILURES = 64 };

typedef struct {
  const char *name;
  Step step;
  Word wrappers[VARIANTS], originals[VARIANTS];
  // A success is noted once, and again after each failure. This is `failures` + 1 as of then.
  unsigned noted_at;
} Function;

#define INDEX(name, ...) INDEX_##name,
enum { WATCHED(INDEX) FUNCTION_COUNT };
static Function functions[FUNCTION_COUNT];
static unsigned failures;
// The program's own getenv, once the loader has bound it.
static const char *(*read_variable)(const char *);

// What follows the prefix, if the text starts with it.
static const char *after(const char *prefix, const char *text) {
  while (*prefix)
    if (*prefix++ != *text++) return 0;
  return text;
}

// The address to hand out for a function: its wrapper's, if it is watched.
static Word watched(const char *name, Word original) {
  for (Function *function = functions; original && function < functions + FUNCTION_COUNT; function++) {
    const char *variant = after(function->name, name);
    if (!variant || (*variant && !after("_v", variant) && !after("_pt", variant))) continue;
    for (int i = 0; i < VARIANTS; i++) {
      Word held = 0;
      if (original == function->wrappers[i] ||
          __atomic_compare_exchange_n(&function->originals[i], &held, original, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
          held == original)
        return function->wrappers[i];
    }
  }
  return original;
}

static int is_news(Function *function, unsigned status) {
  unsigned so_far = __atomic_load_n(&failures, __ATOMIC_RELAXED);
  if (status) {
    // A library's statuses are not CUDA's, and the driver's own show beneath them.
    if (function->step == LIBRARY || so_far >= MOST_FAILURES) return 0;
    __atomic_fetch_add(&failures, 1, __ATOMIC_RELAXED);
    return 1;
  }
  if (__atomic_load_n(&function->noted_at, __ATOMIC_RELAXED) == so_far + 1) return 0;
  __atomic_store_n(&function->noted_at, so_far + 1, __ATOMIC_RELAXED);
  return 1;
}

static void returned(Function *function, unsigned status, Word first, Word second) {
  if (function->step == LOOK_UP) {
    Word *found = (Word *)second;
    if (!status && first && found) *found = watched((const char *)first, *found);
    return;
  }
  if (!is_news(function, status)) return;
  Digits process, code;
  Piece line[] = {
      first_line("called "), number(system_call(__NR_getpid, 0, 0, 0), &process), number(status, &code),
      first_line(STEP_NAMES[function->step]), first_line(function->name), {"\n", 1},
  };
  append(line, 6);
  // The driver has just read it, and the program may have set it since it started.
  if (status && function->step <= CONNECT && read_variable) {
    const char *mask = read_variable("CUDA_VISIBLE_DEVICES");
    if (mask) record("mask ", first_line(mask));
  }
}

#define WRAPPER(name, count, variant)                                                            \
  static Word name##_##variant(WORDS_##count(Word)) {                                            \
    Function *function = &functions[INDEX_##name];                                               \
    Word result = ((Word(*)(WORDS_##count(Word)))function->originals[variant])(WORDS_##count()); \
    returned(function, result, a, b);                                                            \
    return result;                                                                               \
  }
#define WRAPPERS(name, count, step) \
  WRAPPER(name, count, 0) WRAPPER(name, count, 1) WRAPPER(name, count, 2) WRAPPER(name, count, 3)
WATCHED(WRAPPERS)

#define ROW(name, count, step) {#name, step, {(Word)name##_0, (Word)name##_1, (Word)name##_2, (Word)name##_3}},
static Function functions[FUNCTION_COUNT] = {WATCHED(ROW)};
