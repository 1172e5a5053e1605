/* Defines an exported function that returns NULL. */
#define EXPORT_STUB(name) __declspec(dllexport) void *name(void) { return 0; }
