"""Entry point of `python -m svm_workbench`."""

from svm_workbench.cli.main import main

raise SystemExit(main())
