"""The command line: parse, call, print. Commands import what they need as they run, so that --help is instant."""

import click

from ascsim.cli import diffing, evidence, examples, executing, exploring, running


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="ascsim")
def main() -> None:
    """Simulate kernels on Huawei Ascend AI cores.

    To start: `ascsim example qwen_decode_310p`, then `ascsim run qwen_decode_310p.toml --timeline t.png`.

    The exit status is 0 if all is well, 1 if the simulated kernel has an error, and 2 for bad input.
    """


for _module in (running, diffing, executing, examples, exploring, evidence):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            main.add_command(_command)
