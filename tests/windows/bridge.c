// Lets a Windows application run under BOINC's client for Linux, by way of Wine. The client shares a mapped file, and
// the application looks for shared memory by name. BRIDGED_COMMAND holds the application's command line.
#include <stdlib.h>
#include <windows.h>

int main(void) {
    const HANDLE shared = CreateFileA("boinc_mmap_file", GENERIC_READ | GENERIC_WRITE,
                                      FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION application;
    DWORD code = EXIT_FAILURE;
    if (CreateFileMappingA(shared, NULL, PAGE_READWRITE, 0, 0, "shm_bridge") &&
        CreateProcessA(NULL, getenv("BRIDGED_COMMAND"), NULL, NULL, TRUE, 0, NULL, NULL, &start, &application)) {
        WaitForSingleObject(application.hProcess, INFINITE);
        GetExitCodeProcess(application.hProcess, &code);
    }
    return (int)code;
}
