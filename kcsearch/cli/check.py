"""Commands that judge: check, verify and shrink."""

import click

columns_option = click.option(
    "--columns", metavar="LIST", help="The coordinates' columns: names, numbers from 1, ranges (2-5), or all."
)
