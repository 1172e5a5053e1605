/* Embeds Python, so that the Dock and the Finder identify the process as the app.
   macos_installer.py defines INTERPRETER_PATH, relative to the runtime directory. */

#include <Python.h>
#include <libgen.h>
#include <mach-o/dyld.h>

static void exit_on_error(PyStatus status) {
    if (PyStatus_Exception(status)) Py_ExitStatusException(status);
}

int main(int argc, char **argv) {
    char invoked_path[PATH_MAX];
    char launcher_path[PATH_MAX];
    char python_home[2 * PATH_MAX];
    char interpreter_path[3 * PATH_MAX];
    uint32_t buffer_size = sizeof invoked_path;
    if (_NSGetExecutablePath(invoked_path, &buffer_size) != 0) return 1;
    if (!realpath(invoked_path, launcher_path)) return 1;
    snprintf(python_home, sizeof python_home, "%s/../Resources/runtime", dirname(launcher_path));
    snprintf(interpreter_path, sizeof interpreter_path, "%s/" INTERPRETER_PATH, python_home);

    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.isolated = 1;
    config.parse_argv = 0;
    config.write_bytecode = 0; /* A new file would invalidate the code signature. */
    exit_on_error(PyConfig_SetBytesArgv(&config, argc, argv));
    exit_on_error(PyConfig_SetBytesString(&config, &config.home, python_home));
    exit_on_error(PyConfig_SetBytesString(&config, &config.executable, interpreter_path));
    exit_on_error(PyConfig_SetBytesString(&config, &config.run_module, "svm_workbench_start"));
    exit_on_error(Py_InitializeFromConfig(&config));
    return Py_RunMain();
}
