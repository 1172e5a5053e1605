import pytest

from svm_workbench.cli.main import main


@pytest.fixture
def run_cli(capsys):
    """Return a function that runs the command, checks its exit code and returns its output."""

    def run_command(*arguments, expected_exit_code=0):
        assert main([str(argument) for argument in arguments]) == expected_exit_code
        return capsys.readouterr()

    return run_command
