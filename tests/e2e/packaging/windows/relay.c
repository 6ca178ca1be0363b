// Stands in for a program of Windows under Wine. It hands its call to the test through files in
// C:\calls, and prints and exits as the test answers.
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

typedef char Path[MAX_PATH];
static char stem[64];

static char *path_of(Path path, const char *ending) {
    snprintf(path, MAX_PATH, "%s.%s", stem, ending);
    return path;
}

static void copy(FILE *from, FILE *to) {
    static __thread char chunk[1 << 16];
    for (size_t length; (length = fread(chunk, 1, sizeof chunk, from));) fwrite(chunk, 1, length, to);
}

// A file has its name only once it is whole.
static void publish(FILE *file, const char *draft, const char *ending) {
    Path path;
    fclose(file);
    rename(draft, path_of(path, ending));
}

// The input may never end.
static DWORD WINAPI pass_input(void *unused) {
    Path draft;
    FILE *file = fopen(path_of(draft, "input-draft"), "wb");
    copy(stdin, file);
    publish(file, draft, "input");
    return 0;
}

static void put(FILE *file, const wchar_t *text) { fwrite(text, 2, wcslen(text) + 1, file); }

int wmain(int count, wchar_t **words) {
    Path path;
    snprintf(stem, sizeof stem, "C:\\calls\\%llu-%lu", GetTickCount64(), GetCurrentProcessId());
    for (int stream = 0; stream < 3; stream++) _setmode(stream, _O_BINARY);
    CreateThread(NULL, 0, pass_input, NULL, 0, NULL);

    FILE *file = fopen(path_of(path, "call-draft"), "wb");
    put(file, _wgetenv(L"WSL_UTF8") ?: L"");
    put(file, _wgetcwd(NULL, 0));
    put(file, GetCommandLineW());
    for (int index = 0; index < count; index++) put(file, words[index]);
    publish(file, path, "call");

    int status = 1;
    while (!(file = fopen(path_of(path, "status"), "r"))) Sleep(20);
    fscanf(file, "%d", &status);
    if ((file = fopen(path_of(path, "output"), "rb"))) copy(file, stdout);
    if ((file = fopen(path_of(path, "errors"), "rb"))) copy(file, stderr);
    fflush(stdout);
    fflush(stderr);
    TerminateProcess(GetCurrentProcess(), status);
}
