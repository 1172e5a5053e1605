"""Print Markdown tables row by row, as the results arrive."""


def print_header(*column_names):
    print_row(*column_names)
    print("|---" * len(column_names) + "|", flush=True)


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)
