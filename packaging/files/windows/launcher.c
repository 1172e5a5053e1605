/* Embeds Python, so that the taskbar shows and pins the application instead of python.exe.
   Compiled once for the GUI subsystem and once for the console subsystem.
   windows_installer.py defines PYTHON_DLL and RUNTIME_PATH, which is relative to the launcher. */

#define _WIN32_WINNT 0x0A00
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#define MAX_LONG_PATH 32768
#define LOAD_ERROR_MESSAGE \
    "Some of SVM Workbench's files are missing or damaged. Please install it again."

typedef int (*PyMainFunction)(int, wchar_t **);

/* Returns Py_Main from the bundled Python DLL, or NULL if it cannot be loaded. */
static PyMainFunction load_python_main(void) {
    static wchar_t unnormalized_path[2 * MAX_LONG_PATH];
    static wchar_t runtime_directory[2 * MAX_LONG_PATH];
    static wchar_t dll_path[2 * MAX_LONG_PATH];
    GetModuleFileNameW(NULL, unnormalized_path, MAX_LONG_PATH);
    wchar_t *file_name = wcsrchr(unnormalized_path, L'\\') + 1;
    wcscpy(file_name, RUNTIME_PATH);
    GetFullPathNameW(unnormalized_path, MAX_LONG_PATH, runtime_directory, NULL);
    /* Excludes PATH and the working directory, which may contain another program's DLLs. */
    SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    AddDllDirectory(runtime_directory);
    wcscpy(dll_path, runtime_directory);
    wcscat(dll_path, L"\\" PYTHON_DLL);
    DWORD search_flags = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
    HMODULE python_dll = LoadLibraryExW(dll_path, NULL, search_flags);
    if (!python_dll) return NULL;
    return (PyMainFunction)(void *)GetProcAddress(python_dll, "Py_Main");
}

int wmain(int argc, wchar_t **argv) {
    PyMainFunction python_main = load_python_main();
    if (!python_main) {
        if (GetConsoleWindow()) fputs(LOAD_ERROR_MESSAGE "\n", stderr);
        else MessageBoxA(NULL, LOAD_ERROR_MESSAGE, "SVM Workbench", MB_ICONERROR);
        return 1;
    }
    wchar_t *argv_prefix[] = {argv[0], L"-I", L"-B", L"-m", L"svm_workbench_start"};
    int python_argc = ARRAYSIZE(argv_prefix) + argc - 1;
    wchar_t **python_argv = calloc(python_argc + 1, sizeof *python_argv);
    memcpy(python_argv, argv_prefix, sizeof argv_prefix);
    memcpy(python_argv + ARRAYSIZE(argv_prefix), argv + 1, (argc - 1) * sizeof *python_argv);
    return python_main(python_argc, python_argv);
}
