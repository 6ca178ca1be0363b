// Wine starts every program elevated. This starts the rest of its command line as a double-click
// does, or with no arguments the command that waits for the next sign-in.
#include <windows.h>

#define RUN_ONCE L"Software\\Microsoft\\Windows\\CurrentVersion\\RunOnce"
#define FAILED_TO_START 99

int wmain(int count, wchar_t **words) {
    wchar_t waiting[MAX_PATH + 1], *line = waiting;
    DWORD size = sizeof waiting, status;
    if (count > 1) {
        line = wcschr(GetCommandLineW(), L' ') + 1;
    } else if (RegGetValueW(HKEY_CURRENT_USER, RUN_ONCE, L"GPU Ready", RRF_RT_REG_SZ, NULL, waiting, &size)) {
        return FAILED_TO_START;
    }

    HANDLE own, limited;
    TOKEN_LINKED_TOKEN linked;
    STARTUPINFOW startup = {sizeof startup};
    PROCESS_INFORMATION child;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &own) ||
        !GetTokenInformation(own, TokenLinkedToken, &linked, sizeof linked, &size) ||
        !DuplicateTokenEx(linked.LinkedToken, TOKEN_ALL_ACCESS, NULL, SecurityImpersonation, TokenPrimary, &limited) ||
        !CreateProcessAsUserW(limited, NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
        return FAILED_TO_START;
    }
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return status;
}
