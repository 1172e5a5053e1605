"""Background jobs, with progress reports, partial results and cancellation.

A job function takes a `ProgressMonitor` and a `ResultEmitter` as its last two arguments. It
imports the engine's slow modules itself, so that they are never imported on the GUI thread.
"""
